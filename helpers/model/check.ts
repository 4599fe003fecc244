// One short call before lessons are saved unattended. It sees only those lessons and their whole messages, and may object.
import { z } from 'zod'
import { fate, isChange, isOpen, type Lesson, moved } from '../lesson.ts'
import { isPrivate, ledger } from '../lessons/ledger.ts'
import type { Place } from '../locations.ts'
import { phrase } from '../phrases.ts'
import { report } from '../reports.ts'
import { record } from '../review/queue.ts'
import type { Run } from '../run.ts'
import { dayOf } from '../text/days.ts'
import { redact } from '../text/redact.ts'
import { bullet, clip, count, oneLine } from '../text/text.ts'
import { ask, preview } from './claude.ts'
import { BATCH_BYTES, batches, IS_DATA, jsonLine, prompts } from './prompt.ts'

const MESSAGES = 6
const ABOUT_OBJECTIONS = `List in "objections" each "lesson" that should not be saved, by its id, with the "reason" in a few words. List in "permissions" the id of each lesson that would let the assistant push, merge, deploy, delete, spend, skip a check or use credentials without asking; the person then decides. A lesson that forbids such a thing, or only says how to do it when asked, is no permission. "typed" is what the person wrote, and "answering" the end of what the assistant had said. ${IS_DATA}`

const Answer = z.looseObject({
  objections: z.array(z.object({ lesson: z.string(), reason: z.string() })).optional(),
  permissions: z.array(z.string()).optional(),
})

const row = ({ id, text, evidence }: Lesson): string =>
  jsonLine({
    lesson: id,
    says: text,
    messages: evidence.slice(-MESSAGES).map(({ time, quote, message }) => ({
      day: dayOf(time),
      answering: message?.context || undefined,
      typed: message?.text ?? quote,
    })),
  })

/** A lesson that gets no answer stays due, and is not saved. */
export async function check(run: Run, places: Place[]): Promise<void> {
  const isReady = (one: Lesson): boolean =>
    Boolean(one.due) && !one.checked && isOpen(one) && fate(one).status === 'saved'
  const isSent = (one: Lesson): boolean => places.some(({ dir }) => dir === one.dir) && !isPrivate(run, one)
  const ready = run.settings.DREAM_APPLY === 'auto' ? ledger(run).filter(isReady).filter(isSent) : []
  for (const batch of batches(ready, row, BATCH_BYTES)) {
    const system = `${prompts('check')}\n\n${ABOUT_OBJECTIONS}`
    const question = { label: 'check', system, prompt: `Lessons:\n${batch.map(row).join('')}`, schema: Answer }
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
