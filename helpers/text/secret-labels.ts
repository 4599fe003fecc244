// Masks the value that a label such as "password" or "API key" points to: after it, in its column, or in YAML below it.
import { anyOf, inOrder } from './patterns.ts'
import { isDescription, isEverydayWord, maskValue, type SecretKind, unwrap, VALUE } from './secret-values.ts'

export const PASSWORD_LABEL = anyOf([
  /pass(?:word|wd|phrase|code)|(?:store|key)pass/,
  // These are ordinary words too, so they count only before something like a value. Go's tests print "--- PASS:".
  /(?<![a-z]|--- )(?:pass|pwd?|pin|psk)(?=\W{0,3}(?:[:=|]| is |\w*\d))/,
  /パスワード|パスフレーズ|暗証番号/,
])
const KEY_LABEL = anyOf([
  /secret|token|key(?:_base)?|credentials?|creds/,
  /(?<![a-z])(?:auth|pat|login)(?![a-z])/,
  /authorization|bearer|basic/,
  /トークン|シークレット|キー|鍵|認証情報/,
])
export const ANY_LABEL = anyOf([PASSWORD_LABEL, KEY_LABEL], 'i')
const EACH_LABEL = new RegExp(`(?<password>${PASSWORD_LABEL.source})|${KEY_LABEL.source}`, 'gi')
const SHORT_PASSWORD_LABEL = /^(?:pass|pin|pwd)$/i

