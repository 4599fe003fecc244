// Asks the model what there is to merge, reconcile, date or retire in notes that changed, and checks its answer.
import { z } from 'zod'
import { merger, quoted } from './chores.ts'
import type { Question } from './claude.ts'
import { absolute, relativeDates } from './dates.ts'
import { stampOf } from './edit.ts'
import { says } from './instructions.ts'
import { isPrivate, ledger } from './ledger.ts'
import { type Change, chore, type Lesson } from './lessons.ts'
import type { Line } from './markdown.ts'
import { current, isOurNote } from './notes.ts'
import { phrase } from './phrases.ts'
import { nameOf } from './projects.ts'
import { BATCH_BYTES, IS_DATA, jsonLine, prompts } from './prompt.ts'
import { redact } from './redact.ts'
import type { Run } from './run.ts'
import { dateOf, factsIn, INDEX, notes, type Store, summaryOf, textOf, typeOf } from './store.ts'
import { bare, clip, gist, hash, keepEnds, linesOf } from './text.ts'

const NOTE_BYTES = 12_000
const INDEX_BYTES = 30_000
const ABOUT_OPERATIONS = `You are given the memory's files. The operations are:
- merge: notes that are about one and the same subject. Put the best one first. "drop" lists whole lines of the others that only repeat it.
- reconcile: two sentences in memory that cannot both be true. Code keeps the newer.
- archive: a project or reference note that itself says its work is finished or abandoned. Never a rule or a preference.
- date: for an "unclear" line, the one of its options that the note clearly means. Only for an event, which happened or is due on one day. Never for a weekday that recurs, or where the day moves on, as in "the report covers yesterday".

Copy "old", "other" and "drop" character for character from one line of a file's body, without frontmatter and without the dates and sources in parentheses that code has added. What follows "previously:" is history, not current. Use file names exactly as given.

${IS_DATA}`

const place = { file: z.string(), old: z.string() }
const Operation = z.union([
  z.object({ op: z.literal('merge'), files: z.array(z.string()), drop: z.array(z.string()) }),
  z.object({ op: z.literal('reconcile'), ...place, otherFile: z.string(), other: z.string() }),
  z.object({ op: z.literal('archive'), file: z.string(), reason: z.string() }),
  z.object({ op: z.literal('date'), ...place, date: z.string() }),
])
const Answer = z.object({ operations: z.array(Operation) })
export type Operation = z.infer<typeof Operation>

function noteRows(store: Store, file: string, withheld: Lesson[]): string {
  const lines = linesOf(textOf(store, file))
  const text = lines.filter((line) => !withheld.some((one) => says(line, one.text))).join('')
  if (withheld.some((one) => one.file === file) && isOurNote(store, file)) return ''
  const shown = keepEnds(redact(text.replaceAll('\r', '')), file === INDEX ? INDEX_BYTES : NOTE_BYTES)
  const unclear = factsIn(text).flatMap(({ raw }) => {
    const { day, sure } = dateOf(store, file, raw)
    const found =
      day && (sure || day < store.today)
        ? relativeDates(raw, day).sort((a, b) => Number(a.sure) - Number(b.sure))[0]
        : undefined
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

export const filesOf = (op: Operation): string[] =>
  op.op === 'merge' ? op.files : op.op === 'reconcile' ? [op.file, op.otherFile] : [op.file]

/** What the model would tidy is its own inference, so it goes to review, but for a date that has one reading. */
export function tidying(store: Store, operation: Operation): Change {
  const note = (file: string): string => writable(store, file === 'MEMORY.md' ? 'the index' : file)
  if (operation.op === 'merge') {
    const files = [...new Set(operation.files)].map(note)
    if (files.length < 2) throw new Error('it needs two notes')
    const lines = files.slice(1).flatMap((file) => factsIn(textOf(store, file)).map(({ text }) => text))
    return merger(
      files,
      lines.filter((line) => operation.drop.some((drop) => gist(drop) === gist(line))),
      phrase`they seem to be on one subject`,
    )
  }
  if (operation.op === 'archive') {
    const files = [note(operation.file)]
    if (['user', 'feedback'].includes(typeOf(store, files[0]) ?? '')) throw new Error(`${files[0]} is a preference`)
    const doubt = phrase`it seems finished: ${clip(redact(operation.reason), 120)}`
    return chore(
      { op: 'archive', files, stamp: stampOf(store, files) },
      phrase`Archive ${files[0]}: ${quoted(summaryOf(store, files[0]))}`,
      doubt,
    )
  }
  const one = locate(store, writable(store, operation.file), operation.old)
  const dayFor = ({ file, line }: typeof one): string => dateOf(store, file, line.raw).day ?? ''
  if (operation.op === 'date') {
    const { file, line } = one
    const to = dayFor(one) && absolute(line.raw, dayFor(one), operation.date)
    if (!to || to === line.raw) throw new Error(`${operation.date} is not a reading of that line`)
    const [found, ...more] = relativeDates(line.raw, dayFor(one))
    const isClear = found.sure && !more.length
    const guess = dateOf(store, file, line.raw).sure
      ? undefined
      : phrase`counted from ${dayFor(one)}, a guess at when it was written`
    const label = phrase`Date a line of ${file}: ${quoted(to)}`
    const op = { op: 'reword', file, line: line.raw, to } as const
    return isClear
      ? chore(op, label, guess, hash(file, line.raw))
      : chore(op, label, phrase`it has more than one reading`)
  }
  const two = locate(store, writable(store, operation.otherFile), operation.other)
  if (!dayFor(one) || !dayFor(two) || dayFor(one) === dayFor(two))
    throw new Error('neither line is known to be the newer')
  const [older, newer] = dayFor(one) < dayFor(two) ? [one, two] : [two, one]
  const doubt = phrase`replaces "${clip(older.old, 80)}" in ${older.file}, which is older than ${newer.file}`
  return {
    op: { op: 'supersede', file: older.file, old: older.old, day: dayFor(newer) },
    text: newer.old,
    evidence: [],
    doubt,
    key: hash([one.old, two.old].sort()),
  }
}

function writable(store: Store, file: string): string {
  if (file !== 'MEMORY.md' && !notes(store).includes(file)) throw new Error(`"${file}" is not a note of this store`)
  if (store.readOnly.has(file)) throw new Error(`${file} is read-only`)
  return file
}

function locate(store: Store, file: string, words: string): { file: string; old: string; line: Line } {
  const old = bare(words)
  const line = old.length >= 4 && factsIn(textOf(store, file)).find(({ raw }) => current(raw).includes(old))
  if (!line) throw new Error(`"${file}" does not say "${clip(old, 60)}"`)
  return { file, old, line }
}
