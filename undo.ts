// Takes back one run, in every store that it changed, or one lesson. Later edits by others stay.
// Run: tsx undo.ts [RUN | LESSON]

import { chore } from './helpers/changes.ts'
import { script } from './helpers/command.ts'
import { carriedBack } from './helpers/journal/carry.ts'
import { commit, commitUndoably } from './helpers/journal/commit.ts'
import { copiesInRules, offerRemovals } from './helpers/journal/copies.ts'
import { colored, patch } from './helpers/journal/diffs.ts'
import { giveCopiesBack } from './helpers/journal/everywhere.ts'
import { findEntry, history, OTHERS, saveEntry } from './helpers/journal/journal.ts'
import { readNoticed } from './helpers/journal/other-writers.ts'
import { commitTogether, diffOfSteps, takingOut } from './helpers/journal/placing.ts'
import { changedSinceSteps, isNightsTick, reversal } from './helpers/journal/reverse.ts'
import { writeOne } from './helpers/journal/write.ts'
import { isSaved, type Lesson, type Transition } from './helpers/lesson.ts'
import { keyOf, spotsOf, takenBy } from './helpers/lessons/find-line.ts'
import { lessonById, lessonsIn } from './helpers/lessons/ledger.ts'
import { lessonNamed } from './helpers/lessons/named.ts'
import { isInOwnRuleFile } from './helpers/lessons/place.ts'
import { tilde } from './helpers/locations.ts'
import { plan } from './helpers/memory/edit.ts'
import { readStore } from './helpers/memory/read-store.ts'
import { findMemories } from './helpers/memory/search.ts'
import { INDEX, textOf } from './helpers/memory/store.ts'
import { takingBack } from './helpers/memory/take-back.ts'
import { locked } from './helpers/night/frame.ts'
import { noticeHandEdits } from './helpers/night/own-lessons.ts'
import { phrase } from './helpers/phrases.ts'
import { nameOf, projectOf } from './helpers/projects/projects.ts'
import { reopen } from './helpers/review/queue.ts'
import { tagged } from './helpers/review/review-items.ts'
import type { Run } from './helpers/run.ts'
import { commandLine } from './helpers/shell.ts'
import type { JournalEntry, Step } from './helpers/steps.ts'

/** `run` is the run that was taken back, or for a lesson the run that did it. `collisions` are files to look over. */
type Result = { run: string | null; collisions: string[] }

// A run's id is a time, such as 20260301-040000.
const RUN_ID = /^\d{8}-\d*$/

function undo(run: Run, id?: string): Result {
  if (id && !RUN_ID.test(id)) return undoNamed(run, id)
  const isDreams = ({ label }: JournalEntry): boolean => label !== OTHERS && label !== 'undo'
  const entry = id ? findEntry(run, id) : history(run).find((one) => isDreams(one) && stepsToUndo(run, one).length)
  if (entry && stepsToUndo(run, entry).length) return leftWhole(run, entry) ?? undoRun(run, entry)
  run.say(entry?.undone ? `Run ${entry.id} is undone already, by run ${entry.undone}.` : 'There is nothing to undo.')
  return { run: null, collisions: [] }
}

function stepsToUndo(run: Run, { steps }: JournalEntry): Step[] {
  const isOwn = ({ project }: Step): boolean => !run.project || project === projectOf(run, run.project)
  const hasOwnTied = steps.some((step) => step.isTied && isOwn(step))
  return steps.filter((step) => !step.undone && (isOwn(step) || (hasOwnTied && step.isTied)))
}

/** Half of a move would leave two copies of a lesson, or none. So such a run stays whole once its lesson has changed again. */
function leftWhole(run: Run, entry: JournalEntry): Result | undefined {
  const tied = stepsToUndo(run, entry).filter(({ isTied }) => isTied)
  for (const step of tied) if (!step.outside) readNoticed(run, step)
  const [changed] = changedSinceSteps(run, tied)
  if (!changed) return undefined
  run.warn(`Run ${entry.id} was not undone, because this lesson was changed after it: ${changed.text}`)
  run.warn(`Undo the later run first, or name an earlier one. \`${commandLine('history')}\` lists them.`)
  return { run: null, collisions: [] }
}

function undoRun(run: Run, entry: JournalEntry): Result {
  const steps = stepsToUndo(run, entry)
  const collisions = steps.toReversed().flatMap((step) => undoStep(run, entry, step))
  const ticked = steps.flatMap((step) => (isNightsTick(entry, step) ? (step.ticked ?? []) : []))
  const items = [...new Map(ticked.map((item) => [item.id, tagged(item)])).values()]
  if (items.length) reopen(run, items)
  for (const { text } of items) run.say(`Back in review, as you had ticked it: ${text}`)
  for (const step of steps) step.undone = run.entry.id
  saveEntry(run, entry.steps.every(({ undone }) => undone) ? { ...entry, undone: run.entry.id } : entry)
  if (entry.label === 'undo') standsAgain(run, entry, steps)
  for (const file of collisions)
    run.warn(`${file} was edited later in the same place. That edit is kept; look it over.`)
  run.say(`${run.dry ? 'Would undo' : 'Undid'} run ${entry.id} (${entry.label}).`)
  return { run: entry.id, collisions }
}

