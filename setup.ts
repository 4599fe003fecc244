// The absolute paths and the environment that hooks and scheduled jobs run with, and install's record of them.
// Run: tsx setup.ts (prints the record)
import os from 'node:os'
import path from 'node:path'
import { claudePath, readState, realPath, SKILL_DIR, saveState, say, script, tilde } from './helpers.ts'

// A link in one of these outlives an upgrade of node; the versioned folder that it points to does not.
const STABLE_DIRS = ['/opt/homebrew/bin', '/home/linuxbrew/.linuxbrew/bin', '/usr/local/bin', '/usr/bin', '/snap/bin']

export const LAUNCHER = path.join(SKILL_DIR, 'dream')

export type Scheduler = 'launchd' | 'systemd' | 'cron' | 'none'
export type Setup = { node: string; launcher: string; scheduler: Scheduler; env: Record<string, string> }

/** One word in sh, whatever it holds. */
export const quote = (word: string): string => (/^[\w/.:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)
export const assignments = (env: Record<string, string>): string[] =>
  Object.entries(env).map(([key, value]) => `${key}=${quote(value)}`)

/** A command that works in any folder with no global tsx. The skill's path is preferred: it survives a move of the checkout. */
export function commandLine(...words: string[]): string {
  const short = (file: string): string => (tilde(file) === file ? quote(file) : `~/${quote(tilde(file).slice(2))}`)
  const skill = claudePath('skills/dream/dream')
  const env = process.env.CLAUDE_CONFIG_DIR ? [`CLAUDE_CONFIG_DIR=${quote(claudePath())}`] : []
  return [...env, short(realPath(skill) === LAUNCHER ? skill : LAUNCHER), ...words.map(quote)].join(' ')
}

export function readSetup(): Setup | undefined {
  const setup = readState('install.json', { node: '', launcher: '', scheduler: 'none', env: {} } as Setup)
  return setup.node ? setup : undefined
}

export const saveSetup = (setup: Setup | null): void => saveState('install.json', setup)

export function currentSetup(scheduler: Scheduler): Setup {
  const links = STABLE_DIRS.map((dir) => path.join(dir, 'node'))
  const node = links.find((link) => realPath(link) === process.execPath) ?? process.execPath
  // npm puts its own folders first while it runs a script.
  const dirs = (process.env.PATH ?? '')
    .split(':')
    .filter((dir) => path.isAbsolute(dir) && !/\/(node_modules\/\.bin|node-gyp-bin)$/.test(dir))
  // claude may need node too, and the folders that fnm makes last only as long as a shell.
  if (!dirs.some((dir) => !dir.includes('fnm_multishells') && realPath(path.join(dir, 'node')) === process.execPath))
    dirs.push(path.dirname(node))
  const env = {
    PATH: [...new Set(dirs)].join(':'),
    HOME: os.homedir(),
    USER: process.env.USER || os.userInfo().username,
    TZ: process.env.TZ || Intl.DateTimeFormat().resolvedOptions().timeZone || 'UTC',
    // Only if set: Claude Code keeps a separate login for an explicit folder, even the default one.
    ...(process.env.CLAUDE_CONFIG_DIR && { CLAUDE_CONFIG_DIR: claudePath() }),
  }
  const setup = { node, launcher: LAUNCHER, scheduler, env }
  const odd = [node, setup.launcher, ...Object.values(env)].find((value) => /\p{Cc}/u.test(value))
  if (odd) throw new Error(`${JSON.stringify(odd)} holds a control character, which a job cannot carry. Rename it.`)
  return setup
}

script(import.meta.url, 'tsx setup.ts\n\nPrints the paths and the environment that install recorded.', {}, () => {
  const setup = readSetup() ?? null
  say(setup ? [setup.node, setup.launcher, ...assignments(setup.env)].join('\n') : 'Not installed.')
  return setup
})
