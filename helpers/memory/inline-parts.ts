// An index should point at notes. This finds the content that was written into the index itself, and gives it a note.

import { many, type Phrase, phrase } from '../phrases.ts'
import { bare } from '../text/compare.ts'
import { splice, without } from '../text/line-edits.ts'
import { linksIn } from '../text/links.ts'
import { frontmatter, HEADING, type Line, prose, wrapped } from '../text/markdown.ts'
import { factsIn } from '../text/statements.ts'
import { clip, linesOf } from '../text/text.ts'
import { load } from './load-limit.ts'
import { freeName, header, put, slugOf } from './notes.ts'
import { pointer } from './pointers.ts'
import { INDEX, indexLines, type Store, textOf } from './store.ts'
import { pointsAt } from './store-links.ts'
import { QUICK_ITEMS, quickReference } from './topics.ts'

// Content is worth a note of its own once it has this many lines, or this many characters.
const MIN_LINES = 3
const MIN_CHARS = 400
// How many of its first facts describe a part that has no subheadings.
const SUMMARY_FACTS = 3

const SECTION_HEADING = /^##?\s/
const STARTS_WITH_FILE_NAME = /^[-*+|] ?\W*\S+\.md/
const CONSOLIDATION_STAMP = /^\W*Last consolidated/i

/** The content of one section. `numbers` are the lines that would leave the index, and `text` is their note. */
type InlinePart = { title: string; numbers: number[]; text: string }
/** The lines under one heading. `start` is the first line after the heading, and `end` is not included. */
type Section = { title: string; start: number; end: number }

/** The parts that are large enough to move, in the order of the index. */
export function inlineParts(store: Store): InlinePart[] {
  const rawLines = linesOf(textOf(store, INDEX))
  const lines = indexLines(store)
  const staying = linesThatStay(store, lines)
  const parts: InlinePart[] = []
  for (const section of sectionsOf(textOf(store, INDEX), lines)) {
    const inside = lines.filter(({ n }) => n >= section.start && n < section.end)
    const kept = keptLines(store, inside, staying)
    const numbers = contentNumbers(section, rawLines, kept)
    if (!isLarge(numbers.map((n) => rawLines[n]).join(''))) continue

    // A subheading that stays for its pointers is copied, because it also labels the text that moves.
    const lastNumber = numbers[numbers.length - 1]
    const labels = kept.filter(({ n, text }) => n < lastNumber && HEADING.test(text))
    const copied = [...numbers, ...labels.map(({ n }) => n)].sort((a, b) => a - b)
    parts.push({ title: section.title, numbers, text: copied.map((n) => rawLines[n]).join('') })
  }
  return parts
}

/** Whatever comes before the first heading is a section called "Notes". */
function sectionsOf(index: string, lines: Line[]): Section[] {
  const headings = lines.filter(({ text }) => SECTION_HEADING.test(text))
  const lineCount = linesOf(index).length
  const bodyStart = linesOf(frontmatter(index).head).length
  const sections = [{ title: 'Notes', start: bodyStart, end: headings[0]?.n ?? lineCount }]
  for (const [at, { n, text }] of headings.entries())
    sections.push({ title: text.replace(/^#+\s*/, ''), start: n + 1, end: headings[at + 1]?.n ?? lineCount })
  return sections
}

function pointsAtFile(store: Store, { text }: Line): boolean {
  if (linksIn(text).length > 0) return true
  return STARTS_WITH_FILE_NAME.test(text) && pointsAt(store, text).length > 0
}

/** The numbers of the lines that belong in an index: pointers, the Quick Reference, pinned lines and the date stamp. */
function linesThatStay(store: Store, lines: Line[]): Set<number> {
  const staying = quickReference(store).slice(0, QUICK_ITEMS)
  for (const [at, line] of lines.entries()) {
    if (pointsAtFile(store, line)) staying.push(line, ...wrapped(lines, at))
    else if (store.pinned.has(line.raw) || CONSOLIDATION_STAMP.test(line.text)) staying.push(line)
  }
  return new Set(staying.map(({ n }) => n))
}

/** If any line of a section stays, so do its subheadings, and all rows of a table that holds a pointer. */
function keptLines(store: Store, inside: Line[], staying: Set<number>): Line[] {
  if (!inside.some(({ n }) => staying.has(n))) return []
  const isRow = ({ text }: Line): boolean => text.startsWith('|')
  const keepsTable = inside.some((line) => isRow(line) && pointsAtFile(store, line))
  return inside.filter((line) => staying.has(line.n) || HEADING.test(line.text) || (keepsTable && isRow(line)))
}

/** Every line of the section that is not kept, including code and comments, without empty lines at either end. */
function contentNumbers({ start, end }: Section, rawLines: string[], kept: Line[]): number[] {
  const keptNumbers = new Set(kept.map(({ n }) => n))
  const numbers: number[] = []
  for (let n = start; n < end; n++) if (!keptNumbers.has(n)) numbers.push(n)
  const hasText = (n: number): boolean => rawLines[n].trim() !== ''
  return numbers.slice(numbers.findIndex(hasText), numbers.findLastIndex(hasText) + 1)
}

/** Only what Claude Code would load counts, so a long comment is not large. */
function isLarge(content: string): boolean {
  // The extra first line keeps content that starts with `---` from being read as frontmatter.
  const { loaded, chars } = load(`x\n${content}`)
  const filledLines = loaded.split('\n').filter((line) => line.trim())
  return filledLines.length - 1 >= MIN_LINES || chars > MIN_CHARS
}

/** Moves a part to a new note, and leaves a pinned pointer in its place. Returns what it did, for the report. */
export function extract(store: Store, { title, numbers, text }: InlinePart): Phrase {
  const file = freeName(store, `notes_${slugOf(title)}`)
  const line = pointer(file, title, summarize(text))
  put(store, file, `${header(file, title)}# ${title}\n\n${text}`)
  const remaining = without(textOf(store, INDEX), numbers)
  put(store, INDEX, splice(remaining, numbers[0], 0, line))
  store.pinned.add(line)
  return phrase`Moved ${many(numbers.length, 'line')} of "${clip(title, 50)}" from the index to ${file}`
}

/** Subheadings are preferred to facts, because a fact from under a subheading could mislead without it. */
function summarize(text: string): string {
  const subheadings = prose(text).filter((line) => HEADING.test(line.text))
  const chosen = subheadings.length ? subheadings : factsIn(text).slice(0, SUMMARY_FACTS)
  const plain = chosen.map((line) => bare(line.text).replace(/^#+ |\*\*/g, ''))
  return plain.join('; ')
}
