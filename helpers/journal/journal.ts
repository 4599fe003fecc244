// The journal: one file for each run that changed memory, with the text before and after. commit.ts writes it.
import * as z from 'zod/v3'
import { BOM, listDir, withoutBom } from '../disk.ts'
import { Lesson, type Transition } from '../lesson.ts'
import { ledger } from '../lessons/ledger.ts'
import { statePath } from '../locations.ts'
import { moves, relocated } from '../projects/move-log.ts'
import type { Run } from '../run.ts'
import { commandLine } from '../shell.ts'
import type { JournalEntry, Step } from '../steps.ts'
import { EPOCH } from '../text/days.ts'

export const KEEP_RUNS = 200
/** The label of an entry that records what others removed, and not what dream did. */
export const OTHERS = 'other writers'
/** The label of a run in which the person added, reworded or moved a lesson. */
export const BY_HAND = 'lessons'

const content = z.string().nullable()
const StoredEntry = z.object({
  steps: z.array(
    z.object({
      dir: z.string(),
      edits: z.array(z.object({ file: z.string(), before: content, after: content })),
      lessons: z.array(z.object({ before: Lesson.optional(), after: Lesson })).optional(),
    }),
  ),
})

export const saveEntry = (run: Run, entry: JournalEntry): void =>
  run.saveState(`journal/${entry.id}.json`, entry.steps.length ? entry : null)

/** Oldest first. */
export const entryIds = (): string[] =>
  listDir(statePath('journal')).flatMap((name) => name.match(/^([\d-]+)\.json$/)?.[1] ?? [])

/** A run from before a project moved is read as if it had happened in the new place. */
export function readEntry(run: Run, id: string): JournalEntry {
  const stored = run.readState<JournalEntry>(`journal/${id}.json`, { id, time: '', label: '', steps: [] }, StoredEntry)
  let entry = { ...stored, steps: stored.steps.map(asOfToday) }
  for (const move of moves(run)) if (entry.id < move.run) entry = relocated(entry, move)
  return entry
}

/** Released versions stored one ticked item for a step, and a byte order mark as a part of the text. */
function asOfToday(step: Step): Step {
  const edits = step.edits.map((edit) => {
    if (!edit.before?.startsWith(BOM) && !edit.after?.startsWith(BOM)) return edit
    return {
      ...edit,
      before: edit.before && withoutBom(edit.before),
      after: edit.after && withoutBom(edit.after),
      bom: true,
    }
  })
  return { ...step, edits, ticked: step.ticked && [step.ticked].flat() }
}

/** Newest first, and none from before the day `since`. */
export const history = (run: Run, limit = KEEP_RUNS, since = EPOCH): JournalEntry[] =>
  entryIds()
    .filter((id) => id >= since.replaceAll('-', ''))
    .reverse()
    .slice(0, limit)
    .map((id) => readEntry(run, id))
    .filter(({ time }) => time)

export function findEntry(run: Run, id: string): JournalEntry {
  if (!entryIds().includes(id)) throw new Error(`There is no run "${id}". \`${commandLine('history')}\` lists them.`)
  return readEntry(run, id)
}

/** What a step did to the ledger. A step of format 1 lists no lessons, but they name their run. */
export const transitionsOf = (run: Run, id: string, { dir, lessons }: Step): Transition[] =>
  lessons ?? ledger(run).flatMap((after) => (after.run === id && after.dir === dir ? { after } : []))

/** An id is a UTC time such as 20260301-040000. It is raised if need be, so that ids sort in the order of the runs. */
export function newEntry(run: Run, label: string): JournalEntry {
  const earliest = Math.max(startOf(entryIds().at(-1)), startOf(run.entry.id)) + 1000
  const time = new Date(Math.max(run.now(), earliest)).toISOString()
  const id = time.replace(/[-:]|\..*/g, '').replace('T', '-')
  return { id, time: run.time(), day: run.day, label, steps: [] }
}

const startOf = (id = ''): number => Date.parse(id.replace(/(....)(..)(..)-(..)(..)(..)/, '$1-$2-$3T$4:$5:$6Z')) || 0
