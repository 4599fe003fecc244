// How often each reminder's moment came, and how often its lesson was kept. A night counts that from Claude's tool calls
// and stores it in kept.json, so that the counts outlive the transcripts and no other command has to read those.
import * as z from 'zod/v3'
import type { Guard } from '../changes.ts'
import type { Lesson } from '../lesson.ts'
import { type Phrase, part, phrase } from '../phrases.ts'
import { projectOf } from '../projects/projects.ts'
import { cached, type Run } from '../run.ts'
import { dayOf } from '../text/days.ts'
import { groupBy } from '../text/text.ts'
import { isReminder, readGuards } from './guards.ts'
import type { Moment } from './replay.ts'

const FILE = 'kept.json'
// Each stage keeps the counts of this many days.
const KEEP_DAYS = 60

/** A moment came before the lesson was saved, or after that, or after its reminder was added. */
const STAGES = ['unsaved', 'saved', 'reminded'] as const
type Stage = (typeof STAGES)[number]

const Row = z.object({ day: z.string(), stage: z.enum(STAGES), moments: z.number(), kept: z.number() })
type Row = z.infer<typeof Row>
/** The counts of one reminder, which need not have been added. */
const Counts = z.object({ guard: z.string(), lesson: z.string().optional(), rows: z.array(Row) })
export type Counts = z.infer<typeof Counts>

export type Rate = { moments: number; kept: number }
/** Both rates are null where code cannot tell whether the lesson was kept. */
export type ReminderRates = { guard: Guard; before: Rate | null; after: Rate | null }

export function readCounts(run: Run): Counts[] {
  const schema = z.object({ counts: z.array(Counts) })
  return cached(run, FILE, () => run.readState(FILE, { counts: [] as Counts[] }, schema).counts)
}

export function saveCounts(run: Run, counts: Counts[]): void {
  run.saveState(FILE, counts.length ? { counts } : null)
  run.cache.delete(FILE)
}

/** Code can tell only whether a step was done, or whether something forbidden ran. */
export const isCountable = ({ unlessRan, unlessChanged, forbids }: Guard): boolean =>
  Boolean(unlessRan || unlessChanged || forbids)

/** A reminder's stored counts, brought up to date with the moments that the transcripts now show. */
export function recount(run: Run, guard: Guard, moments: Moment[], lesson?: Lesson): Counts {
  function stageOf({ time }: Moment): Stage {
    if (guard.since && time >= guard.since) return 'reminded'
    return time > (lesson?.saved ?? '') ? 'saved' : 'unsaved'
  }
  const stored = readCounts(run).find((counts) => counts.guard === guard.id)
  const rowsByDay = groupBy(stored?.rows ?? [], ({ day }) => day)
  for (const [day, ofDay] of groupBy(moments, ({ time }) => dayOf(time))) {
    // A day that now has fewer moments has lost a transcript, so what was counted stands.
    if (ofDay.length < total(rowsByDay.get(day) ?? []).moments) continue
    const rows = STAGES.flatMap((stage) => {
      const ofStage = ofDay.filter((moment) => stageOf(moment) === stage)
      const kept = ofStage.filter((moment) => moment.kept).length
      return ofStage.length ? { day, stage, moments: ofStage.length, kept } : []
    })
    rowsByDay.set(day, rows)
  }
  const all = [...rowsByDay.values()].flat().sort((a, b) => a.day.localeCompare(b.day))
  const rows = STAGES.flatMap((stage) => inStages(all, stage).slice(-KEEP_DAYS))
  return { guard: guard.id, lesson: lesson?.id, rows }
}

const inStages = (rows: Row[], ...stages: Stage[]): Row[] => rows.filter(({ stage }) => stages.includes(stage))

function total(rows: Rate[]): Rate {
  const sum = { moments: 0, kept: 0 }
  for (const { moments, kept } of rows) {
    sum.moments += moments
    sum.kept += kept
  }
  return sum
}

export const sinceSaved = ({ rows }: Counts): Rate => total(inStages(rows, 'saved', 'reminded'))

/** A lesson's counts since it was saved, in all its projects, or null where code cannot tell. */
export function rateOfLesson(run: Run, { id }: Lesson): Rate | null {
  const own = readCounts(run).filter(({ lesson }) => lesson === id)
  return own.length ? total(own.map(sinceSaved)) : null
}

/** The reminders that hold in `project`, or without one all of them. The newest comes first. */
export function remindersIn(run: Run, project?: string): Guard[] {
  const only = project && projectOf(run, project)
  const reminders = readGuards(run).filter(isReminder)
  const inScope = reminders.filter((guard) => !only || !guard.project || guard.project === only)
  return inScope.sort((a, b) => (b.since ?? '').localeCompare(a.since ?? ''))
}

/** Each reminder with its rate before and after it was added. */
export function reminderRates(run: Run, project?: string): ReminderRates[] {
  return remindersIn(run, project).map((guard) => {
    if (!isCountable(guard)) return { guard, before: null, after: null }
    const rows = readCounts(run).find((counts) => counts.guard === guard.id)?.rows ?? []
    return { guard, before: total(inStages(rows, 'unsaved', 'saved')), after: total(inStages(rows, 'reminded')) }
  })
}

/** A rate in words, such as "kept 3 of 4 (75%)". */
export function keptSoOften({ moments, kept }: Rate): Phrase {
  if (!moments) return phrase`nothing counted`
  return phrase`kept ${kept} of ${moments} (${Math.round((100 * kept) / moments)}%)`
}

export function beforeAndAfter({ before, after }: Omit<ReminderRates, 'guard'>): Phrase {
  if (!before || !after) return phrase`tool calls do not show whether it is kept`
  return phrase`before: ${part(keptSoOften(before))}; since: ${part(keptSoOften(after))}`
}
