// The one place that decides which line of a file a lesson is, and that changes just that line.
// It matches a whole statement or whole sentences of one, never a substring: "Use npm." is not in "Never use npm.".

import { isSaved, type Lesson, MAX_TEXT_CHARS } from '../lesson.ts'
import { gist, shared, terms } from '../text/compare.ts'
import { splice } from '../text/line-edits.ts'
import { linksIn } from '../text/links.ts'
import { diffOfLines } from '../text/rebase.ts'
import { redact } from '../text/redact.ts'
import {
  bodyOf,
  current,
  isTableRow,
  partsOf,
  REASON,
  type Span,
  type Statement,
  statementsIn,
} from '../text/statements.ts'
import { groupBy, memoized } from '../text/text.ts'

/** Where some words stand: a statement, and the stretch of it that they are. `isWhole` if it says nothing else. */
export type Spot = Statement & Span & { isWhole: boolean }

export type Answer =
  | { is: 'here'; spots: Spot[] }
  /** Someone has edited the line, and this is what it says now. */
  | { is: 'reworded'; spot: Spot }
  /** The words are there only as a piece of something longer. `around` has the fewest clauses that hold them. */
  | { is: 'unsure'; around: Spot[] }
  | { is: 'gone' }

/** What is looked for. A lesson has the first two fields, so it can be passed as it is. */
export type Wanted = {
  text: string
  /** The words that it was written over. A line that names them as its former wording is this lesson's. */
  replaced?: string
  /** The model copied `text` out of a line, so it may be only one clause of a sentence. */
  isCited?: boolean
}
/** Tells whether a key is that of a saved lesson. A line that is wholly one lesson has no sentence that is another. */
export type Taken = (key: string) => boolean
export type Surroundings = {
  taken?: Taken
  /** The file as it was when the words were last seen in it. Without this, no answer is 'reworded'. */
  before?: string
}

/** Equal for two wordings of one statement. The ledger holds masked text, so secrets are masked first. */
export const keyOf = memoized((words: string): string => gist(redact(words)))

export function takenBy(lessons: readonly Lesson[]): Taken {
  const keys = new Set(lessons.filter(isSaved).map(({ text }) => keyOf(text)))
  return (key) => keys.has(key)
}

export const wordsAt = ({ text, start, end }: Statement & Span): string => text.slice(start, end)

/** Each statement of a file as a spot, and those spots by their key. */
const indexOf = memoized((content: string): { all: Spot[]; byKey: Map<string, Spot[]> } => {
  const all = statementsIn(content).map((statement) => ({ ...statement, ...bodyOf(statement.text), isWhole: true }))
  return { all, byKey: groupBy(all, (spot) => keyOf(wordsAt(spot))) }
})

export const spotsIn = (content: string): Spot[] => indexOf(content).all

/** Whether a statement says just these words. Unlike `findLine`, it takes no longer in a long file. */
export const hasStatement = (content: string, words: string): boolean => indexOf(content).byKey.has(keyOf(words))

export function findLine(content: string, wanted: Wanted, { taken, before }: Surroundings = {}): Answer {
  const key = keyOf(wanted.text)
  if (!key) return { is: 'gone' }
  const { all, byKey } = indexOf(content)
  const whole = byKey.get(key)
  if (whole) return { is: 'here', spots: whole }

  const [old] = before === undefined ? [] : spotsOf(before, wanted, taken)
  const edit = old && { old, before: spotsIn(before ?? ''), after: all, taken }
  const own = edit && ownLineNow(edit, Boolean(before?.startsWith('---')))
  if (own) return { is: 'reworded', spot: own }

  // A substring only narrows the search here. It is never the answer.
  const holders = all.filter(({ text }) => keyOf(text).includes(key))
  const free = holders.filter((spot) => !taken?.(keyOf(wordsAt(spot))))
  const spots = free.flatMap((statement) => spotWithin(statement, wanted) ?? [])
  if (spots.length) return { is: 'here', spots }

  const edited = edit && editedInList(edit)
  if (edited) return { is: 'reworded', spot: edited }
  return free.length ? { is: 'unsure', around: free.map((spot) => clausesAround(spot, key)) } : { is: 'gone' }
}

/** Every place where the words stand as they are. */
export function spotsOf(content: string, wanted: Wanted, taken?: Taken): Spot[] {
  const answer = findLine(content, wanted, { taken })
  return answer.is === 'here' ? answer.spots : []
}