// A plain "key" is mostly an id, unless the name that it ends says more.
const VAGUE_LABEL = /^(?:key|login|basic|キー)$/i
const CLEAR_NAME = anyOf(
  [
    /(?:api|access|secret|private|account|licen[cs]e|master|signing|encryption|app)\W?_?(?:key|キー)$/,
    /[A-Z]_KEY$/,
    /: basic$/,
  ],
  'i',
)
const LONG_KEY = /^["'`]?(?=.*\d)[\w+/=-]{20,}/
const NAME_CHARS = 20
const FOLLOWING_CHARS = 40

// The three kinds of gap between a label and its value, in the order in which they are tried.
const ASSIGNMENT = inOrder([
  /[*_`"'\]]{0,4}/, // The label's closing marks: **Password** or ["password"]
  /(?: ?\([^)\n]{1,30}\)|: ?&?\w{3,6}(?= =))?/, // A remark or a type: password (prod), or key: &str =
  /[ \t*]{0,40}/,
  anyOf([
    /=>|:=|->|[:=：＝→|](?![=:])/, // An operator, or the edge of a cell
    /(?<=["']),/, // define('PASSWORD', 'value')
    /(?<=[a-z])[>(]/, // <password>value, or password(value)
    /(?<=") value=/, // key="ApiKey" value="value"
  ]),
  /(?:[*_]{2})?\s{0,40}/,
])
const SENTENCE = anyOf([
  inOrder([
    /[*`]{0,2}(?: [\w.@'-]{1,30}){0,5}?/, // password for the test account
    / (?:is|are|was|to|be|now|with|[-–—])|:|'s/,
    /(?: now| still| just)? /,
  ]),
  /[*`]{0,2}[ \t]{1,9}/, // password value
  /\s?[はをが][\s、]?/, // パスワードは value
])
// This reaches past a nearer word that was no secret, as in "the password with a space is value".
const LONGER_SENTENCE = /(?: [\w.@-]{1,30}){0,5}?(?: is| to|:) /
const NAME_SUFFIX = /(?:_\w{1,12})?/
const AFTER_LABEL = [`(?<assignment>${ASSIGNMENT.source})`, SENTENCE.source, LONGER_SENTENCE.source].map(
  (gap) => new RegExp(`${NAME_SUFFIX.source}${gap}(?<written>${VALUE})`, 'iy'),
)

const JOINED_WORDS = /^(?:[A-Z][a-z]{2,}){2,}$/
const TYPE_NAME = /(?:Str|String|Field|Input|Type|Hash|Error|Manager)$/
const NEXT_CLAUSE = /^ (?:for|on|in|at|to|if|and|but|when|then) /

/** `name` is the label with the few characters before it, such as `export DB_PASSWORD`. */
type Label = { word: string; name: string; kind: SecretKind }
/** `gap` is all that lies between the label and the value. `assignment` is that gap if it assigns, and else empty. */
type Candidate = { written: string; gap: string; assignment: string; following: string }
type Replacement = { start: number; end: number; masked: string }

/** Masks each value that follows a label. */
export function maskAfterLabels(text: string): string {
  let result = ''
  let copiedTo = 0
  for (const match of text.matchAll(EACH_LABEL)) {
    if (match.index < copiedTo) continue
    const labelEnd = match.index + match[0].length
    const name = text.slice(Math.max(0, match.index - NAME_CHARS), labelEnd)
    const kind = match.groups?.password ? 'password' : 'key'
    const replacement = secretAfter(text, labelEnd, { word: match[0], name, kind })
    if (!replacement) continue
    result += text.slice(copiedTo, replacement.start) + replacement.masked
    copiedTo = replacement.end
  }
  return result + text.slice(copiedTo)
}

function secretAfter(text: string, labelEnd: number, label: Label): Replacement | undefined {
  for (const pattern of AFTER_LABEL) {
    pattern.lastIndex = labelEnd
    const groups = pattern.exec(text)?.groups
    if (!groups) continue
    const { written, assignment = '' } = groups
    if (needsLongKey(label) && !LONG_KEY.test(written)) continue
    const end = pattern.lastIndex
    const start = end - written.length
    const gap = text.slice(labelEnd, start)
    const candidate = { written, gap, assignment, following: text.slice(end, end + FOLLOWING_CHARS) }
    const isGiven = label.kind === 'password' ? isGivenPassword(label, candidate) : isGivenKey(label, candidate)
    const masked = maskValue(written, label.kind, isGiven)
    if (masked) return { start, end, masked }
  }
  return undefined
}

const isVague = ({ word, name }: Label): boolean => VAGUE_LABEL.test(word) && !CLEAR_NAME.test(name)

/** What follows "login" may be a short password, so there any odd value counts. */
const needsLongKey = (label: Label): boolean => isVague(label) && label.word.toLowerCase() !== 'login'

const isStringLiteral = (written: string): boolean => /^["'「“]/.test(written)

/** Whether the place makes even a plain word a key: `API_KEY=word`, `--token=word` or `token: "word"`. */
function isGivenKey(label: Label, { written, assignment }: Candidate): boolean {
  if (isVague(label) || !/[=:]/.test(assignment)) return false
  const isVariableOrFlag = /[A-Z]$|\W-\S*$/.test(label.name)
  return (assignment === '=' && isVariableOrFlag) || isStringLiteral(written)
}

/** Whether the place makes even a plain word a password. */
function isGivenPassword(label: Label, candidate: Candidate): boolean {
  const { written, assignment, following } = candidate
  if (assignment === '=') return true
  const isArgument = /[(,]/.test(assignment)
  if (isStringLiteral(written) && !isArgument) return true
  if (isToldInSentence(candidate) || isValueOfFlag(label, candidate)) return true
  if (SHORT_PASSWORD_LABEL.test(label.word)) return false
  const isOnLabelsLine = /^[^\n|>(]+$/.test(assignment)
  const endsLine = /^[ \t|]*(?:$|[\r\n#])/.test(following)
  return (isOnLabelsLine && endsLine) || isChosenWord(candidate)
}

/** Accepts "the password is swordfish", and not "the password is expired". */
function isToldInSentence({ written, gap, following }: Candidate): boolean {
  if (gap !== ' is ' || !/^[a-z][a-z-]{5,}[.,]?$/.test(written)) return false
  return /^(?: if | and |\s{5}|\s*$)/.test(following) && !isDescription(unwrap(written).value)
}

/** Accepts `--password swordfish`, and not "the --password flag". */
function isValueOfFlag({ name }: Label, { written, gap }: Candidate): boolean {
  const isFlag = /(?:^|\s)--?(?!no-|ask-)(?:\w+-)*\w+$/.test(name)
  if (!isFlag || gap !== ' ') return false
  const { value } = unwrap(written)
  return !isEverydayWord(value) && !isDescription(value)
}

/** Accepts "password: OrangeTiger for staging", and not "password: ask the team lead". */
function isChosenWord({ written, gap, assignment, following }: Candidate): boolean {
  const { value } = unwrap(written)
  if (isEverydayWord(value)) return false
  const followsColon = /[:：][*_ \t]*$/.test(gap)
  const followsVerb = / is $|は/.test(gap)
  if (JOINED_WORDS.test(value)) return (followsColon || followsVerb) && !TYPE_NAME.test(value)
  const isPlainWord = /^[A-Za-z][a-z]{5,}$/.test(value) && !isDescription(value)
  return followsColon && assignment !== '' && isPlainWord && NEXT_CLAUSE.test(following)
}

const TABLE = /^\|.*\n\|[ :|-]+\r?\n(?:\|.*\n?)+/gm
const SECRET_HEADING = inOrder([anyOf([PASSWORD_LABEL, /secret|token|api key/]), /\W*$/], 'i')

/** Masks the cells of each Markdown column whose heading is a label. */
export const maskInTables = (text: string): string => text.replace(TABLE, maskTable)

function maskTable(table: string): string {
  const [headings, ...rows] = table.split('\n')
  const isSecretColumn = headings.split('|').map((heading) => SECRET_HEADING.test(heading))
  const maskCell = (cell: string, column: number): string =>
    isSecretColumn[column] ? cell.replace(/\S+/, (word) => maskValue(word, 'password', false) ?? word) : cell
  const maskedRows = rows.map((row) => row.split('|').map(maskCell).join('|'))
  return [headings, ...maskedRows].join('\n')
}

// A setting can be two fields, as in Kubernetes: `name: DB_PASSWORD`, and `value: ...` beside it.
const NAME_FIELD = /\b(?:Parameter)?(?:name|key)["']? ?[:=] {0,9}["']?(?<name>[\w./-]{1,80})["']?/
const VALUE_FIELD = /\b(?:Parameter)?value["']? ?[:=] {0,9}/
// A dash or a brace would start the next setting, so neither may come between the two fields.
const BETWEEN_FIELDS = inOrder([
  /,?(?: {1,40}#.{0,200})?\s{1,80}|,/,
  /(?:(?:#|["']?(?:type|description)\b).{0,200}\n\s{0,80}){0,3}/, // Comments, or other fields of this setting
  /["']?/,
])
const FIELD_VALUE = new RegExp(`(?<written>${VALUE})`)
const NAME_THEN_VALUE = inOrder([NAME_FIELD, BETWEEN_FIELDS, VALUE_FIELD, FIELD_VALUE], 'gid')
const VALUE_THEN_NAME = inOrder([/[-{]\s{0,80}["']?/, VALUE_FIELD, FIELD_VALUE, BETWEEN_FIELDS, NAME_FIELD], 'gid')
// `|` or `>` says that the value is the indented lines below.
const BLOCK_SIGN = /(?:[!&]\S{1,40} ){0,2}[|>][-+\d]{0,2}[ \t]{0,40}(?:#.{0,200})?\r?$/
const HAS_BLOCK = inOrder([/: {1,9}/, BLOCK_SIGN], 'm')
const BLOCK_START = inOrder([/^(?<indent>[ \t-]*)["']?(?<key>\w[\w./ -]{0,80})["']?: {1,9}/, BLOCK_SIGN])
const NAME_LINE = inOrder([/^[ \t-]*/, NAME_FIELD], 'i')
const STAGE_SUFFIX = /[_.-](?:\d+|prod|production|staging|dev|test|value|b64|base64)$/i
const LAST_LABEL = new RegExp(`(?:${EACH_LABEL.source})(?=:$)`, 'i')

/** Masks the values that YAML, and JSON of the same layout, keep apart from their labels. */
export function maskInYaml(text: string): string {
  const withoutBlocks = HAS_BLOCK.test(text) ? maskBlocks(text) : text
  if (!/value/i.test(text)) return withoutBlocks
  return maskFields(maskFields(withoutBlocks, NAME_THEN_VALUE), VALUE_THEN_NAME)
}

/** The label that a setting's name ends in. `DB_PASSWORD` has one, and `PASSWORD_MIN_LENGTH` has none. */
function labelOfSetting(setting: string): Label | undefined {
  const name = setting.replace(STAGE_SUFFIX, '')
  // A short label such as PASS counts only before a colon.
  const match = `${name}:`.match(LAST_LABEL)
  if (!match) return undefined
  return { word: match[0], name, kind: match.groups?.password ? 'password' : 'key' }
}

function maskSetting(label: Label, written: string): string {
  if (needsLongKey(label) && !LONG_KEY.test(written)) return written
  const isSwitch = /^["']?(?:en|dis)abled\b/i.test(written)
  return maskValue(written, label.kind, !isVague(label) && !isSwitch) ?? written
}

function maskFields(text: string, pattern: RegExp): string {
  let result = ''
  let copiedTo = 0
  for (const { groups, indices } of text.matchAll(pattern)) {
    const label = groups && labelOfSetting(groups.name)
    if (!label || !indices?.groups) continue
    const [start, end] = indices.groups.written
    result += text.slice(copiedTo, start) + maskSetting(label, groups.written)
    copiedTo = end
  }
  return result + text.slice(copiedTo)
}

function maskBlocks(text: string): string {
  const lines = text.split('\n')
  let block: { label: Label; indent: number } | undefined
  let lastName = ''
  for (const [n, line] of lines.entries()) {
    const content = line.trim()
    if (!content) continue
    if (block && line.search(/\S/) > block.indent) {
      // A sentence under such a key is a description or a message. The other rules still read it.
      const isProse = content.includes(' ') && content.split(' ').some(isEverydayWord)
      if (!isProse) lines[n] = line.split(content).join(maskSetting(block.label, content))
      continue
    }
    const start = line.match(BLOCK_START)?.groups
    const label = start && labelOfSetting(start.key === 'value' ? lastName : start.key)
    block = label && { label, indent: start.indent.length }
    lastName = line.match(NAME_LINE)?.groups?.name ?? lastName
  }
  return lines.join('\n')
}
