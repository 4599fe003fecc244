// Keeps each guard in step with its lesson: it takes the new wording, moves with the lesson, and is removed with it.
import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Guard } from '../changes.ts'
import { commit, commitGuards } from '../journal/commit.ts'
import { isForAll, isLive, isSaved, type Lesson, saysSame, type Transition } from '../lesson.ts'
import { stands } from '../lessons/find-line.ts'
import { guardStep, isReminder, readGuards } from '../lessons/guards.ts'
import { ledger } from '../lessons/ledger.ts'
import { mayStartUnasked, namesCommandOrPath } from '../lessons/proposals.ts'
import { inWords } from '../phrases.ts'
import { type Run, unlessUnreadable } from '../run.ts'
import { oneLine } from '../text/text.ts'
import { forgetGiven, noteGiven, readGiven } from './given-reminders.ts'

/** The changes are a part of the run that changed the lessons, so one undo brings back both. */
export function updateGuards(run: Run): void {
  const guards = readGuards(run).filter(({ lesson }) => lesson)
  if (!guards.length) return
  const lessons = new Map(ledger(run).map((lesson) => [lesson.id, lesson]))

  const orphans: Guard[] = []
  const lapsed: Guard[] = []
  const changed: Guard[] = []
  const staying: Guard[] = []
  for (const guard of guards) {
    const own = lessons.get(guard.lesson ?? '')
    const lesson = own && (heirOf(own, lessons) ?? givenBack(run, guard, own))
    if (!own || !lesson) {
      orphans.push(guard)
      continue
    }
    const next = following(run, guard, own, lesson)
    if (hasLapsed(run, guard, lesson) || staying.some((other) => isTwin(other, next))) {
      lapsed.push(guard)
      continue
    }
    staying.push(next)
    if (!isDeepStrictEqual(next, guard)) changed.push(next)
  }

  if (orphans.length || lapsed.length) {
    const notes = commitGuards(run, [], [...orphans, ...lapsed])
    for (const note of notes) run.say(inWords(note))
  }
  if (lapsed.length) forgetGiven(run, lapsed)
  // An undo may have brought back a reminder that is no longer on record.
  const isOnRecord = ({ id }: Guard): boolean => readGiven(run).given.some(({ guard }) => guard === id)
  for (const guard of staying.filter(isReminder)) if (!isOnRecord(guard)) noteGiven(run, guard)
  // The guards are there already and keep their hooks, so this needs no look at settings.json.
  if (changed.length) commit(run, guardStep(run, changed))
}

/** The live lesson that this one is, or has moved into. */
function heirOf(lesson: Lesson, lessons: Map<string, Lesson>): Lesson | undefined {
  if (isLive(lesson)) return lesson
  const next = lessons.get(lesson.movedTo ?? '')
  return next && heirOf(next, lessons)
}

/** Undoing a lesson for all projects saves again the lessons that had moved into it, and their guards go back with them. */
function givenBack(run: Run, guard: Guard, own: Lesson): Lesson | undefined {
  if (own.why !== 'undone' || !isForAll(own)) return undefined
  const saved = transitionsIn(run).filter(({ after }) => isSaved(after))
  const back = saved.filter(({ before, after }) => before?.movedTo === own.id || saysSame(after, own))
  const lessons = back.map(({ after }) => after)
  return lessons.find(({ project }) => !project || !guard.project || project === guard.project)
}

const transitionsIn = (run: Run): Transition[] => run.entry.steps.flatMap((step) => step.lessons ?? [])

/** The guard as it should now be. `lesson` is its `own` lesson, or the one that this has moved into. It keeps its id. */
function following(run: Run, guard: Guard, own: Lesson, lesson: Lesson): Guard {
  // The person may have given the guard words of its own when they accepted it, and those stay.
  const hasLessonsWords = guard.isAuto || wordingsOf(run, own).includes(guard.reason)
  const reason = hasLessonsWords ? oneLine(lesson.text) : guard.reason
  const movesAlong = lesson !== own && !namesCommandOrPath(guard)
  const next = { ...guard, reason, lesson: lesson.id, project: movesAlong ? lesson.project : guard.project }
  // A reminder that was offered holds from when the person accepts it.
  if (isReminder(guard)) next.since ??= run.time()
  return next
}

/** What a lesson says now, said before a hand edit, or said before this run changed it. */
function wordingsOf(run: Run, { id, text, formerly = [] }: Lesson): string[] {
  const earlier = transitionsIn(run).flatMap(({ before }) => (before?.id === id ? before.text : []))
  return [text, ...formerly, ...earlier].map(oneLine)
}

/** Whether dream would no longer add a reminder that it added by itself. */
function hasLapsed(run: Run, guard: Guard, lesson: Lesson): boolean {
  if (!guard.isAuto) return false
  return hasLostItsLine(run, lesson) || Boolean(guard.done && !mayStartUnasked(lesson, guard.unlessRan))
}

/** A lesson stays saved when its line leaves an instruction file, because the line may be back with another git branch. */
export function hasLostItsLine(run: Run, lesson: Lesson): boolean {
  const { file = '' } = lesson
  if (!isSaved(lesson) || !path.isAbsolute(file)) return false
  const content = unlessUnreadable(run, file)
  return content !== undefined && !stands(content, lesson)
}

/** When the same lesson of two projects moves to all projects, one reminder at the end of a turn is enough. */
function isTwin(a: Guard, b: Guard): boolean {
  const isForAll = (guard: Guard): boolean => isReminder(guard) && !guard.project && !namesCommandOrPath(guard)
  return a.lesson === b.lesson && isForAll(a) && isForAll(b)
}
