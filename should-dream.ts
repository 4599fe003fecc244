// The gate. With no argument it is a Stop hook: silent, always exit 0, and it starts one night when one is due.
// Run: tsx should-dream.ts [--check]
import { spawn } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Run } from './helpers/run.ts'

const [, main, ...words] = process.argv
const isHook = !words.length && fs.existsSync(main) && fs.realpathSync(main) === fileURLToPath(import.meta.url)
// The rest is imported after this line, so that even a missing package cannot disturb a session.
if (isHook) process.on('uncaughtException', () => process.exit(0))
const { script } = await import('./helpers/command.ts')
const { nightEnvironment } = await import('./helpers/environment.ts')
const { holder } = await import('./helpers/lock.ts')
const {
  earliestNext,
  forcedBy,
  endOf,
  HOUR,
  pendingPath,
  readNights,
  recordFailure,
  saveMarkers,
  saveNotBefore,
  stderrPath,
  updateNotice,
} = await import('./helpers/nights.ts')
const { sessionFiles } = await import('./helpers/transcript-files.ts')
const { newRun } = await import('./helpers/run.ts')
const { listDir, modified } = await import('./helpers/disk.ts')
const { SKILL_DIR, statePath } = await import('./helpers/locations.ts')
const { count } = await import('./helpers/text.ts')

// How long the hook stays idle while a dream runs, or while it cannot tell whether one is due.
const RECHECK = HOUR / 6
// A night that was started this long ago, holds no lock and left no record has died.
const LOST_AFTER = HOUR

type Gate = { due: boolean; reason: string; next: string | null }
/** `turn` names the wait since the last night. `until` and `sessions` say when to look again. */
type Verdict = { due: boolean; reason: string; turn: string; until?: number; sessions?: string[]; lost?: boolean }

export function gate(run: Run): Gate {
  const { due, reason, until } = judge(run)
  return { due, reason, next: until ? new Date(until).toISOString() : null }
}

function judge(run: Run): Verdict {
  const { DREAM_MIN_HOURS: hours, DREAM_MIN_SESSIONS: needed } = run.settings
  const nights = readNights(run)
  const last = nights.at(-1)
  const turn = String(last ? Date.parse(last.time) : 0)
  const shut = (reason: string, more: Partial<Verdict>): Verdict => ({ due: false, reason, turn, ...more })
  const until = earliestNext(run, nights)
  const forced = forcedBy(run, last)
  if (!forced && run.now() < until)
    return shut(last?.ok ? `the last dream was less than ${hours} hours ago` : 'backing off after a failed night', {
      until,
    })
  const started = modified(statePath('starts', turn))
  if (holder() || Math.abs(run.now() - started) < LOST_AFTER)
    return shut('a dream has already started', { until: run.now() + RECHECK })
  if (started) return shut('the night that was started last did not finish', { lost: true })
  if (forced) return { due: true, reason: forced, turn }
  const good = nights.findLast((night) => night.ok && endOf(run, night))
  const sessions = activeSince(run, endOf(run, good))
  if (sessions.length < Number(needed))
    return shut(`${sessions.length} of ${needed} sessions have been active since the last dream`, { sessions })
  return { due: true, reason: `${count(sessions.length, 'session')} since the last dream`, turn }
}

function activeSince(run: Run, time: number): string[] {
  const files = sessionFiles(run, ({ mtimeMs }) => mtimeMs > time)
  // Older versions of Claude Code keep subagents beside their sessions.
  return [...new Set(files.map((file) => path.basename(file, '.jsonl')))].filter((id) => !id.startsWith('agent-'))
}

function hook(run: Run): void {
  const { due, turn, until = 0, sessions, lost } = judge(run)
  if (lost) {
    if (!claim(`${turn}-lost`)) return
    recordFailure(run, `A night was started and did not finish. See ${stderrPath()}.`)
    updateNotice(run)
  } else if (!due) {
    saveNotBefore(run, until, sessions)
    // A store that is gone must not start node after every reply.
    if (!forcedBy(run, readNights(run).at(-1))) saveMarkers(run)
  } else if (run.settings.DREAM_TRIGGER === 'next-session') {
    flag(run)
    updateNotice(run)
  } else if (claim(turn)) {
    for (const old of listDir(statePath('starts'))) if (old !== turn) run.save(statePath('starts', old), null)
    flag(run)
    const stdio = ['ignore', 'ignore', fs.openSync(stderrPath(), 'a')] as const
    spawn(process.execPath, [path.join(SKILL_DIR, 'dream')], {
      cwd: statePath(),
      env: nightEnvironment(run.readState('install.json', { env: {} })),
      detached: true,
      stdio: [...stdio],
    }).unref()
  }
}

function flag(run: Run): void {
  run.save(pendingPath(), '')
  saveMarkers(run)
  saveNotBefore(run, run.now() + RECHECK)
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
    {
      about: 'With no argument, a silent Stop hook that starts a night when one is due.',
      flags: { check: { type: 'boolean', describe: 'Only answer: exit 0 if a dream is due, else 1' } },
    },
    (run, { check }) => {
      const answer = gate(run)
      run.say(`${answer.due ? 'Due' : 'Not due'}: ${answer.reason}.`)
      if (check && !answer.due) process.exitCode = 1
      return answer
    },
  )
else if (!process.env.DREAM_CHILD) {
  // Warnings go to the log alone.
  const run = Object.assign(newRun({}, { printError: () => {} }), { logs: true })
  try {
    hook(run)
  } catch (error) {
    run.log(`should-dream: ${(error as Error).message}`)
    saveNotBefore(run, run.now() + RECHECK)
  }
}
