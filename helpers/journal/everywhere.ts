// Keeps a lesson for all projects the only copy that Claude loads, and gives the projects theirs back when it is undone.
import { type Change, chore } from '../changes.ts'
import { hasYetToReplace, isForAll, isOpen, isSaved, type Lesson, moved, saysSame } from '../lesson.ts'
import { isPrivate, ledger, lessonById } from '../lessons/ledger.ts'
import { recordedRuleFile } from '../lessons/place.ts'
import { plan } from '../memory/edit.ts'
import { storeIfReadable } from '../memory/read-store.ts'
import { INDEX } from '../memory/store.ts'
import { type Phrase, phrase } from '../phrases.ts'
import { everywhereFile } from '../projects/destinations.ts'
import { wouldLoad } from '../projects/instructions.ts'
import { nameOf } from '../projects/projects.ts'
import { record } from '../review/queue.ts'
import type { Run } from '../run.ts'
import type { Edit, Step } from '../steps.ts'
import { commit } from './commit.ts'
import { notice, readNoticed } from './other-writers.ts'
import { writeOne } from './write.ts'

/** Takes the projects' own copies out of memory, once `forAll` is saved. Returns what was done. */
export function absorbCopies(run: Run, forAll: Lesson): Phrase[] {
  for (const copy of copiesOf(run, forAll, everywhereFile()).filter(isSaved)) {
    const store = storeIfReadable(run, copy)
    if (store) notice(run, store)
  }
  const steps = absorbingSteps(run, forAll)
  for (const step of steps) commit(run, step)
  return steps.flatMap(({ notes }) => notes)
}

/** A step for each project that has a copy of `forAll`, which is in `file`. A line that dream did not write stays. */
export function absorbingSteps(run: Run, forAll: Lesson, file = everywhereFile()): Step[] {
  return copiesOf(run, forAll, file).flatMap((before) => {
    const { dir, project, text, file: note = INDEX } = before
    const store = isSaved(before) ? storeIfReadable(run, before) : undefined
    const removal = chore({ op: 'forget', file: note, line: text, hasMoved: true }, '')
    const edits = store ? plan(run, store, [removal]).edits : []
    if (isSaved(before) && !edits.length) return []
    const after = { ...moved(before, 'superseded', run.time()), movedTo: forAll.id }
    const notes = edits.length ? [phrase`Moved out of the memory of ${nameOf(before)}: ${text}`] : []
    return { dir, project, notes, edits, lessons: [{ before, after }] }
  })
}

function copiesOf(run: Run, forAll: Lesson, file: string): Lesson[] {
  // A setting can keep the file out of a project, which then needs its own copy.
  const loadsIt = ({ project }: Lesson): boolean => Boolean(project && wouldLoad(run, project, file))
  // A lesson that the person moves is still in its project's part of the ledger, and the move takes it out of there.
  const movedFrom = lessonById(run, forAll.id)?.dir
  return ledger(run).filter((lesson) => {
    if (isForAll(lesson) || lesson.dir === movedFrom || !saysSame(lesson, forAll)) return false
    if (isPrivate(run, lesson) || !loadsIt(lesson)) return false
    if (isOpen(lesson)) return !hasYetToReplace(lesson)
    return isSaved(lesson) && !recordedRuleFile(lesson) && Boolean(lesson.run)
  })
}

/** The lessons of other projects that were taken out of memory for this one. */
export const absorbedBy = (run: Run, { id, dir }: Lesson): Lesson[] =>
  ledger(run).filter((one) => one.movedTo === id && one.saved && one.dir !== dir)

/** Once a lesson no longer holds in all projects, the projects that had it get it back. Returns the edits. */
export function giveCopiesBack(run: Run, lesson: Lesson): Edit[] {
  return absorbedBy(run, lesson).flatMap((copy) => {
    record(run, [{ ...copy, movedTo: undefined }])
    const change: Change = { op: { op: 'add' }, text: copy.text, kind: copy.kind, evidence: copy.evidence }
    return writeOne(run, readNoticed(run, copy), change, 'The project did not get its copy back').edits
  })
}
