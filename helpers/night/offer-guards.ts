// The phase of a night that offers a guard for a rule that was loaded and ignored, and that CLAUDE.md did not cure.
import { isSaved, repeatsOf } from '../lesson.ts'
import { flawOf, guardOffer, newGuard, readGuards } from '../lessons/guards.ts'
import { ledger } from '../lessons/ledger.ts'
import { storedGlob, storedWords } from '../lessons/targets.ts'
import { projectOf } from '../projects/projects.ts'
import { enqueue } from '../review/queue.ts'
import { forReview } from '../review/waiting.ts'
import type { Run } from '../run.ts'
import { isCall, replay } from '../sources/calls.ts'
import { activityIn } from './reminders.ts'

export function offerGuards(run: Run): void {
  const onlyProject = run.project && projectOf(run, run.project)
  const inScope = ledger(run).filter(({ project }) => !onlyProject || project === onlyProject)
  const existingIds = new Set(readGuards(run).map(({ id }) => id))
  for (const lesson of inScope) {
    const { id, text, needsGuard, stop } = lesson
    if (!needsGuard || !stop || !isSaved(lesson)) continue
    const project = lesson.project ?? repeatsOf(lesson)[0]?.project
    if (!project) continue
    const target = stop.command ? { words: storedWords(stop.command) } : { path: storedGlob(stop.path ?? '', project) }
    const guard = newGuard({ project, ...target, reason: text, mode: 'deny', lesson: id })
    if (flawOf(guard) || existingIds.has(guard.id)) continue

    const past = replay(guard, activityIn(run, project).filter(isCall))
    // The model named the command. Only the history shows that Claude has run it.
    if (!past.calls) continue
    // The queue knows an offer that was made before, so each is made only once.
    const queued = enqueue(run, lesson, [guardOffer(lesson, guard, past, repeatsOf(lesson))])
    for (const item of queued) run.say(forReview(item))
  }
}
