// The frame around every run that writes: the lock, recovery, the log, phase reports and the closing summary.
// Run: tsx run.ts [DATE] (prints a day's phase reports)
import { type Meter, newMeter } from './ask.ts'
import {
  color,
  count,
  dateArg,
  dayOf,
  listDir,
  log,
  mode,
  readText,
  save,
  say,
  script,
  settings,
  statePath,
  warn,
} from './helpers.ts'
import { begin, thisRun } from './journal.ts'
import { withLock } from './lock.ts'
import { updateNotice } from './nights.ts'
import { openItems } from './queue.ts'
import { commandLine } from './setup.ts'

const KEEP_REPORTS = 270

/** `thorough` has the model read every note that it has not seen, even in a store where nothing is new. */
export type Options = { date?: string; project?: string; showPrompt?: boolean; yes?: boolean; thorough?: boolean }
/** `day` is DATE, else today. `kept` and `rejected` count observations, `changes` what was applied to memory. */
export type Night = Meter &
  Options & { day: string } & Record<'messages' | 'kept' | 'rejected' | 'changes' | 'queued', number>
export type Phase = (night: Night) => void | Promise<void>

/** Does `work` as one run of the journal, holding the lock. */
export function locked<T>(label: string, work: () => T | Promise<T>): Promise<T> | T {
  settings()
  mode.logging = true
  async function framed(): Promise<T> {
    log(`--- ${label}`)
    begin(label)
    const result = await work()
    if (!mode.dryRun) updateNotice(openItems().length)
    return result
  }
  return mode.dryRun ? framed() : withLock(framed)
}

/** Runs the phases in order. One that fails does not stop the next. */
export async function perform(options: Options, phases: Phase[], label = phases.at(-1)?.name ?? ''): Promise<object> {
  mode.dryRun ||= Boolean(options.showPrompt)
  const night: Night = {
    ...options,
    ...newMeter(),
    day: options.date ?? dayOf(),
    messages: 0,
    kept: 0,
    rejected: 0,
    changes: 0,
    queued: 0,
  }
  await locked(label, async () => {
    for (const phase of phases) await attempt(night, phase.name, () => phase(night))
    for (const error of night.errors) warn(`dream: ${error}`)
  })
  const { day, messages, kept, rejected, changes, queued, calls, usd, errors } = night
  const run = thisRun().steps.length && !mode.dryRun ? thisRun().id : null
  const summary = [
    `${count(messages, 'message')} read`,
    `${count(kept, 'observation')} kept, ${rejected} rejected`,
    `${count(changes, 'change')}, ${queued} for review`,
    `${count(calls, 'call')}, $${usd.toFixed(2)}`,
  ]
  say(color.bold(`🌙 ${summary.join(' · ')}${mode.dryRun ? ' (dry run: nothing saved)' : ''}`))
  if (run) say(color.dim(`To take it back: ${commandLine('undo', run)}`))
  if (errors.length) process.exitCode = 1
  return { day, messages, kept, rejected, changes, queued, calls, usd, errors, run }
}

/** Notes a failure and lets the night go on. */
export async function attempt(night: Night, what: string, work: () => void | Promise<void>): Promise<void> {
  try {
    await work()
  } catch (error) {
    night.errors.push(`${what}: ${(error as Error).message}`)
  }
}

export function report(night: Night, phase: string, title: string, lines: string[]): void {
  const file = statePath('phase-reports', `${night.day}_${phase}.md`)
  const before = readText(file) ?? `# ${night.day} ${phase}\n`
  save(file, `${before}\n## ${title}\n\n${lines.join('\n') || 'Nothing worth keeping.'}\n`)
  const all = listDir(statePath('phase-reports')).filter((name) => /^[\d-]{10}_\w+\.md/.test(name))
  for (const name of all.slice(0, -KEEP_REPORTS))
    if (!name.startsWith(night.day)) save(statePath('phase-reports', name), null)
}

script(import.meta.url, 'tsx run.ts [DATE]\n\nPrints the phase reports of today or of DATE.', {}, ({ words }) => {
  const day = dateArg(words) ?? dayOf()
  const reports = ['light', 'consolidate', 'deep'].flatMap(
    (phase) => readText(statePath('phase-reports', `${day}_${phase}.md`)) ?? [],
  )
  say(reports.join('\n') || `No reports for ${day} in ${statePath('phase-reports')}.`)
  return reports
})
