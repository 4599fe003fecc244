// What the hooks of reminders must hear of, and the shell commands that they run. guard-hooks.ts puts them in settings.json.
import path from 'node:path'
import type { Guard } from '../changes.ts'
import { guardsPath } from '../lessons/guards.ts'
import { EDITED, SESSIONS } from '../lessons/session-log.js'
import { configPath, statePath } from '../locations.ts'
import { COMMIT, hasCondition } from '../moments.js'
import { type Hook, isOurs, MARK } from '../projects/settings-json.ts'
import { quote } from '../shell.ts'
import type { Setup } from './setup.ts'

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

function startNode({ node, launcher }: Setup): string {
  const argv = [node, path.join(path.dirname(launcher), 'remind-hook.js'), guardsPath(), configPath()]
  return `${argv.map(quote).join(' ')} 2>/dev/null`
}

export const reminderCommand = (setup: Setup): string => `${startNode(setup)}; exit 0 ${REMINDER_MARK}`

/**
 * The sh function `remind`, for Stop. It starts node only if this session has left its mark by an edit.
 * While no session has a mark, it does not even read its input.
 */
export function remindAtStop(setup: Setup): string {
  return [
    `remind() { for mark in ${quote(statePath(SESSIONS))}/*${EDITED}`,
    'do [ -e "$mark" ] || continue',
    '[ "$input" ] || read -r input',
    `id=\${mark##*/}`,
    `case $input in *\\""\${id%${EDITED}}"\\"*) printf '%s\\n' "$input" | ${startNode(setup)} ;; esac`,
    'done; }',
  ].join('; ')
}

/** A Stop hook of their own, for when no hook.sh calls `remind`. */
export const stopCommand = (setup: Setup): string => `input=; ${remindAtStop(setup)}; remind; exit 0 ${REMINDER_MARK}`
