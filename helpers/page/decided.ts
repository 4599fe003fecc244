// The review items that the person has decided, each with what happened to it and what holds now.
import type { Op } from '../changes.ts'
import { history } from '../journal/journal.ts'
import { isSaved } from '../lesson.ts'
import { lessonById } from '../lessons/ledger.ts'
import type { Place } from '../locations.ts'
import { type Phrase, part, phrase } from '../phrases.ts'
import { outcomes } from '../review/queue.ts'
import { type Decision, readQueue } from '../review/review-items.ts'
import { standingOf } from '../review/standing.ts'
import type { Run } from '../run.ts'
import type { Step } from '../steps.ts'
import { addDays, byTime, dayOf } from '../text/days.ts'

const MAX_DECIDED = 50
const OUTCOME_ORDER: Decision['how'][] = ['not applied', 'rejected', 'accepted']

/** `holds` says that the item was applied, and is still in effect. */
type Result = { outcome: Phrase; now: Phrase; holds: boolean }
/** `op` is what an accepted item did, while the journal still has it. */
export type Decided = Decision & Result & { op?: Op }

/** What was decided on `day` or later. */
export function decidedSince(run: Run, day: string, inScope: (place: Place) => boolean): Decided[] {
  const decisions = Object.entries(readQueue(run).decided).map(([id, decision]) => ({ ...decision, id }))
  const recent = decisions.filter((decision) => dayOf(decision.time) >= day && inScope(decision))
  if (!recent.length) return []
  // The stored order means nothing, since JavaScript lists a key that is all digits, as some ids are, before the others.
  const newest = recent.sort(byTime).slice(-MAX_DECIDED).sort(byOutcomeAndText)

  const steps = history(run, Infinity, addDays(day, -1)).flatMap((entry) => entry.steps)
  const outcomeOf = outcomes(run)
  return newest.map(({ id, ...decision }) => {
    const outcome = outcomeOf(id) ?? decision.how
    if (decision.how !== 'accepted') return { ...decision, outcome, now: phrase`Nothing was changed`, holds: false }
    const step = steps.find(({ ticked }) => ticked?.some((item) => item.id === id))
    const op = step?.ticked?.find((item) => item.id === id)?.op
    return { ...decision, ...resultOfAccepted(run, id, outcome, step), op }
  })
}

function byOutcomeAndText(a: Decision, b: Decision): number {
  return OUTCOME_ORDER.indexOf(a.how) - OUTCOME_ORDER.indexOf(b.how) || a.text.localeCompare(b.text)
}

/** `step` is the step of the journal that applied the item. There is none if memory said it already. */
function resultOfAccepted(run: Run, id: string, outcome: Phrase, step?: Step): Result {
  const item = step?.ticked?.find((ticked) => ticked.id === id)
  // A line that the person wrote, or a fuller wording, is saved under another id than it had in review.
  const saved = step?.lessons?.find(({ after }) => isSaved(after) && after.text === item?.text)?.after
  const lessonId = saved?.id ?? item?.lesson ?? id
  const isItsText = (text: string): boolean => !item || text === item.text
  const standing = standingOf(run, lessonId, isItsText)
  const isLesson = Boolean(saved ?? lessonById(run, id))

  const isSavedAgain = isLesson && standing?.holds
  if (step?.undone && !isSavedAgain) {
    const now = isLesson ? phrase`Claude does not have it` : phrase`The change was taken back`
    return { outcome: phrase`accepted, then ${part('undone')}`, now, holds: false }
  }
  if (standing && !standing.current) return { outcome, now: phrase`Claude does not have it`, holds: false }
  return { outcome: 'accepted', now: isLesson ? phrase`Claude has it` : phrase`The change is in place`, holds: true }
}