/** Returns the files in which the step collided with a later edit. */
function undoStep(run: Run, entry: JournalEntry, step: Step): string[] {
  const { dir, project, outside, isTied } = step
  if (!outside) readNoticed(run, step)
  const { edits, lessons, collisions, left } = reversal(run, entry, step)
  const carried = step.carried?.map(carriedBack)
  const back = { dir, project, outside, isTied, notes: [phrase`Took back run ${entry.id}`], edits, carried, lessons }
  // A step is journalled even if nothing is left to take back, so that undoing this undo lets the run stand again.
  commitUndoably(run, back)
  run.say(`${nameOf(step)}\n${colored(patch(edits))}`)
  for (const { text } of left) run.warn(`This lesson was changed after that run, so it stays: ${text}`)
  if (!outside) removeLeftovers(run, step, lessons)
  return collisions
}

/** A later edit of its note can keep a lesson in memory although its run is undone. It is then taken out by its line. */
function removeLeftovers(run: Run, step: Step, lessons: Transition[]): void {
  const store = readStore(run, step)
  const taken = takenBy(lessonsIn(run, store.dir))
  const isLeft = ({ why, text, file = INDEX }: Lesson): boolean =>
    why === 'undone' && !taken(keyOf(text)) && spotsOf(textOf(store, file), { text }).some(({ isWhole }) => isWhole)
  const leftovers = lessons.map(({ after }) => after).filter(isLeft)
  const changes = leftovers.map(({ text, file = INDEX }) => chore({ op: 'forget', file, line: text }, ''))
  const { edits } = plan(run, store, changes)
  if (!edits.length) return
  commit(run, { dir: step.dir, project: step.project, notes: [], edits })
  run.say(colored(patch(edits)))
}

/** Once an undo is undone, the steps that it had taken back stand again, and can be undone again. */
function standsAgain(run: Run, undoing: JournalEntry, steps: Step[]): void {
  const isBack = ({ undone, dir }: Step): boolean => undone === undoing.id && steps.some((step) => step.dir === dir)
  for (const entry of history(run).filter((one) => one.steps.some(isBack))) {
    const again = entry.steps.map((step) => (isBack(step) ? { ...step, undone: undefined } : step))
    saveEntry(run, { ...entry, undone: undefined, steps: again })
  }
}

function undoNamed(run: Run, words: string): Result {
  noticeHandEdits(run)
  const lesson = lessonNamed(run, words)
  if (!lesson)
    throw new Error(
      `There is no run "${words}", and no lesson matches it. \`${commandLine('history')}\` lists the runs.`,
    )
  return isInOwnRuleFile(lesson) ? undoInRuleFile(run, lesson) : undoLesson(run, lesson)
}

function undoInRuleFile(run: Run, lesson: Lesson): Result {
  const steps = takingOut(run, lesson, 'undone', lesson.replaced)
  commitTogether(run, steps)
  const diff = diffOfSteps(steps) + patch(giveCopiesBack(run, lesson))
  run.say(`${colored(diff)}\n${run.dry ? 'Would take back' : 'Took back'}: ${lesson.text}`)
  return { run: run.entry.id, collisions: [] }
}

/** The wording that the lesson replaced holds again. */
function undoLesson(run: Run, named: Lesson): Result {
  const store = readNoticed(run, named)
  // A hand edit may have changed it just now.
  const lesson = lessonById(run, named.id) ?? named
  const [match] = findMemories(run, lesson.id)
  if (!match) {
    const why = isSaved(lesson)
      ? `${tilde(lesson.file ?? INDEX)} was edited, or is no note`
      : (lesson.why ?? lesson.status)
    run.say(`Memory does not have that lesson: ${why}.`)
    return { run: null, collisions: [] }
  }
  const { edits } = writeOne(run, store, takingBack(run, { ...lesson, file: match.file }), 'Nothing was taken back')
  run.say(`${colored(patch(edits))}\n${run.dry ? 'Would take back' : 'Took back'}: ${lesson.text}`)
  offerRemovals(run, copiesInRules(run, lesson, [lesson]))
  return { run: run.entry.id, collisions: [] }
}

const about = 'Takes back the last run that changed memory, or the run with this id, or one lesson.'
export const command = script(import.meta.url, { about, takes: '[id..]' }, (run, { words }) =>
  locked(run, 'undo', () => undo(run, words.join(' ').trim())),
)
