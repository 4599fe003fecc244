// The record of past nights, and what follows from it: when the next may start, and the files that tell hook.sh so.
import fs from 'node:fs'
import path from 'node:path'
import { listDir, modified } from '../disk.ts'
import { claudePath, statePath, tilde } from '../locations.ts'
import type { Run, Tally } from '../run.ts'
import { quote } from '../shell.ts'
import { clip, oneLine } from '../text/text.ts'

export const HOUR = 3_600_000
// The wait after one failed night, after two in a row, and so on.
const BACK_OFF_HOURS = [1, 2, 4, 8, 16, 24]
const KEEP_NIGHTS = 60
const KEEP_ERRORS = 5
const ERROR_LENGTH = 500
// hook.sh reads session ids as unquoted words.
const SAFE_SESSION_ID = /^[\w-]+$/

export type NightRecord = Omit<Tally, 'rejected'> & {
  /** When the night ended. */
  time: string
  ok: boolean
  /** The day on which it began. */
  day?: string
  /** Set for `dream DATE`, which reads one other day. The page shows such a night, and the gate ignores it. */
  date?: string
}

export const pendingPath = (): string => claudePath('.dream-pending')
/** What an unattended run printed to stderr, including a crash that came before it could log. */
export const stderrPath = (): string => statePath('stderr.log')

/** Oldest first. */
export function allNights(run: Run): NightRecord[] {
  return run.readState<{ nights: NightRecord[] }>('nights.json', { nights: [] }).nights
}

/** The nights that count for the gate, oldest first. */
export function readNights(run: Run): NightRecord[] {
  return allNights(run).filter((night) => !night.date)
}

/** When a night ended, in milliseconds. One that lies in the future ran under a wrong clock, and counts as long ago. */
export function endOf(run: Run, night?: NightRecord): number {
  if (!night) return 0
  const end = Date.parse(night.time)
  return end <= run.now() ? end : 0
}

export function failuresInARow(nights: NightRecord[]): number {
  const lastSuccess = nights.findLastIndex((night) => night.ok)
  return nights.length - 1 - lastSuccess
}

export function recordOf(run: Run): NightRecord {
  const errors = run.errors.slice(0, KEEP_ERRORS).map(shortened)
  return {
    time: run.time(),
    ok: !errors.length,
    errors,
    messages: run.messages,
    kept: run.kept,
    changes: run.changes,
    queued: run.queued,
    calls: run.calls,
    usd: run.usd,
    date: run.date === run.today() ? undefined : run.date,
    day: run.day,
  }
}

const shortened = (error: string): string => clip(oneLine(error), ERROR_LENGTH)

export function recordNight(run: Run, record = recordOf(run)): void {
  const nights = [...allNights(run), record].slice(-KEEP_NIGHTS)
  run.saveState('nights.json', { nights })
  if (record.date) return
  saveMarkers(run)
  if (record.ok) {
    run.save(pendingPath(), null)
    run.save(stderrPath(), null)
  }
  saveNotBefore(run, earliestNext(run, readNights(run)))
}

export function recordFailure(run: Run, cause: string): void {
  recordNight(run, { ...recordOf(run), ok: false, errors: [shortened(cause)], date: undefined })
}

/** For a night that could not start or end. The cause may be a broken setting, so this reads no setting. */
export function recordCrash(run: Run, cause: string): void {
  recordFailure(run, cause)
  const systemMessage = `🌙 dream failed: ${shortened(cause)}`
  run.save(statePath('notice'), `${JSON.stringify({ systemMessage })}\n`)
}

/** The time, in milliseconds, before which the gate starts no night. */
export function earliestNext(run: Run, nights: NightRecord[]): number {
  const last = nights.at(-1)
  if (!last) return 0
  const failures = Math.min(failuresInARow(nights), BACK_OFF_HOURS.length)
  const hours = failures ? BACK_OFF_HOURS[failures - 1] : run.settings.DREAM_MIN_HOURS
  return endOf(run, last) + hours * HOUR
}

/**
 * Why a night must start at once, if it must. As with the shell scripts that dream replaces,
 * the person asks for one by touching .dream-pending or by deleting a store's .last-dream.
 */
export function forcedBy(run: Run, last?: NightRecord): string | undefined {
  if (isPending(run, last)) return `${tilde(pendingPath())} asks for one`
  const deleted = markersOf(run).find((file) => !fs.existsSync(file) && fs.existsSync(path.dirname(file)))
  return deleted ? `${tilde(deleted)} was deleted` : undefined
}

/** A .dream-pending from before the last night does not count, or a night that fails would be retried in every session. */
export function isPending(run: Run, last?: NightRecord): boolean {
  return modified(pendingPath()) > endOf(run, last)
}

function markersOf(run: Run): string[] {
  return run.readState<{ markers: string[] }>('markers.json', { markers: [] }).markers
}

/** Notes the .last-dream files that exist, so that a deletion can be seen. hook.sh reads the list from markers.sh. */
export function saveMarkers(run: Run, more: string[] = []): void {
  const known = markersOf(run)
  const markers = [...new Set([...known, ...more])].filter((file) => fs.existsSync(file))
  if (String(markers) === String(known)) return
  run.saveState('markers.json', { markers })
  run.save(statePath('markers.sh'), `set -- ${markers.map(quote).join(' ')}\n`)
}

/**
 * Writes `not-before`: one line with the time in epoch seconds, then the sessions that are counted already.
 * hook.sh starts no node for a reply that comes before that time, or that belongs to one of those sessions.
 */
export function saveNotBefore(run: Run, time: number, sessions: string[] = []): void {
  // The time is at most a day ahead, because an older hook takes a later one as the sign of a wrong clock.
  const seconds = Math.floor(Math.min(time, run.now() + 24 * HOUR) / 1000)
  saveDatedFile(run, seconds)
  const ids = sessions.filter((id) => SAFE_SESSION_ID.test(id))
  run.save(statePath('not-before'), `${[seconds, ...ids].join(' ')}\n`)
}

/** sh cannot tell the time without starting a process, but it can compare the dates of two files. */
function saveDatedFile(run: Run, seconds: number): void {
  const file = statePath('until', String(seconds))
  try {
    for (const old of listDir(statePath('until'))) run.save(statePath('until', old), null)
    run.save(file, '')
    fs.utimesSync(file, seconds, seconds)
  } catch {
    // Another hook is doing the same. Without the file, the next hook starts node and writes it again.
  }
}