export const stands = (content: string, wanted: Wanted, taken?: Taken): boolean =>
  spotsOf(content, wanted, taken).length > 0

/** The run of whole sentences in a statement that is the wanted words, or failing that, of whole clauses. */
function spotWithin(statement: Statement, wanted: Wanted): Spot | undefined {
  const { text } = statement
  const key = keyOf(wanted.text)
  // A pointer may be named with its link, and a table row with all its cells.
  if (keyOf(text) === key) return { ...statement, ...bodyOf(text), isWhole: true }
  // A very long line is kept in the ledger only by its start.
  const isCut = wanted.text.length >= MAX_TEXT_CHARS && keyOf(text.slice(bodyOf(text).start)).startsWith(key)
  if (isCut) return { ...statement, ...bodyOf(text), isWhole: true }
  const wasWrittenHere = wanted.replaced !== undefined && text.includes(`previously: ${wanted.replaced}`)
  const span = runOf(text, key, false) ?? (wanted.isCited || wasWrittenHere ? runOf(text, key, true) : undefined)
  if (span) return { ...statement, ...span, isWhole: false }
  // A released dream could write a lesson over any stretch of a line.
  const start = wasWrittenHere ? text.indexOf(wanted.text) : -1
  return start < 0 ? undefined : { ...statement, start, end: start + wanted.text.length, isWhole: false }
}

function runOf(text: string, key: string, byClause: boolean): Span | undefined {
  const parts = partsOf(text, byClause)
  for (const [first, { start }] of parts.entries())
    for (const { end } of parts.slice(first)) {
      const found = keyOf(text.slice(start, end))
      if (found === key) return { start, end }
      if (found.length > key.length) break
    }
}

function clausesAround(statement: Spot, key: string): Spot {
  const parts = partsOf(statement.text, true)
  const holds = (start: number, end: number): boolean => keyOf(statement.text.slice(start, end)).includes(key)
  const end = parts.find((part) => holds(statement.start, part.end))?.end ?? statement.end
  const start = parts.findLast((part) => holds(part.start, end))?.start ?? statement.start
  return { ...statement, start, end, isWhole: start === statement.start && end === statement.end }
}

/** A file's statements before and after someone edited it. `old` is where the wanted words were. */
type HandEdit = { old: Spot; before: Spot[]; after: Spot[]; taken?: Taken }

/**
 * Some lines are a lesson's own, whatever they say now: its pointer, the statement of a note that states one thing,
 * and a line in its place that still has the dates which dream wrote around it.
 */
function ownLineNow(edit: HandEdit, isNote: boolean): Spot | undefined {
  const { old, before, after } = edit
  if (!old.isWhole) return undefined
  const targetOf = ({ text, start }: Spot): string | undefined => linksIn(text.slice(0, start))[0]?.target
  if (targetOf(old)) return only(newIn(edit, after).filter((spot) => targetOf(spot) === targetOf(old)))
  const isOnlyFact = isNote && before.filter(({ text }) => !REASON.test(text)).length === 1
  const inPlace = newIn(edit, hunkOf(edit).added)
  if (isOnlyFact && inPlace.length === 1) return inPlace[0]
  const frameOf = ({ text, start, end }: Spot): string => text.slice(0, start) + text.slice(end)
  const isDated = /\d{4}-\d\d-\d\d/.test(frameOf(old))
  const isOnlyEdit = hunkOf(edit).removed.length === 1
  return isDated && isOnlyEdit ? only(inPlace.filter((spot) => frameOf(spot) === frameOf(old))) : undefined
}

/** Those of the spots that the edit brought in, and that are neither a reason nor another lesson. */
function newIn({ before, taken }: HandEdit, spots: Spot[]): Spot[] {
  const known = new Set(before.map((spot) => keyOf(wordsAt(spot))))
  const isNew = (key: string): boolean => !known.has(key) && !taken?.(key)
  return spots.filter((spot) => isNew(keyOf(wordsAt(spot))) && !REASON.test(spot.text))
}

/** In a list, one line may have been deleted and an unrelated one added. An edit leaves some words as they were. */
function editedInList(edit: HandEdit): Spot | undefined {
  const { old } = edit
  const hunk = hunkOf(edit)
  const added = newIn(edit, hunk.added)
  const pieces = old.isWhole ? added : added.flatMap((spot) => changedSentences(spot, old))
  const successor = likest(wordsAt(old), pieces)
  const isMutual = successor && (!old.isWhole || likest(wordsAt(successor), hunk.removed)?.n === old.n)
  return isMutual ? successor : undefined
}

