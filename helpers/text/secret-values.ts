// Decides whether one value is a secret, from how it looks and from how sure its place makes us.
import { anyOf } from './patterns.ts'

export const MASK = '[secret]'
const MIN_CHARS = 4
const MIN_GIVEN_KEY_CHARS = 6
const MIN_ODD_KEY_CHARS = 8

/** A person chooses a password, so it may be short or all digits. A machine makes a key or a token. */
export type SecretKind = 'password' | 'key'

/** The source of a pattern for a value as it is written: in quotes, or up to the next space. */
export const VALUE = anyOf([
  /"[^"\n]{1,200}"/,
  /'[^'\n]{1,200}'/,
  /`[^`\n]{1,200}`/,
  /[「“][^」”\n]{1,200}[」”]/,
  /[!-~]{1,2000}/,
]).source
const QUOTED = /^(["'`「“])(.*)(["'`」”])$/
const CLOSING_PUNCTUATION = '.,;:)]}"\'`|'

// Each of these says where a secret is, or holds its place, and is no secret itself.
const REFERENCE = anyOf([
  /^\$[{(]|^\\\$/, // ${NAME}, $(command) or \$NAME
  /^[$%][A-Z_][A-Z\d_]*\b/, // $NAME or %NAME%
  /^[~.]{1,2}\/|^\/[a-z]+\d*\//, // ~/file, ../file or /data01/file
  /^\w+:\/\//, // https://host
  /^(?:x{3}|your|\.{3})/, // xxxx, your-key or ...
  /^!!?(?:binary|str|vault)$/, // A YAML tag, which the value follows
  /^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$/, // DB_PASSWORD
  /^[A-Za-z_]\w*(?:\.\w+)*[([]/, // getToken() or os.environ[
  /^[a-z_][\w/@-]*(?:\.[a-z_]\w*)+$/, // settings.api_key or auth/token.ts
])
// A variable, a placeholder, a flag or a path starts with one of these signs, and so may a password.
const LEADING_SIGN = /^(?:[<{[(%*=/-]+|\$(?=[A-Za-z_]))/
const END_OF_NAME = /[\s_.,;:=/\\|'"`<>(){}[\]-]|[%*]+$/

// Methods, sizes, versions and dates have digits too.
const JARGON = anyOf(
  [
    /^(?:sha|md|aes|rsa|[hre]s|base|utf|argon|pbkdf|oauth|ed|x|v|u?int|p)-?\d+\w{0,3}(?:-\w+)*$/,
    /^(?:1password|2fa|auth0)$/,
    /^[\d,.]+-?[a-z]{1,10}$/,
    /^[\d.:/-]{1,10}$/,
  ],
  'i',
)
const KEYWORD =
  /^(?:true|false|null|nil|none|undefined|str|string|text|required|optional|yes|no|await|new|include|same-origin|bearer)$/i

const ENDS_LIKE_LABEL = /(?:password|token|secret|key)$/i
const USUAL_LABEL =
  /^(?:api|access|auth|bearer|client|private|public|secret|refresh|id|new|old|current|confirm)?(?:password|token|secret|key)$/i
const VARIABLE_NAME = anyOf([/^[A-Z\d_]+$/, /^[a-z][a-z\d]*[A-Z]\w*$/, /^\w*_\w*$/])
const BOAST = /^(?:super|top|very|ultra|mega|my)/i

// These describe a password, as in "the password is expired".
const DESCRIPTION = anyOf(
  [
    /(?:ed|ing|ly|ble|[ae]nt|ive|ory|al|ect|id|ful|less|one|thing|where)$/,
    /^(?:empty|wrong|blank|plain\w*|secure|strong|longer|shorter|reset|shown|hidden|known|given|taken)$/,
    /^(?:unique|always|private|public|enough|already|simple|random)$/,
  ],
  'i',
)
// Where a password could stand, these words more likely belong to a sentence or a reply.
const EVERYDAY_WORDS = new Set(
  `a an the this that these those it its i you we me my your our is are was be has have had do does did not never
  and or but so if as at by for from in into of on to with without via when while then than instead because unless only
  will would can cannot could should must may here there now later again also just same both either neither first last
  what which why how who yes yeah yep no nope ok okay sure fine good great thanks please sorry dunno unknown maybe
  ask see use set get put try check read look find skip stop wait cancel continue proceed retry next go keep leave
  store save change update rotate remove delete create generate enter type paste prompt prompts takes works fails needs
  flag flags option options argument arguments parameter parameters switch value field input file stdin default
  minimum maximum length hash bcrypt scrypt env vault keychain keyring bitwarden lastpass keepass github`.split(/\s+/),
)

/**
 * Returns `written` with its value masked and its quotes and punctuation kept, or undefined if it is no secret.
 * `isGiven` says that the place leaves no doubt, so that even a plain word is the secret.
 */
export function maskValue(written: string, kind: SecretKind, isGiven: boolean): string | undefined {
  const { open, value, close } = unwrap(written)
  if (value.length < MIN_CHARS || value.includes(MASK)) return undefined
  if (standsForSecret(value) || KEYWORD.test(value) || isLabelName(value)) return undefined
  return isSecret(value, kind, isGiven) ? open + MASK + close : undefined
}

function isSecret(value: string, kind: SecretKind, isGiven: boolean): boolean {
  if (kind === 'password') return isGiven || isOdd(value) || /^\d+$/.test(value)
  if (isGiven && value.length >= MIN_GIVEN_KEY_CHARS) return true
  const [firstWord] = value.split(' ')
  return value.length >= MIN_ODD_KEY_CHARS && isOdd(firstWord)
}

/** Separates a value from its quotes, or from the bold marks, closing tag and punctuation around it. */
export function unwrap(written: string): { open: string; value: string; close: string } {
  const quoted = written.match(QUOTED)
  if (quoted) return { open: quoted[1], value: quoted[2], close: quoted[3] }
  const open = written.startsWith('**') ? '**' : ''
  const rest = written.slice(open.length)
  let end = rest.includes('</') ? rest.indexOf('</') : rest.length
  while (end > 0) {
    if (CLOSING_PUNCTUATION.includes(rest[end - 1])) end -= 1
    else if (rest.endsWith('**', end)) end -= 2
    else break
  }
  return { open, value: rest.slice(0, end), close: rest.slice(end) }
}

/** Whether a value is a variable, a placeholder, a call, a flag, a file or an address. */
export function standsForSecret(value: string): boolean {
  if (REFERENCE.test(value)) return true
  const sign = value.match(LEADING_SIGN)?.[0]
  if (!sign) return false
  // The sign alone tells nothing: a readable name follows it in `$password` and `/run/secrets`, but not in `$ecr3tPw9`.
  const [name] = value.slice(sign.length).split(END_OF_NAME)
  return name.length <= MIN_CHARS || ENDS_LIKE_LABEL.test(name) || !isOdd(name)
}

/** `dbPassword` and `API_KEY` name a secret. `SuperSecret` and `monkey` end in the same way, and are secrets. */
function isLabelName(value: string): boolean {
  if (!ENDS_LIKE_LABEL.test(value) || /\W/.test(value)) return false
  return USUAL_LABEL.test(value) || (VARIABLE_NAME.test(value) && !BOAST.test(value))
}

/** Whether a value has what no word has: digits among letters, a symbol, or many changes of case. */
export function isOdd(value: string): boolean {
  if (/\s/.test(value) || JARGON.test(value)) return false
  if (/\d/.test(value) && /[a-z]/i.test(value)) return true
  if (/.[#%&+=@^$]|\w[!*]+\w/.test(value)) return true
  const changesOfCase = value.match(/[A-Z]{2}[a-z]|[a-z][A-Z](?![a-z]{2})/g) ?? []
  return changesOfCase.length > 2
}

export const isDescription = (word: string): boolean => DESCRIPTION.test(word)

export const isEverydayWord = (word: string): boolean => EVERYDAY_WORDS.has(word.toLowerCase())
