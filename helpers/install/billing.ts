// Who pays for dream's calls, and which of this shell's logins and providers an unattended night will not have.
import { tilde } from '../locations.ts'
import { type Env, LOGIN_TOKEN, withoutProject } from '../projects/environment.ts'
import { parseSettings, readClaudeSettings, settingsPath } from '../projects/settings-json.ts'
import type { Setup } from './setup.ts'

const PROVIDERS = ['CLAUDE_CODE_USE_BEDROCK', 'CLAUDE_CODE_USE_VERTEX', 'CLAUDE_CODE_USE_FOUNDRY']
// With any of these set, claude does not use a subscription.
const PAYERS = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', ...PROVIDERS]
const ENDPOINT = /^ANTHROPIC_\w*BASE_URL$/
const CONNECTION = /^(https?_proxy|NODE_EXTRA_CA_CERTS|ANTHROPIC_CUSTOM_HEADERS|CLAUDE_CODE_CLIENT_\w+)$/i
// Many shells have these for other work. They matter to claude only once a provider is chosen.
const CLOUD = /^(AWS_|GOOGLE_|CLOUD_ML_|VERTEX_|ANTHROPIC_(VERTEX|FOUNDRY)_)/

/** `isRerouted` says that the jobs would send the person's messages somewhere else than their sessions do. */
export type Gap = { text: string; isRerouted: boolean }

const isOn = (value = ''): boolean => !/^(|0|false)$/i.test(value)
const savedEnv = (): Env => parseSettings(readClaudeSettings()).env ?? {}

/** What takes the place of a subscription in this process, and where each is set. */
export function payers(): string[] {
  const { env = {}, apiKeyHelper } = parseSettings(readClaudeSettings())
  const found: string[] = []
  for (const key of PAYERS) {
    if (isOn(env[key])) found.push(`${key} in ${settingsPath()}`)
    else if (isOn(process.env[key])) found.push(`${key} in the environment`)
  }
  if (apiKeyHelper) found.push(`apiKeyHelper in ${settingsPath()}`)
  return found
}

/** Names the variables of this shell that decide how claude connects, and that the jobs lack. */
export function jobGap({ scheduler }: Setup): Gap | undefined {
  if (scheduler === 'none') return undefined
  const shellEnv = withoutProject()
  const saved = savedEnv()
  const hasProvider = PROVIDERS.some((key) => isOn(saved[key] ?? shellEnv[key]))
  const isRoute = (key: string): boolean => PROVIDERS.includes(key) || ENDPOINT.test(key)
  const matters = (key: string): boolean =>
    PAYERS.includes(key) || isRoute(key) || CONNECTION.test(key) || (hasProvider && CLOUD.test(key))
  const lacking = Object.keys(shellEnv).filter((key) => isOn(shellEnv[key]) && matters(key) && !(key in saved))
  if (!lacking.length) return undefined

  const effect = 'so their calls may fail, or go to another provider or account'
  const remedy = `Put the same under "env" in ${tilde(settingsPath())}, or install with --no-schedule.`
  const text = `The nightly jobs will not have this shell's ${lacking.sort().join(', ')}, ${effect}. ${remedy}`
  return { text, isRerouted: lacking.some(isRoute) }
}

/** Says that a login token is only in the shell. Inside a session it is hidden already, so install's record counts too. */
export function tokenGap(setup?: Setup): string | undefined {
  const isHidden = process.env.CLAUDECODE && setup?.shell?.[LOGIN_TOKEN]
  if (!(process.env[LOGIN_TOKEN] || isHidden) || savedEnv()[LOGIN_TOKEN]) return undefined
  const remedy = `Put it under "env" in ${tilde(settingsPath())}, or run \`claude\`, then /login.`
  return `Nights will not have your shell's ${LOGIN_TOKEN}: Claude Code hides it from hooks, and jobs have no shell. ${remedy}`
}
