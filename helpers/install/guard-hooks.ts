// The hooks in settings.json that make Claude Code run the guards and reminders.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Guard } from '../changes.ts'
import { guardsPath, isReminder, readGuards } from '../lessons/guards.ts'
import { SESSIONS } from '../lessons/session-log.js'
import { statePath } from '../locations.ts'
import { namesOf } from '../match.js'
import {
  type ClaudeSettings,
  formatSettings,
  type Hook,
  hasHooksOf,
  hooksIn,
  isGuardHook,
  MARK,
  parseSettings,
  readClaudeSettings,
  settingsPath,
  withoutHooks,
} from '../projects/settings-json.ts'
import type { Run } from '../run.ts'
import { readSettings } from '../settings.ts'
import { quote } from '../shell.ts'
import { isReminderHook, reminderCommand, stopCommand, watchedBy } from './reminder-hooks.ts'
import { hookPath, runCommand, runPath, runScript } from './scripts.ts'
import { isSessionHook } from './session-hooks.ts'
import { currentSetup, readSetup, type Setup } from './setup.ts'

const TIMEOUT_SECONDS = 5
// A word with any other character might be quoted in the real command, or mean something in a rule.
const PLAIN_WORD = /^[\w./:@+-]+$/
const EDIT_TOOLS = ['Edit', 'Write', 'NotebookEdit']

/** Groups of hooks by their event. */
type Groups = Record<string, Hook[]>
/**
 * What an earlier dream may have left, and only `install` or an unattended run renews: the groups of the guards that
 * still work, by id, and a hook.sh that knows no reminders. So adding or removing one guard leaves the others as they are.
 */
type Installed = { groups: Map<string, Hook>; canScriptRemind: boolean }
const RENEWED: Installed = { groups: new Map(), canScriptRemind: true }

/** The guards that should have hooks. With DREAM_REMIND=off, reminders stay in the list and have none. */
export function inForce(guards: Guard[]): Guard[] {
  const isOff = guards.some(isReminder) && readSettings().DREAM_REMIND === 'off'
  return isOff ? guards.filter((guard) => !isReminder(guard)) : guards
}

/** Makes settings.json follow the list of guards. */
export function hookGuards(run: Run, guards = readGuards(run)): void {
  if (!run.dry && !inForce(guards).some(isReminder)) fs.rmSync(statePath(SESSIONS), { recursive: true, force: true })
  const text = readClaudeSettings()
  if (text === null && !guards.length) return
  const next = withGuards(text, guards, asInstalled(run, guards))
  // A guard works without install, so it brings the script that its hook runs.
  if (inForce(guards).length) run.save(runPath(), runScript(setupOf(run)))
  if (next !== text) run.save(settingsPath(), next)
}

/** install's record, unless its copy of dream is gone or it was made in another home. */
function setupOf(run: Run): Setup {
  const setup = readSetup(run)
  const isSound = setup && fs.existsSync(setup.launcher) && setup.env.HOME === os.homedir()
  return isSound ? setup : currentSetup('none')
}

function asInstalled(run: Run, guards: Guard[]): Installed {
  const present = parseSettings(readClaudeSettings()).hooks?.PreToolUse ?? []
  const setup = setupOf(run)
  const groups = new Map<string, Hook>()
  for (const { id } of guards) {
    const commands = [guardCommand(id)]
    if (fs.existsSync(setup.node)) commands.push(releasedCommand(id, setup))
    const isItsHook = (hook: Hook): boolean => commands.includes(String(hook?.command))
    const group = present.find((one) => hooksIn([one]).length > 0 && hooksIn([one]).every(isItsHook))
    if (group) groups.set(id, group)
  }
  return { groups, canScriptRemind: Boolean(run.read(hookPath())?.includes('remind()')) }
}

const guardCommand = (id: string): string => `${runCommand('guard-hook.js', id)}; exit 0 ${MARK}`

/** A guard's command as releases before run.sh wrote it. */
function releasedCommand(id: string, { node, launcher }: Setup): string {
  const argv = [node, path.join(path.dirname(launcher), 'guard-hook.js'), guardsPath(), id]
  return `${argv.map(quote).join(' ')} 2>/dev/null; exit 0 ${MARK}`
}

/** Whether a guard's hook is that of an earlier dream, whose `if` rules let some spellings of its command pass. */
export function hasEarlierRules(run: Run, guard: Guard): boolean {
  const group = asInstalled(run, [guard]).groups.get(guard.id)
  return group !== undefined && !isDeepStrictEqual(group, groupFor(guard))
}

