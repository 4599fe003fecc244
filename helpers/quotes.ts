// Checks what the model claims against what the person typed. Nothing becomes a lesson without passing here.

import type { Quote } from './changes.ts'
import { fold, isUnspaced, terms } from './compare.ts'
import { absolute } from './dates.ts'
import { dayOf } from './days.ts'
import { isRule, joined, type Lesson, MAX_TEXT_CHARS } from './lessons.ts'
import { type Phrase, phrase } from './phrases.ts'
import { holdsSecret, redact } from './redact.ts'
import type { Message } from './sessions.ts'
import { clip, oneLine } from './text.ts'

const MIN_CHARS = 4
const OPPOSITE = 'it may say the opposite of your words'
// A single line break ends no sentence: a list belongs to the line that introduces it.
const SENTENCE_END = /(?<=(?<!\b(?:e\.g|i\.e|vs|etc)|^\s*\d+|\.)[.!?]\s|[。！？]|[^:：\n]\n\n)/m
// Code blocks and quoted lines are usually somebody else's words.
const BORROWED = /```[\s\S]*?(?:```|$(?![\s\S]))|^>.*/gm
// Addresses, commands, paths, flags and numbers: details that a model must copy and cannot work out.
const DETAIL =
  /https?:\/\/[!-~]*[\w/]|(?<=`)[^`\s][^`]*(?=`(?:\W|$))|[\w.-]+@[\w.-]*\w|[\w.~-]*\/[\w./-]*\.\w+|(?<![\w-])(?:~?\/|--)[\w./-]*\w|(?<![\d:])\d+(?![\d:])/g
const DATE = /\d{4}-\d\d(-\d\d)?/g
export const TIME =
  /\d|day|week|month|quarter|year|morrow|night|morning|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)|[日週月年曜朝夜晩]|あした|あす|きのう|きょう|あさって|おととい/
// "No, use pnpm" denies nothing that follows.
export const DENIES =
  /\b(never|not|no(?![,.!:;]| -)|nobody|nothing|cannot|dont|stop|quit|avoid|without|instead of|rather than|bann?|forbid|prohibit|disallow)(s|ed|den)?\b|n't|禁止|ない|なく|やめ|ません|ダメ|だめ|避け|不可|\bng\b|[るすむくぐつぶう]な(?![\p{sc=Hiragana}])/u
