// Asks the model what there is to merge, reconcile, date or retire in notes that changed, and checks its answer.
import { z } from 'zod'
import { type Change, chore, unknownTag } from '../changes.ts'
import type { Lesson } from '../lesson.ts'
import { keyOf, wordsAt } from '../lessons/find-line.ts'
import { isPrivate, ledger } from '../lessons/ledger.ts'
import { merger } from '../memory/chores.ts'
import { stampOf } from '../memory/edit.ts'
import type { Ending } from '../memory/endings.ts'
import { dateOf } from '../memory/line-dates.ts'
import { isOurNote } from '../memory/notes.ts'
import { INDEX, notes, type Store, summaryOf, textOf, typeOf } from '../memory/store.ts'
import { phrase } from '../phrases.ts'
import { nameOf } from '../projects/projects.ts'
import type { Run } from '../run.ts'
import { bare, gist } from '../text/compare.ts'
import { absolute, relativeDates } from '../text/dates.ts'
import { dayOf } from '../text/days.ts'
import { redact } from '../text/redact.ts'
import { factsIn, quoted } from '../text/statements.ts'
import { clip, hash, keepEnds, linesOf } from '../text/text.ts'
import type { Question } from './claude.ts'
import { BATCH_BYTES, IS_DATA, jsonLine, prompts } from './prompt.ts'
import { citedSpot } from './subject.ts'

const NOTE_BYTES = 12_000
const INDEX_BYTES = 30_000
const ABOUT_OPERATIONS = `You are given the memory's files. The operations are:
- merge: notes that are about one and the same subject. Put the best one first. "drop" lists whole lines of the others that only repeat it.
- reconcile: two sentences in memory that cannot both be true. Code keeps the newer.
- archive: a project or reference note that itself says its work is finished or abandoned. Never a rule or a preference.
- date: for an "unclear" line, the one of its options that the note clearly means. Only for an event, which happened or is due on one day. Never for a weekday that recurs, or where the day moves on, as in "the report covers yesterday".
- ends: a line that, all of it, holds only up to a day that it names, as a freeze does. Give that last day as "until", in the form YYYY-MM-DD, whether or not it has passed. Never for a record of something that happened.

Copy "old", "other" and "drop" character for character from one line of a file's body, without frontmatter and without the dates and sources in parentheses that code has added. What follows "previously:" is history, not current. Use file names exactly as given.

${IS_DATA}`

const place = { file: z.string(), old: z.string() }
const Operation = z.union([
  z.object({ op: z.literal('merge'), files: z.array(z.string()), drop: z.array(z.string()) }),
  z.object({ op: z.literal('reconcile'), ...place, otherFile: z.string(), other: z.string() }),
  z.object({ op: z.literal('archive'), file: z.string(), reason: z.string() }),
  z.object({ op: z.literal('date'), ...place, date: z.string() }),
  z.object({ op: z.literal('ends'), ...place, until: z.string() }),
])
const Answer = z.object({ operations: z.array(Operation) })
export type Operation = z.infer<typeof Operation>
type Of<Name> = Extract<Operation, { op: Name }>

function noteRows(store: Store, file: string, withheld: Lesson[]): string {
  const lines = linesOf(textOf(store, file))
  // Here even a line that only contains a private lesson is left out.
  const isPrivateLine = (line: string): boolean => withheld.some((one) => keyOf(line).includes(keyOf(one.text)))
  const text = lines.filter((line) => !isPrivateLine(line)).join('')
  if (withheld.some((one) => one.file === file) && isOurNote(store, file)) return ''
  const shown = keepEnds(redact(text.replaceAll('\r', '')), file === INDEX ? INDEX_BYTES : NOTE_BYTES)
  const unclear = factsIn(text).flatMap(({ raw }) => {
    const { day, sure } = dateOf(store, file, raw)
    const isDated = day && (sure || day < store.today)
    const dates = isDated ? relativeDates(raw, day) : []
    const found = dates.find((date) => !date.sure) ?? dates[0]
    return found ? jsonLine({ unclear: clip(redact(raw), 300), in: file, options: found.options }) : []
  })
  return (
    jsonLine({ file, readOnly: store.readOnly.has(file) || undefined, text: shown }) + unclear.slice(0, 10).join('')
  )
}

/** The question, and the files that it shows. A store too large for one prompt shows the `unseen` notes first. */
export function tidyQuestion(
  run: Run,
  store: Store,
  unseen: Set<string>,
): Question<z.infer<typeof Answer>> & { shown: string[] } {
  const ranked = notes(store).sort((a, b) => Number(unseen.has(b)) - Number(unseen.has(a)))
  const withheld = ledger(run).filter((one) => one.dir === store.dir && one.saved && isPrivate(run, one))
  const rows = new Map<string, string>()
  let room = BATCH_BYTES - 100
  for (const file of [...(store.files.has(INDEX) ? [INDEX] : []), ...ranked]) {
    const text = noteRows(store, file, withheld)
    room -= Buffer.byteLength(text)
    if (room < 0) break
    rows.set(file, text)
  }
  const shown = [...rows.keys()].sort()
  const prompt = `Today is ${run.day}. The memory:\n${shown.map((file) => rows.get(file)).join('')}`
  const system = `${prompts('tidy')}\n\n${ABOUT_OPERATIONS}`
  return { label: `consolidate ${nameOf(store)}`, system, prompt, schema: Answer, shown }
}

