// The phase of a night that counts how often lessons were kept, and adds or offers the reminders that they have earned.
import type { Change, Guard } from '../changes.ts'
import { commitGuards } from '../journal/commit.ts'
import { hasAgreed } from '../journal/consent.ts'
import { reminderLine, removalOf } from '../journal/learned.ts'
import { savedAt } from '../journal/transitions.ts'
import { isLive, isSaved, type Lesson, quotesAlone, repeatsOf } from '../lesson.ts'
import { isReminder, readGuards, replayed, targetOf } from '../lessons/guards.ts'
import { type Counts, isCountable, readCounts, recount, saveCounts, sinceSaved } from '../lessons/kept.ts'
import { ledger } from '../lessons/ledger.ts'
import { type Known, prohibition, projectsOf, proposedReminder } from '../lessons/proposals.ts'
import { momentsOf, replayReminder } from '../lessons/replay.ts'
import { whenItSpeaks } from '../lessons/targets.ts'
import { hasCondition } from '../moments.js'
import { inWords, part, phrase } from '../phrases.ts'
import { isExcluded } from '../projects/exclusions.ts'
import { instructionFiles } from '../projects/instructions.ts'
import { memoryDir } from '../projects/memory-dir.ts'
import { projectOf } from '../projects/projects.ts'
import { writeEntry } from '../review/diary-entries.ts'
import { enqueue, settle } from '../review/queue.ts'
import { readQueue } from '../review/review-items.ts'
import { forReview } from '../review/waiting.ts'
import { cached, type Run } from '../run.ts'
import { type Activity, activityOf, isCall } from '../sources/calls.ts'
import { hash } from '../text/text.ts'
import { hasLostItsLine, updateGuards } from './follow-lessons.ts'
import { noteGiven, readGiven, saveStamp } from './given-reminders.ts'

/** Reading the transcripts is slow. Without new calls, it is done only if a lesson, a reminder or a setting has changed. */
export function tendReminders(run: Run, mayHaveNewCalls: boolean): void {
  const withMoment = ledger(run).filter((lesson) => isSaved(lesson) && (lesson.remind || lesson.stop))
  const lessons = withMoment.filter((lesson) => !hasLostItsLine(run, lesson))
  if (!lessons.length && !readGuards(run).some(isReminder)) return
  if (!mayHaveNewCalls && readGiven(run).stamp === stampOf(run, lessons)) return

  // A lesson may have moved or ended tonight.
  updateGuards(run)
  const counts: Counts[] = []
  for (const lesson of lessons) {
    for (const project of projectsOf(lesson).filter((one) => isInScope(run, one))) {
      counts.push(...considerLesson(run, lesson, project))
    }
  }
  counts.push(...countReminders(run))
  saveCounts(run, withOtherProjects(run, counts))
  if (!run.project) saveStamp(run, stampOf(run, lessons))
}

/** Changes whenever the same calls could lead to another result. */
function stampOf(run: Run, lessons: Lesson[]): string {
  const { DREAM_REMIND, DREAM_APPLY } = run.settings
  const facts = lessons.map((one) => [one.id, one.remind, one.stop, repeatsOf(one).length, hasAgreed(run, one.dir)])
  const reminders = readGuards(run).filter(isReminder)
  return hash(DREAM_REMIND, DREAM_APPLY, facts, ...reminders.map(({ id }) => id))
}

function isInScope(run: Run, project: string | null): boolean {
  if (run.project) return project === projectOf(run, run.project) && !isExcluded(run, project)
  return !project || !isExcluded(run, project)
}

/** Gives a lesson a reminder in one project, if it has earned one. Returns its counts, unless a reminder now has them. */
function considerLesson(run: Run, lesson: Lesson, project: string): Counts[] {
  const isCountedByReminder = (): boolean => remindersOf(run, lesson, project).some(isCountable)
  if (isCountedByReminder()) return []
  const known = knownOf(run, lesson, project)
  const proposed = proposedReminder(lesson, project, known)
  const forbidden = prohibition(lesson, project, known)
  const countable = [proposed, forbidden].find((guard) => guard && isCountable(guard))
  const counts = countable && recount(run, countable, momentsOf(countable, known.activity), lesson)

  const rate = counts && sinceSaved(counts)
  const hasFailed = repeatsOf(lesson).length > 0 || Boolean(rate && rate.kept < rate.moments)
  // In review, a prohibition is offered a guard that stops the call, and a second offer would only crowd that.
  const reminder = proposed ?? (mayAdd(run, project) ? forbidden : undefined)
  if (reminder && (hasCondition(reminder) || hasFailed)) give(run, lesson, reminder)

  return counts && !isCountedByReminder() ? [counts] : []
}

function knownOf(run: Run, lesson: Lesson, project: string): Known {
  const ownWords = lesson.evidence.filter(({ doubt }) => !doubt).map(({ quote }) => quote)
  const files = cached(run, `instructions ${project}`, () => [...instructionFiles(run, project, true).values()])
  // A lesson's text is the model's, unless the person has reworded it.
  const ownText = lesson.edited ? [lesson.text] : []
  return { texts: [...ownWords, ...ownText, ...files], activity: activityIn(run, project) }
}

