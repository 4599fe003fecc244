// Works out the step that takes back a step of the journal. What has been changed since stays as it is now.
import path from 'node:path'
import { isOpen, isSaved, type Lesson, moved, saysSame, type Transition } from '../lesson.ts'
import { rewrite, spotsOf, stands, takenBy } from '../lessons/find-line.ts'
import { ledger, lessonById } from '../lessons/ledger.ts'
import { recordedRuleFile } from '../lessons/place.ts'
import { INDEX, isListOrArchive } from '../memory/store.ts'
import { RULES_HEADING } from '../projects/claude-md.ts'
import type { Run } from '../run.ts'
import type { Edit, JournalEntry, Step } from '../steps.ts'
import { rebase } from '../text/rebase.ts'
import { isTableRow, REASON, statementsIn } from '../text/statements.ts'
import { linesOf } from '../text/text.ts'
import { BY_HAND, transitionsOf } from './journal.ts'

export type Reversal = {
  edits: Edit[]
  lessons: Transition[]
  /** The files that someone has since edited in the same place. */
  collisions: string[]
  /** The saved lessons that stay, because they were changed after the step. */
  left: Lesson[]
}

/** Undoing a night is no verdict on what the person had ticked before it. */
export const isNightsTick = ({ label }: JournalEntry, { ticked }: Step): boolean => label === 'night' && Boolean(ticked)

export function reversal(run: Run, entry: JournalEntry, step: Step): Reversal {
  const all = transitionsOf(run, entry.id, step)
  const overtaken = overtakenIn(run, all)
  const left = overtaken.flatMap(({ after }) => lessonById(run, after.id) ?? []).filter(isSaved)
  const edits: Edit[] = []
  const collisions: string[] = []
  for (const edit of step.edits) {
    const file = path.join(step.dir, edit.file)
    const current = run.read(file)
    const { from, to } = withoutLessons(run, step, edit, overtaken, current)
    const { text, collided } = from === to ? { text: current, collided: false } : rebase(from, to, current)
    const keepsLaterEdit = left.length > 0 && from !== edit.after && current !== edit.after
    if (collided || keepsLaterEdit) collisions.push(file)
    if (text !== current) edits.push({ file: edit.file, before: current, after: text, bom: edit.bom })
  }
  const lessons = all.flatMap((transition) => {
    const before = lessonById(run, transition.after.id)
    // Taking back what the person did by hand is no verdict on the lesson either.
    const isNoVerdict = isNightsTick(entry, step) || entry.label === BY_HAND
    const after = before && !overtaken.includes(transition) && asItWas(run, transition, before, isNoVerdict)
    return after ? { before, after } : []
  })
  return { edits, lessons, collisions, left }
}

/** The lessons that are no longer as these steps left them. */
export function changedSinceSteps(run: Run, steps: Step[]): Lesson[] {
  const all = steps.flatMap(({ lessons = [] }) => lessons)
  return all.filter((transition) => differs(lessonById(run, transition.after.id), transition)).map(({ after }) => after)
}

function differs(now: Lesson | undefined, { before, after: then }: Transition): boolean {
  // A lesson that is over may have been dropped from the ledger.
  if (!now) return isSaved(then)
  // Its new file may have gone, as with a worktree that was removed. Undoing the move is then the way to get it back.
  const wasMoved = before && isSaved(before) && isSaved(then) && then.isPlaced && before.file !== then.file
  if (wasMoved && now.why === 'deleted' && now.file === then.file) return now.text !== then.text
  if (now.status !== then.status || now.text !== then.text) return true
  return isSaved(now) && recordedRuleFile(now) !== recordedRuleFile(then)
}

/** The transitions that cannot be taken back, because their lesson has moved on since. */
function overtakenIn(run: Run, all: Transition[]): Transition[] {
  const saved = ledger(run).filter(isSaved)
  function hasMovedOn({ before, after }: Transition): boolean {
    if (differs(lessonById(run, after.id), { before, after })) return true
    // Putting it back would make it load twice.
    return (
      Boolean(before && isSaved(before) && !isSaved(after)) &&
      saved.some((one) => one.dir === after.dir && saysSame(one, after))
    )
  }
  const direct = all.filter(hasMovedOn)
  // A lesson and the one that replaced it share a line, so they go back together or not at all.
  const replaces = (one: Transition, other: Transition): boolean =>
    one.after.replaced !== undefined &&
    other.before?.file === one.after.file &&
    stands(other.before?.text ?? '', { text: one.after.replaced, isCited: true })
  return all.filter((one) => direct.some((other) => other === one || replaces(one, other) || replaces(other, one)))
}

