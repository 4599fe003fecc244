// Strings and days, and how two statements compare. Equality is strict: facts that differ by one word are different.
import { createHash } from 'node:crypto'
import { stripVTControlCharacters } from 'node:util'
import dayjs from 'dayjs'
import pc from 'picocolors'

export const color = pc.createColors(Boolean(process.stdout.isTTY) && !process.env.NO_COLOR)

// A memoized function starts afresh once it has seen this much text.
const MEMO_CHARS = 10_000_000

/** Before any session. */
export const EPOCH = '2000-01-01'
export const dayOf = (time: string | number): string => dayjs(time).format('YYYY-MM-DD')
export const timeOf = (time: string): string => dayjs(time).format('YYYY-MM-DD HH:mm')
export const addDays = (day: string, days: number): string => dayjs(day).add(days, 'day').format('YYYY-MM-DD')
export const byTime = (a: { time: string }, b: { time: string }): number =>
  Number(a.time > b.time) - Number(a.time < b.time)
export const hash = (...parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 12)
export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? '' : 's'}`
export const oneLine = (text: string): string =>
  stripVTControlCharacters(text)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
export const clip = (text: string, max: number): string =>
  text.length <= max ? text : `${text.slice(0, max - 1).replace(/\p{Cs}$/u, '')}…`
/** One line that stays text in Markdown: no tag, comment, link or table cell. Code spans are text already. */
export const inline = (text: string): string =>
  oneLine(text).replace(/`[^`]+`|[<|[\]]|(?<=--)>/g, (found) => (found.length > 1 ? found : `\\${found}`))
export const bullet = (text: string): string => `- ${inline(text)}`
/** Lines with their line ends, so that joining them gives back the same bytes. */
export const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? []

export function groupBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>()
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item])
  return groups
}

/** A slice keeps its whole source string alive; a copy lets megabytes of it go. */
export const copy = (text: string): string => Buffer.from(text).toString()

export function keepEnds(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text)
  if (bytes.length <= maxBytes) return bytes.toString()
  const ends = `${bytes.subarray(0, maxBytes / 2)} […] ${bytes.subarray(-maxBytes / 2)}`
  return ends.replace(/\uFFFD* \[…\] \uFFFD*/, ' […] ')
}

// What dream adds around a fact: a bullet, a date, a source, the text that it replaced.
const BEFORE_FACT = /^\s*(?:[-*+] |\d+\. )?\s*(?:\[\d{4}-\d\d-\d\d\] )?/
const AFTER_FACT =
  /\s*\((?:Updated \d{4}-\d\d-\d\d, previously: .*|from session \d{4}-\d\d-\d\d[^()]*|source: [^()]*)\)/g
const FILLER = new Set(
  'a an the to of in on for and or is are be it this that with as at by i we you user please'.split(' '),
)
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]/u
const WORD = new RegExp(`${UNSPACED.source}+|(?:(?!${UNSPACED.source})[\\p{L}\\p{N}])+`, 'gu')

/** A memory line without dream's annotations. */
export const bare = (line: string): string => line.replace(BEFORE_FACT, '').replace(AFTER_FACT, '').trim()

/** Text as it is compared: no case, width, curly quotes or runs of space. */
export const fold = (text: string): string =>
  text.normalize('NFKC').toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/\s+/g, ' ').trim()

/** Equal for the same statement, however it is spaced, marked up or ended. */
export const gist = memoized((line: string): string => fold(bare(line)).replace(/[.,;!](?= |$)|[\s*`"'\\。、]/g, ''))

export const isUnspaced = (text: string): boolean => UNSPACED.test(text)

/** Words, or pairs of characters for a script without spaces. */
export function terms(text: string): Set<string> {
  const words = fold(text).match(WORD) ?? []
  const pairs = (entry: string): string[] => [...entry].slice(1).map((char, n) => entry[n] + char)
  return new Set(words.flatMap((word) => (isUnspaced(word) ? pairs(word) : FILLER.has(word) ? [] : word.slice(0, 5))))
}

export const shared = (a: Set<string>, b: Set<string>): number => [...a].filter((term) => b.has(term)).length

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
    answers.set(text, work(text))
    return answers.get(text) as T
  }
}
