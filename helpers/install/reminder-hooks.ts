// What the hooks of reminders must hear of, and the shell commands that they run. guard-hooks.ts puts them in settings.json.
import type { Guard } from '../changes.ts'
import { COMMIT, hasCondition } from '../moments.js'
import { type Hook, isOurs, MARK } from '../projects/settings-json.ts'
import { remindAtStop, runCommand } from './scripts.ts'

const REMINDER_MARK = `# reminders ${MARK}`

/** The calls that some reminder names. `globs` is undefined if every edit counts. */
type Watched = { tried: string[][]; ran: string[][]; failed: string[][]; globs?: string[] }

export const isReminderHook = (hook: Hook): boolean => isOurs(hook) && String(hook.command).includes(REMINDER_MARK)

export function watchedBy(reminders: Guard[]): Watched {
  const tried = reminders.flatMap(({ words }) => (words ? [words] : []))
  const steps = reminders.flatMap(({ unlessRan }) => (unlessRan ? [unlessRan] : []))
  const commits = reminders.some(hasCondition) ? [COMMIT] : []
  const countsEveryEdit = reminders.some((one) => !one.edited && (one.done || hasCondition(one)))
  const globs = reminders.flatMap((one) => [one.path, one.edited, one.unlessChanged].flatMap((glob) => glob ?? []))
  return { tried, ran: [...steps, ...commits], failed: steps, globs: countsEveryEdit ? undefined : globs }
}

export const reminderCommand = (): string => `${runCommand('remind-hook.js')}; exit 0 ${REMINDER_MARK}`

/** A Stop hook of their own, for when no hook.sh calls `remind`. */
export const stopCommand = (): string => `input=; ${remindAtStop()}; remind; exit 0 ${REMINDER_MARK}`
