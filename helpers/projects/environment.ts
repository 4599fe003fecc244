// Decides which environment variables reach a night and its calls to claude.
// A hook, and a command that Claude runs, inherit the `env` of that project's settings. None of it may reach a night.
import fs from 'node:fs'
import path from 'node:path'
import { readText } from '../disk.ts'
import { claudePath } from '../locations.ts'
import { ancestors, repositoryOf } from '../paths.js'
import { hash } from '../text/text.ts'

// Variables that start like this say where calls go and who pays for them.
const ROUTE_PREFIXES = [
  'ANTHROPIC_',
  'AWS_',
  'CLOUD_ML_',
  'GOOGLE_',
  'VERTEX_',
  'CLAUDE_CODE_USE_',
  'CLAUDE_CODE_SKIP_\\w+_AUTH',
  'CLAUDE_CODE_OAUTH_',
  'CLAUDE_CODE_CLIENT_',
]
const ROUTE = new RegExp(`^(${ROUTE_PREFIXES.join('|')})`)
// Among those, these choose the endpoint, as ANTHROPIC_BASE_URL and CLAUDE_CODE_USE_BEDROCK do.
const ENDPOINT = /URL|USE_/
const OPT_OUT = /^(CLAUDE_CODE_)?DISABLE_/i
const NETWORK = /^NODE_EXTRA_CA_CERTS$|_proxy$/i
const BASICS = ['HOME', 'PATH', 'USER', 'TZ', 'TMPDIR', 'LANG', 'CLAUDE_CONFIG_DIR', 'CLAUDE_CODE_PROJECT_DIR_NAME']
// Nothing runs without these, so they stay even if a project sets them.
const INDISPENSABLE = ['HOME', 'PATH']
const PRIVACY_SETTING = /autoMemory|AUTO_MEMORY|claudeMdExcludes/

/** Claude Code removes this variable from the environment of hooks, and of the commands that Claude runs. */
export const LOGIN_TOKEN = 'CLAUDE_CODE_OAUTH_TOKEN'

export type Env = Record<string, string | undefined>

/** One of Claude Code's settings files. */
export type Layer = {
  file: string
  /** Why the file cannot be read. It is set only when the file may hold a privacy setting. */
  problem?: string
  env?: Env
  autoMemoryEnabled?: unknown
  autoMemoryDirectory?: unknown
  claudeMdExcludes?: unknown
  disableAllHooks?: unknown
}

/** The person's, the project's and the project's local settings. A later one overrides an earlier one. */
export function settingsLayers(project: string): Layer[] {
  return [readLayer(claudePath('settings.json')), ...projectLayers(project)]
}

function projectLayers(project: string): Layer[] {
  return ['settings.json', 'settings.local.json'].map((name) => readLayer(path.join(project, '.claude', name)))
}

function readLayer(file: string): Layer {
  let text = ''
  try {
    if (fs.existsSync(file)) text = readText(file) ?? ''
  } catch {
    return { file, problem: 'it is not readable UTF-8' }
  }
  try {
    return { ...JSON.parse(text.trim() || '{}'), file, problem: undefined }
  } catch {
    return { file, problem: PRIVACY_SETTING.test(text) ? 'it is not valid JSON' : undefined }
  }
}

/** This process's environment, without what the settings of the project around it have set. */
export function withoutProject(): Env {
  const fromProject = keysSetByProject()
  // A key that was meant for one endpoint must not go to another, so if one route variable is dropped, all are.
  const isRerouted = fromProject.some((key) => ROUTE.test(key))
  return pick(process.env, (key) => !fromProject.includes(key) && !(isRerouted && ROUTE.test(key)))
}

/** The variables whose present value is the one in a project's settings. */
function keysSetByProject(): string[] {
  const start = process.env.CLAUDE_PROJECT_DIR || process.cwd()
  const folders = ancestors(start)
  const repository = repositoryOf(start)
  if (repository) folders.push(repository)
  // The home folder's .claude holds the person's own settings.
  const projects = folders.filter((dir) => path.join(dir, '.claude') !== claudePath())
  const variables = projects.flatMap(projectLayers).flatMap((layer) => Object.entries(layer.env ?? {}))
  const inEffect = variables.filter(([key, value]) => process.env[key] === String(value))
  return inEffect.map(([key]) => key).filter((key) => !INDISPENSABLE.includes(key))
}

/** What install notes of its shell: a digest of each route, opt-out and network variable, and never its value. */
export function digests(env: Env = withoutProject()): Env {
  const noted = pick(env, (key) => ROUTE.test(key) || OPT_OUT.test(key) || NETWORK.test(key))
  return Object.fromEntries(Object.entries(noted).map(([key, value]) => [key, hash(value)]))
}

/**
 * The environment of a night that a hook starts. It is that of a scheduled job, with dream's settings added,
 * and with each noted variable that still has the value that install saw.
 */
export function nightEnvironment(setup?: { env: Env; shell?: Env }): Env {
  const current = withoutProject()
  const now = digests(current)
  const atInstall = setup?.shell ?? now
  // A session has the variables of the person's settings.json, and a terminal does not. claude reads them either way.
  const saved = readLayer(claudePath('settings.json')).env ?? {}
  const noted = [...Object.keys(now), ...Object.keys(atInstall)].filter((key) => !Object.hasOwn(saved, key))
  const isRerouted = noted.some((key) => ROUTE.test(key) && ENDPOINT.test(key) && now[key] !== atInstall[key])

  function isPassedOn(key: string): boolean {
    if (BASICS.includes(key) || key.startsWith('DREAM_')) return true
    if (isRerouted && ROUTE.test(key)) return false
    return key in now && now[key] === atInstall[key]
  }
  return { ...pick(current, isPassedOn), ...setup?.env }
}

function pick(env: Env, isWanted: (key: string) => boolean): Env {
  return Object.fromEntries(Object.entries(env).filter(([key]) => isWanted(key)))
}
