// dream's Stop and SessionStart hooks: their entries in settings.json, and the copy of hook.sh that they run.
import fs from 'node:fs'
import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { claudePath, SKILL_DIR, statePath } from '../locations.ts'
import {
  formatSettings,
  type Hook,
  isGuardHook,
  isOurs,
  MARK,
  parseSettings,
  settingsPath,
  withoutHooks,
} from '../projects/settings-json.ts'
import { assignments, quote } from '../shell.ts'
import { isReminderHook, remindAtStop } from './reminder-hooks.ts'
import type { Setup } from './setup.ts'

const GATE_SCRIPT = /(^|[\s/'"])should-dream\.(sh|ts)\b/
const TIMEOUT_SECONDS = 10

export const hookPath = (): string => statePath('hook.sh')
/** Where install keeps the settings.json that it replaced. */
export const backupPath = (): string => statePath('settings-backup.json')
/** Whether a hook runs should-dream, be it from this installer, an older one or the person. */
export const isGate = (hook: Hook): boolean => GATE_SCRIPT.test(String(hook?.command))
/** Whether a hook is dream's, and is not there for a guard or a reminder. */
export const isSessionHook = (hook: Hook): boolean => isOurs(hook) && !isGuardHook(hook) && !isReminderHook(hook)

/** The text of hook.sh, below the paths of this installation. */
export function hookScript(setup: Setup): string {
  const { node, launcher, env } = setup
  const paths = { home: env.HOME, config_dir: env.CLAUDE_CONFIG_DIR ?? '', claude: claudePath(), node, launcher }
  // git may have checked the file out with CRLF, which sh cannot run.
  const body = fs.readFileSync(path.join(SKILL_DIR, 'hook.sh'), 'utf8').replaceAll('\r', '')
  return [...assignments(paths), remindAtStop(setup), '', body].join('\n')
}

/** The group of hooks that dream adds for each event. */
export function hookEntries(): Record<string, Hook> {
  return {
    // The comment is what lets isGate recognise this hook.
    Stop: { hooks: [hookFor('Stop', `# should-dream.ts ${MARK}`)] },
    SessionStart: { matcher: 'startup|resume|clear', hooks: [hookFor('SessionStart', MARK)] },
  }
}

/**
 * The hook's own shell reads hook.sh, which spares a process.
 * The trap turns every failure into exit 0, because exit 2 would make the model go on with its reply.
 */
function hookFor(event: string, comment: string): Hook {
  const command = `trap 'exit 0' 0; event=${event}; . ${quote(hookPath())} 2>/dev/null ${comment}`
  return { type: 'command', command, timeout: TIMEOUT_SECONDS }
}

/** The text of settings.json with exactly one of each hook. Any other gate is replaced. */
export function addHooks(text: string | null): string {
  const settings = parseSettings(text)
  const isReplaced = (hook: Hook): boolean => isSessionHook(hook) || isGate(hook)
  const hooks = withoutHooks(settings, isReplaced).hooks ?? {}
  for (const [event, entry] of Object.entries(hookEntries())) {
    const others = hooks[event] ?? []
    // A second install keeps the hook's place in the list.
    const oldPlace = settings.hooks?.[event]?.findIndex((group) => isDeepStrictEqual(group, entry)) ?? -1
    const place = oldPlace < 0 ? others.length : oldPlace
    hooks[event] = others.toSpliced(place, 0, entry)
  }
  return formatSettings({ ...settings, hooks }, text)
}

/**
 * The text of settings.json without any hook of dream's, guards included.
 * If nothing else has changed since install, this is `backup` itself, which is null if there was no file then.
 */
export function removeHooks(text: string | null, backup: string | null): string | null {
  const rest = withoutHooks(parseSettings(text), isOurs)
  if (!text?.includes(MARK)) return text
  const restAtInstall = withoutHooks(parseSettings(backup, backupPath()), isOurs)
  const canRestore = isDeepStrictEqual(rest, restAtInstall) && !backup?.includes(MARK)
  if (!canRestore) return formatSettings(rest, text)
  // The person has made the file a link since, so it is emptied and not removed.
  if (backup === null && fs.lstatSync(settingsPath()).isSymbolicLink()) return formatSettings(rest, text)
  return backup
}
