// How two statements compare. Equality is strict: facts that differ by one word are different.
import { anyOf, memoized } from './text.ts'

// dream puts a bullet and a date before a fact, and one of three annotations in brackets after it.
const BEFORE_FACT = /^\s*(?:[-*+] |\d+\. )?\s*(?:\[\d{4}-\d\d-\d\d\] )?/
const UPDATED = /Updated \d{4}-\d\d-\d\d, previously: .*/
const FROM_SESSION = /from session \d{4}-\d\d-\d\d[^()]*/
const SOURCE = /source: [^()]*/
const AFTER_FACT = new RegExp(`\\s*\\((?:${anyOf([UPDATED, FROM_SESSION, SOURCE]).source})\\)`, 'g')

// Punctuation inside a word is kept, so that 1.5 and 15 differ.
const PUNCTUATION_AFTER_WORD = /[.,;!](?= |$)/
const SPACE_OR_MARKUP = /[\s*`"'\\。、]/
const NOT_COMPARED = anyOf([PUNCTUATION_AFTER_WORD, SPACE_OR_MARKUP], 'g')

const FILLER = new Set(
  'a an the to of in on for and or is are be it this that with as at by i we you user please'.split(' '),
)
// Only the start of a word is compared, so that "commit" and "commits" are one term.
const STEM_CHARS = 5
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]/u
const OTHER_LETTER = `(?!${UNSPACED.source})[\\p{L}\\p{N}]`
const WORD = new RegExp(`${UNSPACED.source}+|(?:${OTHER_LETTER})+`, 'gu')

/** A memory line without dream's annotations. */
export const bare = (line: string): string => line.replace(BEFORE_FACT, '').replace(AFTER_FACT, '').trim()

/** Text as it is compared: no case, width, curly quotes or runs of space. */
export const fold = (text: string): string =>
  text.normalize('NFKC').toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/\s+/g, ' ').trim()

/** Two lines have the same gist if they make the same statement, however it is spaced, marked up or ended. */
export const gist = memoized((line: string): string => fold(bare(line)).replace(NOT_COMPARED, ''))

/** Whether a text has characters of a script, such as Japanese, in which spaces do not mark the words. */
export const isUnspaced = (text: string): boolean => UNSPACED.test(text)

/** The stems of a text's words, or pairs of characters for a script without spaces. */
export function terms(text: string): Set<string> {
  const words = fold(text).match(WORD) ?? []
  return new Set(words.flatMap(termsOfWord))
}

function termsOfWord(word: string): string[] {
  if (isUnspaced(word)) return [...word].slice(1).map((char, previous) => word[previous] + char)
  return FILLER.has(word) ? [] : [word.slice(0, STEM_CHARS)]
}

/** How many terms two texts have in common. */
export const shared = (a: Set<string>, b: Set<string>): number => [...a].filter((term) => b.has(term)).length
