// The failures of claude after which every later call would fail too, each with what mends it.

/** `isOffline` marks the one that may pass within a minute, as it does when a laptop has just woken. */
export type Outage = { sign: RegExp; message: string; isOffline?: boolean }

const OUTAGES: Outage[] = [
  {
    sign: /no_credential|not logged in/i,
    message: 'claude is not logged in. Run `claude`, then /login.',
  },
  {
    sign: /(organi[sz]ation|account|workspace).{0,40}(disabled|suspended|deactivated|on hold|not have access)/i,
    message:
      'The account is disabled or has no access. Run `claude`, then /login with another, or fix ANTHROPIC_API_KEY.',
  },
  {
    sign: /authenticat|^40[13] |permission_error|oauth|\/login|api[ _-]?key|credentials|(token|session|login).{0,30}(expired|revoked|invalid)/i,
    message: 'claude refused the credentials. Run `claude`, then /login, or fix ANTHROPIC_API_KEY.',
  },
  {
    sign: /^402 |billing_error|spend(ing)? limit|specified.{0,20} usage limit/i,
    message: 'The account has reached a spend limit, or needs payment. dream catches up once it can.',
  },
  {
    sign: /^404 |not_found_error/,
    message: 'The model or endpoint was not found. Check DREAM_MODEL and ANTHROPIC_BASE_URL.',
  },
  {
    sign: /usage_limit_reached|credit balance|hit your.{0,20} limit/i,
    message: 'The usage limit is reached. dream catches up after it resets.',
  },
  {
    sign: /rate_limit_error|^429 /,
    message: 'claude is rate limited. dream catches up on its next run.',
  },
  {
    sign: /connection_failed|unable to connect|connection error/i,
    message: 'The API is not available. dream catches up on its next run.',
    isOffline: true,
  },
  {
    sign: /overloaded_error|^5\d\d /i,
    message: 'The API is not available. dream catches up on its next run.',
  },
  {
    sign: /unknown option/i,
    message: 'This claude is too old. Run `claude update` (2.1.169 or later).',
  },
]

/** `signs` is one line that holds the HTTP status, the error's type and what claude said. The first match wins. */
export function outageOf(signs: string): Outage | undefined {
  return OUTAGES.find(({ sign }) => sign.test(signs))
}
