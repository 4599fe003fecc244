// dream's hooks in settings.json, and install's record of the paths in them.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Guard } from './changes.ts'
import { readText, realPath } from './disk.ts'
import { digests, withoutProject } from './environment.ts'
import { guardsPath, readGuards } from './guards.ts'
import { claudePath, SKILL_DIR, statePath } from './locations.ts'
import type { Run } from './run.ts'
import { assignments, LAUNCHER, quote } from './shell.ts'

// A link in one of these outlives an upgrade of node; the versioned folder that it points to does not.
const STABLE_DIRS = ['/opt/homebrew/bin', '/home/linuxbrew/.linuxbrew/bin', '/usr/local/bin', '/usr/bin', '/snap/bin']

export type Scheduler = 'launchd' | 'systemd' | 'cron' | 'none'
export type Setup = {
  node: string
  launcher: string
  scheduler: Scheduler
  env: Record<string, string>
  shell?: ReturnType<typeof digests>
}

export function readSetup(run: Run): Setup | undefined {
  const setup = run.readState('install.json', { node: '', launcher: '', scheduler: 'none', env: {} } as Setup)
  return setup.node ? setup : undefined
}

export const saveSetup = (run: Run, setup: Setup | null): void => run.saveState('install.json', setup)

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
  const { CLAUDE_CODE_PROJECT_DIR_NAME, CLAUDE_CODE_DISABLE_AUTO_MEMORY } = withoutProject()
  const env = {
    PATH: [...new Set(dirs)].join(':'),
    HOME: os.homedir(),
    USER: process.env.USER || os.userInfo().username,
    TZ: process.env.TZ || Intl.DateTimeFormat().resolvedOptions().timeZone || 'UTC',
    // Only if set: Claude Code keeps a separate login for an explicit folder, even the default one.
    ...(process.env.CLAUDE_CONFIG_DIR && { CLAUDE_CONFIG_DIR: claudePath() }),
    ...(CLAUDE_CODE_PROJECT_DIR_NAME && { CLAUDE_CODE_PROJECT_DIR_NAME }),
    ...(CLAUDE_CODE_DISABLE_AUTO_MEMORY && { CLAUDE_CODE_DISABLE_AUTO_MEMORY }),
  }
  const setup = { node, launcher: LAUNCHER, scheduler, env, shell: digests() }
  const odd = [node, setup.launcher, ...Object.values(env)].find((value) => /\p{Cc}/u.test(value))
  if (odd) throw new Error(`${JSON.stringify(odd)} holds a control character, which a job cannot carry. Rename it.`)
  return setup
}

