// Keeps a lesson for all projects the only copy that Claude loads, and takes such a lesson out again.
import path from 'node:path'
import { type Change, chore } from '../changes.ts'
import { hasYetToReplace, isForAll, isOpen, isSaved, type Lesson, moved, saysSame } from '../lesson.ts'
import { rewrite, spotsOf, takenBy } from '../lessons/find-line.ts'
import { isPrivate, ledger, lessonsIn } from '../lessons/ledger.ts'
import { tilde } from '../locations.ts'
import { plan } from '../memory/edit.ts'
import { storeIfReadable } from '../memory/read-store.ts'
import { INDEX } from '../memory/store.ts'
import { type Phrase, phrase } from '../phrases.ts'
import { everywhereFile } from '../projects/destinations.ts'
import { instructionFiles } from '../projects/instructions.ts'
import { nameOf } from '../projects/projects.ts'
import { record } from '../review/queue.ts'
import type { Run } from '../run.ts'
import type { Edit } from '../steps.ts'
import { commit, commitUndoably } from './commit.ts'
import { notice, readNoticed } from './other-writers.ts'
import { writeOne } from './write.ts'

/** Takes the projects' own copies out of memory, once `forAll` is saved. A line that dream did not write stays. */
export function absorbCopies(run: Run, forAll: Lesson): Phrase[] {
  // A setting can keep the file out of a project, which then needs its own copy.
  const loadsIt = ({ project }: Lesson): boolean =>
    Boolean(project && instructionFiles(run, project).has(tilde(everywhereFile())))
  function isCopy(lesson: Lesson): boolean {
    if (isForAll(lesson) || !saysSame(lesson, forAll) || isPrivate(run, lesson) || !loadsIt(lesson)) return false
    if (isOpen(lesson)) return !hasYetToReplace(lesson)
    const isInMemory = isSaved(lesson) && !path.isAbsolute(lesson.file ?? '')
    return isInMemory && Boolean(lesson.run)
  }
  const copies = ledger(run).filter(isCopy)
  return copies.flatMap((before) => {
    const { dir, project, text, file = INDEX } = before
    const store = isSaved(before) ? storeIfReadable(run, before) : undefined
    if (store) notice(run, store)
    const edits = store ? plan(run, store, [chore({ op: 'forget', file, line: text }, '')]).edits : []
    if (isSaved(before) && !edits.length) return []
    const after = { ...moved(before, 'superseded', run.time()), movedTo: forAll.id }
    const notes = edits.length ? [phrase`Moved out of the memory of ${nameOf(before)}: ${text}`] : []
    commit(run, { dir, project, notes, edits, lessons: [{ before, after }] })
    return notes
  })
}

/** Removes a lesson from the `everywhere` file. With `words`, they take its place. Returns the edits. */
export function takeOutOfEverywhere(run: Run, before: Lesson, why: 'forgotten' | 'undone', words?: string): Edit[] {
  const file = everywhereFile()
  const content = run.read(file)
  const spots = spotsOf(content ?? '', before, takenBy(lessonsIn(run, before.dir)))
  const after = content === null ? null : rewrite(content, spots, words ?? null)
  const edits = spots.length ? [{ file: path.basename(file), before: content, after }] : []
  const lessons = [{ before, after: moved(before, 'rejected', run.time(), why) }]
  const earlier = words && lessonsIn(run, before.dir).findLast((one) => saysSame(one, { text: words }))
  if (earlier) lessons.push({ before: earlier, after: { ...moved(earlier, 'saved', run.time()), movedTo: undefined } })
  const note = why === 'forgotten' ? phrase`Forgot: ${before.text}` : phrase`Took back: ${before.text}`
  commitUndoably(run, { dir: path.dirname(file), project: null, outside: true, notes: [note], edits, lessons })
  return edits
}

/** Takes back a lesson for all projects. What it replaced holds again, and the projects that had it get it back. */
export function undoEverywhere(run: Run, lesson: Lesson): Edit[] {
  const edits = takeOutOfEverywhere(run, lesson, 'undone', lesson.replaced)
  for (const copy of ledger(run).filter((one) => one.movedTo === lesson.id && one.saved && !isForAll(one))) {
    record(run, [{ ...copy, movedTo: undefined }])
    const change: Change = { op: { op: 'add' }, text: copy.text, kind: copy.kind, evidence: copy.evidence }
    edits.push(...writeOne(run, readNoticed(run, copy), change, 'The project did not get its copy back').edits)
  }
  return edits
}
