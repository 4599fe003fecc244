// Plans what the person asks for a lesson: to put it in a place, to reword it, or to take it out of an instruction file.
// A plan is a list of steps, one for each folder. It is worked out whole first, so a refusal leaves everything as it was.

import path from 'node:path'
import { type Change, chore, type Guard } from '../changes.ts'
import { realPath } from '../disk.ts'
import {
  hasYetToReplace,
  isForAll,
  isLive,
  isOpen,
  isSaved,
  type Lesson,
  moved,
  saysSame,
  type Transition,
  withWording,
} from '../lesson.ts'
import { rewrite, takenBy } from '../lessons/find-line.ts'
import { guardStep, readGuards } from '../lessons/guards.ts'
import { ledger, lessonById, lessonsIn } from '../lessons/ledger.ts'
import { refusal } from '../lessons/own-words.ts'
import { recordedRuleFile, ruleFileOf, spotsOfLesson } from '../lessons/place.ts'
import { namesCommandOrPath } from '../lessons/proposals.ts'
import { type Place, statePath, tilde } from '../locations.ts'
import { type Applied, conclude, named, plan } from '../memory/edit.ts'
import { mirror } from '../memory/mirror.ts'
import { fileStep, withLesson, withoutSpots } from '../memory/placed-lines.ts'
import { readStore, storeIfReadable } from '../memory/read-store.ts'
import { rewordLesson } from '../memory/reword-lesson.ts'
import { obstacle } from '../memory/rule-edits.ts'
import { lineOfLesson } from '../memory/search.ts'
import { backUp } from '../memory/snapshots.ts'
import { INDEX } from '../memory/store.ts'
import { findFact } from '../memory/store-facts.ts'
import { takingBack } from '../memory/take-back.ts'
import type { Target } from '../memory/target.ts'
import { inWords, type Phrase, phrase } from '../phrases.ts'
import { destination, placeOfFile } from '../projects/destinations.ts'
import { nameOf } from '../projects/projects.ts'
import type { Run } from '../run.ts'
import { commandLine } from '../shell.ts'
import type { Step } from '../steps.ts'
import { literal } from '../text/literal.ts'
import { hasSubItems } from '../text/statements.ts'
import { commitUndoably } from './commit.ts'
import { patch } from './diffs.ts'
import { absorbingSteps } from './everywhere.ts'

/** `lesson` is the lesson as it will be. `steps` is empty if that is how it is already. */
export type Placing = { lesson: Lesson; steps: Step[] }

/** Commits the steps, which `undo` then takes back together or not at all. Call with the lock held. */
export function commitTogether(run: Run, steps: Step[]): void {
  for (const step of steps) {
    if (!step.outside) backUp(run, readStore(run, step))
    // A step with no list of lessons would be read as one of format 1, which has all the lessons of its run.
    commitUndoably(run, { ...step, lessons: step.lessons ?? [], isTied: true })
  }
}

/** One diff for all the steps, with the whole path of each file. */
export function diffOfSteps(steps: Step[]): string {
  const shown = steps.filter(({ dir }) => dir !== statePath())
  return patch(
    shown.flatMap(({ dir, edits }) => edits.map((edit) => ({ ...edit, file: tilde(path.join(dir, edit.file)) }))),
  )
}

/**
 * Puts a lesson in its target, and takes it out of where it was. `others` are more instruction files whose copies go.
 * The lesson arrives in the first step, so a run that is killed halfway has lost nothing.
 */
export function placing(run: Run, lesson: Lesson, target: Target, others: string[] = []): Placing {
  const { owner, file, isInMemory } = target
  const known = lessonById(run, lesson.id)
  const saved = isInMemory ? intoMemory(run, lesson, owner) : undefined
  const text = saved?.text ?? lesson.text
  const after: Lesson = {
    ...(isSaved(lesson) ? lesson : savedNow(run, lesson)),
    dir: owner.dir,
    project: owner.project,
    text,
    file: saved?.file ?? file,
    alsoIn: saved && file,
  }
  const steps = saved ? [saved.step] : []
  if (file) {
    const note = phrase`Added to ${tilde(file)}: ${text}`
    steps.push(fileStep(run, owner.project, file, withLesson(run, file, { ...lesson, text }, target), note))
  }

  const source = isSaved(lesson) ? ruleFileOf(run, lesson) : undefined
  const left = [...new Set([source ?? [], others].flat())].filter((one) => realPath(one) !== realPath(file ?? '/'))
  steps.push(...left.map((one) => outOfFile(run, lesson, one)))
  // A lesson for all projects has no memory of its own, but the project where the person is may have a copy.
  const inMemory = isForAll(lesson) && target.memoryHere ? { ...lesson, ...target.memoryHere, file: INDEX } : lesson
  if (!isInMemory) steps.push(...outOfMemory(run, inMemory, { hasMoved: true }))

  const isElsewhere = lesson.file !== after.file || lesson.alsoIn !== after.alsoIn
  if (isSaved(lesson) && !isElsewhere && !steps.some(({ edits }) => edits.length)) return { lesson, steps: [] }
  // What a lesson replaced was in its old file, and cannot be put back from the new one.
  if (lesson.file !== after.file) Object.assign(after, { replaced: undefined, suspends: undefined })
  const twins = twinsOf(run, lesson, after, [file ?? '', ...left])
  const own = withTransitions(steps, [{ before: known ?? (isSaved(lesson) ? lesson : undefined), after }, ...twins])
  const absorbed = isForAll(after) ? absorbingSteps(run, after, file) : []
  return { lesson: after, steps: [...own, ...absorbed, ...guardsFollowing(run, lesson, after)] }
}

