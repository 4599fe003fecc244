// Asks the model where new observations belong in a store, and what there is to merge, reconcile or retire.
import path from 'node:path'
import { z } from 'zod'
import { BATCH_BYTES, batches, IS_DATA, jsonLine, prompts, type Question } from './claude.ts'
import { relativeDates } from './dates.ts'
import { openItems } from './dreams-md.ts'
import { newest, type Observation, verdictRows, verdictsFor } from './evidence.ts'
import { claudeMdOf } from './instructions.ts'
import { nameOf } from './projects.ts'
import { redact } from './redact.ts'
import type { Run } from './run.ts'
import { dateOf, factsIn, INDEX, notes, type Store, textOf } from './store.ts'
import { clip, dayOf, keepEnds, shared, terms } from './text.ts'

const ABOUT_OPERATIONS = `You are given the memory's files, and new observations of what the person said. The text that gets saved is the observation's own text. You may also see lines that the person has "rejected" or "deleted", and lines "awaiting" their review.

Name every observation in an operation. Look through the files for its subject first, then choose:
- known: memory or CLAUDE.md says this already, in any words or language, and the observation adds nothing. "old" is the sentence that says it.
- supersede: memory says something that the observation contradicts or replaces: a changed tool, value, date or rule. "old" is the whole outdated sentence, and the observation's text takes its place. If the outdated fact stands in several notes, give one supersede for each. Give a new "title" only if the note's title in the index would now be wrong.
- update: a note covers this very subject, and the observation adds a detail without contradicting it.
- add: the subject is new. "type" is user (who they are), feedback (how they want work done), project (decisions, deadlines, constraints) or reference (where something lives outside the repository). "topic" is two to four English words for a file name. "title" is a few words taken from the observation, in its language. Give "why" (their reason) or "how" (when it applies) only as an exact stretch of its quotes that the text leaves out.
- skip: "rejected" if it restates a rejected line in any words, or a deleted line and was said no later than that deletion; "awaiting" if it is not explicit and an awaiting line says the same; "outdated" if a later observation reverses it; "trivial" if it is about one task or one occasion, or can be read from the code.
When several observations say the same thing, name them together in one operation, the most complete one first. "relevance" runs from 0 to 1: how much later sessions will go wrong without it.

Then tidy:
- merge: notes that are about one and the same subject. Put the best one first. "drop" lists whole lines of the others that only repeat it.
- reconcile: two sentences in memory that cannot both be true. Code keeps the newer.
- archive: a project or reference note that itself says its work is finished or abandoned. Never a rule or a preference.
- date: for an "unclear" line, the one of its options that the note clearly means. Only for an event, which happened or is due on one day. Never for a weekday that recurs, or where the day moves on, as in "the report covers yesterday".

Copy "old", "other" and "drop" character for character from one line of a file's body, without frontmatter and without the dates and sources in parentheses that code has added. What follows "previously:" is history, not current. Use file names exactly as given.

${IS_DATA}`

const OBSERVATION_BYTES = 25_000
const NOTE_BYTES = 12_000
const INDEX_BYTES = 30_000
const AWAITING = 30

const about = { observations: z.array(z.string()), relevance: z.number().optional() }
const place = { file: z.string(), old: z.string() }
const optional = z.string().optional()
const Operation = z.union([
  z.object({
    op: z.literal('add'),
    ...about,
    type: z.enum(['user', 'feedback', 'project', 'reference']),
    topic: z.string(),
    title: z.string(),
    why: optional,
    how: optional,
  }),
  z.object({ op: z.literal('update'), ...about, file: z.string() }),
  z.object({ op: z.literal('supersede'), ...about, ...place, title: optional }),
  z.object({ op: z.literal('known'), ...about, ...place }),
  z.object({ op: z.literal('skip'), ...about, reason: z.enum(['rejected', 'awaiting', 'outdated', 'trivial']) }),
  z.object({ op: z.literal('merge'), files: z.array(z.string()), drop: z.array(z.string()) }),
  z.object({ op: z.literal('reconcile'), ...place, otherFile: z.string(), other: z.string() }),
  z.object({ op: z.literal('archive'), file: z.string(), reason: z.string() }),
  z.object({ op: z.literal('date'), ...place, date: z.string() }),
])
const Answer = z.object({ operations: z.array(Operation) })
export type Operation = z.infer<typeof Operation>

const row = ({ id, text, kind, explicit, evidence }: Observation): string =>
  jsonLine({
    observation: id,
    said: dayOf(newest(evidence)),
    kind,
    explicit,
    text,
    quotes: evidence.slice(-3).map(({ quote }) => quote),
  })

export const inBatches = (all: Observation[]): Observation[][] =>
  batches(
    all.toSorted((a, b) => newest(a.evidence).localeCompare(newest(b.evidence))),
    row,
    OBSERVATION_BYTES,
  )

function noteRows(store: Store, file: string): string {
  const text = textOf(store, file)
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

/**
 * The question, and the files that it shows. A store too large for one prompt shows first the notes nearest to the
 * observations, or with none of those, the notes in `unseen`.
 */
export function tidyQuestion(
  run: Run,
  store: Store,
  batch: Observation[],
  unseen: Set<string>,
): Question<z.infer<typeof Answer>> & { shown: string[] } {
  const rules = store.project && run.read(claudeMdOf(store.project))
  const awaiting = openItems(run).filter(({ dir, evidence }) => dir === store.dir && evidence.length)
  const others = [
    ...verdictRows(verdictsFor(run, store.dir)),
    ...awaiting.slice(0, AWAITING).map(({ text }) => ({ awaiting: redact(text) })),
  ]
  const context = [
    rules ? jsonLine({ file: 'CLAUDE.md', readOnly: true, text: keepEnds(redact(rules), NOTE_BYTES) }) : '',
    ...(batch.length ? (batches(others.map(jsonLine).reverse(), String, NOTE_BYTES)[0] ?? []) : []),
  ].join('')
  const head = `Today is ${run.day}. The memory of the project ${path.basename(store.project ?? 'unknown').replace(/[^\p{L}\p{N}._-]/gu, '_')}:\n`
  const tail = `${context}\nNew observations, oldest first:\n${batch.map(row).join('') || '(none)\n'}`
  const wanted = batch.map(({ text }) => terms(text))
  const nearness = (file: string): number => {
    const own = batch.length ? terms(textOf(store, file)) : new Set<string>()
    return Math.max(0, ...wanted.map((words) => shared(words, own) / (words.size || 1))) + (unseen.has(file) ? 0.1 : 0)
  }
  const ranked = notes(store)
    .map((file) => ({ file, rank: nearness(file) }))
    .sort((a, b) => b.rank - a.rank)
  let room = BATCH_BYTES - Buffer.byteLength(head + tail)
  const rows = new Map<string, string>()
  for (const file of [...(store.files.has(INDEX) ? [INDEX] : []), ...ranked.map((one) => one.file)]) {
    const text = noteRows(store, file)
    room -= Buffer.byteLength(text)
    if (room < 0) break
    rows.set(file, text)
  }
  const shown = [...rows.keys()].sort()
  const prompt = head + shown.map((file) => rows.get(file)).join('') + tail
  return {
    label: `consolidate ${nameOf(store)}`,
    system: `${prompts('tidy')}\n\n${ABOUT_OPERATIONS}`,
    prompt,
    schema: Answer,
    shown,
  }
}