const MARK = '# claude-dream'
// A gate that an older installer, or the person, added. Installing replaces it.
const OTHER_GATE = /(^|[\s/'"])should-dream\.(sh|ts)\b/

/** A hook, or a group of them. */
type Hook = { type?: string; command?: string; timeout?: number; matcher?: string; if?: string; hooks?: Hook[] }
type ClaudeSettings = { hooks?: Record<string, Hook[]>; [key: string]: unknown }

export const settingsPath = (): string => claudePath('settings.json')
export const backupPath = (): string => statePath('settings-backup.json')
export const isOurs = (entry: Hook): boolean => String(entry?.command).trimEnd().endsWith(MARK)
export const isGate = (entry: Hook): boolean => OTHER_GATE.test(String(entry?.command))

export const hookPath = (): string => statePath('hook.sh')

/** hook.sh, below the paths of this installation. */
export function hookScript({ node, launcher, env }: Setup): string {
  const paths = { home: env.HOME, config_dir: env.CLAUDE_CONFIG_DIR ?? '', claude: claudePath(), node, launcher }
  return [
    ...assignments(paths),
    '',
    fs.readFileSync(path.join(SKILL_DIR, 'hook.sh'), 'utf8').replaceAll('\r', ''),
  ].join('\n')
}

/** The file is read by the hook's own shell, which spares a process. Exit 2 would make the model go on, hence the trap. */
export function hookEntries(): Record<string, Hook> {
  const hooks = (event: string, comment = ''): Hook[] => [
    {
      type: 'command',
      command: `trap 'exit 0' 0; event=${event}; . ${quote(hookPath())} 2>/dev/null ${comment}${MARK}`,
      timeout: 10,
    },
  ]
  return {
    Stop: { hooks: hooks('Stop', '# should-dream.ts ') },
    SessionStart: { matcher: 'startup|resume|clear', hooks: hooks('SessionStart') },
  }
}

/** `if` keeps other calls from starting a process. It lets more through than the guard covers, and the hook decides. */
function guardEntries({ node, launcher }: Setup, guards: Guard[]): Hook[] {
  return guards.map((guard) => {
    const hook = [node, path.join(path.dirname(launcher), 'guard-hook.js'), guardsPath(), guard.id]
    const command = `${hook.map(quote).join(' ')} 2>/dev/null; exit 0 ${MARK}`
    const [name, ...words] = guard.words ?? []
    const glob = (guard.path ?? '').replace(/^\.\/|\/$/g, '').replace(/[()]/g, '*')
    const place = path.isAbsolute(glob) ? `/${glob}` : `//**/${glob}`
    const rules = name
      ? [`Bash(${name} ${['', ...words.filter((word) => /^[\w./:@+-]+$/.test(word)), ''].join('*')})`]
      : [`Edit(${place})`, `Write(${place})`]
    const hooks = rules.map((rule) => ({ type: 'command', if: rule, command, timeout: 5 }))
    return { matcher: name ? 'Bash' : 'Edit|Write', hooks }
  })
}

/** The text of settings.json with a hook for each of these guards, and for no other. */
export function withGuards(text: string | null, setup: Setup, guards: Guard[]): string {
  const settings = parseSettings(text)
  const rest = withoutHooks(settings, (entry) => isOurs(entry) && Boolean(entry.if))
  const PreToolUse = [...(rest.hooks?.PreToolUse ?? []), ...guardEntries(setup, guards)]
  return asJson(guards.length ? { ...rest, hooks: { ...rest.hooks, PreToolUse } } : rest, text)
}

/** Makes settings.json follow the list of guards. */
export function hookGuards(run: Run): void {
  const [text, guards] = [readClaudeSettings(), readGuards(run)]
  const setup = readSetup(run) ?? currentSetup('none')
  const next = withGuards(text, { ...setup, launcher: LAUNCHER }, guards)
  if (next !== text && (text !== null || guards.length)) run.save(settingsPath(), next)
}

export function readClaudeSettings(): string | null {
  const file = settingsPath()
  if (fs.lstatSync(file, { throwIfNoEntry: false }) && !fs.existsSync(file))
    throw new Error(`${file} links to ${fs.readlinkSync(file)}, which is missing. Repair the link, then run again.`)
  return readText(file)
}

export function parseSettings(text: string | null, file = settingsPath()): ClaudeSettings {
  const isObject = (value: unknown): boolean => value?.constructor === Object
  try {
    const parsed = JSON.parse(text?.trim() || '{}')
    if (!isObject(parsed)) throw new Error('it is not a JSON object')
    if (!isObject(parsed.hooks ?? {}) || !Object.values(parsed.hooks ?? {}).every(Array.isArray))
      throw new Error('"hooks" must map each event to a list')
    return parsed
  } catch (error) {
    // The parser may quote the file, which can hold keys.
    const cause = (error as Error).message.replace(/, (\.\.\.)?".*/s, '')
    throw new Error(`${file} is not valid (${cause}) and is left as it is. Fix it, then run again.`)
  }
}

/** The text of settings.json with exactly one of each hook. */
export function addHooks(text: string | null): string {
  const settings = parseSettings(text)
  const isOld = (entry: Hook): boolean => (isOurs(entry) && !entry.if) || isGate(entry)
  const hooks = withoutHooks(settings, isOld).hooks ?? {}
  for (const [event, entry] of Object.entries(hookEntries())) {
    // A second install keeps the hook's place in the list.
    const place = settings.hooks?.[event]?.findIndex((group) => isDeepStrictEqual(group, entry)) ?? -1
    hooks[event] = (hooks[event] ?? []).toSpliced(place < 0 ? Infinity : place, 0, entry)
  }
  return asJson({ ...settings, hooks }, text)
}

/** The text without dream's hooks. If nothing else changed since `backup`, its very bytes; null if there was no file. */
export function removeHooks(text: string | null, backup: string | null): string | null {
  const settings = parseSettings(text)
  const rest = withoutHooks(settings, isOurs)
  if (!text?.includes(MARK)) return text
  const before = parseSettings(backup, backupPath())
  if (!isDeepStrictEqual(rest, withoutHooks(before, isOurs)) || backup?.includes(MARK)) return asJson(rest, text)
  return backup === null && fs.lstatSync(settingsPath()).isSymbolicLink() ? asJson(rest, text) : backup
}

/** Drops the hooks that match, and the groups and lists that this leaves empty. */
function withoutHooks(settings: ClaudeSettings, drop: (entry: Hook) => boolean): ClaudeSettings {
  const events = Object.entries(settings.hooks ?? {}).flatMap(([event, entries]) => {
    const kept = entries.flatMap((entry) => {
      if (drop(entry)) return []
      if (!Array.isArray(entry?.hooks) || !entry.hooks.some(drop)) return [entry]
      return entry.hooks.every(drop) ? [] : [{ ...entry, hooks: entry.hooks.filter((hook) => !drop(hook)) }]
    })
    return kept.length ? [[event, kept]] : []
  })
  const { hooks: _, ...rest } = settings
  return events.length ? { ...settings, hooks: Object.fromEntries(events) } : rest
}

/** JSON with the indentation, line ends and byte order mark of `like`. */
function asJson(settings: ClaudeSettings, like: string | null): string {
  if (like && isDeepStrictEqual(settings, parseSettings(like))) return like
  const json = `${JSON.stringify(settings, null, like?.match(/^[ \t]+(?=")/m)?.[0] ?? 2)}\n`
  return like?.includes('\r\n') ? json.replaceAll('\n', '\r\n') : json
}
