// Checks what the model claims against what the person typed. Nothing becomes a memory without passing here.
// Run: tsx quotes.ts MESSAGE QUOTE
import { z } from 'zod'
import { fold, gist, isUnspaced, shared, subject, terms } from './compare.ts'
import { absolute } from './dates.ts'
import { isFromLog, type Message } from './gather.ts'
import { clip, dayOf, oneLine, say, script, usageError } from './helpers.ts'
import { holdsSecret, redact } from './redact.ts'

const MIN_CHARS = 4
const MAX_TEXT_CHARS = 600
// A single line break ends no sentence: a list belongs to the line that introduces it.
const SENTENCE_END = /(?<=(?<!\b(?:e\.g|i\.e|vs|etc)|^\s*\d+|\.)[.!?]\s|[。！？]|[^:：\n]\n\n)/m
// Code blocks and quoted lines are usually somebody else's words.
const BORROWED = /```[\s\S]*?(?:```|$(?![\s\S]))|^>.*/gm
// Addresses, commands, paths, flags and numbers: details that a model must copy and cannot work out.
const DETAIL =
  /https?:\/\/[!-~]*[\w/]|(?<=`)[^`\s][^`]*(?=`(?:\W|$))|[\w.-]+@[\w.-]*\w|[\w.~-]*\/[\w./-]*\.\w+|(?<![\w-])(?:~?\/|--)[\w./-]*\w|(?<![\d:])\d+(?![\d:])/g
const DATE = /\d{4}-\d\d(-\d\d)?/g
const TIME =
  /\d|day|week|month|quarter|year|morrow|night|morning|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)|[日週月年曜朝夜晩]|あした|あす|きのう|きょう|あさって|おととい/
