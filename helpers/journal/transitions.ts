// What a plan does to the ledger. It saves lessons, forgets some, and supersedes those that memory no longer holds.
import path from 'node:path'
import dayjs from 'dayjs'
import { isFact, type Op, type OpOf } from '../changes.ts'
import {
  isLive,
  isOpen,
  isSaved,
  joined,
  type Lesson,
  moved,
  newLesson,
  quotesAlone,
  saysSame,
  type Transition,
  untilAfterRewording,
} from '../lesson.ts'
import { spotsOf, stands } from '../lessons/find-line.ts'
import { lessonsIn } from '../lessons/ledger.ts'
import { type Applied, replaced } from '../memory/edit.ts'
import { holding } from '../memory/holding.ts'
import type { Store } from '../memory/store.ts'
import { suspendedBy } from '../memory/take-back.ts'
import type { Run } from '../run.ts'
import { bare } from '../text/compare.ts'
import { redact } from '../text/redact.ts'

/** `all` are the store's lessons before the plan, and `store` is its working copy after it. */
type Context = { run: Run; store: Store; all: Lesson[]; isHeld: (lesson: Lesson) => boolean }

export function transitions(run: Run, store: Store, applied: Applied[]): Transition[] {
  if (!applied.length) return []
  const all = lessonsIn(run, store.dir)
  const context = { run, store, all, isHeld: holding(run, store) }
  const ops = applied.map(({ change }) => change.op)
  const changed = [
    ...all.filter(isSaved).flatMap((lesson) => afterEdits(context, lesson, ops) ?? []),
    ...ops.flatMap((op) => (op.op === 'forget' ? afterForgetting(context, op) : [])),
    ...applied.flatMap((one) => (isFact(one.change) ? afterSaving(context, one) : [])),
  ]
  // Where a lesson is in that list twice, the later entry counts.
  const latest = new Map(changed.map((lesson) => [lesson.id, lesson]))
  const before = new Map(all.map((lesson) => [lesson.id, lesson]))
  return [...latest.values()].map((after) => ({ before: before.get(after.id), after }))
}

/** A saved lesson follows words that were replaced in its line, and is superseded if its line is gone. */
function afterEdits({ run, isHeld }: Context, lesson: Lesson, ops: Op[]): Lesson | undefined {
  // placed-files.ts follows such a lesson, whose file may only be on another git branch.
  if (lesson.isPlaced && path.isAbsolute(lesson.file ?? '')) return undefined
  const pairs = ops.flatMap((op) => (op.op === 'replace' && op.file === lesson.file ? op.pairs : []))
  const corrected = { ...lesson, text: replaced(lesson.text, pairs) }
  if (corrected.text !== lesson.text && isHeld(corrected)) return corrected
  return isHeld(lesson) ? undefined : moved(lesson, 'superseded', run.time())
}

function afterForgetting({ run, store, all, isHeld }: Context, op: OpOf<'forget'>): Lesson[] {
  const time = run.time()
  const removed = op.isWhole ? (store.original.get(op.file) ?? '') : op.line
  const wentWithIt = (lesson: Lesson): boolean =>
    isSaved(lesson) && !isHeld(lesson) && (stands(removed, lesson) || Boolean(op.isWhole && lesson.file === op.file))
  const isNamed = (lesson: Lesson): boolean => isLive(lesson) && spotsOf(removed, lesson).some(({ isWhole }) => isWhole)
  const own = all.filter((lesson) => isNamed(lesson) || wentWithIt(lesson))
  // A line that was never a lesson becomes one now, so that it is not learned again.
  if (!own.length) own.push(newLesson(store, redact(bare(op.line)), time, { file: op.file }))
  const fullerWordings = all.filter((one) => isOpen(one) && own.some(({ id }) => id === one.extends))
  return [
    ...fullerWordings.map((one) => moved(one, 'superseded', time)),
    ...own.map((one) => moved(one, 'rejected', time, op.why ?? 'forgotten')),
  ]
}

/** The lesson that a change saved, last, after the open lessons that said the same and are now a part of it. */
function afterSaving({ run, store, all }: Context, { change, file, op }: Applied): Lesson[] {
  const { text, kind = 'fact' } = change
  const time = run.time()
  const isSame = (one: Lesson): boolean => saysSame(one, change) && (!one.file || one.file === file || !isLive(one))
  const same = all.filter((one) => one.id === change.lesson || isSame(one))
  const proposed = same.find(({ id }) => id === change.lesson)
  // The heir is the record that carries on, with its id, and so with its guard.
  const heir =
    all.find((one) => one.id === change.extends && isSaved(one)) ??
    same.find(isSaved) ??
    proposed ??
    same[0] ??
    newLesson(store, text, time, { kind })
  // Only the person's words replace something. A wording that is put back has none.
  const old = op === 'supersede' && change.op.op === 'supersede' && change.evidence.length ? change.op.old : undefined
  const replacedWords = old ?? heir.replaced
  const until = proposed?.until ?? untilAfterRewording(heir, text)
  const lesson: Lesson = {
    ...moved(heir, 'saved', time),
    text,
    file,
    evidence: joined(...[heir, ...same].map(quotesAlone)),
    replaced: replacedWords === text ? undefined : replacedWords,
    until,
    remind: proposed?.remind ?? heir.remind,
    needsGoAhead: proposed?.needsGoAhead ?? heir.needsGoAhead,
    suspends: until && old !== undefined ? ruleBehind(all, file, old, heir) : heir.suspends,
    op: undefined,
    doubt: undefined,
    extends: undefined,
    isOld: undefined,
    isVerbatim: heir.text === text ? heir.isVerbatim : proposed?.isVerbatim,
  }
  if (isSaved(heir)) {
    lesson.run = heir.run
    lesson.due = heir.due
  } else {
    lesson.saved = savedAt(run)
    lesson.cause = undefined
    lesson.alsoIn = undefined
    lesson.isPlaced = undefined
  }
  return [...same.filter(isOpen).map((one) => moved(one, 'superseded', time)), lesson]
}

/** A night for a past DATE saves as of that day, so that later words count as repeats. */
export const savedAt = (run: Run): string =>
  new Date(Math.min(run.now(), dayjs(run.day).endOf('day').valueOf())).toISOString()

/** The rule that holds again when a lesson that was written over `old` ends, or '' for none. */
function ruleBehind(all: Lesson[], file: string | undefined, old: string, heir: Lesson): string {
  const previous = all.find((one) => isSaved(one) && one.file === file && saysSame(one, { text: old }))
  if (previous?.until) return suspendedBy(all, previous)
  return previous === heir ? '' : old
}
