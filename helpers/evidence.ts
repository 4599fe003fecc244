// What dream knows about its own memories: observations, what each memory rests on, and what must stay out.
// Quotes are kept here, so they outlive the transcript.
import { redact } from './redact.ts'
import type { Run } from './run.ts'
import { addDays, dayOf, gist } from './text.ts'

export type Kind = (typeof KINDS)[number]
/** `quote` is the whole sentence. `part` is the stretch of it that the model cited, where that is less. */
export type Quote = { id: string; quote: string; part?: string; time: string; session: string; project: string }
/** `doubt` says why a person should look first. Without one, it is an explicit instruction in their own words. */
export type Fact = { text: string; kind: Kind; evidence: Quote[]; doubt?: string }

export const KINDS = ['correction', 'preference', 'decision', 'pattern', 'fact'] as const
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

export const observations = (run: Run): Observation[] => run.readState('observations.json', { list: [] }).list
export const learned = (run: Run): Learned[] => run.readState('learned.json', { list: [] }).list
export const verdicts = (run: Run): Verdict[] => run.readState('verdicts.json', { list: [] }).list

/** Every time that a memory was said. */
export const quotesOf = (one?: Learned): Quote[] => [...(one?.evidence ?? []), ...(one?.repeats ?? [])]

export function saveObservations(run: Run, all: Observation[]): void {
  const oldest = addDays(
    [run.today(), dayOf(newest(all.flatMap(({ evidence }) => evidence)) || 0)].sort()[0],
    -OBSERVATION_DAYS,
  )
  run.saveState('observations.json', { list: all.filter((one) => !one.settled || newest(one.evidence) >= oldest) })
}

/** Records memories, adding to what is known about those that are recorded already. */
export function learn(run: Run, entries: Learned[]): void {
  if (!entries.length) return
  const list = learned(run)
  const join = (a: Quote[] = [], b: Quote[] = []): Quote[] => {
    const all = [...new Map([...a, ...b].map((quote) => [quote.id, quote])).values()]
    return all.filter((_, n) => n === 0 || n > all.length - KEEP_QUOTES)
  }
  for (const entry of entries) {
    const known = list.find(({ dir, text }) => dir === entry.dir && gist(text) === gist(entry.text))
    if (!known) list.push(entry)
    else {
      const { saved, run: runId } = entry.run ? entry : known
      const [evidence, repeats] = [join(known.evidence, entry.evidence), join(known.repeats, entry.repeats)]
      Object.assign(known, {
        file: entry.file,
        cause: entry.cause ?? known.cause,
        saved,
        run: runId,
        evidence,
        repeats,
      })
    }
  }
  run.saveState('learned.json', { list })
}

const isForGood = ({ why }: Verdict): boolean => why === 'rejected' || why === 'forgotten'

export function keepOut(
  run: Run,
  added: (Omit<Verdict, 'time'> & { time?: string })[],
  lifted: (verdict: Verdict) => boolean = () => false,
): void {
  const before = verdicts(run)
  const all = [
    ...before.filter((one) => !lifted(one)),
    ...added.map((one) => ({ ...one, time: one.time ?? run.time() })),
  ]
  const expired = new Set(all.filter((one) => !isForGood(one)).slice(0, -KEEP_REMOVALS))
  if (added.length || all.length < before.length)
    run.saveState('verdicts.json', { list: all.filter((one) => !expired.has(one)) })
}

export const verdictsFor = (run: Run, dir: string | null): Verdict[] =>
  verdicts(run).filter((verdict) => verdict.dir === dir)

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

export const isRule = ({ kind }: Pick<Fact, 'kind'>): boolean => ['correction', 'preference', 'pattern'].includes(kind)

export const partOf = ({ quote, part = quote }: Quote): string => part

/** Whether two quotes are the same words of the same message. One message can hold several facts. */
export function overlaps(a: Quote, b: Quote): boolean {
  if (a.id !== b.id) return false
  const [short, long] = [gist(partOf(a)), gist(partOf(b))].sort((one, two) => one.length - two.length)
  // Stretches of one text overlap when one holds the other, or ends as the other begins.
  for (let n = short.length; n > short.length / 2; n--)
    if (long.endsWith(short.slice(0, n)) || long.startsWith(short.slice(-n))) return true
  return long.includes(short)
}

export const sharesEvidence = (a: Quote[], b: Quote[]): boolean => a.some((one) => b.some((two) => overlaps(one, two)))
export const newest = (evidence: Quote[]): string =>
  evidence
    .map(({ time }) => time)
    .sort()
    .at(-1) ?? ''
