// Masks secrets in text before it is stored or sent: by their own shape, or by a label and the look of the value.
// Texts can be megabytes long, so a pattern that can fail far from its start has a limit on each repeat.
import { anyOf, inOrder } from './patterns.ts'
import { ANY_LABEL, maskAfterLabels, maskInTables, maskInYaml, PASSWORD_LABEL } from './secret-labels.ts'
import { MASK, maskValue, standsForSecret, VALUE } from './secret-values.ts'

const WORD_START = /(?<![A-Za-z0-9])/
const VENDOR_PREFIX = anyOf([
  /sk-|[sr]k_(?:live|test)_|whsec_/, // Anthropic, OpenAI and Stripe
  /gh[pousr]_|github_pat_|glpat-/, // GitHub and GitLab
  /xox[a-z]-|xapp-/, // Slack
  /AIza|ya29\.|GOCSPX-/, // Google
  /SG\.|pypi-|shp[a-z]{2}_|dop_v1_|lin_api_/, // SendGrid, PyPI, Shopify, DigitalOcean and Linear
])
// Names in code start like these too (npm_config_cache), so the rest must be one long run.
const SHORT_PREFIX_TOKEN = /(?:npm|hf|gsk|sbp|ntn)_[A-Za-z0-9]{24,}/
const AWS_KEY_ID = /(?:AKIA|ASIA)[A-Z0-9]{16}/
const JSON_WEB_TOKEN = /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g
const PRIVATE_KEY = inOrder(
  [
    /-----BEGIN [A-Z ]{0,40}PRIVATE KEY[A-Z ]{0,40}-----/,
    // A key that was cut short has no last line.
    anyOf([/[\s\S]{0,10000}?-----END [A-Z ]*-----/, /[\w\s+/=\\]*/]),
  ],
  'g',
)
// All that one of these matches is a secret.
const TOKENS = [
  PRIVATE_KEY,
  inOrder([WORD_START, VENDOR_PREFIX, /[\w.-]{15,}\w/], 'g'),
  inOrder([WORD_START, anyOf([SHORT_PREFIX_TOKEN, AWS_KEY_ID])], 'g'),
  JSON_WEB_TOKEN,
]

const COOKIE = /(\bcookie: ?[\w.-]{1,40}=)[\w%+/=.:-]{12,}/gi
const WEBHOOK = /(hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]+/g
const PASSWORD_IN_URL = /(:\/\/[^\s:/@]{0,200}:)([^\s/]{1,200})(?=@)/g
const TOKEN_IN_URL = inOrder(
  [
    /(https?:\/\/)/,
    /(?=[^\s:/@]{0,200}\d|[^\s:/@]{16})/, // A user's name is short and has no digit.
    /([^\s:/@]{6,200})(?=@)/,
  ],
  'g',
)

// After one of these comes a password, whatever it looks like.
const BEFORE_COMMAND_PASSWORD = anyOf([
  /(?:mysql|mariadb)\w*\b.{0,200}? -p/,
  /(?:sshpass|(?:docker|podman|helm|az|oc) (?:\w+ )?login|mongo\w*)\b.{0,200}? -p ?/,
  /redis-cli\b.{0,200}? -a /,
  /(?:sqlcmd|zip|unzip)\b.{0,200}? -P ?/,
  /ldap\w+\b.{0,200}? -w /,
  /htpasswd -\w{0,20}b\w{0,20} \S+ \S+ /,
  /(?:curl|http|wget)\b.{0,200}? (?:-u ?|-a |--user[ =])["']?[^\s:]{1,100}:/,
  /(?:IDENTIFIED (?:WITH \w+ )?BY|identified by|requirepass|-pass(?:in|out)? pass:) ?/,
  /gh secret set \S+ (?:--body|-b) /,
  /echo (?:-n )?(?=\S+ \| .{0,80}(?:sudo -S|-stdin|--with-token|chpasswd))/,
])
const PASSWORD_IN_COMMAND = new RegExp(`(\\b${BEFORE_COMMAND_PASSWORD.source})(${VALUE})`, 'g')

// Near a label, a word that looks like nothing else is a secret, wherever the sentence or the code puts it.
const CHARS_BEFORE = 80
const CHARS_AFTER = 20
const ABOUT_SIGNING_IN = anyOf([PASSWORD_LABEL, /credential|creds|account|(?:log|sign)(?:ged)? ?in|auth=/], 'i')
const AFTER_SPACE_OR_QUOTE = /(?<=^|[\s"'`(「])/
const CHOSEN_PASSWORD = inOrder(
  [
    AFTER_SPACE_OR_QUOTE,
    anyOf([
      /(?=\S{0,60}\d)[A-Za-z][\w.-]{2,30}[!#%&*@^$][\w!#%&*@^$-]{0,30}/, // Maple!Harbor42
      /[A-Z][a-z]*\d[\w-]{4,30}/, // Passw0rd-x
      /[A-Z][A-Za-z_-]{3,30}\d{2,}/, // Welcome2025
      /(?<=["'`])[a-z]{5,30}\d{2,}/, // "letmein99"
    ]),
    /(?=[.,]?(?:$|[\s"'`)」]))/,
  ],
  'g',
)
const RANDOM_KEY = inOrder(
  [
    AFTER_SPACE_OR_QUOTE,
    /(?=[A-Za-z\d]{24})/, // This rules out most words before the slower checks.
    /(?=(?:[A-Za-z]{0,20}\d){3})/, // It has three digits,
    /(?=\w{0,24}[a-z])(?=\w{0,24}[A-Z])/, // and letters of both cases.
    /[A-Za-z\d]{24,200}(?![\w/(-])/,
  ],
  'g',
)

export function redact(original: string): string {
  let text = maskByShape(original)
  text = text.replace(PASSWORD_IN_COMMAND, maskCommandPassword)
  text = maskInYaml(text)
  // All the other rules need a label or talk of signing in, and most texts have neither.
  if (!ANY_LABEL.test(text) && !ABOUT_SIGNING_IN.test(text)) return text
  text = maskInTables(text)
  text = maskAfterLabels(text)
  text = maskNear(text, ABOUT_SIGNING_IN, CHOSEN_PASSWORD)
  return maskNear(text, ANY_LABEL, RANDOM_KEY)
}

/** Whether a text has a secret in it, or had one that is masked now. */
export const holdsSecret = (text: string): boolean => text.includes(MASK) || redact(text) !== text

function maskByShape(original: string): string {
  let text = original
  for (const pattern of TOKENS) text = text.replace(pattern, MASK)
  for (const pattern of [COOKIE, WEBHOOK]) text = text.replace(pattern, `$1${MASK}`)
  for (const pattern of [PASSWORD_IN_URL, TOKEN_IN_URL]) text = text.replace(pattern, maskUrlSecret)
  return text
}

function maskUrlSecret(whole: string, before: string, value: string): string {
  const isPlaceholder = /^[$<{[]/.test(value) && (standsForSecret(value) || /^\$\d+$/.test(value))
  return isPlaceholder ? whole : before + MASK
}

function maskCommandPassword(_whole: string, command: string, written: string): string {
  return command + (maskValue(written, 'password', true) ?? written)
}

/** Masks each match of `words` that has a match of `label` close by. */
function maskNear(text: string, label: RegExp, words: RegExp): string {
  if (!label.test(text)) return text
  return text.replace(words, (word: string, at: number) => {
    const around = text.slice(Math.max(0, at - CHARS_BEFORE), at + word.length + CHARS_AFTER)
    if (!label.test(around)) return word
    return maskValue(word, 'password', false) ?? word
  })
}
