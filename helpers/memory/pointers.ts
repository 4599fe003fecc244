// Words the index line that points at a note, such as "- [Title](note.md) — summary", and puts it in the index.

import type { Change } from '../changes.ts'
import { bare, fold, gist, isUnspaced, shared, terms } from '../text/compare.ts'
import { keywordsOf } from '../text/keywords.ts'
import { addUnder, append, splice } from '../text/line-edits.ts'
import { isPointer, linkTo } from '../text/links.ts'
import { frontmatter, prose } from '../text/markdown.ts'
import { redact } from '../text/redact.ts'
import { factsIn } from '../text/statements.ts'
import { capital, clip, inline } from '../text/text.ts'
import { isOurNote, put } from './notes.ts'
import { INDEX, indexLines, type Store, summaryOf, textOf, typeOf } from './store.ts'
import { pointsAt } from './store-links.ts'

/** The heading of the lessons that the person accepted in review. */
export const PROMOTED = 'Dreams Promoted'
/** The heading under which an index in the `topics` style repeats a few lessons. */
export const QUICK = 'Quick Reference'
const POINTER_CHARS = 150
const TITLE_CHARS = 50
const KEYWORD_TITLE_CHARS = 32
const MIN_SUMMARY_CHARS = 90
// A title this short, in a script without spaces, is about one word.
const ONE_WORD_CHARS = 5
const PARTICLE_OR_SPACE = /[のとをはがにでへ・、\s]/

/** The summary is cut to keep the line short, unless `isWhole`. */
export function pointer(file: string, title: string, summary: string, isWhole = false): string {
  const link = `- [${inline(clip(title, TITLE_CHARS))}](${linkTo(file)})`
  if (!summary) return link
  const room = Math.max(MIN_SUMMARY_CHARS, POINTER_CHARS - link.length)
  return `${link} — ${inline(isWhole ? summary : clip(summary, room))}`
}

/** Only the index loads, so a lesson's line holds all of it. */
export const lessonLine = (file: string, change: Change): string => pointer(file, titleFor(change), change.text, true)

/** The model's title, or else the lesson's keywords. They are a list, so that they cannot be read as a rule. */
export function titleFor(change: Change): string {
  return titleOf(change) ?? keywordTitle(change.text) ?? capital(change.kind ?? 'fact')
}

function keywordTitle(text: string): string | undefined {
  const keywords = keywordsOf(redact(text))
  const separator = keywords.some(isUnspaced) ? '・' : ', '
  while (keywords.length > 1 && keywords.join(separator).length > KEYWORD_TITLE_CHARS) keywords.pop()
  return keywords.join(separator) || undefined
}

/**
 * The model's title for a lesson, if it is fit to use. Claude loads the title too, so it must not just repeat the
 * lesson, and its words must be in the lesson or the person's quotes. A single word, such as "Indentation", states
 * nothing, so it may be new.
 */
export function titleOf({ op, text, evidence }: Change): string | undefined {
  const title = 'title' in op ? op.title : undefined
  if (!title) return undefined
  const repeatsLesson = gist(text).startsWith(gist(title)) && gist(title).length > gist(text).length / 3
  if (repeatsLesson) return undefined

  const said = [text, ...evidence.map(({ quote }) => quote)].join(' ')
  const titleTerms = terms(title)
  const known = shared(titleTerms, terms(said))
  const isOneWord = isUnspaced(title) ? known === 0 && title.length <= ONE_WORD_CHARS : titleTerms.size === 1
  const isSaid = isUnspaced(title) ? isMadeOf(title, said) : known === titleTerms.size
  return isOneWord || isSaid ? title : undefined
}

/** Whether the text has every part of a Japanese title, apart from the particles between them. */
function isMadeOf(title: string, text: string): boolean {
  const parts = fold(title).split(PARTICLE_OR_SPACE)
  return parts.every((part) => fold(text).includes(part))
}

/** The index heading for a type of note, if the type is a plain word. */
export const headingFor = (type = ''): string | undefined => (/^\w+$/.test(type) ? capital(type) : undefined)

/** Puts a line in the index: under its heading if the index has headings, else at the end of the list. */
export function addLine(store: Store, line: string, heading = 'Notes'): void {
  put(store, INDEX, withLine(textOf(store, INDEX), line, heading))
  store.pinned.add(line)
}

function withLine(indexText: string, line: string, heading: string): string {
  if (heading === PROMOTED || heading === QUICK) return addUnder(indexText, heading, line)
  const lines = prose(indexText)
  const headings = lines.filter(({ text }) => /^##\s/.test(text))
  if (!headings.length) return append(indexText, line)
  const [first] = headings
  if (headings.length > 1 || !first.text.endsWith(PROMOTED)) return addUnder(indexText, heading, line)

  // The only heading is the one that dream added, so the list ends above it.
  const endOfList = lines.findLast(({ n }) => n < first.n)
  return splice(indexText, endOfList ? endOfList.n + 1 : first.n, 0, line)
}

/** Makes sure that the index points at a file, from the part that loads. */
export function index(store: Store, file: string): void {
  const line = indexLines(store).find(({ text }) => mayPointAt(text, file) && pointsAt(store, text).includes(file))
  if (!line) {
    addLine(store, newPointer(store, file), headingFor(typeOf(store, file)))
    return
  }
  // Format 1 cut a long lesson short in its pointer.
  const isCutShort = isOurNote(store, file) && line.raw.endsWith('…') && isPointer(line.raw)
  const wanted = isCutShort ? newPointer(store, file) : line.raw
  if (isCutShort) put(store, INDEX, splice(textOf(store, INDEX), line.n, 1, wanted))
  store.pinned.add(wanted)
}

/** A quick test that saves following the links of most lines. A wiki link or a %20 can name a file in another spelling. */
const mayPointAt = (line: string, file: string): boolean =>
  /\[\[|%/.test(line) || line.normalize().toLowerCase().includes(file.normalize().toLowerCase())

function newPointer(store: Store, file: string): string {
  const note = textOf(store, file)
  const title = frontmatter(note).fields.name || file.replace(/\.md$/, '')
  const isLesson = isOurNote(store, file)
  const summary = isLesson ? bare(factsIn(note)[0]?.text ?? '') : summaryOf(store, file)
  return pointer(file, redact(title), redact(summary), isLesson)
}
