// A lesson, and the table that says where it goes. Plain functions of data: ledger.ts reads and saves them.
import { inWords, many, type Phrase, phrase } from './phrases.ts'
import type { Move, Place } from './state.ts'
import { dayOf, gist, hash } from './text.ts'

// A lesson that was never stated as one is saved once it is asked for in this many sessions, on as many days.
const TIMES = 2
const KEEP_QUOTES = 20
export const KINDS = ['correction', 'preference', 'decision', 'pattern', 'fact'] as const

/**
 * `quote` is the whole sentence, and `part` the stretch that the model cited, where that is less.
 * `doubt` says why these may not be the person's own, standing words. `loaded` is the transcript's word on whether
 * Claude had the lesson then. `message` is kept for the check, until the lesson is decided.
 */
export type Quote = Record<'id' | 'quote' | 'time' | 'session' | 'project', string> & {
  cwd?: string
  part?: string
  doubt?: string
  loaded?: boolean
  message?: { text: string; context: string }
}
/** It has a command's `words` or a `path`. With no project it holds everywhere. */
export type Guard = {
  id: string
  project: string | null
  words?: string[]
  path?: string
  reason: string
  mode: 'deny' | 'ask'
  lesson?: string
}
/** The calls that a guard would have stopped, and how many of them had worked. */
export type Replay = { days: number; calls: number; worked: number; examples: string[] }
/** `isStep` says that the fix goes before the command, and not in its place. */
export type Stumble = Record<'project' | 'command' | 'error' | 'last', string> & {
  fix: string | null
  sessions: number
  isStep?: boolean
}
export type Op =
  | { op: 'add'; type?: string; topic?: string; title?: string; why?: string; how?: string }
  | { op: 'supersede'; file: string; old: string; title?: string; day?: string }
  | { op: 'merge'; files: string[]; drop: string[] }
  | { op: 'archive'; files: string[]; stamp: string }
  | { op: 'retire'; file: string; line: string }
  | { op: 'shelve'; lines: string[]; files: string[] }
  | { op: 'reword'; file: string; line: string; to: string }
  | { op: 'index'; file: string; line?: string }
  | { op: 'extract' }
  | { op: 'fit' }
  | { op: 'claude-md'; file: string }
  | { op: 'amend'; file: string; old: string; line?: string; remove?: boolean }
  | { op: 'forget'; file: string; line: string; isWhole?: boolean; why?: 'undone' }
  | { op: 'replace'; file: string; pairs: [string, string][] }
  | ({ op: 'move' } & Move)
  | { op: 'guard'; guard: Guard; replay: Replay }
export type Cause = 'cut from the index' | 'not indexed' | 'not loaded' | 'loaded and ignored'
/** A lesson for all projects has no project, and the Claude folder as its `dir`. */
export type Lesson = Place & {
  id: string
  text: string
  kind: (typeof KINDS)[number]
  status: 'watching' | 'waiting' | 'saved' | 'rejected' | 'superseded'
  /** Every time that it was said, oldest first. */
  evidence: Quote[]
  /** When it got its status, and by which run of the journal. */
  time: string
  run?: string
  /** Rejected and forgotten are for good. Deleted and undone last until the person says it again. */
  why?: 'rejected' | 'forgotten' | 'deleted' | 'undone'
  /** It has new words, which consolidate has not acted on. */
  due?: boolean
  /** The checking call let it pass, as it now stands. */
  checked?: boolean
  /** The model's judgements: it was stated and outlasts the task; it lets Claude do more unasked; how much it matters. */
  explicit?: boolean
  widens?: boolean
  relevance?: number
  /** What code found in its text that a person should look at. */
  doubt?: Phrase
  /** New words cannot settle its doubt. */
  isContested?: boolean
  /** How it would be written. */
  op?: Op
  /** The saved lesson that this is a fuller wording of. Once saved, the two are one. */
  extends?: string
  /** Where and since when it is saved: a file of its store, or the full path of an instruction file. */
  file?: string
  saved?: string
  /** The wording that it took the place of. */
  replaced?: string
  /** Why it had to be repeated, and whether it was offered for CLAUDE.md. */
  cause?: Cause
  offered?: boolean
  /** The command or path that the model says would break it. `climbs` once an instruction file has not been enough. */
  stop?: { command?: string; path?: string }
  climbs?: boolean
  /** Rules that it takes the place of, which an instruction file may hold. */
  outdates?: string[]
  /** The last day that it holds. */
  until?: string
  /** It was last said long before it was read. */
  isOld?: boolean
  /** It comes of a failing command, and not of the person's words. */
  stumble?: Stumble
}
/** A change to a store. For add, supersede and claude-md, `text` is the lesson; for a chore it describes the change. */
export type Change = Pick<Lesson, 'text' | 'evidence' | 'doubt' | 'extends'> & {
  op: Op
  /** A chore's text, for any language. */
  label?: Phrase
  kind?: Lesson['kind']
  /** The lesson that it saves, or that it offers for CLAUDE.md or a guard. */
  lesson?: string
  /** Tells a chore from others, where its operation does not. */
  key?: string
}
export type Transition = { before?: Lesson; after: Lesson }