// What a prohibition forbids: the words after it, or in Japanese those before.
const FORBIDDEN =
  /\b(?:never|don'?t|do not|must not) (?:ever )?([\w-]+(?: [\w-]+){1,2})|([^\s、。]{3,8}?)(?:は?禁止|し?ないで)/g

/** The messages behind each id of a prompt. */
export type Sources = Map<string, Message[]>
/** A claim's text with its verified quotes. `said` is all that the person typed in those messages, and what they were answering. */
export type Checked = { text: string; evidence: Quote[]; said: string }
type Cited = Pick<Lesson, 'text' | 'kind' | 'explicit'> & {
  moving?: boolean
  evidence: { id: string; quote: string }[]
}

/** The claim with its verified quotes, or the reason for rejecting it. */
export function verify(claim: Cited, sources: Sources): Checked | string {
  const text = oneLine(claim.text)
  if (text.length < MIN_CHARS || text.length > MAX_TEXT_CHARS)
    return `its text is not ${MIN_CHARS} to ${MAX_TEXT_CHARS} characters`
  if (holdsSecret(text)) return 'it holds a secret'
  const quotes: Quote[] = []
  const said: string[] = []
  let problem = 'it cites no message'
  for (const { id, quote } of claim.evidence) {
    const copies = sources.get(id) ?? []
    const last = copies.at(-1)
    const flaw = last ? quoteFlaw(quote, last.text) : 'cites a message that was not sent'
    if (flaw) problem = `the quote "${clip(oneLine(redact(quote)), 80)}" ${flaw}`
    if (flaw || !last) continue
    const [whole, part] = [sentenceOf(quote, last.text), oneLine(quote)]
    const own = last.text.replace(BORROWED, '')
    const message = { text: last.text, context: [last.context, last.stopped].filter(Boolean).join('\n') }
    const isBorrowed = !fold(own).includes(fold(quote))
    const isCutOff = isDenied(whole, part) && !DENIES.test(fold(text))
    const flawed = isBorrowed ? 'quoted from a code block or a quotation' : isCutOff ? OPPOSITE : undefined
    // Identical messages count once in a session's day.
    for (const { id, time, session, project, cwd, doubt = flawed } of new Map(
      copies.map((one) => [one.session + dayOf(one.time), one]),
    ).values())
      quotes.push({
        id,
        quote: whole,
        ...(part !== whole && { part }),
        time,
        session,
        project,
        cwd,
        ...(doubt && { doubt }),
        message,
      })
    // Words in doubt vouch for no detail.
    if (!last.doubt && !flawed) said.push(last.text, message.context)
  }
  if (!quotes.length) return problem
  const days = new Set(quotes.map(({ time }) => dayOf(time)))
  // An event's "yesterday" is one day, and a rule's is not. The model says which this is.
  const isEvent = days.size === 1 && !claim.moving && !(claim.explicit && isRule(claim))
  return { text: isEvent ? absolute(text, [...days][0]) : text, evidence: joined(quotes), said: said.join('\n') }
}

function quoteFlaw(quote: string, message: string): string | undefined {
  const words = fold(quote)
  if (!fold(message).includes(words)) return 'is not found in the cited message'
  const own = words.replace(/\[(secret|pasted|\.\.\.)\]/g, '').replace(/^\P{L}+|[^\p{L}\p{N}]+$/gu, '')
  const isPhrase = isUnspaced(own) || (own.length > 5 && own.includes(' ') && terms(own).size > 0)
  if (own.length < MIN_CHARS || !(isPhrase || words === fold(message))) return 'is too short to mean anything'
}

/** The sentences of a message that a quote runs through. */
function sentenceOf(quote: string, message: string): string {
  const all = message.split(SENTENCE_END)
  const holds = (start: number, end: number): boolean => fold(all.slice(start, end + 1).join('')).includes(fold(quote))
  const end = all.findIndex((_, n) => holds(0, n))
  const start = all.findLastIndex((_, n) => holds(n, end))
  return oneLine(all.slice(start, end + 1).join(''))
}

/** Whether the words around the cited stretch deny it: anywhere before it, or in the rest of its clause. */
function isDenied(whole: string, part: string): boolean {
  const [before, after = ''] = fold(whole).split(fold(part))
  const clause = before.replace(/.*[,;、]/, '')
  // "Don't use npm, always use pnpm" is two instructions.
  const startsAfresh = /^\s*(and |but |so )?(always|instead|必ず|常に)/.test(clause + fold(part))
  const rest = after.replace(/([,;、(]| and | but | because | so ).*/, '')
  return DENIES.test(startsAfresh ? clause : before) || DENIES.test(rest)
}

/** Whether one text forbids the very words that the other says with no denial. */
export function flips(a: string, b: string): boolean {
  const forbids = (one: string, other: string): boolean =>
    !DENIES.test(other) && [...one.matchAll(FORBIDDEN)].some(([, en, ja]) => other.includes(en ?? ja))
  return forbids(fold(a), fold(b)) || forbids(fold(b), fold(a))
}

/** Why a person should look at this text first. `said` is all that it may take a detail from. */
export function doubtOf(text: string, said: string, evidence: Quote[]): Phrase | undefined {
  const detail = unsaid(text, said)
  if (detail) return phrase`"${detail}" is not in your words`
  if (text.match(DATE) && !TIME.test(fold(said))) return phrase`you named no date`
  // A question may forbid nothing: "don't we have a helper?"
  if (evidence.some(({ quote }) => !/[?？]$/.test(quote) && flips(quote, text))) return OPPOSITE
}

/** The first detail of `text` that is not in `said`. Dates are exempt: they are worked out, not copied. */
export function unsaid(text: string, said: string): string | undefined {
  const numbers: string[] = fold(said).match(/\d+/g) ?? []
  const isSaid = (detail: string): boolean =>
    /^\d+$/.test(detail) ? numbers.includes(detail) : fold(said).includes(fold(detail))
  return text
    .replace(DATE, '')
    .match(DETAIL)
    ?.find((detail) => !isSaid(detail))
}
