// The record of whole nights, and the two files that let the hooks run in plain sh: `not-before` and `notice`.
// Run: tsx nights.ts (lists recent nights)
import fs from 'node:fs'
import {
  claudePath,
  clip,
  count,
  dayOf,
  lang,
  oneLine,
  readState,
  save,
  saveState,
  say,
  script,
  settings,
  statePath,
  timeOf,
} from './helpers.ts'

export const HOUR = 3_600_000
// The wait after one failed night, after two in a row, and so on.
const BACK_OFF_HOURS = [1, 2, 4, 8, 16, 24]
const KEEP_NIGHTS = 60
const KEEP_ERRORS = 5
const REQUEST =
  'Memory consolidation is due. Run the /dream skill in a background subagent, then go on with what the user asks.'

export type NightRecord = {
  /** When the night ended. */
  time: string
  ok: boolean
  errors: string[]
  messages: number
  kept: number
  changes: number
  queued: number
  calls: number
  usd: number
  /** The DATE of a night that read only one other day. It shows on the page, and the gate ignores it. */
  date?: string
}

export const pendingPath = (): string => claudePath('.dream-pending')
/** What an unattended run printed to stderr, including a crash that came before it could log. */
export const stderrPath = (): string => statePath('stderr.log')

/** Oldest first. */
export const allNights = (): NightRecord[] => readState('nights.json', { nights: [] as NightRecord[] }).nights
export const readNights = (): NightRecord[] => allNights().filter(({ date }) => !date)
/** When a night ended. One that lies in the future ran under a wrong clock, and counts as long ago. */
export const endOf = (night?: NightRecord): number =>
  night && Date.parse(night.time) <= Date.now() ? Date.parse(night.time) : 0
export const failuresInARow = (nights: NightRecord[]): number =>
  nights.length - 1 - nights.findLastIndex(({ ok }) => ok)

export function recordOf(night: Omit<NightRecord, 'time' | 'ok'>): NightRecord {
  const { messages, kept, changes, queued, calls, usd } = night
  const errors = night.errors.slice(0, KEEP_ERRORS).map((error) => clip(oneLine(error), 500))
  const date = night.date === dayOf() ? undefined : night.date
  return {
    time: new Date().toISOString(),
    ok: !errors.length,
    errors,
    messages,
    kept,
    changes,
    queued,
    calls,
    usd,
    date,
  }
}

export function recordNight(night: Omit<NightRecord, 'time' | 'ok'>): void {
  const record = recordOf(night)
  saveState('nights.json', { nights: [...allNights(), record].slice(-KEEP_NIGHTS) })
  if (record.date) return
  if (record.ok) for (const file of [pendingPath(), stderrPath()]) save(file, null)
  saveNotBefore(earliestNext(readNights()))
}

export const recordFailure = (cause: string): void =>
  recordNight({ errors: [cause], messages: 0, kept: 0, changes: 0, queued: 0, calls: 0, usd: 0 })

/** For a night that could not start or end, perhaps over a broken setting: so this reads none. */
export function recordCrash(cause: string): void {
  recordFailure(cause)
  save(statePath('notice'), `${JSON.stringify({ systemMessage: `🌙 dream failed: ${clip(oneLine(cause), 300)}` })}\n`)
}

/** The time, in milliseconds, before which the gate starts no night. */
export function earliestNext(nights: NightRecord[]): number {
  const last = nights.at(-1)
  if (!last) return 0
  const failures = Math.min(failuresInARow(nights), BACK_OFF_HOURS.length)
  return endOf(last) + HOUR * (failures ? BACK_OFF_HOURS[failures - 1] : Number(settings().DREAM_MIN_HOURS))
}

/** One line: epoch seconds, then the sessions already counted. Neither an earlier reply nor one of theirs starts node. */
export function saveNotBefore(time: number, sessions: string[] = []): void {
  const ids = sessions.filter((id) => /^[\w-]+$/.test(id))
  // At most a day ahead, so that the hook can tell a time that was saved under a wrong clock.
  const at = Math.min(time, Date.now() + 24 * HOUR)
  save(statePath('not-before'), `${[Math.floor(at / 1000), ...ids].join(' ')}\n`)
}

/** Writes what the SessionStart hook prints, or removes it. Without `waiting`, the last count stands. */
export function updateNotice(waiting: number = readState('waiting.json', { waiting: 0 }).waiting): void {
  saveState('waiting.json', { waiting })
  const nights = readNights()
  const failures = failuresInARow(nights)
  const cause = clip(nights.at(-1)?.errors[0] ?? '', 160)
  const parts = [
    waiting && lang(`${count(waiting, 'item')} to review: /dream review`, `レビュー待ち ${waiting} 件: /dream review`),
    failures &&
      lang(
        `${count(failures, 'night')} failed: /dream doctor (${cause})`,
        `${failures} 回連続で失敗: /dream doctor (${cause})`,
      ),
  ].filter(Boolean)
  // A flag older than the last night has had its try: asking again would retry a failure in every session.
  const flagged = fs.statSync(pendingPath(), { throwIfNoEntry: false })?.mtimeMs ?? 0
  const asking = settings().DREAM_TRIGGER === 'next-session' && flagged > endOf(nights.at(-1))
  const notice = {
    ...(parts.length > 0 && { systemMessage: `🌙 dream: ${parts.join(' · ')}` }),
    ...(asking && { hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext: REQUEST } }),
  }
  save(statePath('notice'), parts.length || asking ? `${JSON.stringify(notice)}\n` : null)
}

script(import.meta.url, 'tsx nights.ts\n\nLists recent nights, oldest first.', {}, () => {
  const nights = allNights()
  for (const { time, ok, errors, messages, changes, usd } of nights) {
    const outcome = ok ? `${count(messages, 'message')}, ${count(changes, 'change')}` : `failed: ${errors[0]}`
    say(`${timeOf(time)}  $${usd.toFixed(2)}  ${outcome}`)
  }
  if (!nights.length) say('No night has run yet.')
  return nights
})
