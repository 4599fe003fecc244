// Decides whether a night is due and, for the Stop hook, starts it.
import { spawn } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { listDir, modified } from '../disk.ts'
import { SKILL_DIR, statePath } from '../locations.ts'
import { holder } from '../lock.ts'
import { nightEnvironment } from '../projects/environment.ts'
import { sessionFiles } from '../projects/transcript-files.ts'
import { newRun, type Run } from '../run.ts'
import { count } from '../text/text.ts'
import { hookGap } from './billing.ts'
import {
  earliestNext,
  endOf,
  forcedBy,
  HOUR,
  pendingPath,
  readNights,
  recordFailure,
  saveMarkers,
  saveNotBefore,
  stderrPath,
} from './nights.ts'
import { updateNotice } from './notice.ts'
import { checkedPath } from './scripts.ts'
import { pathWithThisNode, readSetup } from './setup.ts'
import { renewRelease } from './upkeep.ts'

// How long the hook stays idle while a dream runs, or while it cannot tell whether one is due.
const RECHECK = HOUR / 6
// A night that was started this long ago, holds no lock and left no record has died.
const LOST_AFTER = HOUR

type Gate = { due: boolean; reason: string; next: string | null }
type Verdict = {
  /** `lost` means that the night which was started last has died. */
  state: 'due' | 'waiting' | 'lost'
  reason: string
  /** Names the wait since the last night, so that only one night is started for it. */
  turn: string
  /** Nothing will be due before this time. */
  until?: number
  /** These sessions are counted already, so another reply in one of them changes nothing. */
  sessions?: string[]
}

export function gate(run: Run): Gate {
  const { state, reason, until } = verdictOf(run)
  return { due: state === 'due', reason, next: until ? new Date(until).toISOString() : null }
}

function verdictOf(run: Run): Verdict {
  const { DREAM_MIN_HOURS: hours, DREAM_MIN_SESSIONS: needed } = run.settings
  const nights = readNights(run)
  const last = nights.at(-1)
  const turn = String(last ? Date.parse(last.time) : 0)

  const until = earliestNext(run, nights)
  const forced = forcedBy(run, last)
  if (!forced && run.now() < until) {
    const reason = last?.ok ? `the last dream was less than ${hours} hours ago` : 'backing off after a failed night'
    return { state: 'waiting', reason, turn, until }
  }

  const startedAt = modified(statePath('starts', turn))
  const hasJustStarted = Math.abs(run.now() - startedAt) < LOST_AFTER
  if (holder() || hasJustStarted)
    return { state: 'waiting', reason: 'a dream has already started', turn, until: run.now() + RECHECK }
  if (startedAt) return { state: 'lost', reason: 'the night that was started last did not finish', turn }
  if (forced) return { state: 'due', reason: forced, turn }

  const lastSuccess = nights.findLast((night) => night.ok && endOf(run, night) > 0)
  const sessions = activeSince(run, endOf(run, lastSuccess))
  if (sessions.length < needed) {
    const reason = `${sessions.length} of ${needed} sessions have been active since the last dream`
    return { state: 'waiting', reason, turn, sessions }
  }
  return { state: 'due', reason: `${count(sessions.length, 'session')} since the last dream`, turn }
}

/** The ids of the sessions whose transcript has changed since `time`. */
function activeSince(run: Run, time: number): string[] {
  const files = sessionFiles(run, ({ mtimeMs }) => mtimeMs > time)
  const ids = new Set(files.map((file) => path.basename(file, '.jsonl')))
  // Older versions of Claude Code keep subagents beside their sessions.
  return [...ids].filter((id) => !id.startsWith('agent-'))
}

export function stopHook(): void {
  // A hook must print nothing, so messages go to the log alone.
  const run = newRun({}, { print: () => {}, printError: () => {} })
  run.logs = true
  try {
    renewRelease(run)
    actOn(run, verdictOf(run))
  } catch (error) {
    run.log(`should-dream: ${(error as Error).message}`)
    saveNotBefore(run, run.now() + RECHECK)
    // The next session then checks dream, and tells the person if the error is still there.
    run.save(checkedPath(), '')
  }
}

function actOn(run: Run, { state, turn, until = 0, sessions }: Verdict): void {
  if (state === 'lost') {
    if (!claim(`${turn}-lost`)) return
    recordFailure(run, `A night was started and did not finish. See ${stderrPath()}.`)
    updateNotice(run)
  } else if (state === 'waiting') {
    saveNotBefore(run, until, sessions)
    // This forgets the .last-dream of a store that is gone, which would otherwise start node after every reply.
    if (!forcedBy(run, readNights(run).at(-1))) saveMarkers(run)
  } else if (run.settings.DREAM_TRIGGER === 'next-session') {
    markPending(run)
    updateNotice(run)
  } else if (claimNight(run, turn)) {
    const oldClaims = listDir(statePath('starts')).filter((name) => name !== turn)
    for (const name of oldClaims) run.save(statePath('starts', name), null)
    markPending(run)
    startNight(run)
  }
}

/** Throws if the night would use another provider or account than this session, so that the person is told instead. */
function claimNight(run: Run, turn: string): boolean {
  const gap = hookGap(readSetup(run))
  if (gap) throw new Error(gap)
  return claim(turn)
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

function markPending(run: Run): void {
  run.save(pendingPath(), '')
  saveMarkers(run)
  saveNotBefore(run, run.now() + RECHECK)
}

/** The night is detached, so that it outlives the hook and the session. */
function startNight(run: Run): void {
  const stderr = fs.openSync(stderrPath(), 'a')
  const env = nightEnvironment(run.readState('install.json', { env: {} }))
  const night = spawn(process.execPath, [path.join(SKILL_DIR, 'dream')], {
    cwd: statePath(),
    env: { ...env, PATH: pathWithThisNode(env.PATH) },
    detached: true,
    stdio: ['ignore', 'ignore', stderr],
  })
  night.unref()
}