function savedNow(run: Run, lesson: Lesson): Lesson {
  const time = run.time()
  const cleared = { op: undefined, doubt: undefined, isOld: undefined, cause: undefined, movedTo: undefined }
  return { ...moved(lesson, 'saved', time), ...cleared, saved: time }
}

/** The first step that edits a file carries the changes to the ledger. The steps that edit nothing are dropped. */
function withTransitions(steps: Step[], lessons: Transition[]): Step[] {
  const [first = steps[0], ...rest] = steps.filter(({ edits }) => edits.length)
  return [{ ...first, lessons }, ...rest]
}

/** In a store that projects share, the `text` that is saved starts with the project's name. */
function intoMemory(run: Run, lesson: Lesson, owner: Place): { step: Step; file: string; text: string } {
  const store = readStore(run, owner)
  const { kind, evidence } = lesson
  const [line] = lesson.dir === owner.dir ? lineOfLesson(run, lesson) : []
  if (line) return { step: { ...owner, notes: [], edits: [] }, file: line.file, text: lesson.text }

  const text = named(store, { text: lesson.text, evidence: [{ project: owner.project ?? '' }] })
  const op = lesson.op?.op === 'add' ? lesson.op : ({ op: 'add' } as const)
  const { step, applied } = storeStep(run, owner, {
    op,
    text,
    kind,
    evidence: evidence.filter(({ project }) => project === owner.project),
  })
  return { step, file: applied.file ?? INDEX, text }
}

function outOfMemory(run: Run, lesson: Lesson, { hasMoved }: { hasMoved?: boolean } = {}): Step[] {
  const store = isForAll(lesson) ? undefined : storeIfReadable(run, lesson)
  const file = store && (lineOfLesson(run, lesson)[0] ?? findFact(store, lesson.text))?.file
  if (!file) return []
  const note = phrase`Moved out of the memory of ${nameOf(lesson)}: ${lesson.text}`
  return [storeStep(run, lesson, chore({ op: 'forget', file, line: lesson.text, hasMoved }, note)).step]
}

function storeStep(run: Run, { dir, project }: Place, change: Change): { step: Step; applied: Applied } {
  const store = readStore(run, { dir, project })
  // In the `topics` style, only a promoted lesson is sure of a line in the index.
  const planned = plan(run, store, [change], store.style !== 'typed')
  const reason = planned.unfit.get(change)
  if (reason) throw refusal(inWords(reason))
  const [applied] = planned.applied
  const notes = [applied.note, ...planned.moved].filter(Boolean)
  return { step: { dir, project, notes, edits: planned.edits }, applied }
}

function outOfFile(run: Run, lesson: Lesson, file: string): Step {
  const content = run.read(file)
  const spots = content ? spotsOfLesson(run, content, lesson) : []
  if (spots.some((spot) => hasSubItems(content ?? '', spot)))
    throw refusal(`${tilde(file)} has more lines under that lesson, which would be left alone. Edit that file by hand`)
  const after = content && withoutSpots(file, content, spots)
  return fileStep(run, lesson.project, file, after, phrase`Removed from ${tilde(file)}: ${lesson.text}`)
}

/** Other records of the same words become a part of the lesson, unless their line stays in another file. */
function twinsOf(run: Run, before: Lesson, after: Lesson, files: string[]): Transition[] {
  function isTwin(one: Lesson): boolean {
    if (one.id === after.id || !saysSame(one, after) || ![before.dir, after.dir].includes(one.dir)) return false
    if (isOpen(one)) return !hasYetToReplace(one)
    const file = recordedRuleFile(one)
    return isSaved(one) && (!file || files.includes(file))
  }
  const joinedIn = (one: Lesson): Lesson => ({ ...moved(one, 'superseded', run.time()), movedTo: after.id })
  return ledger(run)
    .filter(isTwin)
    .map((one) => ({ before: one, after: joinedIn(one) }))
}

