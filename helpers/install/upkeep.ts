// Keeps dream installed: puts back hooks that another tool dropped, follows node, and renews what a release installed.
import fs from 'node:fs'
import os from 'node:os'
import { readText, realPath } from '../disk.ts'
import { readGuards } from '../lessons/guards.ts'
import { clearOldSessions, SESSIONS } from '../lessons/session-log.js'
import { statePath, tilde } from '../locations.ts'
import { holder } from '../lock.ts'
import { hasHooksOf, readClaudeSettings, settingsPath } from '../projects/settings-json.ts'
import type { Run } from '../run.ts'
import { LAUNCHER, shell } from '../shell.ts'
import { areHooked, hookGuards, withGuards } from './guard-hooks.ts'
import { renewJobs } from './schedule.ts'
import { canFindNode, hookPath, hookScript, jobStartedPath, runPath, runScript } from './scripts.ts'
import { missingSessionHook, restoreHooks } from './session-hooks.ts'
import { readSetup, type Setup, saveSetup, withThisNode } from './setup.ts'

/** Every release starts its jobs, and the nights of its Stop hook, in the state folder. */
export const isUnattended = (): boolean => realPath('.') === realPath(statePath())

/** Call with the lock held. A failure must not stop the run, which has other work. */
export function keepInstalled(run: Run, isNight: boolean): void {
  try {
    clearOldSessions(statePath(SESSIONS))
    const setup = ownSetup(run)
    if (setup && (isUnattended() || (isNight && isBroken(setup)))) {
      renew(run, setup)
    } else if (setup && fs.existsSync(hookPath()) && !canFindNode()) {
      // Any other command renews an outdated hook.sh, but leaves dream's session hooks in settings.json alone.
      // The first release has no hook.sh, and its hooks would not read a new one.
      renewScripts(run, setup)
    }
    if (areHooked(run)) return
    hookGuards(run)
    run.say(`Brought the hooks of guards and reminders up to date in ${tilde(settingsPath())}.`)
  } catch (error) {
    run.warn(`Some of dream's hooks may be missing. ${(error as Error).message}`)
  }
}

/**
 * install's record, if it is of this copy of dream in this home. So a second checkout never takes the hooks over,
 * and nothing comes back after uninstall, which removes the record.
 */
export function ownSetup(run: Run): Setup | undefined {
  const setup = readSetup(run)
  if (!setup || realPath(setup.launcher) !== LAUNCHER) return undefined
  return setup.env.HOME === os.homedir() ? setup : undefined
}

const isBroken = (setup: Setup): boolean => !fs.existsSync(setup.node) || Boolean(missingSessionHook())

/** An earlier release's hooks and jobs stop working once their node is removed, so the gate renews them at once. */
export function renewRelease(run: Run): void {
  // A run that holds the lock may be writing settings.json.
  if (canFindNode() || holder()) return
  try {
    const setup = ownSetup(run)
    if (setup) renew(run, setup)
  } catch (error) {
    run.warn(`The hooks could not be renewed. ${(error as Error).message}`)
  }
}

function renew(run: Run, recorded: Setup): void {
  renewScripts(run, recorded)
  const text = readClaudeSettings()
  const wanted = withGuards(restoreHooks(text), readGuards(run))
  // A settings.json that is shared with another machine may also have hooks for that machine's guards.
  if (hasHooksOf(text, wanted)) return
  run.save(settingsPath(), wanted)
  run.say(`Restored or renewed dream's hooks in ${tilde(settingsPath())}.`)
}

/** Brings the scripts and the jobs up to date, and records this node if the recorded one no longer works. */
export function renewScripts(run: Run, recorded: Setup): void {
  const setup = isUsable(recorded.node) ? recorded : withThisNode(recorded)
  // The jobs come first, because those of a release are recognised by the node that is recorded.
  renewJobs(run, recorded)
  if (setup !== recorded) {
    saveSetup(run, setup)
    watchJobs(run, recorded)
    run.log(`${recorded.node} no longer works, so the hooks and jobs now run ${setup.node}.`)
  }
  const scripts = { [runPath()]: runScript(setup), [hookPath()]: hookScript(setup) }
  for (const [file, text] of Object.entries(scripts)) {
    if (readText(file) !== text) run.save(file, text)
  }
}

function isUsable(node: string): boolean {
  if (realPath(node) === process.execPath) return true
  return shell()`${node} -p process.features.require_module`.stdout.trim() === 'true'
}

/** A job that the scheduler has loaded may still name the old node. If so, its silence must be noticed. */
function watchJobs(run: Run, { scheduler }: Setup): void {
  const isLoaded = scheduler === 'launchd' || scheduler === 'systemd'
  if (isLoaded && !fs.existsSync(jobStartedPath())) run.save(jobStartedPath(), '')
}
