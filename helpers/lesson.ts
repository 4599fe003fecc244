// What a lesson is, and the rules that say where it goes. These are plain functions of data: ledger.ts stores lessons.
import * as z from 'zod/v3'
import { KINDS, Op, Quote, StoredPhrase } from './changes.ts'
import { claudePath, type Place } from './locations.ts'
import { many, type Phrase, phrase } from './phrases.ts'
import { gist } from './text/compare.ts'
import { byTime, dayOf } from './text/days.ts'
import { hash } from './text/text.ts'

/** The longest text of a lesson. */
export const MAX_TEXT_CHARS = 600
// A lesson that was never stated as one is saved once it is asked for this many times.
const TIMES = 2
const KEEP_QUOTES = 20
const KEEP_WORDINGS = 5

const text = z.string()
const flag = z.boolean()

/** A command that failed in several sessions. `isStep` says that the fix goes before the command, and not in its place. */
export const Stumble = z.object({
  project: text,
  command: text,
  error: text,
  last: text,
  fix: text.nullable(),
  sessions: z.number(),
  isStep: flag.optional(),
})
export type Stumble = z.infer<typeof Stumble>

/** What every lesson has. One for all projects has no project, and the Claude folder as its `dir`. */
const Core = z.object({
  id: text,
  dir: text,
  project: text.nullable(),
  text,
  kind: z.enum(KINDS),
  /** "rejected" is any lesson that the person took out or turned down. Its `why` says how. */
  status: z.enum(['watching', 'waiting', 'saved', 'rejected', 'superseded']),
  /** When it got its status. */
  time: text,
  /** Every time that it was said, oldest first. */
  evidence: z.array(Quote),
})

/** What the model said about it. */
const Reading = z.object({
  /** The person stated it, and it outlasts the task. */
  explicit: flag,
  /** It lets Claude do more without asking. */
  widens: flag,
  /** How much it matters, from 0 to 1. */
  relevance: z.number(),
  /** The last day that it holds. */
  until: text,
  /** The command or path that would break it. */
  stop: z.object({ command: text.optional(), path: text.optional() }),
  /** When Claude should be reminded of it: one moment (`command`, `path` or `done`), and any conditions. Not yet checked. */
  remind: z
    .object({ command: text, path: text, done: flag, edited: text, unlessRan: text, unlessChanged: text })
    .partial(),
  /** It waits for the person's go-ahead, or its step commits, pushes, publishes, deletes or spends. */
  needsGoAhead: flag,
  /** It is about this project, or about the person, or about the person and by their own words for all projects. */
  scope: z.enum(['project', 'person', 'everywhere']),
})

/** What matters on its way to memory. */
const Pending = z.object({
  /** It has new words, which consolidate has not acted on. */
  due: flag,
  /** The checking call let it pass, as it now stands. */
  checked: flag,
  /** What a person should look at before it is saved. */
  doubt: StoredPhrase,
  /** New words cannot settle its doubt. */
  isContested: flag,
  /** It was last said long before it was read. */
  isOld: flag,
  /** It comes of a failing command, and not of the person's words. */
  stumble: Stumble,
  /** How it would be written. */
  op: Op,
  /** The id of the saved lesson that this is a fuller wording of. Once it is saved, the two are one. */
  extends: text,
  /** The rules that it takes the place of, which an instruction file may still hold. */
  outdates: z.array(text),
})

/** Where it is saved, and what was there before. */
const Saved = z.object({
  /** A file of its store, or the full path of an instruction file. */
  file: text,
  /** Since when. */
  saved: text,
  /** The run of the journal that gave it its status. A line that someone else wrote has none. */
  run: text,
  /** The words that it was written over. `undo` puts them back. */
  replaced: text,
  /** The rule that holds again after `until`, where the lesson was reworded since it replaced that rule. */
  suspends: text,
  /** Its wordings before the person edited it by hand. */
  formerly: z.array(text),
  /** When they last did so. */
  edited: text,
  /** The person gave these very words to `lessons add` or `lessons edit`, so no night rewords them unasked. */
  isVerbatim: flag,
  /** The person chose its place, so no night moves it, and commands change its line even in an instruction file. */
  isPlaced: flag,
  /** The full path of an instruction file that has it too, but that Claude does not load. Its `file` is in memory. */
  alsoIn: text,
})