/** Whether settings.json has every hook that the guards need, and none of a reminder that is off. */
export function areHooked(run: Run): boolean {
  const guards = readGuards(run)
  if (!guards.length) return true
  const text = readClaudeSettings()
  const wanted = withGuards(text, guards, asInstalled(run, guards))
  const lacksScript = wanted.includes('/run.sh') && inForce(guards).length > 0 && !run.read(runPath())
  if (lacksScript || !hasHooksOf(text, wanted)) return false
  return isDeepStrictEqual(reminderRules(parseSettings(text)), reminderRules(parseSettings(wanted)))
}

function reminderRules({ hooks = {} }: ClaudeSettings): Set<string> {
  const rules = Object.entries(hooks).flatMap(([event, groups]) =>
    hooksIn(groups)
      .filter(isReminderHook)
      .map((hook) => `${event} ${hook.if}`),
  )
  return new Set(rules)
}

/** The text of settings.json with the hooks of these guards, and of no other. */
export function withGuards(text: string | null, guards: Guard[], installed = RENEWED): string {
  const settings = parseSettings(text)
  const rest = withoutHooks(settings, (hook) => isGuardHook(hook) || isReminderHook(hook))
  const reminders = inForce(guards).filter(isReminder)
  const ours = reminderGroups(reminders)
  const stoppers = guards.filter((guard) => !isReminder(guard))
  ours.PreToolUse.unshift(...stoppers.map((guard) => installed.groups.get(guard.id) ?? groupFor(guard)))
  const hasStopHook = installed.canScriptRemind && hooksIn(rest.hooks?.Stop).some(isSessionHook)
  if (!hasStopHook && reminders.some(({ done }) => done)) ours.Stop = [{ hooks: [hookOf(stopCommand())] }]

  for (const [event, groups] of Object.entries(ours)) {
    if (groups.length) rest.hooks = { ...rest.hooks, [event]: [...(rest.hooks?.[event] ?? []), ...groups] }
  }
  return formatSettings(rest, text)
}

function groupFor(guard: Guard): Hook {
  const command = guardCommand(guard.id)
  const [group] = guard.words ? forCommands([guard.words], command) : forEdits([guard.path ?? ''], command)
  return group
}

/** All reminders share one command, so that those of one moment go in one message. */
function reminderGroups(reminders: Guard[]): Groups {
  const command = reminderCommand()
  const { tried, ran, failed, globs } = watchedBy(reminders)
  return {
    PreToolUse: forCommands(tried, command),
    PostToolUse: [...forEdits(globs, command), ...forCommands(ran, command)],
    PostToolUseFailure: forCommands(failed, command),
    SessionStart: reminders.length ? [{ matcher: 'compact', hooks: [hookOf(command)] }] : [],
  }
}

function forCommands(commands: string[][], command: string): Hook[] {
  const rules = commands.map(([program, ...args]) => `Bash(${commandPattern(program, args)})`)
  return groupOf('Bash', rules, command)
}

/** With no list of globs, every edit starts the hook. */
function forEdits(globs: string[] | undefined, command: string): Hook[] {
  const matcher = EDIT_TOOLS.join('|')
  if (!globs) return [{ matcher, hooks: [hookOf(command)] }]
  const rules = globs.flatMap((glob) => EDIT_TOOLS.map((tool) => `${tool}(${pathPattern(glob)})`))
  return groupOf(matcher, rules, command)
}

/** Each hook's `if` rule keeps unrelated calls from starting a process. A rule may match too much: the hook decides. */
function groupOf(matcher: string, rules: string[], command: string): Hook[] {
  const hooks = [...new Set(rules)].map((rule) => ({ type: 'command', if: rule, command, timeout: TIMEOUT_SECONDS }))
  return hooks.length ? [{ matcher, hooks }] : []
}

const hookOf = (command: string): Hook => ({ type: 'command', command, timeout: TIMEOUT_SECONDS })

/**
 * For example, `git push --force` gives `*git *push*`. Another program may come first, and a flag or a subcommand
 * with an alias has several spellings, so the pattern names only what every spelling has.
 */
function commandPattern(program: string, args: string[]): string {
  if (!args.length) return `*${program}*`
  const [first] = args
  const isFixed = PLAIN_WORD.test(first) && !first.startsWith('-') && namesOf(program, first).length === 1
  return isFixed ? `*${program} *${first}*` : `*${program} *`
}

/** In a rule, a path from the root begins with two slashes. A relative glob may match in any folder. */
function pathPattern(glob: string): string {
  const trimmed = glob.replace(/^\.\//, '').replace(/\/$/, '')
  // A parenthesis would end the rule, and a letter outside ASCII may be composed or decomposed in a file's name.
  const pattern = trimmed.normalize().replace(/\*?(?:(?:[()]|\P{ASCII})\*?)+/gu, '*')
  return path.isAbsolute(pattern) ? `/${pattern}` : `//**/${pattern}`
}
