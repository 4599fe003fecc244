// Checks what the model claims against what the person typed. Nothing becomes a lesson without passing here.
import type { Quote } from '../changes.ts'
import { isRule, joined, type Lesson, MAX_TEXT_CHARS, occasionOf } from '../lesson.ts'
import type { Message } from '../sources/sessions.ts'
import { fold, isUnspaced, terms } from '../text/compare.ts'
import { absolute } from '../text/dates.ts'
import { dayOf } from '../text/days.ts'
import { holdsSecret, redact } from '../text/redact.ts'
import { clip, inline, oneLine } from '../text/text.ts'
import { holdsDenial, isDenied } from './denials.ts'
import { OPPOSITE } from './doubts.ts'

const MIN_CHARS = 4
// In a language with spaces, a quote of less than a whole message needs two words and this many characters.
const MIN_PHRASE_CHARS = 6
const SHOWN_QUOTE_CHARS = 80

// A full stop ends no sentence after an abbreviation, a list number or another full stop.
const NOT_AFTER_ABBREVIATION = /(?<!\b(?:e\.g|i\.e|vs|etc)|^\s*\d+|\.)/
const ENGLISH_END = new RegExp(`${NOT_AFTER_ABBREVIATION.source}[.!?]\\s`)
const JAPANESE_END = /[。！？]/
// One line break ends no sentence, nor does a blank line after a colon: a list belongs to the line that introduces it.
const PARAGRAPH_END = /[^:：\n]\n\n/
const SENTENCE_END = new RegExp(`(?<=${ENGLISH_END.source}|${JAPANESE_END.source}|${PARAGRAPH_END.source})`, 'm')

// Code blocks and quoted lines are usually somebody else's words. A block that is not closed runs to the end.
const CODE_BLOCK = /```[\s\S]*?(?:```|$(?![\s\S]))/
const QUOTED_LINE = /^>.*/
const BORROWED = new RegExp(`${CODE_BLOCK.source}|${QUOTED_LINE.source}`, 'gm')

// These stand where text was removed. Folding turns the mark of a cut, […], into [...].
const PLACEHOLDER = /\[(secret|pasted|\.\.\.)\]/g
const OUTER_PUNCTUATION = /^\P{L}+|[^\p{L}\p{N}]+$/gu

/** The messages behind each id of a prompt. Identical messages share an id. */
export type Sources = Map<string, Message[]>
/** A claim's text with its verified quotes. `said` is all that the person typed in those messages, and what they were answering. */
export type Checked = { text: string; evidence: Quote[]; said: string }
type Cited = Pick<Lesson, 'text' | 'kind' | 'explicit'> & {
  moving?: boolean
  evidence: { id: string; quote: string }[]
}

type QuoteFlaw = 'not-sent' | 'not-found' | 'too-short'
export type Rejection = { kind: 'length' | 'secret' | 'no-evidence' } | { kind: QuoteFlaw; quote: string }
export type Verdict = { ok: true; checked: Checked } | { ok: false; rejection: Rejection }

/** A claim passes if at least one of its quotes does. If none does, the last quote's flaw is the reason. */
export function verify(claim: Cited, sources: Sources): Verdict {
  const text = oneLine(claim.text)
  if (text.length < MIN_CHARS || text.length > MAX_TEXT_CHARS) return { ok: false, rejection: { kind: 'length' } }
  if (holdsSecret(text)) return { ok: false, rejection: { kind: 'secret' } }

  const quotes: Quote[] = []
  const said: string[] = []
  let rejection: Rejection = { kind: 'no-evidence' }
  for (const { id, quote } of claim.evidence) {
    const copies = sources.get(id) ?? []
    const message = copies.at(-1)
    if (!message) {
      rejection = { kind: 'not-sent', quote }
      continue
    }
    const flaw = flawOf(quote, message.text)
    if (flaw) {
      rejection = { kind: flaw, quote }
      continue
    }
    const doubt = doubtOfQuote(quote, message.text, text)
    for (const copy of oncePerOccasion(copies)) quotes.push(asEvidence(quote, copy, message, copy.doubt ?? doubt))
    // A lesson may take no detail from words that are in doubt.
    if (!message.doubt && !doubt) said.push(message.text, contextOf(message))
  }
  if (!quotes.length) return { ok: false, rejection }
  return { ok: true, checked: { text: dated(text, claim, quotes), evidence: joined(quotes), said: said.join('\n') } }
}

