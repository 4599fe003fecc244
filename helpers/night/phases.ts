// Runs the phases of a night, and prints the closing summary.

import { attempt } from '../reports.ts'
import { allItems } from '../review/waiting.ts'
import type { Run } from '../run.ts'
import { commandLine } from '../shell.ts'
import { color, count } from '../text/text.ts'
import { locked } from './frame.ts'

/** Runs the phases in order, and returns the totals that --json prints. One that fails does not stop the next. */
export async function perform(run: Run, label: string, phases: Record<string, () => unknown>): Promise<object> {
  await locked(run, label, async () => {
    const waitedBefore = new Set(allItems(run).map(({ id }) => id))
    for (const [name, phase] of Object.entries(phases)) {
      await attempt(run, name, async () => {
        await phase()
        run.queued = allItems(run).filter(({ id }) => !waitedBefore.has(id)).length
      })
    }
    for (const error of run.errors) run.warn(`dream: ${error}`)
  })
  return summarize(run)
}

function summarize(run: Run): object {
  const { day, messages, kept, rejected, changes, queued, calls, usd, errors } = run
  const totals = [
    `${count(messages, 'message')} read`,
    `${count(kept, 'lesson')} noted, ${rejected} rejected`,
    `${count(changes, 'change')}, ${queued} for review`,
    `${count(calls, 'call')}, $${usd.toFixed(2)}`,
  ]
  const dryNote = run.dry ? ' (dry run: nothing saved)' : ''
  run.say(color.bold(`🌙 ${totals.join(' · ')}${dryNote}`))
  const runId = run.entry.steps.length && !run.dry ? run.entry.id : null
  if (runId) run.say(color.dim(`To take it back: ${commandLine('undo', runId)}`))
  if (errors.length) process.exitCode = 1
  return { day, messages, kept, rejected, changes, queued, calls, usd, errors, run: runId }
}
