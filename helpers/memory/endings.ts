// Lines that hold only up to a day, such as a freeze. The model says which do, and until when.

import { type Change, chore, type Op } from '../changes.ts'
import { isSaved, type Lesson } from '../lesson.ts'
import { spotsOf, takenBy } from '../lessons/find-line.ts'
import { ledger, lessonsIn } from '../lessons/ledger.ts'
import { phrase } from '../phrases.ts'
import type { Run } from '../run.ts'
import { factsIn, quoted, REASON, statementsIn } from '../text/statements.ts'
import { hash } from '../text/text.ts'
import { stampOf } from './edit.ts'
import { snapshotOf, updateSnapshot } from './snapshots.ts'
import { INDEX, isListFile, type Store, textOf } from './store.ts'
import { putBack, suspendedBy } from './take-back.ts'

/** `line` is the whole line as it is written. It has a `lesson` if dream wrote it. */
export type Ending = { file: string; line: string; until: string; lesson?: Lesson }

/** The lines of a store that end, whether or not their day has passed. */
export function endings(run: Run, store: Store): Ending[] {
  const lessons = lessonsIn(run, store.dir)
  const taken = takenBy(lessons)
  const ours = lessons.flatMap((lesson): Ending[] => {
    const { file = INDEX, until } = lesson
    if (!until || !isSaved(lesson)) return []
    const [spot] = spotsOf(textOf(store, file), lesson, taken)
    return spot ? [{ file, line: spot.text, until, lesson }] : []
  })
  const isOurs = ({ file, line }: Ending): boolean => ours.some((one) => one.file === file && one.line === line)
  const others = (snapshotOf(run, store.dir).endings ?? []).filter((one) => isThere(store, one) && !isOurs(one))
  return [...ours, ...others].filter(({ file }) => !store.readOnly.has(file))
}

/** Keeps the model's word on a line, until its day comes or the line changes. */
export function keepEnding(run: Run, store: Store, ending: Ending): void {
  const isAnother = ({ file, line }: Ending): boolean => file !== ending.file || line !== ending.line
  const others = (snapshotOf(run, store.dir).endings ?? []).filter((one) => isAnother(one) && isThere(store, one))
  updateSnapshot(run, store.dir, { endings: [...others, ending] })
}

const isThere = (store: Store, { file, line }: Ending): boolean =>
  factsIn(textOf(store, file)).some(({ raw }) => raw === line)

/** A chore for each line whose day has passed. A lesson goes unattended, and any other line is only offered. */
export function expired(run: Run, store: Store): Change[] {
  const past = endings(run, store).filter(({ until }) => until < run.day)
  return past.map(({ file, line, until, lesson }) => {
    const key = hash(file, line)
    const rule = lesson && suspendedBy(ledger(run), lesson)
    if (rule) return { ...putBack(run, lesson, rule), key }
    const isAllOfLine = lesson && spotsOf(line, lesson).some(({ isWhole }) => isWhole)
    const doubt = isAllOfLine ? undefined : phrase`its date has passed`
    const label = phrase`Retire to the archive, as it ended on ${until}: ${quoted(line)}`
    return chore(retiring(store, file, line), label, doubt, key)
  })
}

/** A note that states nothing else goes whole, with its reasons. */
function retiring(store: Store, file: string, line: string): Op {
  const isNote = !isListFile(file)
  const isAll = statementsIn(textOf(store, file)).every(({ text }) => text === line || REASON.test(text))
  return isNote && isAll
    ? { op: 'archive', files: [file], stamp: stampOf(store, [file]) }
    : { op: 'retire', file, line }
}
