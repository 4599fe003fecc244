// Checks the nightly jobs and the last night, and runs doctor again in the environment that a night has.

import fs from 'node:fs'
import { onlyInShell } from '../install/billing.ts'
import { deadCrontab, isUninstalled, stoppedJobs } from '../install/hook-health.ts'
import { failuresInARow, readNights } from '../install/nights.ts'
import { control, installedJobFiles } from '../install/schedule.ts'
import { runPath } from '../install/scripts.ts'
import type { Setup } from '../install/setup.ts'
import { logPath, statePath, tilde } from '../locations.ts'
import { digests, LOGIN_TOKEN, nightEnvironment } from '../projects/environment.ts'
import { allProjects } from '../projects/places.ts'
import type { Run } from '../run.ts'
import { commandLine, LAUNCHER } from '../shell.ts'
import { count } from '../text/text.ts'
import { type Finding, note, type Outcome, ok, probe, problem, reinstall } from './outcome.ts'

// macOS keeps these folders from a program that the person has not allowed in.
const PROTECTED_ON_MACOS = /^~\/(Documents|Desktop|Downloads)(\/|$)/
// The live call ends by its own time limit. This much is added for starting dream and claude.
const START_SECONDS = 60

export function checkSchedule(run: Run, setup?: Setup): Outcome {
  if (isUninstalled(run)) return note('dream is not installed, so nothing starts a night.')
  if (!setup || setup.scheduler === 'none') return checkWithoutSchedule(setup)
  const gone = installedJobFiles(setup).find((file) => !fs.existsSync(file))
  if (gone) return problem(`${gone} is missing. ${reinstall()}`)
  const [failure] = control(setup, 'check')
  if (failure) return problem(`A job is not loaded: ${failure}. ${reinstall()}`)
  const stopped = stoppedJobs(run, setup)
  if (stopped) return problem(`${stopped} ${reinstall()}`)
  const dead = deadCrontab(setup)
  if (dead) return problem(dead.trimEnd())

  // A job sees neither this shell's PATH nor its keys, so claude and the login are checked again in its environment.
  const jobProblem = asNight(run, setup).find(({ level }) => level === 'problem')
  if (jobProblem) return inJob(jobProblem)

  const usedPaths = [setup.launcher, ...allProjects(run)].map(tilde)
  const protectedPath = usedPaths.find((file) => PROTECTED_ON_MACOS.test(file))
  if (protectedPath && setup.scheduler === 'launchd') {
    const remedy = `Give ${setup.node} Full Disk Access in System Settings, or move the folder.`
    return note(`macOS may refuse a launchd job ${protectedPath}. ${remedy}`)
  }
  return setup.scheduler === 'cron' ? note('cron; `crontab -l` should list two lines for dream') : ok(setup.scheduler)
}

/** Makes one real call, in the way that an unattended night would. */
export function checkLive(run: Run, setup?: Setup): Outcome {
  if (setup && deadCrontab(setup)) return note('No call was made, because the nightly jobs do not start.')
  const findings = asNight(run, setup, '--live')
  // If claude cannot be found, the call fails for the same reason, which is reported once.
  const finding = findings.find(({ check }) => check === 'live') ?? findings[0]
  const { level, text } = finding
  const isScheduled = setup && setup.scheduler !== 'none'
  if (isScheduled && level === 'problem') return inJob(finding)
  return { level, text: `${isScheduled ? 'As a scheduled job' : 'As a night that a hook starts'}: ${text}` }
}

function inJob({ text }: Finding): Outcome {
  return problem(`In a scheduled job, which has none of this shell's variables: ${text}`)
}

/** The findings of `doctor --job`, started as the scheduler starts a night or, with no schedule, as the Stop hook does. */
function asNight(run: Run, setup: Setup | undefined, ...flags: string[]): Finding[] {
  const isScheduled = setup && setup.scheduler !== 'none'
  const env = isScheduled ? setup.env : { ...nightEnvironment(setup), [LOGIN_TOKEN]: undefined }
  const [program, ...args] = [...starterOf(setup), 'doctor.ts', '--job', '--json', ...flags]
  const cwd = fs.existsSync(statePath()) ? statePath() : '/'
  const job = probe(program, args, env, { cwd, seconds: run.settings.DREAM_TIMEOUT + START_SECONDS })
  if (!job.stdout) throw new Error(`The jobs do not start: ${job.said} ${reinstall()}`)
  return JSON.parse(job.stdout)
}

function starterOf(setup?: Setup): string[] {
  if (!setup) return [process.execPath, LAUNCHER]
  return fs.existsSync(runPath()) ? ['/bin/sh', runPath(), 'dream'] : [setup.node, setup.launcher]
}

function checkWithoutSchedule(setup?: Setup): Outcome {
  const night = nightEnvironment(setup)
  const noted = digests()
  // No install can give a night the login token. The check of the login says what can.
  const lacking = onlyInShell().filter((key) => key in noted && !(key in night) && key !== LOGIN_TOKEN)
  if (!lacking.length) return ok('none; only the Stop hook starts nights')
  return note(`A night will not see this shell's ${lacking.join(', ')}, which install did not. ${reinstall()}`)
}

export function checkNights(run: Run): Outcome {
  const nights = readNights(run)
  const failures = failuresInARow(nights)
  if (!failures) return ok(nights.length ? 'the last one succeeded' : 'none yet')
  const retry = `The log is ${logPath()}. Once the cause is mended, run \`${commandLine()}\` to catch up.`
  return problem(`${count(failures, 'night')} failed: ${nights.at(-1)?.errors[0]}\n${retry}`)
}