/** Where a lesson that is not saved yet goes. What is no lesson at all, the model has left out. */
export function fate(lesson: Lesson): { status: 'watching' | 'waiting' | 'saved'; doubt?: Phrase } {
  const { explicit, widens, doubt, evidence, op, status } = lesson
  const own = evidence.filter((quote) => !quote.doubt)
  const review = (doubt?: Phrase): ReturnType<typeof fate> => ({ status: 'waiting', doubt })
  if (lesson.stumble && !explicit) return review(costOf(lesson.stumble))
  // An open box stays open, and a line that may be outdated is not left in peace.
  if (!explicit && !recurs(evidence) && status !== 'waiting' && !isChange(lesson)) return { status: 'watching' }
  if (!own.length) return review(op?.op === 'add' ? evidence[0]?.doubt : (doubt ?? evidence[0]?.doubt))
  if (doubt) return review(doubt)
  if (lesson.isOld) return review(phrase`you last said it on ${dayOf(newest(evidence))}`)
  if (widens) return review(phrase`it lets Claude do more without asking`)
  if (!explicit && !recurs(own)) return review(phrase`inferred, not stated as a lasting rule`)
  return { status: 'saved' }
}

const costOf = ({ sessions, error }: Stumble): Phrase => phrase`it failed in ${many(sessions, 'session')}: "${error}"`

function recurs(evidence: Quote[]): boolean {
  const distinct = (of: (quote: Quote) => string): number => new Set(evidence.map(of)).size
  return distinct(({ session }) => session) >= TIMES && distinct(({ time }) => dayOf(time)) >= TIMES
}

export const isChange = ({ op, outdates }: Lesson): boolean => op?.op === 'supersede' || Boolean(outdates)
export const isOpen = ({ status }: Lesson): boolean => status === 'watching' || status === 'waiting'
export const isLive = (lesson: Lesson): boolean => isOpen(lesson) || lesson.status === 'saved'
export const isForGood = ({ why }: Lesson): boolean => why === 'rejected' || why === 'forgotten'
export const isRule = ({ kind }: Pick<Lesson, 'kind'>): boolean => kind !== 'fact' && kind !== 'decision'
export const isFact = ({ op }: Change): boolean => op.op === 'add' || op.op === 'supersede'
export const saysSame = (a: { text: string }, b: { text: string }): boolean => gist(a.text) === gist(b.text)
export const newest = (all: { time: string }[]): string => all.reduce((last, { time }) => [last, time].sort()[1], '')
/** The times that a rule was said again after it was saved. */
export const repeatsOf = (lesson: Lesson): Quote[] =>
  lesson.evidence.filter(({ time }) => isRule(lesson) && lesson.saved && time > lesson.saved)

export function saidSoOften(evidence: Quote[]): Phrase {
  const days = new Set(evidence.map(({ time }) => dayOf(time))).size
  return phrase`said ${many(evidence.length, 'time')} on ${many(days, 'day')}`
}

export function chore(op: Op, label: Phrase, doubt?: Phrase, key?: string): Change {
  return { op, text: inWords(label), label, doubt, key, evidence: [] }
}

export function newLesson({ dir, project }: Place, text: string, time: string, more: Partial<Lesson> = {}): Lesson {
  const id = hash(dir, text, more.evidence?.[0]?.id ?? time, more.op).slice(0, 8)
  return { id, dir, project, text, kind: 'preference', status: 'watching', evidence: [], time, ...more }
}

export function moved(lesson: Lesson, status: Lesson['status'], time: string, why?: Lesson['why']): Lesson {
  return { ...lesson, status, time, why, due: undefined, run: undefined }
}

/** A change makes a new record, so the lessons that changed are those that are not the very same. */
export function changedSince(earlier: Lesson[], now: Iterable<Lesson>): Lesson[] {
  const same = new Set(earlier)
  return [...now].filter((one) => !same.has(one))
}

/** One quote a message. The first is kept, with the latest. */
export function joined(...lists: Quote[][]): Quote[] {
  const all = [...new Map(lists.flat().map((quote) => [quote.id, quote])).values()]
  return all.sort((a, b) => a.time.localeCompare(b.time)).filter((_, n) => n === 0 || n > all.length - KEEP_QUOTES)
}

export const quotesAlone = ({ evidence }: Pick<Lesson, 'evidence'>): Quote[] =>
  evidence.map(({ message: _, ...quote }) => quote)

const partOf = ({ quote, part = quote }: Quote): string => part

/** Whether two quotes are the same words of the same message. One message can hold several lessons. */
export function overlaps(a: Quote, b: Quote): boolean {
  if (a.id !== b.id) return false
  const [short, long] = [gist(partOf(a)), gist(partOf(b))].sort((one, two) => one.length - two.length)
  // Stretches of one text overlap when one holds the other, or ends as the other begins.
  for (let n = short.length; n > short.length / 2; n--)
    if (long.endsWith(short.slice(0, n)) || long.startsWith(short.slice(-n))) return true
  return long.includes(short)
}

export const sharesEvidence = (a: Quote[], b: Quote[]): boolean => a.some((one) => b.some((two) => overlaps(one, two)))
