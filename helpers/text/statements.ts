// Takes a memory or instruction file apart into statements, and a statement into its sentences and clauses.

import { bare } from './compare.ts'
import { isPointer, linksIn } from './links.ts'
import { HEADING, type Line, passage, prose, sentence, wrapped } from './markdown.ts'
import { redact } from './redact.ts'
import { clip, memoized } from './text.ts'

/** A line shorter than this that lacks a full stop is a note of its own, and not the start of a wrapped sentence. */
export const WRAP_WIDTH = 60
/** A line that gives the reason for a note's rule. */
export const REASON = /^\*\*(Why|How to apply)/

// What dream writes after a statement: when it was said, and the wording that it replaced.
const HISTORY = /\s*\((?:Updated \d{4}-\d\d-\d\d, previously: |from session \d{4}|source: ).*/
// What comes before a statement: an indent, a quote mark, a bullet or number, and the date of a `topics` entry.
const LEAD = /^[\s>]*(?:[-*+] |\d+[.)] )?\s*(?:\[\d{4}-\d\d-\d\d\] )?/
// What stands between a pointer's link and its summary, as in "[Title](note.md) — summary".
const AFTER_LINK = /^[*_`]*\s*[—–:|-]\s*/
const FENCED = /^ *```.*\n([\s\S]*?)^ *```/gm

// The places where one part of a statement ends. Code spans and escapes are matched only to be stepped over.
const STEP_OVER = /`[^`]+`|\\./.source
const SENTENCE_END = /(?<stop>[.!?]+[*_"'”)]*(?=\s)|[。！？])|\s*[;；](?=\s|\P{ASCII})/u.source
const CLAUSE_END = /[,:][*_]*(?=\s)|[、，：]|\s[—–-]\s|\s\(|\)|\s(?:and|but)\s/.source
const CELL_END = /\|/.source

/** A line, or the `length` lines from line `n` on that one statement is wrapped over, joined into `text`. */
export type Statement = { n: number; length: number; text: string }
/** A stretch of a statement's `text`. */
export type Span = { start: number; end: number }

/** A line up to dream's annotations. */
export const current = (line: string): string => line.replace(HISTORY, '')

/** The lines of a file that state something now. */
export const factsIn = memoized((content: string): Line[] =>
  prose(content).filter((line) => !HEADING.test(line.text) && /[\p{L}\p{N}]/u.test(bare(line.text))),
)

/** The statements of a file, in order, but with the lines of its code blocks last. */
export function statementsIn(content: string): Statement[] {
  const lines = factsIn(content)
  const statements: Statement[] = []
  let nextFree = 0
  for (const [at, line] of lines.entries()) {
    if (line.n < nextFree) continue
    const around = new Set([line, ...wrapped(lines, at), ...sentence(lines, at, WRAP_WIDTH)])
    const own = [...around].filter(({ n }) => n >= line.n)
    const text = own.map(({ raw }, n) => (n ? raw.trim() : raw)).join(' ')
    statements.push({ n: line.n, length: own.length, text })
    nextFree = line.n + own.length
  }
  for (const { 1: code, index } of content.matchAll(FENCED)) {
    const first = content.slice(0, index).split('\n').length
    for (const [n, text] of code.split(/\r?\n/).entries()) statements.push({ n: first + n, length: 1, text })
  }
  return statements
}

/** Whether a statement is a line of a code block, and so perhaps only an example. */
export const isInCode = (content: string, { n }: Statement): boolean => !factsIn(content).some((line) => line.n === n)

/** Whether other lines belong under a statement, such as its exceptions. */
export function hasSubItems(content: string, { n, length }: Statement): boolean {
  const lines = factsIn(content)
  const at = lines.findIndex((line) => line.n === n)
  return at >= 0 && passage(lines, at, WRAP_WIDTH).some((line) => line.n >= n + length)
}

export const isTableRow = (text: string): boolean => text.trimStart().startsWith('|')

/** The words of a statement, without its bullet and annotations. Those of a pointer are its summary. */
export function bodyOf(text: string): Span {
  const end = current(text).trimEnd().length
  if (isPointer(text) && !isTableRow(text)) {
    const [{ source }] = linksIn(text)
    const linkEnd = text.indexOf(source) + source.length
    const gap = text.slice(linkEnd).match(AFTER_LINK)
    if (gap) return { start: linkEnd + gap[0].length, end }
  }
  return { start: text.match(LEAD)?.[0].length ?? 0, end }
}

/**
 * The sentences and table cells of a statement. A semicolon ends a sentence too.
 * With `byClause`, so does a comma, colon, dash, bracket, "and" or "but". A span has its full stop, but no other separator.
 */
export function partsOf(text: string, byClause = false): Span[] {
  const body = bodyOf(text)
  const ends = [SENTENCE_END, byClause && CLAUSE_END, isTableRow(text) && CELL_END].filter(Boolean)
  const breaks = new RegExp(`(?<skip>${STEP_OVER})|${ends.join('|')}`, 'gu')
  const parts: Span[] = []
  function add(from: number, to: number): void {
    const words = text.slice(from, to)
    if (!/[\p{L}\p{N}]/u.test(words)) return
    parts.push({ start: from + words.search(/\S/), end: from + words.trimEnd().length })
  }
  let start = body.start
  for (const { 0: mark, index, groups } of text.slice(body.start, body.end).matchAll(breaks)) {
    if (groups?.skip) continue
    const at = body.start + index
    add(start, groups?.stop ? at + mark.length : at)
    start = at + mark.length
  }
  add(start, body.end)
  return parts
}

export const sentencesOf = (text: string): string[] => partsOf(text).map(({ start, end }) => text.slice(start, end))

/** A line as a message quotes it: short, masked, and without dream's annotations. */
export const quoted = (line: string): string => `"${clip(redact(bare(line)), 100)}"`
