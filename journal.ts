// Lists the runs that changed memory, or prints the diff of one.
// Run: tsx journal.ts [RUN]
import { script } from './helpers/command.ts'
import { BOM } from './helpers/disk.ts'
import { colored, patch } from './helpers/journal/diffs.ts'
import { findEntry, history } from './helpers/journal/journal.ts'
import { toStored } from './helpers/lessons/ledger.ts'
import { nameOf, projectOf } from './helpers/projects/projects.ts'
import type { Run } from './helpers/run.ts'
import type { JournalEntry, Step } from './helpers/steps.ts'
import { timeOf } from './helpers/text/days.ts'
import { color, count } from './helpers/text/text.ts'

/** With an id, shows that one run with its diff. */
function journal(run: Run, id?: string): object[] {
  const isInScope = (step: Step): boolean => !run.project || step.project === projectOf(run, run.project)
  const all = id ? [findEntry(run, id)] : history(run)
  const entries = all.filter(({ steps }) => steps.some(isInScope))
  if (!entries.length) run.say('No run has changed memory yet.')
  for (const entry of entries) {
    run.say(headline(entry))
    for (const step of entry.steps.filter(isInScope)) run.say(showStep(run, entry, step, Boolean(id)))
  }
  return entries.map((entry) => ({ ...entry, steps: entry.steps.map((step) => stepAsJson(run, step)) }))
}

function headline({ id, time, label, steps, undone }: JournalEntry): string {
  const files = count(steps.flatMap(({ edits }) => edits).length, 'file')
  return `${color.bold(id)}  ${timeOf(time)}  ${label}, ${files}${undone ? ' (undone)' : ''}`
}

function showStep(run: Run, entry: JournalEntry, step: Step, withDiff: boolean): string {
  // If the whole run was undone, its headline has said so.
  const undone = step.undone && !entry.undone ? ' (undone)' : ''
  const lines = [color.dim(`  ${nameOf(step)}${undone}`)]
  for (const note of step.notes) lines.push(`    ${run.show(note)}`)
  if (withDiff) lines.push(colored(patch(step.edits)))
  return lines.join('\n')
}

/** The notes become text. The ticked review items are left out, as they are kept only for `undo`. */
function stepAsJson(run: Run, step: Step): object {
  const { notes, ticked: _, ...rest } = step
  // A program that reads this gets each file's exact text, and each lesson as it is stored.
  const exact = (text: string | null, bom?: boolean): string | null => (bom && text !== null ? BOM + text : text)
  const edits = step.edits.map(({ file, before, after, bom }) => ({
    file,
    before: exact(before, bom),
    after: exact(after, bom),
  }))
  const lessons = step.lessons?.map(({ before, after }) => ({
    before: before && toStored(before),
    after: toStored(after),
  }))
  return { ...rest, notes: notes.map(run.show), edits, lessons }
}

const about = 'Lists the runs that changed memory, newest first, or prints the diff of one.'
export const command = script(import.meta.url, { about, takes: '[id]' }, (run, { words }) => journal(run, words[0]))
