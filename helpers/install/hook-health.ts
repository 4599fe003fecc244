// Finds what is wrong with an installation, for `status` and the session notice. It changes nothing.
import fs from 'node:fs'
import os from 'node:os'
import { modified, readText } from '../disk.ts'
import { claudePath, configPath, tilde } from '../locations.ts'
import { settingsLayers } from '../projects/environment.ts'
import { settingsPath } from '../projects/settings-json.ts'
import type { Run } from '../run.ts'
import { dayOf } from '../text/days.ts'
import { accountGap } from './billing.ts'
import { areHooked } from './guard-hooks.ts'
import { HOUR, readNights } from './nights.ts'
import { hookPath, jobStartedPath, reinstallCommand } from './scripts.ts'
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
    return setup && accountGap(run, setup)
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
  // Hooks that go through run.sh find another node by themselves.
  const canFindNode = readText(hookPath())?.includes('run.sh')
  const programs = canFindNode ? [setup.launcher] : [setup.node, setup.launcher]
  const goneProgram = programs.find((file) => !fs.existsSync(file))
  if (goneProgram) return `The hooks and jobs run ${tilde(goneProgram)}, which is gone.`
  const goneLink = missingSkillFile()
  if (goneLink) return `/dream needs ${tilde(goneLink)}, which is missing.`
  if (!fs.existsSync(configPath())) return `${tilde(configPath())} is gone, and with it any project that you excluded.`
  return stoppedJobs(run, setup)
}

export function missingSkillFile(): string | undefined {
  return SKILL_FILES.map((name) => claudePath('skills/dream', name)).find((file) => !fs.existsSync(file))
}

/** A job that the scheduler cannot start leaves no trace, so its silence is the only sign. */
export function stoppedJobs(run: Run, { scheduler }: Setup): string | undefined {
  const lastStart = modified(jobStartedPath())
  if (scheduler === 'none' || !lastStart) return undefined
  const lateNights = readNights(run).filter(({ time }) => Date.parse(time) > lastStart + JOBS_LATE_AFTER)
  if (lateNights.length < NIGHTS_WITHOUT_JOBS) return undefined
  return `${scheduler} has not started the nightly jobs since ${dayOf(lastStart)}.`
}

/** Says that hooks are missing, as when another tool has written over settings.json. */
function missingHooks(run: Run, setup?: Setup): string | undefined {
  const file = tilde(settingsPath())
  if (!areHooked(run)) return `The hooks of guards or reminders are missing from ${file}, or out of date.`
  const event = setup && missingSessionHook()
  return event && `The ${event} hook is missing from ${file}.`
}
