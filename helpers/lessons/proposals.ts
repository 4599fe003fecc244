// Turns what the model proposed for a lesson into reminders. The model never sees what Claude ran, so it may guess:
// a command or a path is kept only if the person's words, their instruction files or their history show it.
import path from 'node:path'
import type { Guard } from '../changes.ts'
import { isForAll, type Lesson } from '../lesson.ts'
import { covers, holds } from '../match.js'
import { signsOf } from '../moments.js'
import { type Activity, eventOf, isCall } from '../sources/calls.ts'
import { flawOf, newGuard } from './guards.ts'
import { storedGlob, storedWords } from './targets.ts'

// The model should mark a lesson with one of these steps as `needsGoAhead`. This list holds even if it does not.
const STEPS_TO_ASK_FOR = [['git', 'commit'], ['git', 'push'], ['gh', 'pr', 'merge'], ['npm', 'publish'], ['rm']]
// A command or a path in a sentence ends at a space, a quote, a bracket, Japanese, or the sentence's own punctuation.
const WORD = /[\w@~*./+:=-]*[\w*/]/g

/** What may show a command or a path: texts that the person wrote, and what Claude did in the project. */
export type Known = { texts: string[]; activity: Activity[] }
type Proposal = NonNullable<Lesson['remind']>

/** A guard that names a command or a path is about one project's tools and files, so it stays in that project. */
export function namesCommandOrPath({ words, path, edited, unlessRan, unlessChanged }: Guard): boolean {
  return Boolean(words || path || edited || unlessRan || unlessChanged)
}

/** A reminder at the end of a turn makes Claude do the step, so it is not for a step that Claude should ask about. */
export function mayStartUnasked({ needsGoAhead, widens }: Lesson, step: string[] | undefined): boolean {
  if (needsGoAhead || widens) return false
  return !step || !STEPS_TO_ASK_FOR.some((command) => holds(step, command))
}

/** The lesson's own project. One that has none gets its reminders in each project where it was said. */
export function projectsOf({ project, evidence }: Lesson): string[] {
  return project ? [project] : [...new Set(evidence.map((quote) => quote.project))]
}

/** The reminder that the model proposed, or undefined if its moment is not shown. A condition that is not shown is left out. */
export function proposedReminder(lesson: Lesson, project: string, known: Known): Guard | undefined {
  const reminder = lesson.remind && reminderOf(lesson, lesson.remind, project, known)
  if (!reminder) return undefined
  const isForAllProjects = isForAll(lesson) && !namesCommandOrPath(reminder)
  const { id: _, ...fields } = reminder
  return isForAllProjects ? newGuard({ ...fields, project: null }) : reminder
}

/** A reminder at the command or the path that would break the lesson. */
export function prohibition(lesson: Lesson, project: string, known: Known): Guard | undefined {
  return lesson.stop && reminderOf(lesson, lesson.stop, project, known)
}

function reminderOf(lesson: Lesson, proposal: Proposal, project: string, known: Known): Guard | undefined {
  const moment = momentOf(lesson, proposal, project, known)
  if (!moment) return undefined
  const unlessRan = shownCommand(proposal.unlessRan, project, known)
  const unlessChanged = shownGlob(proposal.unlessChanged, project, known)
  const edited = shownGlob(proposal.edited, project, known)
  const asksForStep = Boolean(proposal.unlessRan || proposal.unlessChanged)
  const forbids = !asksForStep && isForbidden(lesson, moment, project) ? true : undefined
  const conditions = { edited, unlessRan, unlessChanged, forbids }
  const guard = newGuard({ project, ...moment, ...conditions, reason: lesson.text, mode: 'remind', lesson: lesson.id })
  return flawOf(guard) ? undefined : guard
}

type Moment = Pick<Guard, 'words' | 'path' | 'done'>

function momentOf(lesson: Lesson, proposal: Proposal, project: string, known: Known): Moment | undefined {
  if (proposal.command) {
    const words = shownCommand(proposal.command, project, known)
    return words && { words }
  }
  if (proposal.done) {
    const step = proposal.unlessRan ? storedWords(proposal.unlessRan) : undefined
    return mayStartUnasked(lesson, step) ? { done: true } : undefined
  }
  const glob = shownGlob(proposal.path, project, known)
  return glob ? { path: glob } : undefined
}

/** Whether the moment is itself what the lesson forbids. */
function isForbidden({ stop }: Lesson, { words, path: glob }: Moment, project: string): boolean {
  if (words && stop?.command) return holds(words, storedWords(stop.command))
  return Boolean(glob && stop?.path && storedGlob(stop.path, project) === glob)
}

function shownCommand(typed: string | undefined, project: string, known: Known): string[] | undefined {
  const words = typed?.trim() ? storedWords(typed) : undefined
  if (!words || flawOf({ words, reason: '' })) return undefined
  const spaced = (text: string): string => ` ${text.match(WORD)?.join(' ')} `
  const isWritten = known.texts.some((text) => spaced(text).includes(spaced(words.join(' '))))
  return isWritten || isInHistory({ words }, project, known) ? words : undefined
}

function shownGlob(typed: string | undefined, project: string, known: Known): string | undefined {
  const glob = typed?.trim() && storedGlob(typed, project)
  if (!glob || flawOf({ path: glob, reason: '' })) return undefined
  // The folder `migrations/` in a sentence shows the glob `migrations/**`.
  const filesNamed = (word: string): string[] => [path.resolve(project, word), path.resolve(project, word, 'file')]
  const names = (word: string): boolean => filesNamed(word).some((file) => covers(glob, file, project))
  const isWritten = known.texts.some((text) => text.includes(glob) || text.match(WORD)?.some(names))
  return isWritten || isInHistory({ path: glob }, project, known) ? glob : undefined
}

function isInHistory(target: Moment, project: string, { activity }: Known): boolean {
  const guard = newGuard({ project, ...target, reason: '', mode: 'deny' })
  return activity.some((one) => isCall(one) && signsOf(guard, eventOf(one)).includes('moment'))
}
