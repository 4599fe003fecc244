// Checks claude: its version, its login, who pays, and with --live that a call is answered.

import { z } from 'zod'
import { accountGap, jobGap, payers, tokenGap } from '../install/billing.ts'
import type { Setup } from '../install/setup.ts'
import { ask, findClaude } from '../model/claude.ts'
import { LOGIN_TOKEN } from '../projects/environment.ts'
import type { Run } from '../run.ts'
import { note, type Outcome, ok, type Probed, probe, problem } from './outcome.ts'

// The first version with --safe-mode.
const MIN_CLAUDE = '2.1.169'
const LIVE_QUESTION = {
  label: 'doctor',
  system: 'This is a test of the connection.',
  prompt: 'Set "ok" to true.',
  schema: z.object({ ok: z.boolean().optional() }),
}
// The fields of `claude auth status` that say whose account it is.
const ACCOUNT_FIELDS = ['email', 'orgName', 'subscriptionType', 'authMethod']

export function checkClaude(run: Run): Outcome {
  return checkVersion(run, 'dream', MIN_CLAUDE)
}

export function checkVersion(run: Run, neededBy: string, minimum: string): Outcome {
  const file = findClaude(run)
  const answer = probe(file, ['--version'], process.env)
  const version = answer.stdout.match(/\d+\.\d+\.\d+/)?.[0]
  if (!answer.ok || !version)
    return problem(`${file} gives no version (${answer.said}). Reinstall Claude Code, or set DREAM_CLAUDE.`)
  const isTooOld = version.localeCompare(minimum, 'en', { numeric: true }) < 0
  if (isTooOld) return problem(`${file} is ${version}, and ${neededBy} needs ${minimum}. Run \`claude update\`.`)
  return ok(`${version} at ${file}`)
}

export function checkLogin(run: Run, setup?: Setup): Outcome {
  const isLoggedIn = authStatus(run).ok
  const gap = tokenGap(setup)
  if (gap) return isLoggedIn ? note(`${gap} Until then they use the login that claude has stored.`) : problem(gap)
  return isLoggedIn ? ok('logged in') : problem('claude is not logged in. Run `claude`, then /login.')
}

/** No unattended night has the shell's login token, so it is left out here too. */
function authStatus(run: Run): Probed {
  return probe(findClaude(run), ['auth', 'status'], { ...process.env, [LOGIN_TOKEN]: undefined })
}

export function checkBilling(run: Run, setup?: Setup): Outcome {
  const found = payers()
  const otherAccount = setup && accountGap(run, setup)
  const gap = otherAccount ?? (setup && jobGap(setup)?.text)
  if (gap) {
    const text = found.length ? `${gap}\nFrom this shell, calls are billed through ${found.join(' and ')}.` : gap
    return otherAccount ? problem(text) : note(text)
  }
  if (!found.length) return ok('no API key overrides a subscription')
  return note(`Calls are billed through ${found.join(' and ')}, in place of a subscription. Unset that to use one.`)
}

/** Makes one call in this process's environment. */
export async function checkCall(run: Run): Promise<Outcome> {
  const answer = await ask(run, LIVE_QUESTION)
  const [error] = run.errors
  if (error) return problem(error.slice(`${LIVE_QUESTION.label}: `.length))
  if (!answer) return note(`No call was made. ${run.stopped}`)
  return ok(`${run.settings.DREAM_MODEL} answered, for $${run.usd.toFixed(4)} at API prices. Paid by: ${payerOf(run)}.`)
}

function payerOf(run: Run): string {
  const found = payers()
  if (found.length) return found.join(' and ')
  const account = accountOf(run)
  return account ? `the account that claude is logged in to (${account})` : 'the account that claude is logged in to'
}

function accountOf(run: Run): string {
  try {
    const status = JSON.parse(authStatus(run).stdout)
    return ACCOUNT_FIELDS.flatMap((field) => status[field] || []).join(', ')
  } catch {
    return '' // A wrapper around claude may print something else.
  }
}
