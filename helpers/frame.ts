// The frame around every run that writes: the lock, recovery, phase reports and the closing summary.
import fs from 'node:fs'
import { begin, commit, commitGuards } from './commit.ts'
import { listDir } from './disk.ts'
import { restoreEntries } from './dreams-md.ts'
import { hookGuards } from './guard-hooks.ts'
import { guardStep, guardsPath, readGuards } from './guards.ts'
import { followRuleFiles } from './hand-edits.ts'
import { isDream, learnedIn } from './learned.ts'
import { ledger } from './ledger.ts'
import { isLive } from './lessons.ts'
import { statePath } from './locations.ts'
import { withLock } from './lock.ts'
import { updateNotice } from './notice.ts'
import { inWords } from './phrases.ts'
import { redact } from './redact.ts'
import { openItems } from './review-lines.ts'
import { isInteractive, type Run, viewerPath } from './run.ts'
import { commandLine, isYes, typedAnswer } from './shell.ts'
import { color, count } from './text.ts'
import { upgrade } from './upgrade.ts'
import { allItems } from './waiting.ts'

const KEEP_REPORTS = 270

/** Does `work` as one run of the journal, holding the lock. */
export function locked<T>(run: Run, label: string, work: () => T | Promise<T>): Promise<T> | T {
  void run.settings // A bad one stops the run before it writes.
  run.logs = true
  async function framed(): Promise<T> {
    run.log(`--- ${label}`)
    run.cache.clear()
    upgrade(run)
    const guards = run.read(guardsPath())
    begin(run, label)
    restoreEntries(run)
    followRuleFiles(run)
    const result = await work()
    followRuleFiles(run)
    updateGuards(run)
    if (run.read(guardsPath()) !== guards) hookGuards(run)
    if (!run.dry) await tellOf(run, label)
    return result
  }
  return run.dry ? framed() : withLock(run, framed)
}

/** Brings the notice and the page up to date. A night has written its own page. */
async function tellOf(run: Run, label: string): Promise<void> {
  const saved = new Map(ledger(run).flatMap(({ id, status, text }) => (status === 'saved' ? [[id, text]] : [])))
  const fresh = isDream(run.entry) ? learnedIn(run, [run.entry]).map(({ id }) => id) : []
  updateNotice(run, openItems(run).length, (untold) =>
    [...new Set([...fresh, ...untold])].flatMap((id) => (saved.has(id) ? { id, text: String(saved.get(id)) } : [])),
  )
  if (label === 'night' || !fs.existsSync(viewerPath(run, 'dreams.html'))) return
  try {
    ;(await import('./pages.ts')).writePages(run, {})
  } catch (error) {
    run.warn(`The page is out of date. ${(error as Error).message}`)
  }
}

/** A guard takes its lesson's new wording, and goes with its lesson. That is a part of the same run, so one undo brings back both. */
function updateGuards(run: Run): void {
  const tied = readGuards(run).filter(({ lesson }) => lesson)
  if (!tied.length) return
  const live = new Map(
    ledger(run)
      .filter(isLive)
      .map((one) => [one.id, one]),
  )
  const orphans = tied.filter(({ lesson = '' }) => !live.has(lesson))
  if (orphans.length) for (const note of commitGuards(run, [], orphans)) run.say(inWords(note))
  const reworded = tied.flatMap((guard) => {
    const lesson = live.get(guard.lesson ?? '')
    return lesson?.formerly?.includes(guard.reason) ? { ...guard, reason: lesson.text } : []
  })
  // The guards are there already and keep their hooks, so this needs no look at settings.json.
  if (reworded.length) commit(run, guardStep(run, reworded))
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
    `${count(kept, 'lesson')} noted, ${rejected} rejected`,
    `${count(changes, 'change')}, ${queued} for review`,
    `${count(calls, 'call')}, $${usd.toFixed(2)}`,
  ]
  run.say(color.bold(`🌙 ${summary.join(' · ')}${run.dry ? ' (dry run: nothing saved)' : ''}`))
  if (runId) run.say(color.dim(`To take it back: ${commandLine('undo', runId)}`))
  if (errors.length) process.exitCode = 1
  return { day, messages, kept, rejected, changes, queued, calls, usd, errors, run: runId }
}

/** Whether the person agrees to a write, by --yes or when asked. */
export async function approves(run: Run, question: string): Promise<boolean> {
  const isApproved = !run.dry && (run.yes || (isInteractive(run) && isYes(await typedAnswer(question))))
  if (!isApproved) run.say(`Nothing was written.${isInteractive(run) || run.yes ? '' : ' Add --yes to approve.'}`)
  return isApproved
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
  run.save(file, `${before}\n## ${title}\n\n${redact(lines.join('\n')) || 'Nothing worth keeping.'}\n`)
  const all = listDir(statePath('phase-reports')).filter((name) => /^[\d-]{10}_\w+\.md/.test(name))
  for (const name of all.slice(0, -KEEP_REPORTS))
    if (!name.startsWith(run.day)) run.save(statePath('phase-reports', name), null)
}