/** What became of it afterwards. */
const Outcome = z.object({
  /** Rejected and forgotten are for good. Deleted and undone last until the person says it again. */
  why: z.enum(['rejected', 'forgotten', 'deleted', 'undone']),
  /** Why the person had to repeat it. */
  cause: z.enum(['cut from the index', 'not indexed', 'not loaded', 'loaded and ignored']),
  /** The id of the lesson that it became a part of, when it moved out of its project. */
  movedTo: text,
  /** It has been offered for CLAUDE.md. */
  offered: flag,
  /** An instruction file has not been enough, so a guard is the next step. */
  needsGuard: flag,
})

export const Lesson = Core.merge(Reading.partial())
  .merge(Pending.partial())
  .merge(Saved.partial())
  .merge(Outcome.partial())
export type Lesson = z.infer<typeof Lesson>
export type Cause = NonNullable<Lesson['cause']>
/** One lesson before and after a step of the journal. A new lesson has no `before`. */
export type Transition = { before?: Lesson; after: Lesson }
export type Fate = { status: 'watching' | 'waiting' | 'saved'; doubt?: Phrase }

/** Where a lesson that is not saved yet goes. The first rule that applies decides. */
export function fate(lesson: Lesson): Fate {
  const { explicit, widens, doubt, evidence, op, status } = lesson
  const ownWords = evidence.filter((quote) => !quote.doubt)
  const review = (doubt?: Phrase): Fate => ({ status: 'waiting', doubt })
  if (lesson.stumble && !explicit) return review(costOf(lesson.stumble))
  // A lesson that is in review stays there, and so does one that says a line of memory is outdated.
  const mustBeDecided = status === 'waiting' || isChange(lesson)
  if (!explicit && !recurs(evidence) && !mustBeDecided) return { status: 'watching' }
  if (!ownWords.length) return review(op?.op === 'add' ? evidence[0]?.doubt : (doubt ?? evidence[0]?.doubt))
  if (doubt) return review(doubt)
  if (lesson.isOld) return review(phrase`you last said it on ${dayOf(newest(evidence))}`)
  if (widens) return review(phrase`it lets Claude do more without asking`)
  if (!explicit && !recurs(ownWords)) return review(phrase`inferred, not stated as a lasting rule`)
  return { status: 'saved' }
}

const costOf = ({ sessions, error }: Stumble): Phrase => phrase`it failed in ${many(sessions, 'session')}: "${error}"`

/** Two messages are two requests if Claude did some work between them. Where that is not known, they need two sessions or days. */
export const occasionOf = ({ session, turn, time }: Pick<Quote, 'session' | 'turn' | 'time'>): string =>
  `${session} ${turn ?? dayOf(time)}`

const recurs = (evidence: Quote[]): boolean => new Set(evidence.map(occasionOf)).size >= TIMES

/** Where the ledger keeps a lesson that is for all projects. */
export const allProjectsPlace = (): Place => ({ dir: claudePath(), project: null })
export const isForAll = ({ dir }: Place): boolean => dir === claudePath()
export const isPersonal = ({ scope }: Lesson): boolean => scope === 'person' || scope === 'everywhere'

/** Whether it would take the place of something that Claude is told now. */
export const isChange = ({ op, outdates }: Lesson): boolean => op?.op === 'supersede' || Boolean(outdates)
/** Whether it is still undecided: watched, or waiting for review. */
export const isOpen = ({ status }: Lesson): boolean => status === 'watching' || status === 'waiting'
/** Such a lesson must be saved in its project before it moves, or the rule that it replaces would stay there. */
export const hasYetToReplace = (lesson: Lesson): boolean => isOpen(lesson) && isChange(lesson)
export const isSaved = ({ status }: Lesson): boolean => status === 'saved'
export const isLive = (lesson: Lesson): boolean => isOpen(lesson) || isSaved(lesson)
/** Whether the person turned it down, so that saying it again does not bring it back. */
export const isForGood = ({ why }: Lesson): boolean => why === 'rejected' || why === 'forgotten'
export const isRule = ({ kind }: Pick<Lesson, 'kind'>): boolean => kind !== 'fact' && kind !== 'decision'
export const saysSame = (a: { text: string }, b: { text: string }): boolean => gist(a.text) === gist(b.text)

