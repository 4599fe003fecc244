// The record of whole nights, and the two files that let the hooks run in plain sh: `not-before` and `notice`.
import fs from 'node:fs'
import path from 'node:path'
import { listDir, modified } from './disk.ts'
import { claudePath, statePath, tilde } from './locations.ts'
import { errorIn, many } from './phrases.ts'
import type { Run, Tally } from './run.ts'
import { quote } from './shell.ts'
import { clip, oneLine } from './text.ts'
import { sessionFiles } from './transcript-files.ts'

export const HOUR = 3_600_000
// The wait after one failed night, after two in a row, and so on.
const BACK_OFF_HOURS = [1, 2, 4, 8, 16, 24]
const KEEP_NIGHTS = 60
const KEEP_ERRORS = 5
// How many new lessons the notice names.
const NAMED = 2
const REQUEST =
  'Memory consolidation is due. Run the /dream skill in a background subagent, then go on with what the user asks.'

/** `time` is when it ended, and `day` when it began. `date` is that of a night that read one other day: the page shows it, and the gate ignores it. */
export type NightRecord = Omit<Tally, 'rejected'> & { time: string; ok: boolean; date?: string; day?: string }

export const pendingPath = (): string => claudePath('.dream-pending')
/** What an unattended run printed to stderr, including a crash that came before it could log. */
export const stderrPath = (): string => statePath('stderr.log')

/** Oldest first. */
export const allNights = (run: Run): NightRecord[] =>
  run.readState('nights.json', { nights: [] as NightRecord[] }).nights
export const readNights = (run: Run): NightRecord[] => allNights(run).filter(({ date }) => !date)
/** When a night ended. One that lies in the future ran under a wrong clock, and counts as long ago. */
export const endOf = (run: Run, night?: NightRecord): number =>
  night && Date.parse(night.time) <= run.now() ? Date.parse(night.time) : 0
export const failuresInARow = (nights: NightRecord[]): number =>
  nights.length - 1 - nights.findLastIndex(({ ok }) => ok)

export function recordOf(run: Run): NightRecord {
  const { messages, kept, changes, queued, calls, usd } = run
  const errors = run.errors.slice(0, KEEP_ERRORS).map((error) => clip(oneLine(error), 500))
  const date = run.date === run.today() ? undefined : run.date
  return {
    time: run.time(),
    ok: !errors.length,
    errors,
    messages,
    kept,
    changes,
    queued,
    calls,
    usd,
    date,
    day: run.day,
  }
}

/** The habits of the shell scripts that dream replaces. A flag from before the last night has had its try. */
export function forcedBy(run: Run, last?: NightRecord): string | undefined {
  if (modified(pendingPath()) > endOf(run, last)) return `${tilde(pendingPath())} asks for one`
  const gone = markersOf(run).find((file) => !fs.existsSync(file) && fs.existsSync(path.dirname(file)))
  return gone && `${tilde(gone)} was deleted`
}

const markersOf = (run: Run): string[] => run.readState('markers.json', { markers: [] }).markers

/** Notes the .last-dream files that exist, also in a form that hook.sh can read. */
export function saveMarkers(run: Run, more: string[] = []): void {
  const known = markersOf(run)
  const markers = [...new Set([...known, ...more])].filter((file) => fs.existsSync(file))
  if (String(markers) === String(known)) return
  run.saveState('markers.json', { markers })
  run.save(statePath('markers.sh'), `set -- ${markers.map(quote).join(' ')}\n`)
}

export function recordNight(run: Run, record = recordOf(run)): void {
  run.saveState('nights.json', { nights: [...allNights(run), record].slice(-KEEP_NIGHTS) })
  if (record.date) return
  saveMarkers(run)
  if (record.ok) for (const file of [pendingPath(), stderrPath()]) run.save(file, null)
  saveNotBefore(run, earliestNext(run, readNights(run)))
}

export const recordFailure = (run: Run, cause: string): void =>
  recordNight(run, { ...recordOf(run), ok: false, errors: [clip(oneLine(cause), 500)], date: undefined })

/** For a night that could not start or end, perhaps over a broken setting: so this reads none. */
export function recordCrash(run: Run, cause: string): void {
  recordFailure(run, cause)
  run.save(
    statePath('notice'),
    `${JSON.stringify({ systemMessage: `🌙 dream failed: ${clip(oneLine(cause), 300)}` })}\n`,
  )
}

/** The time, in milliseconds, before which the gate starts no night. */
export function earliestNext(run: Run, nights: NightRecord[]): number {
  const last = nights.at(-1)
  if (!last) return 0
  const failures = Math.min(failuresInARow(nights), BACK_OFF_HOURS.length)
  return endOf(run, last) + HOUR * (failures ? BACK_OFF_HOURS[failures - 1] : Number(run.settings.DREAM_MIN_HOURS))
}

