// The record of each reminder that dream has added or offered. By it, one that the person took out does not come back.
// It is not in the journal, because undoing a night must not wipe the record of that night's reminders.
import * as z from 'zod/v3'
import type { Guard } from '../changes.ts'
import { cached, type Run } from '../run.ts'

const FILE = 'given-reminders.json'

const text = z.string()
const Stored = z.object({
  /** `offer` is the id in review of a reminder that was only offered. */
  given: z.array(z.object({ guard: text, lesson: text, project: text.nullable(), offer: text.optional() })),
  /** What the lessons and settings were when a night last considered them. */
  stamp: text,
})
type Stored = z.infer<typeof Stored>

export function readGiven(run: Run): Stored {
  return cached(run, FILE, () => run.readState<Stored>(FILE, { given: [], stamp: '' }, Stored))
}

function save(run: Run, fields: Partial<Stored>): void {
  run.saveState(FILE, { ...readGiven(run), ...fields })
  run.cache.delete(FILE)
}

export function saveStamp(run: Run, stamp: string): void {
  if (stamp !== readGiven(run).stamp) save(run, { stamp })
}

export function noteGiven(run: Run, { id, lesson = '', project }: Guard, offer?: string): void {
  const others = readGiven(run).given.filter((one) => one.lesson !== lesson || one.project !== project)
  save(run, { given: [...others, { guard: id, lesson, project, offer }] })
}

/** Call this for reminders that went without the person's asking, so that their lessons can get one again. */
export function forgetGiven(run: Run, guards: Guard[]): void {
  const { given } = readGiven(run)
  const rest = given.filter((one) => !guards.some(({ id }) => id === one.guard))
  if (rest.length < given.length) save(run, { given: rest, stamp: '' })
}
