// Finds what has been done about each rule that the person had to repeat, and whether it helped.
import path from 'node:path'
import type { Guard } from '../changes.ts'
import { history } from '../journal/journal.ts'
import { isSaved, type Lesson } from '../lesson.ts'
import { stands } from '../lessons/find-line.ts'
import { isReminder, readGuards } from '../lessons/guards.ts'
import { ledger } from '../lessons/ledger.ts'
import { statePath, tilde } from '../locations.ts'
import { type Failing, failing } from '../memory/failing-rules.ts'
import { type Phrase, phrase } from '../phrases.ts'
import { type Run, unlessUnreadable } from '../run.ts'
import type { Step } from '../steps.ts'
import { addDays, byTime, dayOf } from '../text/days.ts'

/** `time` is empty if the journal no longer says when it was done. */
type Done = { what: Phrase; time: string }
export type Remedy = Done & { repeatsSince: number }
/** A rule is open while there is something to do: nothing was done yet, or it was repeated after the last remedy. */
export type Repeated = Failing & { remedies: Remedy[]; isOpen: boolean }
type TimedStep = Step & { time: string }

/** The open rules come first. */
export function repeatedRules(run: Run, project?: string): Repeated[] {
  const rules = failing(run, project)
  if (!rules.length) return []
  const [firstRepeat] = rules.flatMap(({ repeats }) => repeats).sort(byTime)
  const steps = stepsSince(run, firstRepeat.time)
  const all = rules.map((rule) => withRemedies(run, rule, steps))
  return [...all.filter(({ isOpen }) => isOpen), ...all.filter(({ isOpen }) => !isOpen)]
}

/** The steps that have not been undone, newest first. */
function stepsSince(run: Run, time: string): TimedStep[] {
  // The journal is searched by the day in UTC, which may be a day behind.
  const entries = history(run, Infinity, addDays(dayOf(time), -1))
  return entries.flatMap((entry) => {
    const standing = entry.steps.filter(({ undone }) => !undone && !entry.undone)
    return standing.map((step) => ({ ...step, time: entry.time }))
  })
}

function withRemedies(run: Run, rule: Failing, steps: TimedStep[]): Repeated {
  const lesson = ledger(run).find((one) => isSaved(one) && one.dir === rule.dir && one.text === rule.text)
  const done = lesson ? doneFor(run, lesson, steps).sort(byTime) : []
  const remedies = done.map((one) => {
    const later = rule.repeats.filter(({ time }) => one.time && time > one.time)
    return { ...one, repeatsSince: later.length }
  })
  const last = remedies.at(-1)
  const isSettled = last ? last.repeatsSince === 0 : rule.next.step === 'guarded'
  return { ...rule, remedies, isOpen: !isSettled && rule.next.step !== 'repaired' }
}

function doneFor(run: Run, lesson: Lesson, steps: TimedStep[]): Done[] {
  const guards = readGuards(run).filter((guard) => guard.lesson === lesson.id)
  const done = guards.map((guard) => guarding(guard, steps))

  for (const step of steps) {
    const file = fileThatGained(run, lesson, step)
    if (file) done.push({ what: phrase`Put in ${tilde(file)}`, time: step.time })
  }

  if (lesson.edited) done.push({ what: phrase`Reworded`, time: lesson.edited })
  return done
}

function guarding(guard: Guard, steps: TimedStep[]): Done {
  if (isReminder(guard)) return { what: phrase`A reminder was added`, time: guard.since ?? '' }
  const adding = steps.find(({ dir, edits }) => {
    return (
      dir === statePath() && edits.some(({ before, after }) => after?.includes(guard.id) && !before?.includes(guard.id))
    )
  })
  return { what: phrase`A guard was added`, time: adding?.time ?? '' }
}

/** The instruction file to which this step added the lesson, if the file still has it. */
function fileThatGained(run: Run, lesson: Lesson, step: TimedStep): string | undefined {
  if (!step.outside || step.dir === statePath()) return undefined
  if (lesson.project && step.project && step.project !== lesson.project) return undefined
  const edit = step.edits.find(({ before, after }) => stands(after ?? '', lesson) && !stands(before ?? '', lesson))
  if (!edit) return undefined
  // The step that first saved a lesson, or that reworded it, also adds its words to a file.
  const own = step.lessons?.find(({ after }) => after.id === lesson.id)
  if (own && (own.before?.status !== 'saved' || own.before.text !== own.after.text)) return undefined
  const file = path.resolve(step.dir, edit.file)
  return stands(unlessUnreadable(run, file) ?? '', lesson) ? file : undefined
}
