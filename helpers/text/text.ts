// Small functions of strings that the whole program uses.
import { createHash } from 'node:crypto'
import { stripVTControlCharacters } from 'node:util'
import pc from 'picocolors'

// A memoized function starts afresh once it has seen this much text.
const MEMO_CHARS = 10_000_000
const HALF_CHARACTER_AT_END = /\p{Cs}$/u
const CODE_SPAN = /`[^`]+`/
// These would start a tag, a table cell or a link, or end a link or a comment.
const MARKUP_CHARACTER = /[<|[\]]|(?<=--)>/
const CODE_OR_MARKUP = anyOf([CODE_SPAN, MARKUP_CHARACTER], 'g')

export const color = pc.createColors(Boolean(process.stdout.isTTY) && !process.env.NO_COLOR)

/** A pattern that matches any of these. At one place in the text, an earlier one wins. Their own flags are dropped. */
export function anyOf(patterns: RegExp[], flags = ''): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), flags)
}

export const hash = (...parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 12)

/** A number with its noun: "1 call" or "2 calls". */
export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? '' : 's'}`

export const capital = (word: string): string => word[0].toUpperCase() + word.slice(1)

/** The text without line breaks, colours or control characters. */
export const oneLine = (text: string): string =>
  stripVTControlCharacters(text)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()

/** Cuts a text to `max` characters, of which the last is an ellipsis. It never leaves half of an emoji. */
export function clip(text: string, max: number): string {
  if (text.length <= max) return text
  return `${text.slice(0, max - 1).replace(HALF_CHARACTER_AT_END, '')}…`
}

/** One line that stays text in Markdown: no tag, comment, link or table cell. Code spans are text already. */
export const inline = (text: string): string =>
  oneLine(text).replace(CODE_OR_MARKUP, (found) => (found.startsWith('`') ? found : `\\${found}`))

export const bullet = (text: string): string => `- ${inline(text)}`

/** Lines with their line ends, so that joining them gives back the same bytes. */
export const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? []

export function groupBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>()
  for (const item of items) {
    const key = keyOf(item)
    const group = groups.get(key)
    if (group) group.push(item)
    else groups.set(key, [item])
  }
  return groups
}

/** A slice keeps its whole source string in memory. A copy of the slice lets megabytes of that go. */
export const copy = (text: string): string => Buffer.from(text).toString()

/** Shortens a long text by leaving out its middle. */
export function keepEnds(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text)
  if (bytes.length <= maxBytes) return bytes.toString()
  const ends = `${bytes.subarray(0, maxBytes / 2)} […] ${bytes.subarray(-maxBytes / 2)}`
  // A character that was cut in two decodes as U+FFFD.
  return ends.replace(/\uFFFD* \[…\] \uFFFD*/, ' […] ')
}

/** A pure function of a string that works out each answer once. Its callers must not change what it returns. */
export function memoized<T>(work: (text: string) => T): (text: string) => T {
  const answers = new Map<string, T>()
  let chars = 0
  return (text) => {
    if (answers.has(text)) return answers.get(text) as T
    if (chars > MEMO_CHARS) {
      answers.clear()
      chars = 0
    }
    chars += text.length
    const answer = work(text)
    answers.set(text, answer)
    return answer
  }
}
