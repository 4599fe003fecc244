// Lists the runs that changed memory, or prints the diff of one.
// Run: tsx journal.ts [RUN]
import { script } from './helpers/command.ts'
import { timeOf } from './helpers/days.ts'
import { colored, patch } from './helpers/diffs.ts'
import { findEntry, history } from './helpers/journal.ts'
import { nameOf, projectOf } from './helpers/projects.ts'
import type { Step } from './helpers/steps.ts'
import { color, count } from './helpers/text.ts'

const about = 'Lists the runs that changed memory, newest first, or prints the diff of one.'
export const command = script(import.meta.url, { about, takes: '[id]' }, (run, { words: [id], project }) => {
  const inScope = (step: Step): boolean => !project || step.project === projectOf(run, project)
  const runs = (id ? [findEntry(run, id)] : history(run)).filter(({ steps }) => steps.some(inScope))
  if (!runs.length) run.say('No run has changed memory yet.')
  for (const entry of runs) {
    const files = count(entry.steps.flatMap(({ edits }) => edits).length, 'file')
    run.say(
      `${color.bold(entry.id)}  ${timeOf(entry.time)}  ${entry.label}, ${files}${entry.undone ? ' (undone)' : ''}`,
    )
    for (const { dir, project, notes, edits, undone } of entry.steps.filter(inScope))
      run.say(
        [
          color.dim(`  ${nameOf({ project, dir })}${undone && !entry.undone ? ' (undone)' : ''}`),
          ...notes.map((note) => `    ${run.show(note)}`),
          ...(id ? [colored(patch(edits))] : []),
        ].join('\n'),
      )
  }
  const inText = ({ notes, ticked: _, ...step }: Step): object => ({ ...step, notes: notes.map(run.show) })
  return runs.map((entry) => ({ ...entry, steps: entry.steps.map(inText) }))
})
