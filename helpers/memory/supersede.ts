// Writes a lesson over older words in a store's working copy. The old words stay on the line, as its history.

import type { OpOf } from '../changes.ts'
import { isSaved, type Lesson, saysSame } from '../lesson.ts'
import { type Answer, findLine, reworded, type Spot, spotsOf, stands, takenBy } from '../lessons/find-line.ts'
import { misfit } from '../phrases.ts'
import { bare, gist, shared, terms } from '../text/compare.ts'
import { appendBlock, splice } from '../text/line-edits.ts'
import { linksIn } from '../text/links.ts'
import { frontmatter } from '../text/markdown.ts'
import { current, factsIn, isTableRow, REASON, statementsIn } from '../text/statements.ts'
import { clip, inline } from '../text/text.ts'
import { saidOn } from './add-lesson.ts'
import { described, type Of, put } from './notes.ts'
import { addLine, headingFor, index, lessonLine, titleFor, titleOf } from './pointers.ts'
import { INDEX, indexLines, type Store, TOPICS, textOf, typeOf } from './store.ts'
import { pointsAt } from './store-links.ts'
import { listTopic } from './topics.ts'

/** Where the old words stand among the facts of their note. */
type Position = 'onlyFact' | 'firstFact' | 'otherFact'
// A note's description and its pointer sum it up, and are rewritten if they speak of the old words. That is taken to
// be so when more than this share of their words are among the old ones. A summary that is rewritten stays in the note.
const SHARE_OF_OLD_WORDS: Record<Position, number> = { onlyFact: -1, firstFact: 0.34, otherFact: 0.6 }

/** Finds the words that an operation is to replace. */
export function oldWordsIn(store: Store, { file, old }: OpOf<'supersede'>, lessons: Lesson[]): Answer {
  const lesson = lessons.find((one) => isSaved(one) && one.file === file && saysSame(one, { text: old }))
  // A lesson is found by its whole text. Other words are ones that the model cited, and may be a clause of a lesson.
  if (lesson) return findLine(textOf(store, file), lesson, { taken: takenBy(lessons) })
  return findLine(textOf(store, file), { text: old, isCited: true })
}

/** Returns the file that has the lesson. */
export function supersede(store: Store, change: Of<'supersede'>, lessons: Lesson[]): string {
  const { file, old, day = saidOn(store, change) } = change.op
  const answer = oldWordsIn(store, change.op, lessons)
  if (answer.is !== 'here') throw misfit`${file} no longer says "${clip(old, 60)}"`
  const [spot] = answer.spots
  const before = textOf(store, file)
  const line = withHistory(spot, file === INDEX ? inline(change.text) : change.text, old, day)
  put(store, file, splice(before, spot.n, spot.length, line))
  if (file === INDEX) return file

  const position = positionOf(spot, before)
  if (position === 'onlyFact' && spot.isWhole && !change.extends) retireReasons(store, file, day)
  // Where only a part of the line is replaced, the rest goes on loading.
  const text = spot.isWhole || isTableRow(line) ? change.text : bare(line)
  updateSummaries(store, { ...change, text }, { spot, position, day, line: bare(line) })

  const isTopic = TOPICS.includes(file)
  if (isTopic && store.style === 'topics') listTopic(store, file, day)
  else if (isTopic || stands(textOf(store, INDEX), { text }) || stands(textOf(store, INDEX), change)) index(store, file)
  else addLine(store, lessonLine(file, change), headingFor(typeOf(store, file)))
  return file
}

const previously = (day: string, words: string): string => `(Updated ${day}, previously: ${words})`

/** The line with the new words, today's date in place of its own, and the old words added to its history. */
function withHistory(spot: Spot, words: string, old: string, day: string): string {
  const entryDate = /(?<=^\W*\[)\d{4}-\d\d-\d\d(?=\])/
  const since = spot.text.match(entryDate)?.[0]
  const statement = current(spot.text)
  const history = spot.text.slice(statement.length).replace(/\(from session [^()]*\)/, `(from session ${day})`)
  const main = reworded({ ...spot, text: statement }, words).replace(entryDate, day)
  return `${main} ${previously(day, since ? `${old} [${since}]` : old)}${history}`
}

