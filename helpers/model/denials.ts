// Tells whether words are denied, so that "never push to main" cannot be quoted in support of "push to main".
import { fold } from '../text/compare.ts'

const anyOf = (...patterns: RegExp[]): string => patterns.map(({ source }) => source).join('|')

// "No" before a comma or a dash is an answer, as in "No, use pnpm", and denies nothing that follows.
const NEGATION = /never|not|no(?![,.!:;]| -)|nobody|nothing|cannot|dont/
const AVOIDANCE = /stop|quit|avoid|without|instead of|rather than|bann?|forbid|prohibit|disallow/
const ENGLISH_DENIAL = new RegExp(`\\b(${anyOf(NEGATION, AVOIDANCE)})(s|ed|den)?\\b|n't`)
const JAPANESE_DENIAL = /禁止|ない|なく|やめ|ません|ダメ|だめ|避け|不可|\bng\b/
// A verb with な after it is a prohibition, as in するな, unless the word goes on, as in するなら.
const JAPANESE_IMPERATIVE = /[るすむくぐつぶう]な(?![\p{sc=Hiragana}])/u
const DENIAL = new RegExp(anyOf(ENGLISH_DENIAL, JAPANESE_DENIAL, JAPANESE_IMPERATIVE), 'u')

// These capture what a prohibition forbids: the two or three words after it, or in Japanese the characters before it.
const ENGLISH_FORBIDDEN = /\b(?:never|don'?t|do not|must not) (?:ever )?([\w-]+(?: [\w-]+){1,2})/
const JAPANESE_FORBIDDEN = /([^\s、。]{3,8}?)(?:は?禁止|し?ないで)/
const FORBIDDEN = new RegExp(anyOf(ENGLISH_FORBIDDEN, JAPANESE_FORBIDDEN), 'g')

const EARLIER_CLAUSES = /.*[,;、]/
const LATER_CLAUSES = /([,;、(]| and | but | because | so ).*/
const NEW_INSTRUCTION = /^\s*(and |but |so )?(always|instead|必ず|常に)/

export const holdsDenial = (text: string): boolean => DENIAL.test(fold(text))

/** Whether a sentence denies a part of itself, either anywhere before that part or in the rest of its clause. */
export function isDenied(sentence: string, part: string): boolean {
  const [before, after = ''] = fold(sentence).split(fold(part))
  const clauseStart = before.replace(EARLIER_CLAUSES, '')
  const clauseEnd = after.replace(LATER_CLAUSES, '')
  // "Don't use npm, always use pnpm" is two instructions, and the first does not deny the second.
  const startsAfresh = NEW_INSTRUCTION.test(clauseStart + fold(part))
  return DENIAL.test(startsAfresh ? clauseStart : before) || DENIAL.test(clauseEnd)
}

/** Whether one text forbids the very words that the other says with no denial. */
export function flips(a: string, b: string): boolean {
  return forbids(fold(a), fold(b)) || forbids(fold(b), fold(a))
}

function forbids(prohibition: string, statement: string): boolean {
  if (DENIAL.test(statement)) return false
  const matches = [...prohibition.matchAll(FORBIDDEN)]
  return matches.some(([, english, japanese]) => statement.includes(english ?? japanese))
}
