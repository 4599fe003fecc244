// Tries each guard and reminder, through the very command that settings.json has for it.

import fs from 'node:fs'
import os from 'node:os'
import type { Guard } from '../changes.ts'
import { readText } from '../disk.ts'
import { areHooked, hasEarlierRules } from '../install/guard-hooks.ts'
import { hooksOff } from '../install/hook-health.ts'
import { isReminderHook } from '../install/reminder-hooks.ts'
import { isSessionHook } from '../install/session-hooks.ts'
import { isReminder, readGuards, targetOf } from '../lessons/guards.ts'
import { EDITED, SESSIONS } from '../lessons/session-log.js'
import { statePath } from '../locations.ts'
import {
  type Hook,
  hooksIn,
  isOurs,
  parseSettings,
  readClaudeSettings,
  settingsPath,
} from '../projects/settings-json.ts'
import type { Run } from '../run.ts'
import { commandLine, quote, shell } from '../shell.ts'
import { count } from '../text/text.ts'
import { checkVersion } from './account.ts'
import { note, type Outcome, ok, problem, reinstall } from './outcome.ts'

// The first versions whose hooks take `if` for a compound command, and for a path.
const MIN_FOR_GUARDS = { command: '2.1.89', path: '2.1.176' }

export function checkGuards(run: Run): Outcome {
  const guards = readGuards(run).filter((guard) => !isReminder(guard))
  const hooks = ourHooks('PreToolUse').filter((hook) => !isReminderHook(hook))
  const commandOf = (guard: Guard): string | undefined =>
    hooks.find((hook) => hook.command?.includes(` ${guard.id} `))?.command
  const commands = guards.map(commandOf)
  const stray = hooks.find((hook) => !commands.includes(hook.command))
  if (stray) return note(`${settingsPath()} has a hook for a guard that is gone (${stray.if}). ${reinstall()}`)
  if (!guards.length) return ok('none')

  const kind = guards.some((guard) => guard.path) ? 'path' : 'command'
  const version = checkVersion(run, `a guard on a ${kind}`, MIN_FOR_GUARDS[kind])
  if (version.level === 'problem') return version
  for (const guard of guards) {
    const { id } = guard
    const obstacle = obstacleTo(guard)
    if (obstacle) return obstacle
    if (!stopsSampleCall(guard, commandOf(guard)))
      return problem(`Guard ${id} on ${targetOf(guard)} stops nothing: its hook is missing or broken. ${reinstall()}`)
  }
  if (guards.some((guard) => hasEarlierRules(run, guard)))
    return note(`The guards work, but their hooks are those of an earlier dream, and catch fewer calls. ${reinstall()}`)
  return ok(`${count(guards.length, 'guard')}, each tried`)
}

const ourHooks = (event: string): Hook[] => hooksIn(parseSettings(readClaudeSettings()).hooks?.[event]).filter(isOurs)

function obstacleTo({ id, project }: Guard): Outcome | undefined {
  if (project && !fs.existsSync(project))
    return note(`Guard ${id} is for ${project}, which is gone. \`${commandLine('guard', 'remove', id)}\` removes it.`)
  const off = hooksOff(project)
  return off ? problem(off) : undefined
}

function stopsSampleCall(guard: Guard, hookCommand: string | undefined): boolean {
  if (!hookCommand) return false
  const call = { command: guard.words?.map(quote).join(' '), file_path: sampleOf(guard.path ?? '') }
  const input = JSON.stringify({ cwd: guard.project ?? statePath(), tool_input: call })
  // DREAM_PROBE keeps the hook from counting this as a stopped call.
  const { stdout } = shell({ input, env: { HOME: os.homedir(), DREAM_PROBE: '1' } })`/bin/sh -c ${hookCommand}`
  return stdout.includes(guard.id)
}

const sampleOf = (glob: string): string => glob.replace(/\*+|\?/g, 'x')

export function checkReminders(run: Run): Outcome {
  const reminders = readGuards(run).filter(isReminder)
  const hasHooks = ourHooks('SessionStart').some(isReminderHook)
  const stray = note(`${settingsPath()} has hooks for reminders that are off or gone. ${reinstall()}`)
  if (!reminders.length) return hasHooks ? stray : ok('no reminders')
  if (run.settings.DREAM_REMIND === 'off') return hasHooks ? stray : ok('DREAM_REMIND is off')

  const version = checkVersion(run, 'a reminder', MIN_FOR_GUARDS.path)
  if (version.level === 'problem') return version
  if (!areHooked(run)) return problem(`The hooks of reminders are missing or out of date. ${reinstall()}`)
  for (const reminder of reminders) {
    const obstacle = obstacleTo(reminder)
    if (obstacle) return obstacle
    if (!reachesMoment(reminder))
      return problem(`Reminder ${reminder.id} says nothing: its hook is missing or broken. ${reinstall()}`)
  }
  return ok(`${count(reminders.length, 'reminder')}, each tried`)
}

/**
 * Plays a made-up session to the commands in settings.json, and looks in its log for the reminder's moment.
 * The answer itself would not show it, as a condition may be met, or other reminders may fill the message.
 */
function reachesMoment({ id, project, words, path: glob, done, edited }: Guard): boolean {
  const session = `doctor-${process.pid}`
  const files = ['.log', EDITED].map((ending) => statePath(SESSIONS, session + ending))
  function fire(event: string, call?: object): void {
    const hooks = ourHooks(event)
    const command = (hooks.find(isReminderHook) ?? hooks.find(isSessionHook))?.command ?? ''
    const input = { session_id: session, hook_event_name: event, cwd: project ?? statePath(), tool_input: call }
    // DREAM_CHILD keeps the Stop hook from starting a night.
    shell({ input: JSON.stringify(input), env: { HOME: os.homedir(), DREAM_CHILD: '1' } })`/bin/sh -c ${command}`
  }
  try {
    if (words) fire('PreToolUse', { command: words.map(quote).join(' ') })
    else fire('PostToolUse', { file_path: sampleOf(glob ?? edited ?? '*') })
    if (done) fire('Stop')
    return new RegExp(`"${id}":\\[[^\\]]*"(moment|stop)"`).test(readText(files[0]) ?? '')
  } finally {
    for (const file of files) fs.rmSync(file, { force: true })
  }
}
