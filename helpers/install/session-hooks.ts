// dream's Stop and SessionStart hooks: their entries in settings.json, which run hook.sh.
import fs from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { statePath } from '../locations.ts'
import {
  formatSettings,
  type Hook,
  hooksIn,
  isGuardHook,
  isOurs,
  MARK,
  parseSettings,
  readClaudeSettings,
  settingsPath,
  withoutHooks,
} from '../projects/settings-json.ts'
import { quote } from '../shell.ts'
import { isReminderHook } from './reminder-hooks.ts'
import { hookPath, noticeOf, portable } from './scripts.ts'

const GATE_SCRIPT = /(^|[\s/'"])should-dream\.(sh|ts)\b/
const TIMEOUT_SECONDS = 10
const NO_SCRIPT = 'Its hook script is missing or damaged. Run ./dream install in its folder.'
// The session hooks of each release name one of these files in the state folder.
const HOOK_FILES = ['hook.sh', 'not-before', 'notice']

/** Where install keeps the settings.json that it replaced. */
export const backupPath = (): string => statePath('settings-backup.json')
/** Whether a hook runs should-dream, be it from this installer, an older one or the person. */
export const isGate = (hook: Hook): boolean => GATE_SCRIPT.test(String(hook?.command))
/** Whether a hook is dream's, and is not there for a guard or a reminder. */
export const isSessionHook = (hook: Hook): boolean => isOurs(hook) && !isGuardHook(hook) && !isReminderHook(hook)

/**
 * The group of hooks that dream adds for each event. The hook's own shell reads hook.sh, which spares a process.
 * Each trap turns every failure into exit 0, because exit 2 would make the model go on with its reply.
 */
export function hookEntries(): Record<string, Hook> {
  const source = `. ${portable(hookPath())} 2>/dev/null`
  // The comment is what lets isGate recognise this hook.
  const stop = `trap 'exit 0' 0; event=Stop; ${source} # should-dream.ts ${MARK}`
  // hook.sh sets `state`, so this tells the person if that file is gone or cannot be read.
  const tellIfLost = `state=; lost=${quote(noticeOf(NO_SCRIPT))}; trap '[ "$state" ] || echo "$lost"; exit 0' 0`
  const start = `${tellIfLost}; event=SessionStart; ${source} ${MARK}`
  return {
    Stop: { hooks: [hookOf(stop)] },
    SessionStart: { matcher: 'startup|resume|clear', hooks: [hookOf(start)] },
  }
}

const hookOf = (command: string): Hook => ({ type: 'command', command, timeout: TIMEOUT_SECONDS })
const isOwnGate = (hook: Hook): boolean => isGate(hook) && !isOurs(hook)

/** The first event whose hook is not in settings.json, or is there for another home folder. */
export function missingSessionHook(): string | undefined {
  const { hooks = {} } = parseSettings(readClaudeSettings())
  const files = HOOK_FILES.map((name) => statePath(name))
  const spellings = [portable(hookPath()), ...files.map(quote)]
  const works = (hook: Hook): boolean =>
    isOwnGate(hook) || (isSessionHook(hook) && spellings.some((file) => hook.command?.includes(file)))
  return Object.keys(hookEntries()).find((event) => !hooksIn(hooks[event]).some(works))
}

/** The text of settings.json with exactly one of each hook. Any other gate is replaced. */
export function addHooks(text: string | null): string {
  return withEntries(text, hookEntries(), (hook) => isSessionHook(hook) || isGate(hook))
}

/** As addHooks, but a gate that the person has written stays, in place of dream's own Stop hook. */
export function restoreHooks(text: string | null): string {
  const entries = hookEntries()
  if (hooksIn(parseSettings(text).hooks?.Stop).some(isOwnGate)) delete entries.Stop
  return withEntries(text, entries, isSessionHook)
}

function withEntries(text: string | null, entries: Record<string, Hook>, isReplaced: (hook: Hook) => boolean): string {
  const settings = parseSettings(text)
  const hooks = withoutHooks(settings, isReplaced).hooks ?? {}
  for (const [event, entry] of Object.entries(entries)) {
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