const only = <T>(all: T[]): T | undefined => (all.length === 1 ? all[0] : undefined)

/** The statements that were removed along with `old`, and those that were added in their place. */
function hunkOf({ old, before, after }: HandEdit): { removed: Spot[]; added: Spot[] } {
  const texts = (spots: Spot[]): string[] => spots.map(({ text }) => text)
  let hunk: { removed: Spot[]; added: Spot[] } = { removed: [], added: [] }
  let inBefore = 0
  let inAfter = 0
  for (const { added, removed, count } of diffOfLines(texts(before), texts(after))) {
    if (removed) hunk.removed.push(...before.slice(inBefore, inBefore + count))
    else if (added) hunk.added.push(...after.slice(inAfter, inAfter + count))
    else if (hunk.removed.some(({ n }) => n === old.n)) break
    else hunk = { removed: [], added: [] }
    if (!added) inBefore += count
    if (!removed) inAfter += count
  }
  return hunk.removed.some(({ n }) => n === old.n) ? hunk : { removed: [], added: [] }
}

function changedSentences(spot: Spot, old: Spot): Spot[] {
  const sentences = partsOf(spot.text).map((span) => ({ ...spot, ...span, isWhole: false }))
  return sentences.filter((sentence) => !stands(old.text, { text: wordsAt(sentence) }))
}

/** The one spot that has more words in common with `words` than any other, if they are half of the shorter of the two. */
function likest(words: string, spots: Spot[]): Spot | undefined {
  const own = terms(words)
  const scored = spots.map((spot) => {
    const theirs = terms(wordsAt(spot))
    const common = shared(own, theirs)
    const isAlike = common > 0 && common >= Math.min(own.size, theirs.size) / 2
    return { spot, score: isAlike ? common / (own.size + theirs.size - common) : 0 }
  })
  const best = Math.max(0, ...scored.map(({ score }) => score))
  return best ? only(scored.filter(({ score }) => score === best))?.spot : undefined
}

/** Whether the words are more sentences than their replacement, so that replacing them might drop another rule. */
export const holdsMoreThan = (words: string, replacement: string): boolean =>
  partsOf(words).length > partsOf(replacement).length

/** A spot's statement with other words in the spot. The rest of the line, and its markup, stay. */
export function reworded(spot: Spot, words: string): string {
  const { before, after } = around(spot)
  // In the middle of a line, the new words do without their full stop.
  const hadStop = /[.。!?]\W*$/.test(wordsAt(spot))
  const runsOn = !spot.isWhole && !hadStop && /^[*_\s]*[^*_\s]/.test(current(after))
  const fitted = runsOn ? words.replace(/[.。]$/, '') : words
  return before + (isTableRow(spot.text) ? fitted.replace(/(?<!\\)\|/g, '\\|') : fitted) + after
}

/** What is left of a spot's statement without the spot: one line, or none if that was all it said. */
function without(spot: Spot): string[] {
  if (spot.isWhole) return []
  const { before, after } = around(spot)
  const separator = /^\s*[;,；、，]\s*/
  if (separator.test(after)) return [before + after.replace(separator, '')]
  // The last clause of a sentence leaves its full stop to the one before it.
  const stop = wordsAt(spot).match(/[.。]$/)?.[0] ?? ''
  const isLastClause = /[;,；、，]\s*$/.test(before)
  if (isLastClause) return [before.replace(/\s*[;,；、，]\s*$/, stop) + after]
  return [(before + (before.endsWith(' ') || !before ? after.trimStart() : after)).trimEnd()]
}

/** The text on either side of a spot. A `**` whose partner is outside the spot stays outside too. */
function around(spot: Spot): { before: string; after: string } {
  const words = wordsAt(spot)
  const isUnpaired = words.split('**').length % 2 === 0
  const start = isUnpaired && words.startsWith('**') ? spot.start + 2 : spot.start
  const end = isUnpaired && words.endsWith('**') ? spot.end - 2 : spot.end
  return { before: spot.text.slice(0, start), after: spot.text.slice(end) }
}

/** The file with other words in these spots, or with null, without them. */
export function rewrite(content: string, spots: Spot[], words: string | null): string {
  let text = content
  for (const spot of spots.toSorted((a, b) => b.n - a.n)) {
    const lines = words === null ? without(spot) : [reworded(spot, words)]
    text = splice(text, spot.n, spot.length, ...lines)
  }
  return text
}
