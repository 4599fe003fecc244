// The gate. With no argument it is a Stop hook: silent, always exit 0, and it starts one night when one is due.
// Run: tsx should-dream.ts [--check]
import { spawn } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'

const [, main, ...words] = process.argv
const isHook = !words.length && fs.existsSync(main) && fs.realpathSync(main) === fileURLToPath(import.meta.url)
// The rest is imported after this line, so that even a missing package cannot disturb a session.
if (isHook) process.on('uncaughtException', () => process.exit(0))
const { count, listDir, log, mode, SKILL_DIR, save, say, script, settings, statePath } = await import('./helpers.ts')
const { holder } = await import('./lock.ts')
const { earliestNext, endOf, HOUR, pendingPath, readNights, recordFailure, saveNotBefore, stderrPath, updateNotice } =
  await import('./nights.ts')
const { transcriptFolders, transcriptsIn } = await import('./projects.ts')

// How long the hook stays idle while a dream runs, or while it cannot tell whether one is due.
const RECHECK = HOUR / 6
// A night that was started this long ago, holds no lock and left no record has died.
const LOST_AFTER = HOUR

export type Gate = { due: boolean; reason: string; next: string | null }
/** `turn` names the wait since the last night. `until` and `sessions` say when to look again. */
type Verdict = { due: boolean; reason: string; turn: string; until?: number; sessions?: string[]; lost?: boolean }

export function gate(): Gate {
  const { due, reason, until } = judge()
  return { due, reason, next: until ? new Date(until).toISOString() : null }
}

function judge(): Verdict {
  const { DREAM_MIN_HOURS: hours, DREAM_MIN_SESSIONS: needed } = settings()
  const nights = readNights()
  const last = nights.at(-1)
  const turn = String(last ? Date.parse(last.time) : 0)
  const shut = (reason: string, more: Partial<Verdict>): Verdict => ({ due: false, reason, turn, ...more })
  const until = earliestNext(nights)
  if (Date.now() < until)
    return shut(last?.ok ? `the last dream was less than ${hours} hours ago` : 'backing off after a failed night', {
      until,
    })
  const started = modified(statePath('starts', turn))
  if (holder() || Math.abs(Date.now() - started) < LOST_AFTER)
    return shut('a dream has already started', { until: Date.now() + RECHECK })
  if (started) return shut('the night that was started last did not finish', { lost: true })
  const sessions = activeSince(endOf(nights.findLast((night) => night.ok && endOf(night))))
  if (sessions.length < Number(needed))
    return shut(`${sessions.length} of ${needed} sessions have been active since the last dream`, { sessions })
  return { due: true, reason: `${count(sessions.length, 'session')} since the last dream`, turn }
}

const modified = (file: string): number => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0

function activeSince(time: number): string[] {
  const files = transcriptFolders().flatMap((folder) => {
    try {
      return transcriptsIn(folder).filter((file) => modified(file) > time)
    } catch {
      return [] // One unreadable folder must not shut the gate for good; gather reports it.
    }
  })
  // Older versions of Claude Code keep subagents beside their sessions.
  return [...new Set(files.map((file) => path.basename(file, '.jsonl')))].filter((id) => !id.startsWith('agent-'))
}

function hook(): void {
  const { due, turn, until = 0, sessions, lost } = judge()
  if (lost) {
    if (!claim(`${turn}-lost`)) return
    recordFailure(`A night was started and did not finish. See ${stderrPath()}.`)
    updateNotice()
  } else if (!due) saveNotBefore(until, sessions)
  else if (settings().DREAM_TRIGGER === 'next-session') {
    flag()
    updateNotice()
  } else if (claim(turn)) {
    for (const old of listDir(statePath('starts'))) if (old !== turn) save(statePath('starts', old), null)
    flag()
    const stdio = ['ignore', 'ignore', fs.openSync(stderrPath(), 'a')] as const
    spawn(process.execPath, [path.join(SKILL_DIR, 'dream')], {
      cwd: statePath(),
      detached: true,
      stdio: [...stdio],
    }).unref()
  }
}

function flag(): void {
  save(pendingPath(), '')
  saveNotBefore(Date.now() + RECHECK)
}

/** True for exactly one of the hooks that ask at once. */
function claim(name: string): boolean {
  fs.mkdirSync(statePath('starts'), { recursive: true, mode: 0o700 })
  try {
    fs.writeFileSync(statePath('starts', name), '', { flag: 'wx' })
    return true
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false
    throw error
  }
}

if (!isHook)
  script(
    import.meta.url,
    'tsx should-dream.ts [--check]\n\nWith no argument, a silent Stop hook that starts a night when one is due.',
    { check: { type: 'boolean', describe: 'Only answer: exit 0 if a dream is due, else 1' } },
    ({ check }) => {
      const answer = gate()
      say(`${answer.due ? 'Due' : 'Not due'}: ${answer.reason}.`)
      if (check && !answer.due) process.exitCode = 1
      return answer
    },
  )
else if (!process.env.DREAM_CHILD) {
  mode.logging = true
  console.error = () => {} // Warnings go to the log alone.
  try {
    hook()
  } catch (error) {
    log(`should-dream: ${(error as Error).message}`)
    saveNotBefore(Date.now() + RECHECK)
  }
}
