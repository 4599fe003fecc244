// The only writer of memory. A step is put in the journal before it is applied, so that it can be finished after a
// kill, and undone.
import fs from 'node:fs'
import path from 'node:path'
import type { Guard } from '../changes.ts'
import { BOM, hasBom, listDir } from '../disk.ts'
import { guardStep, guardsPath } from '../lessons/guards.ts'
import { saveLessons } from '../lessons/ledger.ts'
import { snapshotEdits } from '../memory/snapshots.ts'
import { misfit, type Phrase, part } from '../phrases.ts'
import { saysItIsGenerated } from '../projects/claude-md.ts'
import { checkHookable } from '../projects/settings-json.ts'
import { record } from '../review/queue.ts'
import { refresh } from '../review/refresh.ts'
import { allItems } from '../review/waiting.ts'
import type { Run } from '../run.ts'
import type { Edit, JournalEntry, Step } from '../steps.ts'
import { isGenerated } from '../text/generated.ts'
import { rebase } from '../text/rebase.ts'
import { carry } from './carry.ts'
import { entryIds, KEEP_RUNS, newEntry, readEntry, saveEntry } from './journal.ts'

// Lists the runs that have a step in the journal which is not yet wholly applied.
const OPEN = 'journal/open.json'
const openRuns = (run: Run): string[] => run.readState(OPEN, { open: [] as string[] }).open

/** Call with the lock held. Finishes what a killed run left half done, and then starts a run. */
export function begin(run: Run, label: string): void {
  const open = openRuns(run)
  if (!run.dry) for (const id of open) finishInterrupted(run, readEntry(run, id))
  if (open.length) run.saveState(OPEN, null)
  for (const id of entryIds().slice(0, -KEEP_RUNS)) run.saveState(`journal/${id}.json`, null)
  run.entry = newEntry(run, label)
  run.others = undefined
}

function finishInterrupted(run: Run, entry: JournalEntry): void {
  for (const step of entry.steps.filter(({ done }) => !done)) {
    run.warn(`Finishing run ${entry.id}, which was interrupted in ${step.dir}.`)
    for (const { file } of step.edits) removeDrafts(run, path.join(step.dir, file), Date.parse(entry.time))
    apply(run, entry, step)
  }
}

/** A write that was killed leaves a draft, FILE.123456789. A file named FILE.20260301, or one older than `since`, is the person's copy. */
export function removeDrafts(run: Run, file: string, since: number): void {
  for (const name of listDir(path.dirname(file))) {
    const draft = path.join(path.dirname(file), name)
    const isDraft = draft !== file && draft.replace(/\.\d+$/, '') === file && !/\.20\d{6}$/.test(name)
    if (isDraft && fs.statSync(draft).mtimeMs > since - 1000) run.save(draft, null)
  }
}

/** Applies a step as part of this run. One that edits no file only updates the ledger, and leaves nothing to undo. */
export function commit(run: Run, step: Step): void {
  if (step.edits.length || step.carried?.length) commitUndoably(run, step)
  else record(run, step.lessons?.map(({ after }) => after) ?? [])
}

/** Journals a step, even one that edits no file, and applies it. If a file is not as it was read, nothing is written. */
export function commitUndoably(run: Run, step: Step): void {
  for (const edit of step.edits) {
    const file = path.join(step.dir, edit.file)
    if (run.read(file) !== edit.before)
      throw new Error(`${file} changed while dream was working. The change waits for the next run.`)
    if (step.outside && file.endsWith('.md') && isGenerated(edit.before ?? ''))
      throw misfit`${part(saysItIsGenerated(file))}`
    if (hasBom(file)) edit.bom = true
  }
  // Text arrives in its new place before it leaves the old one.
  step.edits.sort((a, b) => growth(b) - growth(a))
  // Since the run began, an entry for other writers may have taken its id.
  if (!run.entry.steps.length) run.entry.id = newEntry(run, '').id
  run.saveState(OPEN, { open: [...openRuns(run), run.entry.id] })
  saveEntry(run, { ...run.entry, steps: [...run.entry.steps, step] })
  run.entry.steps.push(step)
  const waited = allItems(run)
  apply(run, run.entry, step)
  if (run.entry.steps.every(({ done }) => done)) run.saveState(OPEN, null)
  if (step.lessons?.length) refresh(run, waited)
}

/** A new file grows most, and a removed one least. */
function growth({ before, after }: Edit): number {
  if (before === null) return 1e9
  if (after === null) return -1e9
  return after.length - before.length
}

/** Writes a step's files, and then its lessons. If a file cannot be written, the earlier ones are put back. */
function apply(run: Run, entry: JournalEntry, step: Step): void {
  const written: Edit[] = []
  try {
    for (const edit of step.edits) {
      writeFile(run, step.dir, edit)
      written.push(edit)
    }
  } catch (error) {
    for (const edit of written.reverse()) writeFile(run, step.dir, { ...edit, before: edit.after, after: edit.before })
    entry.steps = entry.steps.filter((other) => other !== step)
    saveEntry(run, entry)
    throw error
  }
  const carried = run.dry ? [] : (step.carried ?? [])
  for (const file of carried) carry(file)
  const gone = carried.map(({ from }) => ({ file: path.relative(step.dir, from), before: null, after: null }))
  if (!step.outside) snapshotEdits(run, step.dir, [...step.edits, ...gone])
  saveLessons(run, step.lessons?.map(({ after }) => ({ ...after, run: entry.id })) ?? [])
  step.done = true
  saveEntry(run, entry)
}

function writeFile(run: Run, dir: string, { file: name, before, after, bom }: Edit): void {
  const file = path.join(dir, name)
  const now = run.read(file)
  const { text, collided } = rebase(before, after, now)
  if (collided) run.warn(`${file} was also edited by someone else; their version is kept.`)
  if (text === now) return
  const isPutBack = now === null && bom && !run.dry
  run.save(file, isPutBack ? BOM + text : text)
}

/** Adds and removes guards, and returns what was done. At the end of the run, frame.ts brings the hooks up to date. */
export function commitGuards(run: Run, added: Guard[], removed: Guard[] = []): Phrase[] {
  if (added.length) checkHookable()
  // If a step made the file, undoing that step would have to remove the guards of later steps too.
  if (run.read(guardsPath()) === null) run.save(guardsPath(), '')
  const step = guardStep(run, added, removed)
  commit(run, step)
  return step.notes
}