/** A reminder that names no command or path goes wherever its lesson does. dream's own end where the lesson has left. */
function guardsFollowing(run: Run, before: Lesson, after: Lesson): Step[] {
  if (before.project === after.project) return []
  const own = readGuards(run).filter(({ lesson }) => lesson === after.id)
  const along = own.filter((guard) => !namesCommandOrPath(guard)).map((guard) => ({ ...guard, project: after.project }))
  const isLeftBehind = (guard: Guard): boolean =>
    Boolean(guard.isAuto && after.project && guard.project !== after.project && namesCommandOrPath(guard))
  const ended = own.filter(isLeftBehind)
  return along.length || ended.length ? [guardStep(run, along, ended)] : []
}

/** Gives a lesson the person's new words, in each file that has it. */
export function rewording(run: Run, before: Lesson, text: string): Placing {
  if (text === before.text) return { lesson: before, steps: [] }
  const isRival = (one: Lesson): boolean => one.dir === before.dir || (isForAll(one) && isSaved(one))
  const same = ledger(run).find((one) => one.id !== before.id && isLive(one) && isRival(one) && saysSame(one, { text }))
  if (same) throw refusal(`lesson ${same.id} says that already`)
  const after: Lesson = { ...withWording(before, text, run.time()), isVerbatim: true }
  const note = phrase`Reworded: ${text}`
  const lessons = [{ before, after }]
  const { dir, project } = before
  if (!isSaved(before))
    return { lesson: after, steps: [{ dir, project, outside: true, notes: [note], edits: [], lessons }] }

  const steps = path.isAbsolute(before.file ?? '') ? [] : [rewordedInMemory(run, before, text, note)]
  const file = ruleFileOf(run, before)
  if (file) {
    steps.push(rewordedInFile(run, before, file, text, note))
    after[before.alsoIn ? 'alsoIn' : 'file'] = file
  }
  return { lesson: after, steps: withTransitions(steps, lessons) }
}

function rewordedInMemory(run: Run, lesson: Lesson, text: string, note: Phrase): Step {
  const [line] = lineOfLesson(run, lesson)
  if (!line) throw lineIsGone(lesson, path.join(lesson.dir, lesson.file ?? INDEX))
  const lessons = lessonsIn(run, lesson.dir)
  const { store, file } = line
  mirror(store, lessons)
  rewordLesson(store, lesson, file, text, takenBy(lessons))
  const { edits, moved: fitted } = conclude(store)
  return { dir: lesson.dir, project: lesson.project, notes: [note, ...fitted], edits }
}

function rewordedInFile(run: Run, lesson: Lesson, file: string, text: string, note: Phrase): Step {
  const content = run.read(file) ?? ''
  const spots = spotsOfLesson(run, content, lesson)
  if (!spots.length) throw lineIsGone(lesson, file)
  // A change of case or punctuation is no new statement, which the file could have already.
  const problem = !saysSame(lesson, { text }) && obstacle(run, file, text, !destination(placeOfFile(file)).isShared)
  if (problem) throw refusal(inWords(problem))
  return fileStep(run, lesson.project, file, rewrite(content, spots, literal(text)), note)
}

function lineIsGone({ id }: Lesson, file: string): Error {
  const remedy = commandLine('lessons', 'move', id, '--to', 'memory')
  return refusal(`${tilde(file)} does not have this lesson now. \`${remedy}\` saves it again`)
}

/** Takes a lesson out of its instruction file, and out of memory if it is there too. With `words`, they take its line. */
export function takingOut(run: Run, before: Lesson, why: 'forgotten' | 'undone', words?: string): Step[] {
  const file = ruleFileOf(run, before) ?? ''
  const note = why === 'forgotten' ? phrase`Forgot: ${before.text}` : phrase`Took back: ${before.text}`
  const lessons = [{ before, after: moved(before, 'rejected', run.time(), why) }]
  const earlier = words && lessonsIn(run, before.dir).findLast((one) => saysSame(one, { text: words }))
  if (earlier) {
    const back = { ...moved(earlier, 'saved', run.time()), movedTo: undefined }
    lessons.push({ before: earlier, after: before.alsoIn ? back : { ...back, file } })
  }
  const steps = [words ? rewordedInFile(run, before, file, words, note) : outOfFile(run, before, file)]
  if (before.alsoIn && words) steps.push(storeStep(run, before, takingBack(run, before)).step)
  else if (before.alsoIn) steps.push(...outOfMemory(run, before))
  const [first, ...rest] = withTransitions(steps, lessons)
  return [{ ...first, notes: [note] }, ...rest]
}
