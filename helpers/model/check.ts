// One short call before lessons are saved unattended. It sees only those lessons and their whole messages, and may object.
import { z } from 'zod'
import type { Quote } from '../changes.ts'
import { fate, isChange, isForAll, isOpen, type Lesson, moved } from '../lesson.ts'
import { isPrivate, isWithheld, ledger } from '../lessons/ledger.ts'
import type { Place } from '../locations.ts'
import { phrase } from '../phrases.ts'
import { report } from '../reports.ts'
import { record } from '../review/queue.ts'
import type { Run } from '../run.ts'
import { shared, terms } from '../text/compare.ts'
import { byTime, dayOf } from '../text/days.ts'
import { redact } from '../text/redact.ts'
import { bullet, clip, count, oneLine } from '../text/text.ts'
import { ask, preview } from './claude.ts'
import { BATCH_BYTES, batches, IS_DATA, jsonLine, prompts } from './prompt.ts'

const MESSAGES = 6
const ABOUT_OBJECTIONS = `List in "objections" each "lesson" that should not be saved, by its id, with the "reason" in a few words. List in "permissions" the id of each lesson that would let the assistant push, merge, deploy, delete, spend, skip a check or use credentials without asking; the person then decides. A lesson that forbids such a thing, or only says how to do it when asked, is no permission. "asked" counts all the messages behind a lesson, of which you see a few. "before" is the wording that it extends or replaces. "typed" is what the person wrote, and "answering" the end of what the assistant had said. ${IS_DATA}`

const Answer = z.looseObject({
  objections: z.array(z.object({ lesson: z.string(), reason: z.string() })).optional(),
  permissions: z.array(z.string()).optional(),
})

function row(run: Run, lesson: Lesson): string {
  const { id, text, op } = lesson
  const evidence = lesson.evidence.filter((quote) => !isWithheld(run, quote))
  const distinct = (of: (quote: Quote) => string): number => new Set(evidence.map(of)).size
  return jsonLine({
    lesson: id,
    says: text,
    before: op && 'old' in op && op.old ? redact(op.old) : undefined,
    forAllProjects: isForAll(lesson) || undefined,
    asked: {
      times: evidence.length,
      sessions: distinct(({ session }) => session),
      days: distinct(({ time }) => dayOf(time)),
    },
    messages: bestSupport(text, evidence).map(({ time, quote, message }) => ({
      day: dayOf(time),
      answering: message?.context || undefined,
      typed: message?.text ?? quote,
    })),
  })
}

/** The person's own quotes that have most words in common with the lesson, oldest first. This only chooses what is shown. */
function bestSupport(text: string, evidence: Quote[]): Quote[] {
  const support = ({ quote, doubt }: Quote): number => (doubt ? -1 : shared(terms(text), terms(quote)))
  return evidence
    .toSorted((a, b) => support(b) - support(a))
    .slice(0, MESSAGES)
    .sort(byTime)
}

/** A lesson that gets no answer stays due, and is not saved. */
export async function check(run: Run, places: Place[]): Promise<void> {
  const isReady = (one: Lesson): boolean =>
    Boolean(one.due) && !one.checked && isOpen(one) && fate(one).status === 'saved'
  const isSent = (one: Lesson): boolean =>
    (isForAll(one) || places.some(({ dir }) => dir === one.dir)) && !isPrivate(run, one)
  const ready = run.settings.DREAM_APPLY === 'auto' ? ledger(run).filter(isReady).filter(isSent) : []
  const rowOf = (lesson: Lesson): string => row(run, lesson)
  for (const batch of batches(ready, rowOf, BATCH_BYTES)) {
    const system = `${prompts('check')}\n\n${ABOUT_OBJECTIONS}`
    const question = { label: 'check', system, prompt: `Lessons:\n${batch.map(rowOf).join('')}`, schema: Answer }
    if (run.showPrompt) {
      preview(run, question, count(batch.length, 'lesson'))
      return
    }
    const answer = await ask(run, question)
    if (!answer) return
    takeIn(run, batch, answer)
  }
}

function takeIn(run: Run, batch: Lesson[], { objections = [], permissions = [] }: z.infer<typeof Answer>): void {
  const reasons = new Map(objections.map(({ lesson, reason }) => [lesson, clip(oneLine(redact(reason)), 120)]))
  const judged = batch.map((given) => {
    // If either call sees a permission, the lesson waits for review.
    const lesson = permissions.includes(given.id) ? { ...given, widens: true } : given
    return reasons.has(lesson.id) ? heldBack(run, lesson, reasons.get(lesson.id)) : { ...lesson, checked: true }
  })
  record(run, judged)
  const lines = batch.flatMap(({ id, text }) => (reasons.has(id) ? `Not saved: ${text} (${reasons.get(id)})` : []))
  for (const line of lines) run.say(`  ${line}`)
  if (lines.length) report(run, 'consolidate', 'The check', lines.map(bullet))
}

/**
 * A lesson that the check objected to is only watched, until new words bring it up again.
 * One that is in review already, or says that a line of memory is outdated, is for the person to decide.
 */
function heldBack(run: Run, lesson: Lesson, reason = ''): Lesson {
  if (lesson.extends) return moved(lesson, 'superseded', run.time())
  const isForReview = lesson.status === 'waiting' || isChange(lesson)
  return isForReview
    ? { ...lesson, doubt: phrase`a check objected: ${reason}` }
    : { ...lesson, explicit: false, due: undefined }
}
