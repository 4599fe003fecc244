// Masks secrets in text before it is stored or sent: by their own shape, or by a label and the look of the value after it.

const MASK = '[secret]'
// A pattern's first group is kept and the rest of its match is masked.
const SHAPES = [
  /()-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[\s\S]{0,10000}?-----END [A-Z ]*-----|[\w\s+/=\\]*)/g,
  /()(?<![A-Za-z0-9])(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|AIza|ya29\.|GOCSPX-|SG\.|pypi-|shp[a-z]{2}_|dop_v1_|lin_api_)[\w.-]{15,}\w/g,
  /()(?<![A-Za-z0-9])(?:(?:npm|hf|gsk|sbp|ntn)_[A-Za-z0-9]{24,}|(?:AKIA|ASIA)[A-Z0-9]{16})/g,
  /()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  /(\bcookie: ?[\w.-]{1,40}=)[\w%+/=.:-]{12,}/gi,
  /(hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]+/g,
  /(:\/\/[^\s:/@]{0,200}:)(?![$<{[])[^\s/]{1,200}(?=@)/g,
  /(https?:\/\/)(?=[^\s:/@]{0,200}\d|[^\s:/@]{16})(?![$<{[])[^\s:/@]{6,200}(?=@)/g,
]
// In a command, the place says that a value is a password, whatever it looks like.
const COMMANDS = [
  '(?:mysql|mariadb)\\w*\\b.{0,200}? -p',
  '(?:sshpass|(?:docker|podman|helm|az|oc) (?:\\w+ )?login|mongo\\w*)\\b.{0,200}? -p ?',
  'redis-cli\\b.{0,200}? -a |(?:sqlcmd|zip|unzip)\\b.{0,200}? -P ?|ldap\\w+\\b.{0,200}? -w |htpasswd -\\w*b\\w* \\S+ \\S+ ',
  '(?:curl|http|wget)\\b.{0,200}? (?:-u ?|-a |--user[ =])["\']?[^\\s:]{1,100}:',
  '(?:IDENTIFIED (?:WITH \\w+ )?BY|identified by|requirepass|-pass(?:in|out)? pass:) ?',
  'gh secret set \\S+ (?:--body|-b) ',
  'echo (?:-n )?(?=\\S+ \\| .{0,80}(?:sudo -S|-stdin|--with-token|chpasswd))',
]
const PASSWORD =
  '(?:pass(?:word|wd|phrase|code)|(?:store|key)pass|(?<![a-z]|--- )(?:pass|pwd?|pin|psk)(?=\\W{0,3}(?:[:=|]| is |\\w*\\d))|パスワード|パスフレーズ|暗証番号)'
const OTHER =
  '(?:secret|token|key(?:_base)?|credentials?|creds|(?<![a-z])(?:auth|pat|login)(?![a-z])|authorization|bearer|basic|トークン|シークレット|キー|鍵|認証情報)'
// Between a label and its value: an assignment, a cell, a tag or an argument; a few words and "is"; or only a space.
const ASSIGNS =
  '[*_`"\'\\]]{0,4}(?: ?\\([^)\\n]{1,30}\\)|: ?&?\\w{3,6}(?= =))?[ \\t*]{0,40}(?:=>|:=|->|[:=：＝→|](?![=:])|(?<=["\']),|(?<=[a-z])[>(]|(?<=") value=)(?:[*_]{2})?\\s{0,40}'
const TELLS =
  "(?:[*`]{0,2}(?: [\\w.@'-]{1,30}){0,5}?(?: (?:is|are|was|to|be|now|with|[-–—])|:|'s)(?: now| still| just)? |[*`]{0,2}[ \\t]{1,9}|\\s?[はをが][\\s、]?)"
const VALUE = '"[^"\\n]{1,200}"|\'[^\'\\n]{1,200}\'|`[^`\\n]{1,200}`|[「“][^」”\\n]{1,200}[」”]|[!-~]{1,2000}'
const LABEL = new RegExp(`(${PASSWORD})|${OTHER}`, 'gi')
const ANY_LABEL = new RegExp(LABEL.source, 'i')
const AFTER_LABEL = [`(${ASSIGNS})`, `()${TELLS}`, '()(?: [\\w.@-]{1,30}){0,5}?(?: is| to|:) '].map(
  (gap) => new RegExp(`(?:_\\w{1,12})?${gap}(${VALUE})`, 'iy'),
)
const IN_COMMAND = new RegExp(`(\\b(?:${COMMANDS.join('|')}))(${VALUE})`, 'g')
// Near a label, a word that looks like nothing else is a secret, wherever the sentence or the code puts it.
const SIGNS_IN = new RegExp(`${PASSWORD}|credential|creds|account|(?:log|sign)(?:ged)? ?in|auth=`, 'i')
const CHOSEN =
  /(?<=^|[\s"'`(「])(?:(?=\S{0,60}\d)[A-Za-z][\w.-]{2,30}[!#%&*@^$][\w!#%&*@^$-]{0,30}|[A-Z][a-z]*\d[\w-]{4,30}|[A-Z][A-Za-z_-]{3,30}\d{2,}|(?<=["'`])[a-z]{5,30}\d{2,})(?=[.,]?(?:$|[\s"'`)」]))/g
const RANDOM =
  /(?<=^|[\s"'`(「])(?=[A-Za-z\d]{24})(?=(?:[A-Za-z]{0,20}\d){3})(?=\w{0,24}[a-z])(?=\w{0,24}[A-Z])[A-Za-z\d]{24,200}(?![\w/(-])/g
const NEAR = 80
// What a password "is" in a sentence about it.
const ADJECTIVE =
  /(?:ed|ing|ly|ble|[ae]nt|ive|ory|al|ect|id|ful|less|one|thing|where)$|^(?:empty|wrong|blank|plain\w*|secure|strong|longer|shorter|reset|shown|hidden|known|given|taken|unique|always|private|public|enough|already|simple|random)$/i
const TABLE = /^\|.*\n\|[ :|-]+\r?\n(?:\|.*\n?)+/gm
// A variable, a placeholder, a call, a file or an address stands for a secret, and is none.
const STANDS_FOR =
  /^(?:[<{[(%*=-]|\$[{(A-Za-z_]|\\\$|[~.]{0,2}\/|\w+:\/\/|x{3}|your|\.{3})|^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$|^[A-Za-z_]\w*(?:\.\w+)*[([]|^[a-z_][\w/@-]*(?:\.[a-z_]\w*)+$/
// Names of methods and sizes, which have digits too.
const JARGON =
  /^(?:(?:sha|md|aes|rsa|[hre]s|base|utf|argon|pbkdf|oauth|ed|x|v|u?int|p)-?\d+\w{0,3}(?:-\w+)*|1password|2fa|auth0|[\d,.]+-?[a-z]{1,10}|[\d.:/-]{1,10})$/i
const WORDS =
  /^(?:true|false|null|nil|none|undefined|str|string|text|required|optional|yes|no|await|new|include|same-origin|bearer|\w*password|\w*token|\w*secret|\w*key)$/i

/** Digits among letters, a symbol, or a long run of mixed case: what no word has. */
const isOdd = (value: string): boolean =>
  !/\s/.test(value) &&
  !JARGON.test(value) &&
  (/\d.*[a-z]|[a-z].*\d|.[#%&+=@^$]|\w[!*]+\w/i.test(value) ||
    (value.match(/[A-Z]{2}[a-z]|[a-z][A-Z](?![a-z]{2})/g) ?? []).length > 2)

/** `isGiven` says that the place leaves no doubt, so that even a plain word is the secret. */
function masked(written: string, isPassword: boolean, isGiven: boolean): string | undefined {
  const [, open = '', value = '', close = ''] =
    written.match(/^(["'`「“])(.*)(["'`」”])$/) ?? written.match(/^(\*\*|)(.*?)((?:<\/.*|\*\*|[.,;:)\]}"'`|])*)$/) ?? []
  if (value.length < 4 || value.includes(MASK) || STANDS_FOR.test(value) || WORDS.test(value)) return
  const isSecret = isPassword
    ? isGiven || isOdd(value) || /^\d{4,}$/.test(value)
    : (value.length >= 8 && isOdd(value.split(' ')[0])) || (isGiven && value.length >= 6)
  return isSecret ? open + MASK + close : undefined
}

/** The stretch of the value that follows a label, and what to put there. */
function valueAfter(
  text: string,
  { 0: label, 1: password, index }: RegExpExecArray,
): [number, number, string] | undefined {
  const name = text.slice(Math.max(0, index - 20), index + label.length)
  // A plain "key" is mostly an id, unless its name says more.
  const isVague =
    /^(key|login|basic|キー)$/i.test(label) &&
    !/(api|access|secret|private|account|licen[cs]e|master|signing|encryption|app)\W?_?(key|キー)$|[A-Z]_KEY$|: basic$/i.test(
      name,
    )
  for (const pattern of AFTER_LABEL) {
    pattern.lastIndex = index + label.length
    const [, gap, written] = pattern.exec(text) ?? []
    if (!written || (isVague && !/^["'`]?(?=.*\d)[\w+/=-]{20,}/.test(written) && label.toLowerCase() !== 'login'))
      continue
    const end = pattern.lastIndex
    const isAlone = /^[ \t|]*(?:$|[\r\n#])/.test(text.slice(end, end + 40))
    const isLiteral = /^["'「“]/.test(written)
    const isSet = /^=$/.test(gap) && /[A-Z]$|\W-\S*$/.test(name)
    const isGiven = password
      ? isSet ||
        /^=$/.test(gap) ||
        (isLiteral && !/\(|,/.test(gap)) ||
        (isAlone && /^[^\n|>(]+$/.test(gap) && !/^pass$|^pin$|^pwd$/i.test(label))
      : !isVague && /[=:]/.test(gap) && (isSet || isLiteral)
    const isTold =
      Boolean(password) &&
      /^ is [a-z][a-z-]{5,}[.,]?(?: if | and |\s*$)/.test(text.slice(index + label.length, end + 5)) &&
      !ADJECTIVE.test(written.replace(/[.,]$/, ''))
    const mask = masked(written, Boolean(password), isGiven || isTold)
    if (mask) return [end - written.length, end, mask]
  }
}

/** A column whose heading is a label. */
function inTable(table: string): string {
  const [head, ...rows] = table.split('\n').map((row) => row.split('|'))
  const isLabel = head.map((cell) => new RegExp(`(?:${PASSWORD}|secret|token|api key)\\W*$`, 'i').test(cell))
  const cellOf = (cell: string, n: number): string =>
    isLabel[n] ? cell.replace(/\S+/, (value) => masked(value, true, false) ?? value) : cell
  return [head, ...rows.map((row) => row.map(cellOf))].map((row) => row.join('|')).join('\n')
}

export function redact(given: string): string {
  const text = SHAPES.reduce((now, pattern) => now.replace(pattern, `$1${MASK}`), given)
    .replace(IN_COMMAND, (_, lead, value) => lead + (masked(value, true, true) || value))
    .replace(TABLE, inTable)
  let [result, from] = ['', 0]
  for (const label of text.matchAll(LABEL)) {
    const [start, end, mask] = (label.index >= from && valueAfter(text, label)) || []
    if (mask) [result, from] = [result + text.slice(from, start) + mask, Number(end)]
  }
  result += text.slice(from)
  const near =
    (label: RegExp) =>
    (word: string, at: number, all: string): string =>
      (label.test(all.slice(Math.max(0, at - NEAR), at + word.length + NEAR / 4)) && masked(word, true, false)) || word
  if (SIGNS_IN.test(result)) result = result.replace(CHOSEN, near(SIGNS_IN))
  return result.replace(RANDOM, near(ANY_LABEL))
}

export const holdsSecret = (text: string): boolean => text.includes(MASK) || redact(text) !== text
