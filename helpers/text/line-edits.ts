// Edits Markdown by line, so that every line which an edit does not name keeps its bytes.
import { HEADING, prose } from './markdown.ts'
import { linesOf } from './text.ts'

const LINE_END = /\r?\n/

/** Replaces `remove` lines from line `n` on. New lines end as their neighbour does, with LF or CRLF. */
export function splice(text: string, n: number, remove: number, ...added: string[]): string {
  const lines = linesOf(text)
  const neighbour = lines[remove ? n : n - 1]
  const lineEnd = neighbour?.match(LINE_END)?.[0] ?? text.match(LINE_END)?.[0] ?? '\n'
  const isAppended = n >= lines.length && added.length > 0
  const lacksLastLineEnd = text !== '' && !text.endsWith('\n')
  if (isAppended && lacksLastLineEnd) lines[lines.length - 1] += lineEnd
  const newLines = added.map((line) => line + lineEnd)
  return [...lines.slice(0, n), ...newLines, ...lines.slice(n + remove)].join('')
}

export const append = (text: string, ...added: string[]): string => splice(text, linesOf(text).length, 0, ...added)

/** Adds a paragraph, with an empty line before it. */
export function appendBlock(text: string, ...added: string[]): string {
  const needsNoGap = text === '' || text.endsWith('\n\n') || text.endsWith('\n\r\n')
  return needsNoGap ? append(text, ...added) : append(text, '', ...added)
}

/** The text without these lines, each given as a line or as its number. */
export function without(text: string, gone: Iterable<number | { n: number }>): string {
  const numbers = new Set([...gone].map((line) => (typeof line === 'number' ? line : line.n)))
  const kept = linesOf(text).filter((_, n) => !numbers.has(n))
  return kept.join('')
}

/** Adds a line at the end of the section with this heading, which is made if need be. */
export function addUnder(text: string, heading: string, line: string): string {
  const lines = prose(text)
  // A heading of any level will do.
  const wanted = `#${heading.toLowerCase()}`
  const at = lines.findIndex((one) => one.text.replace(/^#+\s+/, '#').toLowerCase() === wanted)
  if (at < 0) return appendBlock(text, `## ${heading}`, line)

  const nextHeading = lines.slice(at + 1).find((one) => HEADING.test(one.text))
  const upToNextHeading = linesOf(text).slice(0, nextHeading?.n)
  const lastWithText = upToNextHeading.findLastIndex((raw) => raw.trim())
  return splice(text, lastWithText + 1, 0, line)
}