const FORBIDS = /\b(never|don'?t|do not|must not)\b|禁止|ないで/
// "No, use pnpm" denies nothing that follows.
const DENIES =
  /\b(never|not|no(?![,.!:;]| -)|nobody|nothing|cannot|dont|stop|quit|avoid|without|instead of|rather than|bann?|forbid|prohibit|disallow)(s|ed|den)?\b|n't|禁止|ない|なく|やめ|ません|ダメ|だめ|避け|不可|\bng\b|[るすむくぐつぶう]な(?![\p{sc=Hiragana}])/u
const NEGATES =
  /\b(never|not?|nothing|none|nobody|cannot|dont|stop|quit|avoid|without|instead|rather|only|off|out|bann?|forbid|prohibit|skip|hate)(s|ed|den)?\b|n't|禁|な[いくし]|やめ|ず|不[要可]|ません|ダメ|だめ|避け|\bng\b|無/

export const Claim = z.object({
  text: z.string(),
  kind: z.enum(['correction', 'preference', 'decision', 'pattern', 'fact']),
  explicit: z.boolean(),
  moving: z.boolean().optional(),
  evidence: z.array(z.object({ id: z.string(), quote: z.string() })),
})
export type Kind = z.infer<typeof Claim>['kind']
/** `quote` is the whole sentence. `part` is the stretch of it that the model cited, where that is less. */
export type Quote = { id: string; quote: string; part?: string; time: string; session: string; project: string }
/** `doubt` says why a person should look first. Without one, it is an explicit instruction in their own words. */
export type Fact = { text: string; kind: Kind; evidence: Quote[]; doubt?: string }
export type Source = Pick<Message, 'id' | 'time' | 'session' | 'project' | 'text'>

export const isRule = ({ kind }: Pick<Fact, 'kind'>): boolean => ['correction', 'preference', 'pattern'].includes(kind)

/** The claim with its verified quotes, or the reason for rejecting it. */
export function verify(claim: z.infer<typeof Claim>, sources: Map<string, Source>): Fact | string {
  const text = oneLine(claim.text)
  if (text.length < MIN_CHARS || text.length > MAX_TEXT_CHARS)
    return `its text is not ${MIN_CHARS} to ${MAX_TEXT_CHARS} characters`
  if (holdsSecret(text)) return 'it holds a secret'
  const evidence: Quote[] = []
  const cited: Source[] = []
  let problem = 'it cites no message'
  for (const { id, quote } of claim.evidence) {
    const source = sources.get(id)
    const flaw = source ? flawOf(quote, source.text) : 'cites a message that was not sent'
    if (flaw) problem = `the quote "${clip(oneLine(redact(quote)), 80)}" ${flaw}`
    if (flaw || !source) continue
    const { time, session, project } = source
    const [whole, part] = [sentenceOf(quote, source.text), oneLine(quote)]
    evidence.push({ id, quote: whole, ...(part !== whole && { part }), time, session, project })
    cited.push(source)
  }
  if (!evidence.length) return problem
  const days = new Set(evidence.map(({ time }) => dayOf(time)))
  // An event's "yesterday" is one day, and a rule's is not. The model says which this is.
  const dated =
    days.size === 1 && !claim.moving && !(claim.explicit && isRule(claim)) ? absolute(text, [...days][0]) : text
  return { text: dated, kind: claim.kind, evidence, doubt: doubtOf(text, claim.explicit, evidence, cited) }
}

function flawOf(quote: string, message: string): string | undefined {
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
  return oneLine(
    all
      .slice(
        all.findLastIndex((_, n) => holds(n, end)),
        end + 1,
      )
      .join(''),
  )
}

const partOf = ({ quote, part = quote }: Quote): string => part

/** Whether the words around the cited stretch deny it: anywhere before it, or in the rest of its clause. */
function isDenied(quote: Quote): boolean {
  const [before, after = ''] = fold(quote.quote).split(fold(partOf(quote)))
  const clause = before.replace(/.*[,;、]/, '')
  // "Don't use npm, always use pnpm" is two instructions.
  const startsAfresh = /^\s*(and |but |so )?(always|instead|必ず|常に)/.test(clause + fold(partOf(quote)))
  return (
    DENIES.test(startsAfresh ? clause : before) ||
    DENIES.test(after.replace(/([,;、(]| and | but | because | so ).*/, ''))
  )
}

function doubtOf(text: string, explicit: boolean, evidence: Quote[], cited: Source[]): string | undefined {
  if (evidence.every(isFromLog)) return 'from a log, where the speaker is not certain'
  const isOwn = (quote: Quote, n: number): boolean =>
    fold(cited[n].text.replace(BORROWED, '')).includes(fold(partOf(quote)))
  if (!evidence.some(isOwn)) return 'quoted from a code block or a quotation'
  const said = cited.map((source) => source.text).join('\n')
  const detail = unsaid(text, said)
  if (detail) return `"${detail}" is not in your words`
  if (text.match(DATE) && !TIME.test(fold(said))) return 'you named no date'
  const quoted = evidence.map(partOf).join('\n')
  const reverses = (a: string, b: string): boolean => FORBIDS.test(fold(a)) && !NEGATES.test(fold(b))
  const isCutOff = evidence.some(isDenied) && !DENIES.test(fold(text))
  if (isCutOff || reverses(quoted, text) || reverses(text, said)) return 'it may say the opposite of your words'
  // Japanese particles and endings change whenever a request is restated as a rule.
  const own = new Set([...subject(text.replace(DATE, ''))].filter((term) => !/^\p{sc=Hiragana}/u.test(term)))
  if (shared(own, terms(said)) < own.size / 2) return 'worded very differently from what you said'
  if (!explicit) return 'inferred, not an explicit instruction'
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

/** Whether two quotes are the same words of the same message. One message can hold several facts. */
export function overlaps(a: Quote, b: Quote): boolean {
  if (a.id !== b.id) return false
  const [short, long] = [gist(partOf(a)), gist(partOf(b))].sort((one, two) => one.length - two.length)
  // Stretches of one text overlap when one holds the other, or ends as the other begins.
  for (let n = short.length; n > short.length / 2; n--)
    if (long.endsWith(short.slice(0, n)) || long.startsWith(short.slice(-n))) return true
  return long.includes(short)
}

export const sharesEvidence = (a: Quote[], b: Quote[]): boolean => a.some((one) => b.some((two) => overlaps(one, two)))
export const newest = (evidence: Quote[]): string =>
  evidence
    .map(({ time }) => time)
    .sort()
    .at(-1) ?? ''

script(
  import.meta.url,
  'tsx quotes.ts MESSAGE QUOTE\n\nSays whether a quote would count as evidence.',
  {},
  ({ words }) => {
    if (words.length !== 2) throw usageError('Give a message and a quote.')
    const flaw = flawOf(words[1], words[0]) ?? null
    say(flaw ? `The quote ${flaw}.` : 'The quote counts.')
    return { flaw }
  },
)
