// The frame around every run that writes: the lock, recovery, phase reports and the closing summary.
import { begin } from './journal.ts'
import { upgrade } from './ledger.ts'
import { withLock } from './lock.ts'
import { updateNotice } from './nights.ts'
import { allItems, openItems } from './queue.ts'
import type { Run } from './run.ts'
import { commandLine } from './shell.ts'
import { listDir, statePath } from './state.ts'
import { color, count } from './text.ts'

const KEEP_REPORTS = 270

/** Does `work` as one run of the journal, holding the lock. */
export function locked<T>(run: Run, label: string, work: () => T | Promise<T>): Promise<T> | T {
  void run.settings // A bad one stops the run before it writes.
  run.logs = true
  async function framed(): Promise<T> {
    run.log(`--- ${label}`)
    upgrade(run)
    begin(run, label)
    const result = await work()
    if (!run.dry) updateNotice(run, openItems(run).length)
    return result
  }
  return run.dry ? framed() : withLock(run, framed)
}

/** Runs the phases in order. One that fails does not stop the next. */
export async function perform(run: Run, label: string, phases: Record<string, () => unknown>): Promise<object> {
  await locked(run, label, async () => {
    const waited = new Set(allItems(run).map(({ id }) => id))
    for (const [name, phase] of Object.entries(phases))
      await attempt(run, name, async () => {
        await phase()
        run.queued = allItems(run).filter(({ id }) => !waited.has(id)).length
      })
    for (const error of run.errors) run.warn(`dream: ${error}`)
  })
  const { day, messages, kept, rejected, changes, queued, calls, usd, errors } = run
  const runId = run.entry.steps.length && !run.dry ? run.entry.id : null
  const summary = [
    `${count(messages, 'message')} read`,
    `${count(kept, 'observation')} kept, ${rejected} rejected`,
    `${count(changes, 'change')}, ${queued} for review`,
    `${count(calls, 'call')}, $${usd.toFixed(2)}`,
  ]
  run.say(color.bold(`🌙 ${summary.join(' · ')}${run.dry ? ' (dry run: nothing saved)' : ''}`))
  if (runId) run.say(color.dim(`To take it back: ${commandLine('undo', runId)}`))
  if (errors.length) process.exitCode = 1
  return { day, messages, kept, rejected, changes, queued, calls, usd, errors, run: runId }
}

/** Notes a failure and lets the night go on. */
export async function attempt(run: Run, what: string, work: () => unknown): Promise<void> {
  try {
    await work()
  } catch (error) {
    run.errors.push(`${what}: ${(error as Error).message}`)
  }
}

export function report(run: Run, phase: string, title: string, lines: string[]): void {
  const file = statePath('phase-reports', `${run.day}_${phase}.md`)
  const before = run.read(file) ?? `# ${run.day} ${phase}\n`
  run.save(file, `${before}\n## ${title}\n\n${lines.join('\n') || 'Nothing worth keeping.'}\n`)
  const all = listDir(statePath('phase-reports')).filter((name) => /^[\d-]{10}_\w+\.md/.test(name))
  for (const name of all.slice(0, -KEEP_REPORTS))
    if (!name.startsWith(run.day)) run.save(statePath('phase-reports', name), null)
}
