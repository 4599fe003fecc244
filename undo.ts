// Takes back one run, in every store that it changed. Later edits by others stay.
// Run: tsx undo.ts [RUN]
import path from 'node:path'
import { keepOut, learned } from './evidence.ts'
import { linesOf, mode, readText, say, script, usageError, warn } from './helpers.ts'
import { colored, commit, findRun, history, OTHERS, patch, type Run, type Step, saveRun, thisRun } from './journal.ts'
import { nameOf, projectOf } from './projects.ts'
import { rebase } from './rebase.ts'
import { notice } from './restore.ts'
import { locked } from './run.ts'
import { INDEX, readStore, TOPICS } from './store.ts'

function undo(id?: string, project?: string): { run: string | null; collisions: string[] } {
  const inScope = (step: Step): boolean => !step.undone && (!project || step.project === projectOf(project))
  const isOurs = (run: Run): boolean => run.label !== OTHERS && run.label !== 'undo' && run.steps.some(inScope)
  const run = id ? findRun(id) : history().find(isOurs)
  const collisions: string[] = []
  if (!run?.steps.some(inScope)) {
    say(run?.undone ? `Run ${run.id} is undone already, by run ${run.undone}.` : 'There is nothing to undo.')
    return { run: null, collisions }
  }
  for (const step of run.steps.filter(inScope).reverse()) {
    if (!step.outside) notice(readStore(step))
    const reverse = step.edits.map(({ file, before, after }) => {
      const now = readText(path.join(step.dir, file))
      const { text, collided } = rebase(after, now === after ? before : (before ?? frameOf(step, file)), now)
      if (collided) collisions.push(path.join(step.dir, file))
      return { file, before: now, after: text }
    })
    const edits = reverse.filter(({ before, after }) => before !== after)
    commit({ ...step, done: false, notes: [`Took back run ${run.id}`], edits })
    say(`${nameOf(step)}\n${colored(patch(edits))}`)
  }
  const dirs = run.steps.filter(inScope).map(({ dir }) => dir)
  const facts = learned().filter((fact) => fact.run === run.id && dirs.includes(fact.dir))
  keepOut(
    facts.map(({ dir, text, evidence }) => ({ why: 'undone', dir, text, evidence, run: thisRun().id })),
    (verdict) => verdict.run === run.id && dirs.includes(verdict.dir),
  )
  for (const step of run.steps.filter(inScope)) step.undone = thisRun().id
  saveRun(run.steps.every(({ undone }) => undone) ? { ...run, undone: thisRun().id } : run)
  for (const file of collisions) warn(`${file} was edited later in the same place. That edit is kept; look it over.`)
  say(`${mode.dryRun ? 'Would undo' : 'Undid'} run ${run.id} (${run.label}).`)
  return { run: run.id, collisions }
}

/** A list that the run made and others have added to cannot go whole: its headings stay, and the run's entries go. */
function frameOf({ dir, edits }: Step, file: string): string | null {
  const text = edits.find((edit) => edit.file === file)?.after
  if (!text || ![INDEX, 'archive.md', ...TOPICS].includes(file)) return null
  const gone = edits.filter((edit) => edit.before === null && readText(path.join(dir, edit.file)) === edit.after)
  return linesOf(text)
    .filter((line) => !line.startsWith('- ') && !gone.some((edit) => line.includes(`](${edit.file})`)))
    .join('')
}

export const command = script(
  import.meta.url,
  'tsx undo.ts [RUN]\n\nTakes back the last run that changed memory, or RUN.',
  {},
  ({ words, project }) => {
    if (words.length > 1) throw usageError('Give at most one run.')
    return locked('undo', () => undo(words[0], project))
  },
)
