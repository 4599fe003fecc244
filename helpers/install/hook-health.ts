// Notices that dream's hooks have left settings.json or are switched off, and puts back those of guards.
import { clearOldSessions, SESSIONS } from '../lessons/session-log.js'
import { claudePath, statePath, tilde } from '../locations.ts'
import { settingsLayers } from '../projects/environment.ts'
import { hooksIn, parseSettings, readClaudeSettings, settingsPath } from '../projects/settings-json.ts'
import type { Run } from '../run.ts'
import { commandLine } from '../shell.ts'
import { areHooked, hookGuards } from './guard-hooks.ts'
import { isGate } from './session-hooks.ts'
import { readSetup } from './setup.ts'

/** Says which settings file switches hooks off in this project, or everywhere. Undefined if they are on. */
export function hooksOff(project: string | null): string | undefined {
  // With no project, only the first layer counts, which is the person's own.
  const layers = project ? settingsLayers(project) : settingsLayers(claudePath()).slice(0, 1)
  const deciding = layers.findLast(({ disableAllHooks }) => typeof disableAllHooks === 'boolean')
  if (!deciding?.disableAllHooks) return undefined
  return `Hooks are off, so guards and reminders do nothing. Remove "disableAllHooks" from ${tilde(deciding.file)}.`
}

/** Says that hooks are missing, as when another tool has written over settings.json. Undefined if none is. */
export function hooksMissing(run: Run): string | undefined {
  const file = tilde(settingsPath())
  const remedy = `Run \`${commandLine('install')}\`.`
  try {
    if (!areHooked(run)) return `The hooks of guards or reminders are missing from ${file}, or out of date. ${remedy}`
    const hasLostGate = readSetup(run) && !hooksIn(parseSettings(readClaudeSettings()).hooks?.Stop).some(isGate)
    return hasLostGate ? `dream's Stop hook is missing from ${file}. ${remedy}` : undefined
  } catch (error) {
    return (error as Error).message
  }
}

/** Brings the hooks back in line with the guards and DREAM_REMIND. A failure must not stop the run, which has other work. */
export function repairHooks(run: Run): void {
  try {
    clearOldSessions(statePath(SESSIONS))
    if (areHooked(run)) return
    hookGuards(run)
    run.say(`Brought the hooks of guards and reminders up to date in ${tilde(settingsPath())}.`)
  } catch (error) {
    run.warn(`Guards and reminders may have no hooks. ${(error as Error).message}`)
  }
}