/**
 * The change that takes an edit back: `from` its result `to` what was there before.
 * The lines of overtaken lessons are left out of both texts, so the change does not touch them. Equal texts mean no change.
 */
function withoutLessons(
  run: Run,
  step: Step,
  edit: Edit,
  overtaken: Transition[],
  current: string | null,
): Record<'from' | 'to', string | null> {
  const isList = isListOrArchive(edit.file)
  const lessons = overtaken.flatMap(({ before, after }) => [before ?? after, after])
  const own = lessons.filter(
    ({ file = '' }) => isList || path.resolve(step.dir, file) === path.resolve(step.dir, edit.file),
  )
  // Such a lesson's own note is left alone. In a file that has others too, only its lines are.
  if (own.length && !isList && !step.outside && isOnlyAbout(edit, own)) return { from: null, to: null }
  function strip(text: string | null): string | null {
    if (text === null) return null
    const spots = own.flatMap((lesson) => spotsOf(text, lesson, takenBy(lessons)).filter(({ isWhole }) => isWhole))
    return rewrite(text, [...new Set(spots)], null)
  }
  const from = strip(edit.after)
  const to = strip(edit.before)
  if (current === edit.after && from === edit.after) return { from, to }
  if (step.outside && sharesItsSection(edit, current)) return { from, to: withHeadingKept(from ?? '', to ?? '') }
  if (to === null) return { from, to: isList ? frameOf(run, step, edit) : null }
  return { from, to: edit.file === INDEX ? withDatesOf(from ?? '', to) : to }
}

/** Whether the edit began dream's section of an instruction file, and another rule has been added to it since. */
function sharesItsSection({ before, after }: Edit, current: string | null): boolean {
  const rulesIn = (text: string | null): string[] => {
    const [, belowHeading = ''] = (text ?? '').split(`## ${RULES_HEADING}`)
    const [section] = belowHeading.split(/^#/m)
    return linesOf(section)
      .map((line) => line.trim())
      .filter(Boolean)
  }
  const own = rulesIn(after)
  return !rulesIn(before).length && own.length > 0 && rulesIn(current).some((rule) => !own.includes(rule))
}

/** The text after an edit, without the rules that the edit added. */
function withHeadingKept(after: string, before: string): string {
  const had = new Set(linesOf(before).map((line) => line.trim()))
  return linesOf(after)
    .filter((line) => !line.startsWith('- ') || had.has(line.trim()))
    .join('')
}

/** Every run moves on the dates in the table of a `topics` index. They are not taken back once a later run has. */
function withDatesOf(newer: string, index: string): string {
  const undated = (line: string): string => line.replace(/\d{4}-\d\d-\d\d/, '')
  const stamps = linesOf(newer).filter((line) => isTableRow(line) || /^\W*Last consolidated/i.test(line))
  return linesOf(index)
    .map((line) => stamps.find((stamp) => undated(stamp) === undated(line)) ?? line)
    .join('')
}

/** Whether every statement that the edit added or removed is one of these lessons, or a reason. */
function isOnlyAbout({ before, after }: Edit, lessons: Lesson[]): boolean {
  const lines = (text: string | null): string[] => statementsIn(text ?? '').map((one) => one.text)
  const changed = [...lines(before), ...lines(after)].filter(
    (line) => !lines(before).includes(line) || !lines(after).includes(line),
  )
  return changed.every((line) => REASON.test(line) || lessons.some((lesson) => stands(line, lesson)))
}

/** A list that the step made, and that has been added to since, cannot go whole. This is what stays: its headings. */
function frameOf(run: Run, { dir, edits }: Step, list: Edit): string {
  const goes = edits.filter((edit) => edit.before === null && run.read(path.join(dir, edit.file)) === edit.after)
  const isEntry = (line: string): boolean =>
    line.startsWith('- ') || goes.some(({ file }) => line.includes(`](${file})`))
  return linesOf(list.after ?? '')
    .filter((line) => !isEntry(line))
    .join('')
}

/** The lesson once its transition is taken back, or undefined if it stays as it is `now`. */
function asItWas(run: Run, { before, after }: Transition, now: Lesson, isNoVerdict: boolean): Lesson | undefined {
  const goesBack = before && (!isOpen(before) || before.dir !== after.dir || isNoVerdict || after.why === 'forgotten')
  if (goesBack) return { ...before, evidence: now.evidence, due: undefined }
  // One that the step saved stays out until the person says it again.
  if (isSaved(now)) return moved(now, 'rejected', run.time(), 'undone')
  // A line that became a lesson only to be kept out is back in memory.
  return before ? undefined : moved(now, 'saved', run.time())
}
