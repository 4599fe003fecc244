// Compares two statements. Equality is strict, because facts that differ by one word are different facts.
// Run: tsx compare.ts TEXT TEXT
import { say, script, usageError } from './helpers.ts'

// What dream adds around a fact: a bullet, a date, a source, the text that it replaced.
const BEFORE = /^\s*(?:[-*+] |\d+\. )?\s*(?:\[\d{4}-\d\d-\d\d\] )?/
const AFTER = /\s*\((?:Updated \d{4}-\d\d-\d\d, previously: .*|from session \d{4}-\d\d-\d\d|source: [^()]*)\)/g
const FILLER = new Set(
  'a an the to of in on for and or is are be it this that with as at by i we you user please'.split(' '),
)
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]/u
const WORD = new RegExp(`${UNSPACED.source}+|(?:(?!${UNSPACED.source})[\\p{L}\\p{N}])+`, 'gu')
const RULE_WORDS = /\b(always|never|from now on|prefers?|don'?t|do not)\b|今後は?|必ず|常に|してください|すること/gi
const ALIKE = 0.6

/** A memory line without dream's annotations. */
export const bare = (line: string): string => line.replace(BEFORE, '').replace(AFTER, '').trim()

/** Text as it is compared: no case, width, curly quotes or runs of space. */
export const fold = (text: string): string =>
  text.normalize('NFKC').toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/\s+/g, ' ').trim()

/** Equal for the same statement, however it is spaced, marked up or ended. */
export const gist = (line: string): string => fold(bare(line)).replace(/[.,;!](?= |$)|[\s*`"'\\。、]/g, '')

export const isUnspaced = (text: string): boolean => UNSPACED.test(text)

/** Words, or pairs of characters for a script without spaces. */
export function terms(text: string): Set<string> {
  const words = fold(text).match(WORD) ?? []
  const pairs = (run: string): string[] => [...run].slice(1).map((char, n) => run[n] + char)
  return new Set(words.flatMap((word) => (isUnspaced(word) ? pairs(word) : FILLER.has(word) ? [] : word.slice(0, 5))))
}

export const shared = (a: Set<string>, b: Set<string>): number => [...a].filter((term) => b.has(term)).length

/** The terms of a text, less the words that any rule may hold. */
export const subject = (text: string): Set<string> => terms(text.replace(RULE_WORDS, ' '))

/** The share of the shorter text's subject that the other has too. */
export function overlap(a: string, b: string): number {
  const [one, two] = [subject(a), subject(b)]
  return shared(one, two) / (Math.min(one.size, two.size) || 1)
}

/** Close enough to deserve a person's look. Never enough to merge two facts unattended. */
export function resembles(a: string, b: string): boolean {
  const [one, two] = [terms(bare(a)), terms(bare(b))]
  return gist(a) === gist(b) || (2 * shared(one, two)) / (one.size + two.size) >= ALIKE
}

script(
  import.meta.url,
  'tsx compare.ts TEXT TEXT\n\nSays whether dream takes two statements as the same.',
  {},
  ({ words }) => {
    if (words.length !== 2) throw usageError('Give two texts.')
    const result = { same: gist(words[0]) === gist(words[1]), resembles: resembles(words[0], words[1]) }
    say(result.same ? 'The same.' : result.resembles ? 'Alike, but kept apart.' : 'Different.')
    return result
  },
)