function positionOf(spot: Spot, content: string): Position {
  const facts = statementsIn(content)
  if (facts[0].n !== spot.n) return 'otherFact'
  return facts.slice(1).every(({ text }) => REASON.test(text)) ? 'onlyFact' : 'firstFact'
}

/** The reasons that were given for the old rule become history too. */
function retireReasons(store: Store, file: string, day: string): void {
  const [, ...rest] = factsIn(textOf(store, file))
  for (const { n, raw } of rest.filter(({ text }) => REASON.test(text)))
    put(store, file, splice(textOf(store, file), n, 1, previously(day, raw)))
}

/** `spot` is where the old words were, and `line` what that line says now. */
type Replacement = { spot: Spot; position: Position; day: string; line: string }

/** Brings the note's description and its index lines up to date. */
function updateSummaries(store: Store, change: Of<'supersede'>, { spot, position, day, line }: Replacement): void {
  const { file, old } = change.op
  const isExcerpt = (summary: string): boolean => gist(spot.text).includes(gist(summary.replace(/…$/, '')))
  function isOutdated(summary: string): boolean {
    // A summary that is another statement of the note is that statement's, however like the old words it is.
    if (spotsOf(textOf(store, file), { text: summary }).some(({ n }) => n !== spot.n)) return false
    if (TOPICS.includes(file)) return gist(summary) !== '' && isExcerpt(summary)
    const share = SHARE_OF_OLD_WORDS[position]
    return (
      shared(terms(summary), terms(old)) > terms(summary).size * share || stands(summary, { text: old, isCited: true })
    )
  }

  const rewritten = new Set<string>()
  const { description = '' } = frontmatter(textOf(store, file)).fields
  if (isOutdated(description)) {
    put(store, file, described(textOf(store, file), change.text))
    rewritten.add(description)
  }
  for (const { n, raw } of indexLines(store)) {
    if (gist(raw) === gist(spot.text)) {
      put(store, INDEX, splice(textOf(store, INDEX), n, 1, `- ${inline(line)}`))
      continue
    }
    const pointer = pointsAt(store, raw).join() === file ? partsOfPointer(raw, file) : undefined
    if (!pointer || !isOutdated(pointer.summary || pointer.title)) continue
    put(store, INDEX, splice(textOf(store, INDEX), n, 1, repointed(pointer, change)))
    rewritten.add(pointer.summary || pointer.title)
  }
  for (const summary of rewritten)
    if (!isExcerpt(summary)) put(store, file, appendBlock(textOf(store, file), previously(day, summary)))
}

/** A list item or table row that starts with a link to a note. Joined in this order, all but `title` are the line. */
type Pointer = Record<'lead' | 'link' | 'gap' | 'summary' | 'rest' | 'title', string>

function partsOfPointer(line: string, file: string): Pointer | undefined {
  const link = linksIn(line)[0]?.source ?? file
  const at = line.indexOf(link)
  const lead = line.slice(0, at)
  if (at < 0 || /\p{L}/u.test(lead)) return undefined
  const laterCells = isTableRow(line) ? / *(?<!\\)\|.*|$/ : /$/
  const [, gap, summary, rest] =
    line.slice(at + link.length).match(`^([*\`]*[\\s—–:|-]*)(.*?)(${laterCells.source})$`) ?? []
  const title = link.match(/^\[(?!\[)(.*)\]\(/)?.[1] ?? ''
  return { lead, link, gap, summary, rest, title }
}

/** The pointer with the lesson as its summary. It gets a new title if the old one may name the old rule. */
function repointed({ lead, link, gap, summary, rest, title }: Pointer, change: Of<'supersede'>): string {
  const { op, text } = change
  const oldWords = terms(op.old)
  const newWords = terms(text)
  const titleWords = [...terms(title)]
  const namesOldRule =
    titleWords.every((word) => oldWords.has(word)) ||
    titleWords.some((word) => oldWords.has(word) && !newWords.has(word))
  const isRetitled = title && !change.extends && (titleOf(change) || namesOldRule)
  const named = isRetitled ? link.replace(title, () => inline(clip(titleFor(change), 50))) : link
  return `${lead}${named}${summary ? gap : ' — '}${inline(text)}${rest}`
}
