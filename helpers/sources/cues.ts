// Words that often come with a rule or a correction. They filter nothing: they only say what goes first under a limit.
import type { Message } from './sessions.ts'

const ENGLISH =
  /\b(always|never|from now on|prefer|instead|don'?t|stop|wrong|actually|remember|decided?|again|every time|i (said|told))\b/
const JAPANESE = /今後|必ず|常に|禁止|ないで|やめて|違う|じゃなく|ではなく|覚えて|決め|にしよう|毎回|また|何度/
const CUE = new RegExp(`${ENGLISH.source}|${JAPANESE.source}`, 'gi')

/** How many such words these messages hold. */
export function cues(messages: Message[]): number {
  return messages.flatMap(({ text }) => text.match(CUE) ?? []).length
}
