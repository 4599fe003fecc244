// The record that install keeps of this machine: the paths and the environment that the hooks and jobs run with.
import os from 'node:os'
import path from 'node:path'
import { realPath } from '../disk.ts'
import { claudePath } from '../locations.ts'
import { digests, type Env, withoutProject } from '../projects/environment.ts'
import type { Run } from '../run.ts'
import { LAUNCHER } from '../shell.ts'

// A link in one of these outlives an upgrade of node; the versioned folder that it points to does not.
const STABLE_DIRS = ['/opt/homebrew/bin', '/home/linuxbrew/.linuxbrew/bin', '/usr/local/bin', '/usr/bin', '/snap/bin']
// npm puts these folders on PATH while it runs a script.
const NPM_DIR = /\/(node_modules\/\.bin|node-gyp-bin)$/
// These decide where Claude Code keeps memory, and whether it does, so a night must see them too.
const MEMORY_VARIABLES = ['CLAUDE_CODE_PROJECT_DIR_NAME', 'CLAUDE_CODE_DISABLE_AUTO_MEMORY']
const CONTROL_CHARACTER = /\p{Cc}/u

// When dream lives elsewhere, these are linked into skills/dream one by one.
// A link to the whole folder would put .dream-config where an npm upgrade deletes it.
export const SKILL_FILES = ['SKILL.md', 'dream']

export type Scheduler = 'launchd' | 'systemd' | 'cron' | 'none'
export type Setup = {
  node: string
  launcher: string
  scheduler: Scheduler
  /** The whole environment of a scheduled job. */
  env: Record<string, string>
  /** A digest of each key, endpoint and proxy variable in the shell that ran install. */
  shell?: Env
  /** The files of the jobs. Their folder may depend on a variable that only the shell of install had. */
  jobFiles?: string[]
  /** The link that install put on the PATH. */
  link?: string
}

/** Undefined if dream is not installed. */
export function readSetup(run: Run): Setup | undefined {
  const setup = run.readState<Setup>('install.json', { node: '', launcher: '', scheduler: 'none', env: {} })
  return setup.node ? setup : undefined
}

export const saveSetup = (run: Run, setup: Setup | null): void => run.saveState('install.json', setup)

/** What an install from this shell would record. */
export function currentSetup(scheduler: Scheduler): Setup {
  const node = stableNode()
  const env = jobEnvironment(node)
  const unusable = [node, LAUNCHER, ...Object.values(env)].find((value) => CONTROL_CHARACTER.test(value))
  if (unusable)
    throw new Error(`${JSON.stringify(unusable)} holds a control character, which a job cannot carry. Rename it.`)
  return { node, launcher: LAUNCHER, scheduler, env, shell: digests() }
}

/** The record, with the node that is running now. */
export function withThisNode(setup: Setup): Setup {
  const node = stableNode()
  return { ...setup, node, env: { ...setup.env, PATH: pathWithThisNode(setup.env.PATH) } }
}

/** claude may need node, or lie beside it. So this node's folder is added to a PATH that lacks it. */
export function pathWithThisNode(searchPath = ''): string {
  const dirs = searchPath.split(':').filter(Boolean)
  return dirs.some(holdsThisNode) ? searchPath : [...dirs, path.dirname(stableNode())].join(':')
}

/** The flags that make install choose this schedule, even if its record is lost. */
export function scheduleFlags(scheduler: Scheduler): string[] {
  return scheduler === 'none' ? ['--no-schedule'] : ['--scheduler', scheduler]
}

function stableNode(): string {
  const dir = STABLE_DIRS.find(holdsThisNode)
  return dir ? path.join(dir, 'node') : process.execPath
}

function holdsThisNode(dir: string): boolean {
  return realPath(path.join(dir, 'node')) === process.execPath
}

function jobEnvironment(node: string): Record<string, string> {
  const env: Record<string, string> = {
    PATH: jobPath(node),
    HOME: os.homedir(),
    USER: process.env.USER || os.userInfo().username,
    TZ: process.env.TZ || Intl.DateTimeFormat().resolvedOptions().timeZone || 'UTC',
  }
  // Claude Code keeps a separate login when this is set, even to the default folder. So it stays unset if it was.
  if (process.env.CLAUDE_CONFIG_DIR) env.CLAUDE_CONFIG_DIR = claudePath()
  const shellEnv = withoutProject()
  for (const key of MEMORY_VARIABLES) {
    const value = shellEnv[key]
    if (value) env[key] = value
  }
  return env
}

/** The folders on the PATH that hold wherever the person is. */
export function shellPath(): string[] {
  return (process.env.PATH ?? '').split(':').filter((dir) => path.isAbsolute(dir) && !NPM_DIR.test(dir))
}

function jobPath(node: string): string {
  const dirs = shellPath()
  // claude may need node too, and the folders that fnm makes last only as long as a shell.
  const lastingDirs = dirs.filter((dir) => !dir.includes('fnm_multishells'))
  if (!lastingDirs.some(holdsThisNode)) dirs.push(path.dirname(node))
  return [...new Set(dirs)].join(':')
}
