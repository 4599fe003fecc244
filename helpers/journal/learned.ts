// Reads from the journal which lessons dream saved by itself, and writes each as a line of Markdown.

import type { Guard } from '../changes.ts'
import type { Lesson, Transition } from '../lesson.ts'
import { remindersIn } from '../lessons/kept.ts'
import { ledger } from '../lessons/ledger.ts'
import { whenItSpeaks } from '../lessons/targets.ts'
import { tilde } from '../locations.ts'
import { nameOf } from '../projects/projects.ts'
import type { Run } from '../run.ts'
import { lastingCommand } from '../shell.ts'
import type { JournalEntry } from '../steps.ts'
import { addDays, dayOf } from '../text/days.ts'
import { bullet, clip, inline } from '../text/text.ts'
import { history, transitionsOf } from './journal.ts'

/** `takeBack` is the command that undoes this lesson alone. It is null once memory no longer has the lesson. */
export type Learned = Pick<Lesson, 'id' | 'text' | 'project' | 'dir' | 'evidence' | 'replaced'> & {
  takeBack: string | null
}

/** Whether a run consolidated memory, as opposed to doing what the person asked, such as an undo. */
export const isDream = ({ label }: JournalEntry): boolean => label === 'night' || label === 'consolidate'

export const dayOfRun = ({ day, time }: JournalEntry): string => day ?? dayOf(time)

/** The runs that consolidated memory on `day` or later, newest first. */
export function dreamsSince(run: Run, day: string): JournalEntry[] {
  const recent = history(run, Infinity, addDays(day, -1))
  return recent.filter((entry) => isDream(entry) && dayOfRun(entry) >= day)
}

/** The lessons that these runs saved without the person's tick. `entries` come newest first. */
export function learnedIn(run: Run, entries: JournalEntry[]): Learned[] {
  // A lesson that was saved twice is listed once, with its later wording.
  const saved = new Map<string, Lesson>()
  for (const entry of entries.toReversed()) {
    const unattended = entry.steps.filter((step) => !step.ticked)
    const transitions = unattended.flatMap((step) => transitionsOf(run, entry.id, step))
    for (const { after } of transitions.filter(isNewlySaved)) saved.set(after.id, after)
  }
  if (!saved.size) return []

  const lessonsNow = new Map(ledger(run).map((lesson) => [lesson.id, lesson]))
  return [...saved.values()].map(({ id, text, project, dir, evidence, replaced }) => {
    const now = lessonsNow.get(id)
    const isStillSaved = now?.status === 'saved' && now.text === text
    const takeBack = isStillSaved ? lastingCommand('undo', id) : null
    return { id, text, project, dir, evidence, replaced, takeBack }
  })
}

/** A lesson that was saved already is news again when it replaces another wording. */
function isNewlySaved({ before, after }: Transition): boolean {
  if (after.status !== 'saved') return false
  return before?.status !== 'saved' || after.replaced !== before.replaced
}

/** A list item with the lesson, where it came from, and how to take it back. */
export function learnedLine(run: Run, lesson: Learned): string {
  const { text, evidence, replaced, takeBack } = lesson
  const details = [nameOf(lesson)]
  const lastQuote = evidence.at(-1)
  if (lastQuote) details.push(`${dayOf(lastQuote.time)} “${clip(lastQuote.quote, 120)}”`)
  if (replaced) details.push(run.t`instead of "${clip(replaced, 80)}"`)
  const ending = takeBack ? `${run.t`To take it back:`} \`${takeBack}\`` : run.t`Taken back`
  return `${bullet(text)} (${details.map(inline).join('; ')}). ${ending}`
}

/** The reminders that dream added by itself on `day` or later, and that are still there. */
export function remindersSince(run: Run, day: string, project?: string): Guard[] {
  return remindersIn(run, project).filter(({ isAuto, since }) => isAuto && since && dayOf(since) >= day)
}

export const removalOf = ({ id }: Guard): string => lastingCommand('guard', 'remove', id)

/** A list item with a new reminder, when it speaks, and how to remove it. */
export function reminderLine(run: Run, guard: Guard): string {
  const where = guard.project ? tilde(guard.project) : run.t`All projects`
  const details = [where, run.show(whenItSpeaks(guard))].map(inline).join('; ')
  const title = run.t`New reminder: ${guard.reason}`
  return `${bullet(title)} (${details}). ${run.t`To remove it:`} \`${removalOf(guard)}\``
}
