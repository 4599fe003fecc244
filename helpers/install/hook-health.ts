// Finds what is wrong with an installation, for `status` and the session notice. It changes nothing.
import fs from 'node:fs'
import os from 'node:os'
import { modified, readText } from '../disk.ts'
import { claudePath, configPath, skillPath, tilde } from '../locations.ts'
import { settingsLayers } from '../projects/environment.ts'
import { settingsPath } from '../projects/settings-json.ts'
import type { Run } from '../run.ts'
import { dayOf } from '../text/days.ts'
import { accountGap } from './billing.ts'
import { areHooked } from './guard-hooks.ts'
import { HOUR, readNights } from './nights.ts'
import { crontab, goneFromCrontab } from './schedule.ts'
import { canFindNode, jobStartedPath, reinstallCommand } from './scripts.ts'
import { missingSessionHook } from './session-hooks.ts'
import { currentSetup, readSetup, type Setup, SKILL_FILES } from './setup.ts'

// The jobs count as stopped once two nights have run this long after their last start. One may follow a holiday.
const JOBS_LATE_AFTER = 3 * 24 * HOUR
const NIGHTS_WITHOUT_JOBS = 2

/** Says which settings file switches hooks off in this project, or everywhere. Undefined if they are on. */
export function hooksOff(project: string | null): string | undefined {
  // With no project, only the first layer counts, which is the person's own.
  const layers = project ? settingsLayers(project) : settingsLayers(claudePath()).slice(0, 1)
  const deciding = layers.findLast(({ disableAllHooks }) => typeof disableAllHooks === 'boolean')
  if (!deciding?.disableAllHooks) return undefined
  return `Hooks are off, so guards and reminders do nothing. Remove "disableAllHooks" from ${tilde(deciding.file)}.`
}

/** The first thing that is wrong, with the command that mends it. Undefined if all is well. */
export function trouble(run: Run): string | undefined {
  try {
    const setup = readSetup(run)
    const cause = (setup && brokenPart(run, setup)) ?? missingHooks(run, setup)
    if (cause) return `${cause} Run \`${reinstallCommand(runnable(setup))}\`.`
    return setup && (deadCrontab(setup) ?? accountGap(run, setup))
  } catch (error) {
    return (error as Error).message
  }
}

/** The recorded copy of dream may be gone, and then this one must do the installing. */
function runnable(setup?: Setup): Setup {
  return setup && fs.existsSync(setup.launcher) ? setup : currentSetup(setup?.scheduler ?? 'none')
}

function brokenPart(run: Run, setup: Setup): string | undefined {
  if (setup.env.HOME !== os.homedir()) return `The hooks and jobs are for another home folder, ${setup.env.HOME}.`
  const programs = canFindNode() ? [setup.launcher] : [setup.node, setup.launcher]
  const goneProgram = programs.find((file) => !fs.existsSync(file))
  if (goneProgram) return `The hooks and jobs run ${tilde(goneProgram)}, which is gone.`
  const goneLink = missingSkillFile()
  if (goneLink) return `/dream needs ${tilde(goneLink)}, which is missing.`
  if (!fs.existsSync(configPath())) return `${tilde(configPath())} is gone, and with it any project that you excluded.`
  return stoppedJobs(run, setup)
}

export function missingSkillFile(): string | undefined {
  return SKILL_FILES.map((name) => skillPath(name)).find((file) => !fs.existsSync(file))
}

/**
 * Says that the crontab runs a program that is gone. dream never edits the crontab, so this gives the lines to put there.
 * It ends with a line break, so that the rest of a session notice does not run into the last of them.
 */
export function deadCrontab(setup: Setup): string | undefined {
  const gone = setup.scheduler === 'cron' ? goneFromCrontab() : undefined
  if (!gone) return undefined
  const remedy = `Run \`crontab -e\`, and replace dream's lines with these:\n${crontab(setup).join('\n')}\n`
  return `Your crontab runs ${tilde(gone)}, which is gone, so the nightly jobs do not start. ${remedy}`
}

export function stoppedJobs(run: Run, { scheduler, jobFiles = [] }: Setup): string | undefined {
  const gone = jobFiles.find((file) => !fs.existsSync(file))
  if (gone) return `The nightly jobs need ${tilde(gone)}, which is missing.`
  const failure = readText(jobStartedPath())
  if (failure) return `The nightly jobs are not loaded: ${failure}.`

  // Otherwise a job that the scheduler cannot start leaves no trace, so its silence is the only sign.
  const lastStart = modified(jobStartedPath())
  if (scheduler === 'none' || !lastStart) return undefined
  const lateNights = readNights(run).filter(({ time }) => Date.parse(time) > lastStart + JOBS_LATE_AFTER)
  if (lateNights.length < NIGHTS_WITHOUT_JOBS) return undefined
  return `${scheduler} has not started the nightly jobs since ${dayOf(lastStart)}.`
}

/** Whether neither a job nor a hook starts nights, as before install and after uninstall. */
export function isUninstalled(run: Run): boolean {
  try {
    return !readSetup(run) && missingSessionHook() === 'Stop'
  } catch {
    return false // A settings.json that cannot be read may hold a hook.
  }
}

/** Says that hooks are missing, as when another tool has written over settings.json. */
function missingHooks(run: Run, setup?: Setup): string | undefined {
  const file = tilde(settingsPath())
  if (!areHooked(run)) return `The hooks of guards or reminders are missing from ${file}, or out of date.`
  const event = setup && missingSessionHook()
  return event && `The ${event} hook is missing from ${file}.`
}
