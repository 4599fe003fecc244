// Masks a secret that the person typed with no label, because Claude had just asked for it.
import { anyOf, inOrder } from './patterns.ts'
import { isDescription, isEverydayWord, isOdd, MASK, maskValue, standsForSecret, unwrap } from './secret-values.ts'

// A question comes at the end of a reply, and a secret near the start of the answer.
const QUESTION_CHARS = 600
const ANSWER_CHARS = 2000
const SHORT_ANSWER_CHARS = 300
const MIN_ODD_CHARS = 6
const MAX_PASSPHRASE_WORDS = 24
// An answer's secret is also masked in this many later messages, in case either side repeats it.
const LATER_MESSAGES = 50

const SECRET_NAME = anyOf(
  [
    /(?:pass(?:word|wd|phrase|code)|secret|token|credential)s?/,
    /_pass|pwd?\b|(?:pin|psk|otp|pat)\b(?<![a-z].{3})|creds/,
    /(?:api|access|secret|private|licen[cs]e|master|signing|encryption)[ _-]?keys?|_key/,
    /(?:2fa|mfa|one-time|verification|recovery|security) code/,
    /パスワード|パスフレーズ|暗証番号|トークン|シークレット|(?:API|アクセス) ?キー|秘密鍵|認証(?:情報|コード)/,
  ],
  'i',
)
// The secret itself is meant in "the password for staging", and not in "the password policy".
const ENDS_NOUN = anyOf([
  /[`*"']{0,3}(?: ?[^\w\s`*"'-]| *(?:$|\n)| -)/,
  /[`*"']{0,3} (?:for|to|of|on|so|and|or|is|in|here|below|please|again|before|that|you|do|does|did|should|value)\b/,
])
const NAMES_SECRET = inOrder([SECRET_NAME, ENDS_NOUN], 'i')
const REQUEST = anyOf(
  [
    /\b(?:what|which|enter|paste|type|provide|supply|send|share|give|tell|reply|know|have)\b/,
    /\b(?:need|require|ask|prompt|wait|without|missing)/,
    /^\W*(?:\S+ ){0,3}\S+[?:][*\s]*$/, // "Database password?"
    /教えて|入力|貼|何|必要|ください|は[?？]/,
  ],
  'i',
)
// These ask for a decision about a secret, and not for the secret.
const ASKS_FOR_DECISION =
  /^\W*(?:should|shall|how|where|why|when|do you want|would you like|want me)\b|どこ|どう|方式|ますか.*それとも/i
const JAPANESE_COMPOUND = /(?:パスワード|トークン|シークレット|キー)の?[\p{sc=Han}\p{sc=Katakana}]+/gu
// A list belongs to the line that introduces it.
const SENTENCE_END = /(?<=\D[.?!])\s+|(?<=[。？！])|\n(?!\s*(?:[-*]|\d+\.) )/

const LEAD_IN = /^(?:(?:sure|ok|okay|yes)[,.:]? )?(?:it['’]?s |it is |use |try |here(?: it is| you go)?[:,] ?)?/i
const JAPANESE_ENDING = /\s?(?:です|だよ|で(?:お願いします)?)。?$/
const WORD = /[!-~]+/g
const PATH_OR_BRANCH = /^[a-z]+(?:[/-][a-z\d]+){2,}$|^[a-z]+\/[a-z\d.-]+$/
const PASSWORD_SYMBOL = /[!#$%&*@^]/
const COMMIT = /^[a-f\d]{7,12}$/

/** `context` is what Claude said before the person typed `text`. */
type Exchange = { text: string; context: string; stopped?: string }

/** Masks the secrets that were given as answers. `messages` are those of one session, oldest first, and are changed in place. */
export function maskAnswers(messages: Exchange[]): void {
  for (const [n, message] of messages.entries()) {
    for (const secret of secretsIn(message)) {
      // A plain word may mean something else later, so it is masked in the answer alone.
      const count = looksLikeSecret(secret) ? LATER_MESSAGES : 0
      for (const later of messages.slice(n, n + 1 + count)) {
        later.text = later.text.replaceAll(secret, MASK)
        later.context = later.context.replaceAll(secret, MASK)
        later.stopped &&= later.stopped.replaceAll(secret, MASK)
      }
    }
  }
}

function secretsIn({ text, context }: Exchange): string[] {
  const question = context.slice(-QUESTION_CHARS)
  if (!SECRET_NAME.test(question)) return []
  const answer = text.slice(0, ANSWER_CHARS)
  const [firstLine] = answer.split('\n')
  const bare = unwrap(firstLine.trim().replace(LEAD_IN, '').replace(JAPANESE_ENDING, '')).value
  const isAsked = question.split(SENTENCE_END).some(asksForSecret)
  // After a mere mention of a secret, only an answer that is nothing but an odd word is taken for one.
  const words = isAsked ? [bare, ...wordsToCheck(answer)] : [bare]
  const secrets = words.filter(looksLikeSecret)
  if (isAsked && !secrets.length && isPlainSecret(bare, question)) secrets.push(bare)
  // A word that Claude used first is a name or a choice. The longest goes first, as it may contain a shorter one.
  return [...new Set(secrets)].filter((secret) => !question.includes(secret)).sort((a, b) => b.length - a.length)
}

/** A long answer is often a pasted log, full of ids. There only a word with a symbol, on the first line, is suspect. */
function wordsToCheck(answer: string): string[] {
  const wordsOf = (text: string): string[] => (text.match(WORD) ?? []).map((word) => unwrap(word).value)
  if (answer.length <= SHORT_ANSWER_CHARS) return wordsOf(answer)
  const [firstLine] = answer.split('\n')
  return wordsOf(firstLine).filter((word) => PASSWORD_SYMBOL.test(word))
}

function asksForSecret(sentence: string): boolean {
  if (ASKS_FOR_DECISION.test(sentence)) return false
  return NAMES_SECRET.test(sentence.replace(JAPANESE_COMPOUND, withoutOtherNouns)) && REQUEST.test(sentence)
}

/** パスワードの長さ is about a length, while パスワード入力 still asks for the password. */
const withoutOtherNouns = (compound: string): string => (/(?:入力|値)$/.test(compound) ? compound : '')

/** Whether a word could hardly be anything but a secret, such as `Tr0ub4dor&3`. */
export function looksLikeSecret(word: string): boolean {
  if (word.length < MIN_ODD_CHARS || /[^!-~]/.test(word) || word.includes(MASK)) return false
  return isOdd(word) && !standsForSecret(word) && !PATH_OR_BRANCH.test(word) && !COMMIT.test(word)
}

/** Whether the whole answer to a request for a secret is a word, a number or a passphrase that is no ordinary reply. */
function isPlainSecret(answer: string, question: string): boolean {
  if (/[^ -~]|\?$/.test(answer)) return false
  const words = answer.replace(/!+$/, '').split(' ')
  const maxWords = /passphrase|パスフレーズ/i.test(question) ? MAX_PASSPHRASE_WORDS : 1
  if (words.length > maxWords || words.some(isEverydayWord)) return false
  if (words.length === 1 && isDescription(words[0])) return false
  return maskValue(`"${answer}"`, 'password', true) !== undefined
}
