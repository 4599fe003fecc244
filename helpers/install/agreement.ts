// The one agreement: that dream may add reminders and keep its own rules file. A yes is DREAM_REMIND=auto.
import type { Run } from '../run.ts'
import { lastingCommand } from '../shell.ts'
import { isChosen } from './config-file.ts'
import { readSetup, scheduleFlags } from './setup.ts'

/** Records that install has asked the question or named the flag, so that the session notice need not. */
export const markOffered = (run: Run): void => run.saveState('agreement.json', { offered: true })

/** Whether dream was installed before there was an agreement, and the person has not chosen since. */
export function needsOffer(run: Run): boolean {
  if (!readSetup(run) || isChosen('DREAM_REMIND')) return false
  return !run.readState('agreement.json', { offered: false }).offered
}

/** The command that agrees. It leaves the schedule as it is. */
export function agreeCommand(run: Run): string {
  const words = ['install', '--remind', '--yes']
  const scheduler = readSetup(run)?.scheduler
  if (scheduler) words.push(...scheduleFlags(scheduler))
  return lastingCommand(...words)
}
