// Notices what the person, or Claude Code, did to a store since dream last left it.
// A lesson that they reworded takes their wording. What they removed is journalled, and is not learned again from old words.
import fs from 'node:fs'
import path from 'node:path'
import { type Lesson, MAX_TEXT_CHARS, moved, newLesson, saysSame, type Transition } from '../lesson.ts'
import { spotsOf, takenBy, type Wanted } from '../lessons/find-line.ts'
import { lessonsIn } from '../lessons/ledger.ts'
import { type Place, tilde } from '../locations.ts'
import { holding } from '../memory/holding.ts'
import { readStore } from '../memory/read-store.ts'
import { snapshotOf, updateSnapshot } from '../memory/snapshots.ts'
import { INDEX, type Store } from '../memory/store.ts'
import { inWords, many, type Phrase, phrase } from '../phrases.ts'
import { record } from '../review/queue.ts'
import type { Run } from '../run.ts'
import { lastingCommand } from '../shell.ts'
import type { Edit } from '../steps.ts'
import { bare, gist } from '../text/compare.ts'
import { isPointer } from '../text/links.ts'
import type { Line } from '../text/markdown.ts'
import { redact } from '../text/redact.ts'
import { factsIn } from '../text/statements.ts'
import { linesOf } from '../text/text.ts'
import { followRewordings } from './hand-edits.ts'
import { newEntry, OTHERS, saveEntry } from './journal.ts'

// So many lines of a deleted note are enough for the model to know it again.
const LINES_KEPT_OUT = 3

/** Text that has gone from a file, and how to say so. */
export type Loss = { dir: string; file: string; note: Phrase }

export const lossLine = ({ dir, file, note }: Loss): string =>
  `Another writer: ${inWords(note)}. \`${lastingCommand('restore', tilde(path.join(dir, file)))}\` brings it back.`

export function lostLines({ before, after }: Edit): string[] {
  const left = new Set(linesOf(after ?? '').map((line) => line.trim()))
  return linesOf(before ?? '').filter((line) => line.trim() && !left.has(line.trim()))
}

/** Reads a store, and brings the ledger up to date with it. Call with the lock held. */
export function readNoticed(run: Run, place: Place): Store {
  const store = readStore(run, place)
  notice(run, store)
  return store
}

/** Compares a store with its snapshot, and then takes a new one. Call with the lock held. */
export function notice(run: Run, store: Store): Loss[] {
  const { dir, project, original, readOnly } = store
  const { files } = snapshotOf(run, dir)
  const isUnreadable = (file: string): boolean => readOnly.has(file) && !original.has(file)
  const changed = Object.keys(files).filter((file) => files[file] !== original.get(file) && !isUnreadable(file))
  const theirs = changed.map((file) => ({ file, before: files[file], after: original.get(file) ?? null }))
  const edits = followRewordings(run, dir, theirs).filter((edit) => lostLines(edit).length)
  const losses = edits.map((edit) => ({ dir, file: edit.file, note: lossOf(edit) }))
  if (edits.length) {
    const lessons = deletedLessons(run, store, edits)
    record(
      run,
      lessons.map(({ after }) => after),
    )
    // One entry covers every store, so that these do not crowd dream's own runs out of the journal.
    run.others ??= newEntry(run, OTHERS)
    run.others.steps.push({ dir, project, notes: losses.map(({ note }) => note), edits, lessons, done: true })
    saveEntry(run, run.others)
  }
  const hasNewFiles = [...original.keys()].some((file) => !(file in files))
  if (changed.length || hasNewFiles) updateSnapshot(run, dir, { files: Object.fromEntries(original) })
  return losses
}

function lossOf(edit: Edit): Phrase {
  if (edit.after === null) return phrase`${edit.file} was deleted`
  return phrase`${edit.file} lost ${many(lostLines(edit).length, 'line')}`
}

/** The lessons that went with these edits. A removed line that was no lesson becomes one, so that it stays out too. */
function deletedLessons(run: Run, store: Store, edits: Edit[]): Transition[] {
  const present = new Set([...store.original.values()].flatMap((text) => factsIn(text).map((line) => gist(line.text))))
  const everSaved = lessonsIn(run, store.dir).filter(({ saved }) => saved)
  const taken = takenBy(everSaved)
  const isHeld = holding(run, store, store.original)
  return edits.flatMap(({ file, before }) => {
    const time = removedAt(run, store.dir, file)
    const isLost = ({ text }: Line): boolean => !present.has(gist(text)) && !(file === INDEX && isPointer(text))
    const lost = factsIn(before ?? '').filter(isLost)
    const isOnLostLine = (wanted: Wanted): boolean =>
      spotsOf(before ?? '', wanted, taken).some((spot) => lost.some(({ n }) => n >= spot.n && n < spot.n + spot.length))
    const wasHere = (one: Lesson): boolean =>
      isOnLostLine(one) || Boolean(one.formerly?.some((text) => isOnLostLine({ text })))
    const ours = lost.length ? everSaved.filter((one) => one.status !== 'rejected' && wasHere(one) && !isHeld(one)) : []
    const others = lost
      .slice(0, LINES_KEPT_OUT)
      .map(({ text }) => redact(bare(text)).slice(0, MAX_TEXT_CHARS))
      .filter((text) => !everSaved.some((one) => saysSame(one, { text })))
    return [
      ...ours.map((one) => ({ before: one, after: moved(one, 'rejected', time, 'deleted') })),
      ...others.map((text) => ({ after: newLesson(store, text, time, { status: 'rejected', why: 'deleted', file }) })),
    ]
  })
}

/** Words typed after a removal are a change of mind, so the removal is dated as closely as the disk allows. */
function removedAt(run: Run, dir: string, file: string): string {
  const statOf = (name: string): fs.Stats | undefined => fs.statSync(name, { throwIfNoEntry: false })
  return (statOf(path.join(dir, file)) ?? statOf(dir))?.mtime.toISOString() ?? run.time()
}
