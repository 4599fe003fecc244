// What dream knows about its own memories: observations, what each memory rests on, and what must stay out.
// Quotes are kept here, so they outlive the transcript. Run: tsx evidence.ts [--json]
import { gist } from './compare.ts'
import { addDays, count, dayOf, readState, saveState, say, script } from './helpers.ts'
import { type Fact, newest, type Quote, sharesEvidence } from './quotes.ts'
import { redact } from './redact.ts'

const OBSERVATION_DAYS = 60
const KEEP_QUOTES = 20
const KEEP_REMOVALS = 500
const SHOWN_VERDICTS = 100

/** `settled` is set once consolidation has dealt with it, to the reason if it was left out. */
export type Observation = Fact & { id: string; project: string; explicit: boolean; settled?: true | string }
/** A memory and the words behind it. `repeats` are the times it was said again after it was saved. */
export type Learned = Fact & {
  dir: string
  file: string
  saved: string
  run?: string
  repeats?: Quote[]
  cause?: Cause
}
export type Cause = 'cut from the index' | 'not indexed' | 'loaded and ignored'
/** Rejected and forgotten are for good. Deleted and undone last until the person says it again. */
export type Verdict = {
  why: 'rejected' | 'forgotten' | 'deleted' | 'undone'
  dir: string
  text: string
  evidence: Quote[]
  time: string
  run?: string
}

export const observations = (): Observation[] => readState('observations.json', { list: [] }).list
export const learned = (): Learned[] => readState('learned.json', { list: [] }).list
export const verdicts = (): Verdict[] => readState('verdicts.json', { list: [] }).list

/** Every time that a memory was said. */
export const quotesOf = (one?: Learned): Quote[] => [...(one?.evidence ?? []), ...(one?.repeats ?? [])]

export function saveObservations(all: Observation[]): void {
  const oldest = addDays(
    [dayOf(), dayOf(newest(all.flatMap(({ evidence }) => evidence)) || 0)].sort()[0],
    -OBSERVATION_DAYS,
  )
  saveState('observations.json', { list: all.filter((one) => !one.settled || newest(one.evidence) >= oldest) })
}

/** Records memories, adding to what is known about those that are recorded already. */
export function learn(entries: Learned[]): void {
  if (!entries.length) return
  const list = learned()
  const join = (a: Quote[] = [], b: Quote[] = []): Quote[] => {
    const all = [...new Map([...a, ...b].map((quote) => [quote.id, quote])).values()]
    return all.filter((_, n) => n === 0 || n > all.length - KEEP_QUOTES)
  }
  for (const entry of entries) {
    const known = list.find(({ dir, text }) => dir === entry.dir && gist(text) === gist(entry.text))
    if (!known) list.push(entry)
    else {
      const { saved, run } = entry.run ? entry : known
      const [evidence, repeats] = [join(known.evidence, entry.evidence), join(known.repeats, entry.repeats)]
      Object.assign(known, { file: entry.file, cause: entry.cause ?? known.cause, saved, run, evidence, repeats })
    }
  }
  saveState('learned.json', { list })
}

const isForGood = ({ why }: Verdict): boolean => why === 'rejected' || why === 'forgotten'

export function keepOut(
  added: (Omit<Verdict, 'time'> & { time?: string })[],
  lifted: (verdict: Verdict) => boolean = () => false,
): void {
  const before = verdicts()
  const all = [
    ...before.filter((one) => !lifted(one)),
    ...added.map((one) => ({ ...one, time: one.time ?? new Date().toISOString() })),
  ]
  const expired = new Set(all.filter((one) => !isForGood(one)).slice(0, -KEEP_REMOVALS))
  if (added.length || all.length < before.length)
    saveState('verdicts.json', { list: all.filter((one) => !expired.has(one)) })
}

export const verdictsFor = (dir: string | null): Verdict[] => verdicts().filter((verdict) => verdict.dir === dir)

/** Whether a verdict still stands against something said at these times. */
export const stands = (verdict: Verdict, evidence: Quote[]): boolean =>
  isForGood(verdict) || newest(evidence) <= verdict.time

/** The verdict that keeps a fact out. Code catches the same words and the same evidence; the model catches rewordings. */
export const barredBy = ({ text, evidence }: Fact, past: Verdict[]): Verdict | undefined =>
  past.find((one) => stands(one, evidence) && (sharesEvidence(one.evidence, evidence) || gist(one.text) === gist(text)))

/** Verdicts as the model sees them. */
export const verdictRows = (past: Verdict[]): object[] =>
  past
    .toSorted((a, b) => Number(isForGood(a)) - Number(isForGood(b)))
    .slice(-SHOWN_VERDICTS)
    .map((one) =>
      isForGood(one) ? { rejected: redact(one.text) } : { deleted: redact(one.text), on: dayOf(one.time) },
    )

script(import.meta.url, 'tsx evidence.ts\n\nCounts what dream has on record; --json prints it.', {}, () => {
  const all = { observations: observations(), learned: learned(), verdicts: verdicts() }
  say(
    `${count(all.observations.length, 'observation')}, ${all.learned.length} learned, ${all.verdicts.length} kept out.`,
  )
  return all
})