/** The latest of these times, or '' if there is none. */
export const newest = (all: { time: string }[]): string => all.toSorted(byTime).at(-1)?.time ?? ''

/** The times that a rule was said again after it was saved. */
export const repeatsOf = (lesson: Lesson): Quote[] =>
  lesson.evidence.filter(({ time }) => isRule(lesson) && lesson.saved && time > lesson.saved)

export function saidSoOften(evidence: Quote[]): Phrase {
  const days = new Set(evidence.map(({ time }) => dayOf(time))).size
  return phrase`said ${many(evidence.length, 'time')} on ${many(days, 'day')}`
}

export function newLesson({ dir, project }: Place, text: string, time: string, more: Partial<Lesson> = {}): Lesson {
  const id = hash(dir, text, more.evidence?.[0]?.id ?? time, more.op).slice(0, 8)
  return { id, dir, project, text, kind: 'preference', status: 'watching', evidence: [], time, ...more }
}

/** The lesson with another status. */
export function moved(lesson: Lesson, status: Lesson['status'], time: string, why?: Lesson['why']): Lesson {
  return { ...lesson, status, time, why, due: undefined, run: undefined }
}

/** A lesson keeps its last day, unless its old wording named that day and the new one does not. */
export function untilAfterRewording({ until, text: old }: Lesson, text: string): string | undefined {
  return until && old.includes(until) && !text.includes(until) ? undefined : until
}

/** The lesson in the words that the person gave it at this time. */
export function withWording(lesson: Lesson, text: string, time: string): Lesson {
  const formerly = [...(lesson.formerly ?? []), lesson.text].filter((old) => !saysSame({ text: old }, { text }))
  const until = untilAfterRewording(lesson, text)
  return { ...lesson, text, formerly: formerly.slice(-KEEP_WORDINGS), edited: time, until }
}

/** Lessons are never changed in place, so those that changed are those that are not the same object as before. */
export function changedSince(earlier: readonly Lesson[], now: Iterable<Lesson>): Lesson[] {
  const same = new Set(earlier)
  return [...now].filter((one) => !same.has(one))
}

/** Joins lists of quotes, with one quote for each message. Of a long list, the first and the latest are kept. */
export function joined(...lists: Quote[][]): Quote[] {
  const byMessage = new Map(lists.flat().map((quote) => [quote.id, quote]))
  const all = [...byMessage.values()].sort((a, b) => a.time.localeCompare(b.time))
  return all.filter((_, n) => n === 0 || n > all.length - KEEP_QUOTES)
}

/** A lesson's quotes without their whole messages. */
export const quotesAlone = ({ evidence }: Pick<Lesson, 'evidence'>): Quote[] =>
  evidence.map(({ message: _, ...quote }) => quote)

/** Whether two quotes are the same words of the same message. One message can hold several lessons. */
export function overlaps(a: Quote, b: Quote): boolean {
  if (a.id !== b.id) return false
  const stretches = [a, b].map(({ quote, part = quote }) => gist(part))
  const [short, long] = stretches.sort((one, two) => one.length - two.length)
  // Stretches of one text overlap when one holds the other, or ends as the other begins.
  for (let n = short.length; n > short.length / 2; n--)
    if (long.endsWith(short.slice(0, n)) || long.startsWith(short.slice(-n))) return true
  return long.includes(short)
}

export const sharesEvidence = (a: Quote[], b: Quote[]): boolean => a.some((one) => b.some((two) => overlaps(one, two)))
