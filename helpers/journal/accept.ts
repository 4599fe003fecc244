// Carries out review items that the person has accepted.
import path from 'node:path'
import { isOutside, type OpOf, type OutsideOp, unknownTag } from '../changes.ts'
import { isSaved, type Lesson, moved, saysSame } from '../lesson.ts'
import { stands } from '../lessons/find-line.ts'
import { ledger, lessonById } from '../lessons/ledger.ts'
import { recordedRuleFile } from '../lessons/place.ts'
import { plan } from '../memory/edit.ts'
import { ruleStep } from '../memory/rule-edits.ts'
import { type Phrase, phrase, reasonOf } from '../phrases.ts'
import { destination, everywhereFile, placeOfFile } from '../projects/destinations.ts'
import type { Item } from '../review/review-items.ts'
import type { Run } from '../run.ts'
import type { Step } from '../steps.ts'
import { commit, commitGuards } from './commit.ts'
import { colored, patch } from './diffs.ts'
import { absorbCopies } from './everywhere.ts'
import { move, stillStands } from './follow.ts'
import { saveEntry } from './journal.ts'
import { readNoticed } from './other-writers.ts'
import { commitTogether, placing } from './placing.ts'
import { savedAt } from './transitions.ts'
import { write } from './write.ts'

/** `notes` say what was done. There are none if memory said it already. */
export type Result = { isApplied: true; notes: Phrase[] } | { isApplied: false; reason: Phrase }

const applied = (notes: Phrase[]): Result => ({ isApplied: true, notes })
export const refused = (reason: Phrase): Result => ({ isApplied: false, reason })

/** Splits items into the lots that `accept` takes. Changes to one store go together, so that it is written once. */
export function inLots<T extends { item: Item }>(all: T[]): T[][] {
  const lots: T[][] = []
  const growing = new Map<string, T[]>()
  for (const one of all) {
    const { dir, op } = one.item
    // A replacement must see the ledger as the changes before it left it, and those after it must see its result.
    const goesAlone = isOutside(op) || op.op === 'supersede'
    const lot = (goesAlone ? undefined : growing.get(dir)) ?? []
    if (!lot.length) lots.push(lot)
    lot.push(one)
    if (op.op === 'move') growing.clear()
    if (goesAlone) growing.delete(dir)
    else growing.set(dir, lot)
  }
  return lots
}

/** Carries out one lot, and returns a result for each of its items. */
export function accept(run: Run, lot: Item[]): Result[] {
  const [{ op }] = lot
  if (!isOutside(op)) return inStore(run, lot)
  const firstStep = run.entry.steps.length
  const result = outsideStore(run, lot[0], op)
  for (const step of run.entry.steps.slice(firstStep)) step.ticked = lot
  saveEntry(run, run.entry)
  return [result]
}

function inStore(run: Run, items: Item[]): Result[] {
  const planned = plan(run, readNoticed(run, items[0]), items, true)
  const fitting = items.filter((item) => !planned.unfit.has(item))
  if (run.dry) run.say(colored(patch(planned.edits)))
  if (fitting.length) write(run, planned, fitting)
  return items.map((item) => {
    const reason = planned.unfit.get(item)
    if (reason) return refused(reason)
    // What it took to fit the index is told with the last item.
    const notes = [planned.applied[fitting.indexOf(item)].note, ...(item === fitting.at(-1) ? planned.moved : [])]
    return applied(planned.edits.length ? notes.filter(Boolean) : [])
  })
}

function outsideStore(run: Run, item: Item, op: OutsideOp): Result {
  switch (op.op) {
    case 'claude-md':
    case 'amend':
      return inRuleFile(run, item, op)
    case 'guard':
      return applied(commitGuards(run, [{ ...op.guard, reason: item.text }]))
    case 'move':
      return stillStands(op) ? applied(move(run, op)) : refused(phrase`the folder has moved again`)
    default:
      return unknownTag(op)
  }
}

export function inRuleFile(run: Run, item: Item, op: OpOf<'claude-md' | 'amend'>): Result {
  let step: Step
  try {
    step = ruleStep(run, item, op)
  } catch (error) {
    return refused(reasonOf(error))
  }
  const proposed = lessonById(run, item.id)
  const [edit] = step.edits
  const file = path.join(step.dir, edit.file)
  const placed = ledger(run).findLast(
    (one) => one.isPlaced && recordedRuleFile(one) === file && saysSame(one, { text: op.old ?? '' }),
  )
  const lessons = ledger(run).flatMap((before) => {
    if (before.id === item.id)
      return {
        before,
        after: savedIn(run, { ...before, text: item.text, replaced: op.old, isPlaced: placed?.isPlaced }, file),
      }
    const isGone =
      isSaved(before) && before.file === file && stands(edit.before ?? '', before) && !stands(edit.after ?? '', before)
    // A fuller wording outdates nothing, and takes over the guards of the old one.
    const movedTo = item.tag === 'lesson' && !proposed?.outdates ? item.id : undefined
    return isGone ? { before, after: { ...moved(before, 'superseded', run.time()), movedTo } } : []
  })
  commit(run, { ...step, lessons })
  const moves = proposed && file === everywhereFile() ? absorbCopies(run, proposed) : []
  if (placed && op.op === 'amend' && !op.remove) takeOverPlace(run, item, placed, file)
  return applied([...step.notes, ...moves])
}

/** The lesson that has replaced a placed one was saved in memory while the change waited. Now it lives in that place. */
function takeOverPlace(run: Run, item: Item, old: Lesson, file: string): void {
  const lesson = lessonById(run, item.lesson ?? '')
  if (!lesson || !isSaved(lesson) || !saysSame(lesson, item)) return
  const owner = { dir: old.dir, project: old.project }
  // The file has its line already, and keeps its frontmatter.
  const row = { ...destination(placeOfFile(file)), hasOwnFile: false }
  const target = { row, owner, top: old.project, file, isInMemory: Boolean(old.alsoIn) }
  const { lesson: after, steps } = placing(run, { ...lesson, isPlaced: true }, target)
  // The steps hold this same record. With the old words in it, `undo LESSON` puts them back in the file.
  after.replaced = old.text
  commitTogether(run, steps)
}

/** A waiting lesson once it is in an instruction file. */
export const savedIn = (run: Run, lesson: Lesson, file: string): Lesson => ({
  ...moved(lesson, 'saved', run.time()),
  file,
  saved: savedAt(run),
  op: undefined,
  doubt: undefined,
})
