// Finds where a lesson's text goes beyond the person's words. Such a lesson is kept, but the person looks at it first.
import type { Quote } from '../changes.ts'
import { type Phrase, phrase } from '../phrases.ts'
import { fold } from '../text/compare.ts'
import { flips } from './denials.ts'

export const OPPOSITE = 'it may say the opposite of your words'

const anyOf = (...patterns: RegExp[]): string => patterns.map(({ source }) => source).join('|')

// These are the details that a model must copy, because it cannot work them out.
const WEB_ADDRESS = /https?:\/\/[!-~]*[\w/]/
const CODE_SPAN = /(?<=`)[^`\s][^`]*(?=`(?:\W|$))/
const EMAIL_ADDRESS = /[\w.-]+@[\w.-]*\w/
const FILE_IN_FOLDER = /[\w.~-]*\/[\w./-]*\.\w+/
const FULL_PATH_OR_FLAG = /(?<![\w-])(?:~?\/|--)[\w./-]*\w/
// A time of day is left out, because "9am" may fairly become "09:00".
const NUMBER = /(?<![\d:])\d+(?![\d:])/
const DETAIL = new RegExp(anyOf(WEB_ADDRESS, CODE_SPAN, EMAIL_ADDRESS, FILE_IN_FOLDER, FULL_PATH_OR_FLAG, NUMBER), 'g')

const DATE = /\d{4}-\d\d(-\d\d)?/g
const QUESTION = /[?？]$/

const DIGIT_OR_PERIOD = /\d|day|week|month|quarter|year|morrow|night|morning/
const MONTH_OR_WEEKDAY = /\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)/
const JAPANESE_TIME = /[日週月年曜朝夜晩]|あした|あす|きのう|きょう|あさって|おととい/
/** Anything in folded text from which a date could be worked out. */
export const TIME = new RegExp(anyOf(DIGIT_OR_PERIOD, MONTH_OR_WEEKDAY, JAPANESE_TIME))

/** Why a person should look at this text first. `said` is all that the text may take a detail from. */
export function doubtOf(text: string, said: string, evidence: Quote[]): Phrase | undefined {
  const detail = unsaid(text, said)
  if (detail) return phrase`"${detail}" is not in your words`
  if (text.match(DATE) && !TIME.test(fold(said))) return phrase`you named no date`
  // A question such as "don't we have a helper?" forbids nothing.
  const statements = evidence.filter(({ quote }) => !QUESTION.test(quote))
  if (statements.some(({ quote }) => flips(quote, text))) return OPPOSITE
  return undefined
}

/** The first detail of `text` that is not in `said`. Dates are exempt, because they are worked out and not copied. */
export function unsaid(text: string, said: string): string | undefined {
  const words = fold(said)
  const numbers: string[] = words.match(/\d+/g) ?? []
  function isSaid(detail: string): boolean {
    // A number must match whole, so that 30 is not found in 300.
    const isNumber = /^\d+$/.test(detail)
    return isNumber ? numbers.includes(detail) : words.includes(fold(detail))
  }
  const details = text.replace(DATE, '').match(DETAIL) ?? []
  return details.find((detail) => !isSaid(detail))
}