/** What Claude did in a project, or in all, up to the end of the run's day. */
export function activityIn(run: Run, project: string | null): Activity[] {
  const all = cached(run, 'activity', () => activityOf(run))
  if (!project) return all
  return cached(run, `activity ${project}`, () => {
    const calls = all.filter(isCall).filter((call) => call.project === project)
    const sessions = new Set(calls.map(({ session }) => session))
    return all.filter(({ session }) => sessions.has(session))
  })
}

/** The ids of a lesson, and of those that became a part of it when they moved out of their projects. */
function idsOf(run: Run, { id }: Lesson): string[] {
  const parts = ledger(run).filter((one) => one.movedTo === id && !isLive(one))
  return [id, ...parts.flatMap((one) => idsOf(run, one))]
}

/** The lesson's reminders that hold in a project. With null, it is all of them. */
function remindersOf(run: Run, lesson: Lesson, project: string | null): Guard[] {
  const own = readGuards(run).filter((guard) => isReminder(guard) && guard.lesson === lesson.id)
  return own.filter((guard) => !project || !guard.project || guard.project === project)
}

/** A reminder for all projects needs the consent that covers them all. */
function mayAdd(run: Run, project: string | null): boolean {
  const { DREAM_REMIND, DREAM_APPLY } = run.settings
  if (DREAM_REMIND !== 'auto' || DREAM_APPLY !== 'auto') return false
  return Boolean(run.dry) || hasAgreed(run, (project && memoryDir(run, project)) ?? '')
}

/** Adds or offers a reminder, unless the lesson has one or the person has turned one down. */
function give(run: Run, lesson: Lesson, reminder: Guard): void {
  if (run.settings.DREAM_REMIND === 'off') return
  if (remindersOf(run, lesson, reminder.project).length || isStopped(run, reminder)) return

  const ids = idsOf(run, lesson)
  const present = new Set(readGuards(run).map(({ id }) => id))
  const waiting = new Set(readQueue(run).items.map(({ id }) => id))
  const absent = readGiven(run).given.filter((one) => ids.includes(one.lesson) && !present.has(one.guard))
  // One that is neither there nor waiting in review was removed, undone or rejected.
  if (absent.some(({ offer = '' }) => !waiting.has(offer))) return

  const offered = absent.filter((one) => one.lesson === lesson.id && one.project === reminder.project)
  const offers = offered.flatMap(({ offer }) => offer ?? [])
  if (mayAdd(run, reminder.project)) {
    add(run, reminder)
    settle(run, offers)
  } else if (!offers.length) {
    offer(run, lesson, reminder)
  }
}

/** `deny` and `ask` win over a reminder, so one at the same command or path would never speak. */
function isStopped(run: Run, reminder: Guard): boolean {
  const stoppers = readGuards(run).filter((guard) => !isReminder(guard) && targetOf(guard) === targetOf(reminder))
  return stoppers.some(({ project }) => !project || project === reminder.project)
}

function add(run: Run, reminder: Guard): void {
  const guard = { ...reminder, isAuto: true, since: savedAt(run) }
  commitGuards(run, [guard])
  noteGiven(run, guard)
  run.changes++
  run.say(`New reminder, ${inWords(whenItSpeaks(guard))}: ${guard.reason}\n  To remove it: ${removalOf(guard)}`)
  writeEntry(run, 'learned', [reminderLine(run, guard)])
}

function offer(run: Run, lesson: Lesson, guard: Guard): void {
  const replay = replayReminder(guard, activityIn(run, guard.project))
  const change: Change = {
    op: { op: 'guard', guard, replay },
    lesson: lesson.id,
    text: lesson.text,
    kind: lesson.kind,
    evidence: quotesAlone(lesson),
    doubt: phrase`for a reminder ${part(whenItSpeaks(guard))}; ${part(replayed(replay))}`,
    key: `reminder ${guard.id}`,
  }
  for (const item of enqueue(run, lesson, [change])) {
    noteGiven(run, guard, item.id)
    run.say(forReview(item))
  }
}

/** The counts of the reminders that are there, whoever added them. */
function countReminders(run: Run): Counts[] {
  const lessons = new Map(ledger(run).map((lesson) => [lesson.id, lesson]))
  const reminders = readGuards(run).filter((guard) => isReminder(guard) && isInScope(run, guard.project))
  return reminders.filter(isCountable).map((guard) => {
    const moments = momentsOf(guard, activityIn(run, guard.project))
    return recount(run, guard, moments, lessons.get(guard.lesson ?? ''))
  })
}

/** A run for one project has read no other's calls, so it keeps the counts that it did not make. */
function withOtherProjects(run: Run, counts: Counts[]): Counts[] {
  if (!run.project) return counts
  const made = new Set(counts.map(({ guard }) => guard))
  return [...readCounts(run).filter(({ guard }) => !made.has(guard)), ...counts]
}