/** One line: epoch seconds, then the sessions already counted. Neither an earlier reply nor one of theirs starts node. */
export function saveNotBefore(run: Run, time: number, sessions: string[] = []): void {
  const ids = sessions.filter((id) => /^[\w-]+$/.test(id))
  // At most a day ahead, so that an older hook can tell a time that was saved under a wrong clock.
  const at = Math.floor(Math.min(time, run.now() + 24 * HOUR) / 1000)
  try {
    for (const old of listDir(statePath('until'))) run.save(statePath('until', old), null)
    run.save(statePath('until', String(at)), '')
    fs.utimesSync(statePath('until', String(at)), at, at)
  } catch {
    // Another hook is doing the same. Without the file, the next one starts node and writes it again.
  }
  run.save(statePath('not-before'), `${[at, ...ids].join(' ')}\n`)
}

type News = { id: string; text: string }
/** `news` and the upgrade are told once. `since` is when the notice first had them. */
type Waiting = { waiting: number; news: News[]; upgraded?: number; since?: number }

/**
 * Writes what the SessionStart hook prints, or removes it. The hook then puts `notice.next` in its place.
 * Without `open`, the last count stands. `newsOf` gets the ids of the lessons that have not been told yet.
 */
export function updateNotice(run: Run, open?: number, newsOf?: (untold: string[]) => News[]): void {
  const state = run.readState<Waiting>('waiting.json', { waiting: 0, news: [] })
  // An older hook only prints, so a new session is the only sign that it has.
  const isTold =
    state.since &&
    (!fs.existsSync(statePath('notice.next')) ||
      (!fs.existsSync(statePath('hook.sh')) && hasSessionStarted(run, state.since)))
  const [waiting, untold, upgraded] = [
    open ?? state.waiting,
    isTold ? [] : state.news,
    isTold ? undefined : state.upgraded,
  ]
  const news = newsOf?.(untold.map(({ id }) => id)) ?? untold
  const isSame = !isTold && news.every(({ id }) => untold.some((one) => one.id === id))
  const since = news.length || upgraded ? (isSame && state.since) || run.now() : undefined
  run.saveState('waiting.json', { waiting, news, upgraded, since })
  const nights = readNights(run)
  const failures = failuresInARow(nights)
  const cause = clip(errorIn(run.language, nights.at(-1)?.errors[0] ?? ''), 160)
  const named = news
    .slice(0, NAMED)
    .map(({ text }) => `“${clip(oneLine(text), 80)}”`)
    .join(' ')
  const more = news.length > NAMED ? ` +${news.length - NAMED}` : ''
  const once = [
    upgraded && upgradeNotice(run),
    news.length && run.t`learned ${named + more} (/dream lessons, /dream forget)`,
  ]
  const standing = [
    waiting && run.t`${many(waiting, 'item')} to review: /dream review`,
    failures && run.t`${many(failures, 'night')} failed: /dream doctor (${cause})`,
  ]
  // A flag older than the last night has had its try: asking again would retry a failure in every session.
  const flagged = modified(pendingPath())
  const asking = run.settings.DREAM_TRIGGER === 'next-session' && flagged > endOf(run, nights.at(-1))
  function notice(...all: unknown[]): string | null {
    const parts = all.filter(Boolean)
    const systemMessage = parts.length ? `🌙 dream: ${parts.join(' · ')}` : undefined
    const hookSpecificOutput = asking ? { hookEventName: 'SessionStart', additionalContext: REQUEST } : undefined
    return systemMessage || asking ? `${JSON.stringify({ systemMessage, hookSpecificOutput })}\n` : null
  }
  run.save(statePath('notice'), notice(...once, ...standing))
  run.save(statePath('notice.next'), since ? (notice(...standing) ?? '') : null)
}

export const spending = (run: Run): Record<string, Pick<Tally, 'calls' | 'usd'>> =>
  run.readState('spend.json', { days: {} }).days

export const upgradeNotice = (run: Run): string =>
  run.t`Upgraded: a rule, correction or fact that you state, or keep asking for, is now saved unattended (/dream lessons; DREAM_APPLY=review turns that off). Every CLAUDE.md, AGENTS.md and rules file that Claude loads is now sent with your messages`

/** Then its SessionStart hook has shown the notice. */
function hasSessionStarted(run: Run, since: number): boolean {
  const born = ({ birthtimeMs, mtimeMs }: fs.Stats): number => birthtimeMs || mtimeMs
  return sessionFiles(run, (stat) => born(stat) > since).length > 0
}
