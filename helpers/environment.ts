// A hook, and a command that Claude runs, inherit the `env` of that project's settings. None of it may reach a night.
import fs from 'node:fs'
import path from 'node:path'
import { readText } from './disk.ts'
import { claudePath } from './locations.ts'
import { ancestors, repositoryOf } from './paths.js'
import { hash } from './text.ts'

// Where calls go, who pays for them, and what Claude Code does with memory.
const ROUTE = /^(ANTHROPIC_|AWS_|CLOUD_ML_|GOOGLE_|VERTEX_|CLAUDE_CODE_(USE_|SKIP_\w+_AUTH|OAUTH_|CLIENT_))/
const KEPT = /^(CLAUDE_CODE_DISABLE_|DISABLE_|NODE_EXTRA_CA_CERTS$)|_proxy$/i
const BASICS = /^(HOME|PATH|USER|TZ|TMPDIR|LANG|CLAUDE_CONFIG_DIR|CLAUDE_CODE_PROJECT_DIR_NAME)$/

type Env = Record<string, string | undefined>
const only = (env: Env, keeps: (key: string, value?: string) => unknown): Env =>
  Object.fromEntries(Object.entries(env).filter(([key, value]) => keeps(key, value)))

/** One of Claude Code's settings files. `problem` is why it cannot be read, where that may hide a privacy setting. */
export type Layer = { file: string; problem?: string; env?: Env } & Partial<
  Record<'autoMemoryEnabled' | 'autoMemoryDirectory' | 'claudeMdExcludes', unknown>
>

/** The person's, the project's and the project's local settings, in rising order of weight. */
export function settingsLayers(project: string): Layer[] {
  const own = ['settings.json', 'settings.local.json'].map((name) => path.join(project, '.claude', name))
  return [claudePath('settings.json'), ...own].map((file) => {
    let text: string | undefined
    try {
      text = fs.existsSync(file) ? readText(file)?.trim() : ''
      return { ...JSON.parse(text || '{}'), file, problem: undefined }
    } catch {
      if (text === undefined) return { file, problem: 'it is not readable UTF-8' }
      return {
        file,
        problem: /autoMemory|AUTO_MEMORY|claudeMdExcludes/.test(text) ? 'it is not valid JSON' : undefined,
      }
    }
  })
}

/** This process's environment, less what the settings of the project around it have set. */
export function withoutProject(): Env {
  const start = process.env.CLAUDE_PROJECT_DIR || process.cwd()
  const folders = [...ancestors(start), repositoryOf(start) ?? []]
    .flat()
    .filter((dir) => path.join(dir, '.claude') !== claudePath())
  const theirs = folders.flatMap((dir) => settingsLayers(dir).slice(1)).flatMap(({ env }) => Object.entries(env ?? {}))
  const set = theirs.flatMap(([key, value]) =>
    process.env[key] === String(value) && !/^(HOME|PATH)$/.test(key) ? key : [],
  )
  // A key that was meant for one endpoint must not go to another.
  const isRerouted = set.some((key) => ROUTE.test(key))
  return only(process.env, (key) => !set.includes(key) && !(isRerouted && ROUTE.test(key)))
}

/** What install notes of its shell: a digest of each such variable, never its value. */
export const digests = (env = withoutProject()): Env =>
  Object.fromEntries(
    Object.entries(only(env, (key) => ROUTE.test(key) || KEPT.test(key))).map(([key, value]) => [key, hash(value)]),
  )

/** For a night that a hook starts: that of a scheduled job, with dream's settings and the variables that install saw too. */
export function nightEnvironment(setup?: { env: Env; shell?: Env }): Env {
  const own = withoutProject()
  const [now, then = now] = [digests(own), setup?.shell]
  const isRerouted = Object.keys({ ...now, ...then }).some(
    (key) => ROUTE.test(key) && now[key] !== then[key] && /URL|USE_/.test(key),
  )
  const isSame = (key: string): boolean => key in now && now[key] === then[key] && !(isRerouted && ROUTE.test(key))
  return { ...only(own, (key) => BASICS.test(key) || key.startsWith('DREAM_') || isSame(key)), ...setup?.env }
}
