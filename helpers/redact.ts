// Masks secrets in text before it is stored or sent.

const MASK = '[secret]'
const NAME =
  '(?:password|passwd|passphrase|pwd|secret|token|api[_ -]?key|(?:access|private|secret|account|_)[_-]?key(?:_base)?|credentials?|_pass|_auth|パスワード|トークン|シークレット|APIキー)'
// Four or more characters with a digit or a symbol: "the token is expired" is not a secret.
const ODD_WORD = '(?=[!-~]{0,200}[\\d!#%&*+=@^])[!-~]{4,}'
// A pattern's first group is kept and the rest of its match is masked.
const SECRETS = [
  /()-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[\s\S]{0,10000}?-----END [A-Z ]*-----|[\w\s+/=\\]*)/g,
  /()(?<![A-Za-z0-9])(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|AIza|ya29\.|GOCSPX-|SG\.|pypi-|shp[a-z]{2}_|dop_v1_|lin_api_)[\w.-]{15,}\w/g,
  /()(?<![A-Za-z0-9])(?:(?:npm|hf|gsk|sbp|ntn)_[A-Za-z0-9]{24,}|(?:AKIA|ASIA)[A-Z0-9]{16})/g,
  /()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  /(hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]+/g,
  /(:\/\/[^\s:/@]{0,200}:)[^\s/]{1,200}(?=@)/g,
  /(\bauthorization["']?\s?[:=]\s?["']?(?:bearer|basic|token) )[\w.~+/=-]{6,}/gi,
  /(\bbearer )(?=[\w.~+/-]{0,200}\d)[\w.~+/=-]{12,}/gi,
  /(\bcurl\b.{0,200}? (?:-u|--user) ["']?[^\s:]{1,100}:)[^\s"']+/g,
]
// Values that follow a NAME. These are slow, so they run only on text that has one.
const NAMED = [
  new RegExp(`(${NAME}["']?[ \\t]{0,9}[:=：][ \\t]{0,9})(?:"[^"\\n]+"|'[^'\\n]+')`, 'gi'),
  new RegExp(`(${NAME}[ \\t]{0,9}=[ \\t]{0,9})(?![$<=]|\\[secret|process\\.env|os\\.environ)[!-~]{3,}`, 'gi'),
  /((?:password|passwd|passphrase|パスワード)[:：][ \t]{0,9})[!-~]{4,}(?=[ \t]*$)/gim,
  new RegExp(`(${NAME}(?:["']?[ \\t]{0,9}[:：][ \\t]{0,9}| is |\\s?は[\\s「]?)|--${NAME} )(?![$<])${ODD_WORD}`, 'gi'),
]
const HAS_NAME = new RegExp(NAME, 'i')

export function redact(text: string): string {
  const patterns = HAS_NAME.test(text) ? [...SECRETS, ...NAMED] : SECRETS
  return patterns.reduce((masked, pattern) => masked.replace(pattern, `$1${MASK}`), text)
}

export const holdsSecret = (text: string): boolean => text.includes(MASK) || redact(text) !== text