export function filesOf(operation: Operation): string[] {
  if (operation.op === 'merge') return operation.files
  return operation.op === 'reconcile' ? [operation.file, operation.otherFile] : [operation.file]
}

/**
 * The chore for an operation. What the model would tidy is its own inference, so it goes to review, except for a date
 * that has one reading. Throws if the operation does not fit the store.
 */
export function tidying(store: Store, operation: Exclude<Operation, Of<'ends'>>): Change {
  switch (operation.op) {
    case 'merge':
      return merging(store, operation)
    case 'archive':
      return archiving(store, operation)
    case 'date':
      return dating(store, operation)
    case 'reconcile':
      return reconciling(store, operation)
    default:
      return unknownTag(operation)
  }
}

/** A line's last day. Nothing is done until that day has passed, and then its retirement is offered. */
export function endingOf(store: Store, { file, old, until }: Of<'ends'>): Ending {
  if (until !== dayOf(until)) throw new Error(`${until} is not a day`)
  return { file, line: locate(store, file, old).line, until }
}

function merging(store: Store, operation: Of<'merge'>): Change {
  const files = [...new Set(operation.files)].map((file) => writableNote(store, file))
  if (files.length < 2) throw new Error('it needs two notes')
  const lines = files.slice(1).flatMap((file) => factsIn(textOf(store, file)).map(({ text }) => text))
  const dropped = lines.filter((line) => operation.drop.some((drop) => gist(drop) === gist(line)))
  return merger(files, dropped, phrase`they seem to be on one subject`)
}

function archiving(store: Store, { file, reason }: Of<'archive'>): Change {
  const files = [writableNote(store, file)]
  if (['user', 'feedback'].includes(typeOf(store, file) ?? '')) throw new Error(`${file} is a preference`)
  return chore(
    { op: 'archive', files, stamp: stampOf(store, files) },
    phrase`Archive ${file}: ${quoted(summaryOf(store, file))}`,
    phrase`it seems finished: ${clip(redact(reason), 120)}`,
  )
}

function dating(store: Store, { file, old, date }: Of<'date'>): Change {
  const { line, day } = locate(store, file, old)
  const to = day && absolute(line, day, date)
  if (!to || to === line) throw new Error(`${date} is not a reading of that line`)
  const op = { op: 'reword', file, line, to } as const
  const label = phrase`Date a line of ${file}: ${quoted(to)}`
  const [found, ...more] = relativeDates(line, day)
  if (!found.sure || more.length) return chore(op, label, phrase`it has more than one reading`)
  const guess = dateOf(store, file, line).sure ? undefined : phrase`counted from ${day}, a guess at when it was written`
  return chore(op, label, guess, hash(file, line))
}

function reconciling(store: Store, operation: Of<'reconcile'>): Change {
  const one = locate(store, operation.file, operation.old)
  const two = locate(store, operation.otherFile, operation.other)
  if (!one.day || !two.day || one.day === two.day) throw new Error('neither line is known to be the newer')
  const [older, newer] = one.day < two.day ? [one, two] : [two, one]
  return {
    op: { op: 'supersede', file: older.file, old: older.words, day: newer.day },
    text: newer.words,
    evidence: [],
    doubt: phrase`replaces "${clip(older.words, 80)}" in ${older.file}, which is older than ${newer.file}`,
    key: hash([one.words, two.words].sort()),
  }
}

const writableNote = (store: Store, file: string): string => writable(store, file === INDEX ? 'the index' : file)

function writable(store: Store, file: string): string {
  if (file !== 'MEMORY.md' && !notes(store).includes(file)) throw new Error(`"${file}" is not a note of this store`)
  if (store.readOnly.has(file)) throw new Error(`${file} is read-only`)
  return file
}

/** The words that the model cited, as whole clauses, with their line and the day that it was written, if that is known. */
function locate(store: Store, file: string, cited: string): Record<'file' | 'words' | 'line' | 'day', string> {
  const content = textOf(store, writable(store, file))
  const spot = citedSpot(content, cited)
  const lines = spot ? factsIn(content).filter(({ n }) => n >= spot.n && n < spot.n + spot.length) : []
  if (!spot || !lines.length) throw new Error(`"${file}" does not say "${clip(bare(cited), 60)}" in one place`)
  // Of a statement that is wrapped, the line that has the words is meant.
  const { raw } = lines.find((line) => keyOf(line.raw).includes(keyOf(cited))) ?? lines[0]
  return { file, words: wordsAt(spot), line: raw, day: dateOf(store, file, raw).day ?? '' }
}
