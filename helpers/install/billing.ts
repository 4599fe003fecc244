// Who pays for dream's calls, and which of this shell's logins and providers an unattended night will not have.
import { tilde } from '../locations.ts'
import { type Env, LOGIN_TOKEN, nightEnvironment, withoutProject } from '../projects/environment.ts'
import { parseSettings, readClaudeSettings, settingsPath } from '../projects/settings-json.ts'
import type { Run } from '../run.ts'
import { lastingCommand } from '../shell.ts'
import type { Setup } from './setup.ts'

const PROVIDERS = ['CLAUDE_CODE_USE_BEDROCK', 'CLAUDE_CODE_USE_VERTEX', 'CLAUDE_CODE_USE_FOUNDRY']
// With any of these set, claude does not use a subscription.
const PAYERS = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', ...PROVIDERS]
/** hook.sh notes which of these a session has. If the next session has different ones, it checks dream again. */
export const ACCOUNT_VARIABLES = [...PAYERS, 'ANTHROPIC_BASE_URL']
const USUAL_ENDPOINT = /^https:\/\/api\.anthropic\.com\/?$/
// Once a provider is chosen, these choose the account there.
const CLOUD_ACCOUNTS = ['AWS_PROFILE', 'ANTHROPIC_VERTEX_PROJECT_ID', 'ANTHROPIC_FOUNDRY_RESOURCE']
const ENDPOINT = /^ANTHROPIC_\w*BASE_URL$/
const CONNECTION = /^(https?_proxy|NODE_EXTRA_CA_CERTS|ANTHROPIC_CUSTOM_HEADERS|CLAUDE_CODE_CLIENT_\w+)$/i
// Many shells have these for other work. They matter to claude only once a provider is chosen.
const CLOUD = /^(AWS_|GOOGLE_|CLOUD_ML_|VERTEX_|ANTHROPIC_(VERTEX|FOUNDRY)_)/

/** `isRerouted` says that the jobs would send the person's messages somewhere else than their sessions do. */
export type Gap = { text: string; isRerouted: boolean }

const isOn = (value = ''): boolean => !/^(|0|false)$/i.test(value)
const isRoute = (key: string): boolean => PROVIDERS.includes(key) || ENDPOINT.test(key)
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
  const matters = (key: string): boolean =>
    PAYERS.includes(key) || isRoute(key) || CONNECTION.test(key) || (CLOUD.test(key) && hasProvider())
  const lacking = onlyInShell().filter(matters)
  if (!lacking.length) return undefined

  const effect = 'so their calls may fail, or go to another provider or account'
  const remedy = `Put the same under "env" in ${tilde(settingsPath())}, or run \`${lastingCommand('install', '--no-schedule')}\`.`
  const text = `The nightly jobs will not have this shell's ${lacking.join(', ')}, ${effect}. ${remedy}`
  return { text, isRerouted: lacking.some(isRoute) }
}

/**
 * Says that a night which a hook starts would have another provider or account than this shell or session has.
 * The gate starts no such night. Only install lets a variable through, because a session may have it from anywhere.
 */
export function hookGap(setup?: Setup): string | undefined {
  const night = nightEnvironment(setup)
  const choosesAccount = (key: string): boolean =>
    PAYERS.includes(key) || isRoute(key) || (CLOUD_ACCOUNTS.includes(key) && hasProvider())
  const lacking = onlyInShell().filter((key) => choosesAccount(key) && !(key in night))
  if (!lacking.length) return undefined
  const effect = 'A night would use another provider or account, so the Stop hook starts none.'
  const remedy = `Run \`${lastingCommand('install')}\` in this shell, or put the same under "env" in ${tilde(settingsPath())}.`
  return `This shell's ${lacking.join(', ')} is not as install saw it. ${effect} ${remedy}`
}

/**
 * Says that nights would not use this shell's provider or account. A provider that the jobs lack is always told.
 * A key that they lack is told only if it has changed since install, which warned of it then.
 */
export function accountGap(run: Run, setup: Setup): string | undefined {
  const ofJobs = jobGap(setup)
  if (ofJobs?.isRerouted) return ofJobs.text
  const ofHook = hookGap(setup)
  if (!ofHook) return undefined
  if (ofJobs) return `${ofJobs.text} To leave the jobs as they are, run \`${lastingCommand('install')}\`.`
  return run.settings.DREAM_TRIGGER === 'background' ? ofHook : undefined
}

/** The variables that are in effect in this shell, and that claude would not find in settings.json. */
export function onlyInShell(): string[] {
  const saved = savedEnv()
  const shellEnv = withoutProject()
  const isInEffect = (value = ''): boolean => isOn(value) && !USUAL_ENDPOINT.test(value)
  return Object.keys(shellEnv)
    .filter((key) => isInEffect(shellEnv[key]) && !(key in saved))
    .sort()
}

function hasProvider(): boolean {
  const env = { ...withoutProject(), ...savedEnv() }
  return PROVIDERS.some((key) => isOn(env[key]))
}

/** Says that a login token is only in the shell. Inside a session it is hidden already, so install's record counts too. */
export function tokenGap(setup?: Setup): string | undefined {
  const isHidden = process.env.CLAUDECODE && setup?.shell?.[LOGIN_TOKEN]
  if (!(process.env[LOGIN_TOKEN] || isHidden) || savedEnv()[LOGIN_TOKEN]) return undefined
  const remedy = `Put it under "env" in ${tilde(settingsPath())}, or run \`claude\`, then /login.`
  return `Nights will not have your shell's ${LOGIN_TOKEN}: Claude Code hides it from hooks, and jobs have no shell. ${remedy}`
}