function flawOf(quote: string, message: string): QuoteFlaw | undefined {
  const folded = fold(quote)
  if (!fold(message).includes(folded)) return 'not-found'
  const words = folded.replace(PLACEHOLDER, '').replace(OUTER_PUNCTUATION, '')
  if (words.length < MIN_CHARS) return 'too-short'
  const isWholeMessage = folded === fold(message)
  // `terms` leaves out filler, so "in the" is no phrase.
  const isPhrase = words.length >= MIN_PHRASE_CHARS && words.includes(' ') && terms(words).size > 0
  return isWholeMessage || isPhrase || isUnspaced(words) ? undefined : 'too-short'
}

/** Why a quote that is in the message may still not support the claim's text. */
function doubtOfQuote(quote: string, message: string, claimText: string): string | undefined {
  const ownWords = message.replace(BORROWED, '')
  if (!fold(ownWords).includes(fold(quote))) return 'quoted from a code block or a quotation'
  if (isDenied(sentenceOf(quote, message), oneLine(quote)) && !holdsDenial(claimText)) return OPPOSITE
  return undefined
}

/** The sentences of a message that a quote runs through. */
function sentenceOf(quote: string, message: string): string {
  const sentences = message.split(SENTENCE_END)
  const stretch = (first: number, last: number): string => sentences.slice(first, last + 1).join('')
  const holdsQuote = (text: string): boolean => fold(text).includes(fold(quote))
  const last = sentences.findIndex((_, n) => holdsQuote(stretch(0, n)))
  const first = sentences.findLastIndex((_, n) => holdsQuote(stretch(n, last)))
  return oneLine(stretch(first, last))
}

/** The same words count again only after Claude has done some work. */
function oncePerOccasion(copies: Message[]): Message[] {
  const latest = new Map(copies.map((copy) => [occasionOf(copy), copy]))
  return [...latest.values()]
}

/** `shown` is the one among identical messages that the model saw, and `copy` is the one that is counted. */
function asEvidence(cited: string, copy: Message, shown: Message, doubt: string | undefined): Quote {
  const { id, time, session, turn, project, cwd } = copy
  const sentence = sentenceOf(cited, shown.text)
  const quote: Quote = { id, quote: sentence, time, session, turn, project, cwd }
  if (oneLine(cited) !== sentence) quote.part = oneLine(cited)
  if (doubt) quote.doubt = doubt
  quote.message = { text: shown.text, context: contextOf(shown) }
  return quote
}

const contextOf = ({ context, stopped }: Message): string => [context, stopped].filter(Boolean).join('\n')

/** In an event, "yesterday" is one day and becomes a date. In a rule it moves on each day, and stays as it was said. */
function dated(text: string, claim: Cited, quotes: Quote[]): string {
  const days = [...new Set(quotes.map(({ time }) => dayOf(time)))]
  const isStandingRule = claim.explicit && isRule(claim)
  const isEvent = days.length === 1 && !claim.moving && !isStandingRule
  return isEvent ? absolute(text, days[0]) : text
}

/** The line of a phase's report for a claim that did not pass. */
export const rejectedLine = (rejection: Rejection): string => `- Rejected, because ${inline(reasonFor(rejection))}.`

function reasonFor(rejection: Rejection): string {
  switch (rejection.kind) {
    case 'length':
      return `its text is not ${MIN_CHARS} to ${MAX_TEXT_CHARS} characters`
    case 'secret':
      return 'it holds a secret'
    case 'no-evidence':
      return 'it cites no message'
    case 'not-sent':
      return `${theQuote(rejection.quote)} cites a message that was not sent`
    case 'not-found':
      return `${theQuote(rejection.quote)} is not found in the cited message`
    case 'too-short':
      return `${theQuote(rejection.quote)} is too short to mean anything`
  }
}

const theQuote = (quote: string): string => `the quote "${clip(oneLine(redact(quote)), SHOWN_QUOTE_CHARS)}"`
