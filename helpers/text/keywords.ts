// Picks the words of a lesson that name its subject, for a title or a file's name.
import { anyOf } from './text.ts'

const MAX_KEYWORDS = 3
const wordSet = (words: string): Set<string> => new Set(words.trim().split(/\s+/))

const NEGATION = /^(never|not|no|nor|none|nothing|cannot|dont|avoid|stop|without|instead|rather|\w+n['’]t)$/i
/** In English, a verb follows these. */
const BEFORE_VERB = /^(never|not|dont|don['’]t|stop)$/i
const SAYS_NO_SUBJECT = wordSet(`
  a an the this that these those it its there here i me my we us our you your they them their user please
  is are was were be been being am do does did has have had will would can could may might must should
  to of in on for at by as from into with about over under than up out off and or but so then also just
  if when whenever while before after until unless because what which who how
  always ever only all any anything every each some more less very really now again
  use uses using prefer prefers want wants like likes keep make run put get let redacted
  絶対 今後 毎回 場合 必要 使用 以後
`)

// Japanese writes its grammar, negation included, in hiragana. What lies between is mostly nouns.
const HIRAGANA = /\p{sc=Hiragana}+/gu
const JAPANESE_NEGATION = /ない|なく|ません|ず[にと、。]|るな|すな|やめ|だめ|ダメ|禁止|不要|不可|避け/
const JAPANESE_NOUN = /[\p{sc=Han}\p{sc=Katakana}ー]+/u
const LETTERS = `(?:(?!${JAPANESE_NOUN.source})[\\p{L}\\p{N}]\\p{M}*)+`
// A name such as package.json, src/app or --no-verify is one word.
const SPACED_WORD = new RegExp(`(?:--)?${LETTERS}(?:[-_./'’]${LETTERS})*`, 'u')
const WORD = anyOf([JAPANESE_NOUN, SPACED_WORD], 'gu')

/**
 * Up to three of the text's own words, in their order. They must not add up to the opposite of the text, so they end
 * at a negation: "Tests are not optional" gives "Tests". A text that starts with one, such as "Never make tests
 * optional", gives one word, and so does Japanese with a negation, which comes last there.
 */
export function keywordsOf(text: string): string[] {
  const composed = text.normalize()
  const words: string[] = composed.replace(HIRAGANA, ' ').match(WORD) ?? []
  const negation = words.findIndex((word) => NEGATION.test(word))
  const affirmed = negation < 0 ? words : words.slice(0, negation)
  const keywords = [...new Set(affirmed.filter(namesSubject))]
  if (keywords.length) return keywords.slice(0, JAPANESE_NEGATION.test(composed) ? 1 : MAX_KEYWORDS)

  const afterVerb = words.filter((_, at) => !BEFORE_VERB.test(words[at - 1] ?? ''))
  const subject = afterVerb.find(namesSubject) ?? words.find(namesSubject) ?? composed.match(HIRAGANA)?.[0]
  if (subject) return [subject]
  return words.length ? [words.join(' ')] : []
}

function namesSubject(word: string): boolean {
  const isSingleCharacter = [...word].length === 1
  const isGrammar = SAYS_NO_SUBJECT.has(word.toLowerCase().replace(/['’]\w+$/, '')) || NEGATION.test(word)
  return !isSingleCharacter && !isGrammar && /\p{L}/u.test(word)
}
