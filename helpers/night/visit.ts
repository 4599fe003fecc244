// One store's turn in consolidation, and the two ways in which it ends for a change: it is applied, or put in review.

import type { Change, Op } from '../changes.ts'
import { agree, hasAgreed } from '../journal/consent.ts'
import { colored, patch } from '../journal/diffs.ts'
import { write } from '../journal/write.ts'
import { fate, isForAll, isForGood, isOpen, type Lesson, saysSame } from '../lesson.ts'
import { ledger, lessonById } from '../lessons/ledger.ts'
import { type Place, tilde } from '../locations.ts'
import { type Plan, plan } from '../memory/edit.ts'
import { isArchiving } from '../memory/fit.ts'
import { gauge, load } from '../memory/load-limit.ts'
import { readStore } from '../memory/read-store.ts'
import { INDEX, indexLines, type Store, textOf } from '../memory/store.ts'
import { targets } from '../memory/store-links.ts'
import { inWords, type Phrase } from '../phrases.ts'
import { enqueue, record, settle } from '../review/queue.ts'
import { type Item, readQueue } from '../review/review-items.ts'
import { undecided } from '../review/review-lines.ts'
import { forReview, itemOf } from '../review/waiting.ts'
import type { Run } from '../run.ts'
import { commandLine } from '../shell.ts'
import { color, count } from '../text/text.ts'
import { askToAgree, without } from './first-consent.ts'
import { reject } from './ticks.ts'

const OFFERS_PER_STORE = 5

export type Visit = {
  place: Place
  /** The lines of its report. */
  lines: string[]
  /** The plans that were applied. */
  plans: Plan[]
  /** Someone is at the terminal, and has not been asked yet whether dream may write here. */
  mayAsk: boolean
  /** A catch-up shows what it would change, even with nobody to ask. */
  showsDiff: boolean
  /** It has put something in review. */
  hasQueued?: boolean
}

/** Applies changes if dream may write in their store, and returns whether it may. */
export async function carryOut(run: Run, visit: Visit, store: Store, changes: Change[]): Promise<boolean> {
  const planned = plan(run, store, changes)
  const { edits } = planned
  const mayWrite = hasAgreed(run, store.dir) || Boolean(run.dry)
  if (!mayWrite && visit.mayAsk && edits.length) {
    visit.mayAsk = false
    const consent = await askToAgree(run, store, changes)
    if (consent) {
      // The drops are recorded first, so that a kill in between cannot leave a dropped lesson to be saved.
      rejectDropped(run, consent.dropped)
      agree(run, consent.scope === 'all' ? undefined : store.dir)
      // Claude may have written memory while the person was reading.
      return carryOut(run, visit, readStore(run, visit.place), without(changes, consent.dropped))
    }
  }
  const isOnlyShown = mayWrite ? run.dry : visit.showsDiff
  if (isOnlyShown && edits.length) run.say(`${color.bold(tilde(store.dir))}\n${colored(patch(edits))}`)
  if (!mayWrite) return false

  const done = write(run, planned)
  if (done.length) visit.plans.push(planned)
  run.changes += done.length
  visit.lines.push(...done.map((note) => inWords(note)))
  for (const [change, reason] of planned.unfit) setAside(run, visit, change, reason)
  return true
}

/** A lesson that did not fit is offered as a new line. A chore is dropped. */
function setAside(run: Run, visit: Visit, change: Change, doubt: Phrase): void {
  const lesson = change.lesson && lessonById(run, change.lesson)
  if (lesson) {
    putInReview(run, visit, [{ ...lesson, doubt, due: undefined, extends: undefined, op: { op: 'add' } }])
    return
  }
  visit.lines.push(`Not applied, because ${inWords(doubt)}: ${change.text}`)
  if ('id' in change) settle(run, [String(change.id)])
}

function rejectDropped(run: Run, ids: Set<string>): void {
  if (!ids.size) return
  const lessons = ledger(run).filter(({ id }) => ids.has(id))
  // An offer to save the same words for all projects would bring the lesson back.
  const offers = ledger(run).filter((one) => isForAll(one) && isOpen(one) && lessons.some((own) => saysSame(own, one)))
  const items = [...lessons, ...offers].map((lesson) => itemOf(lesson, run.day))
  reject(run, items)
  run.rejected += ids.size
  run.say(color.dim(`To save ${ids.size > 1 ? 'them' : 'it'} after all: ${commandLine('promote', '--accept', ...ids)}`))
}

/** A lesson that is still `due` there is saved as soon as dream may write. */
export function putInReview(run: Run, visit: Visit, lessons: Lesson[]): void {
  const waiting = (lesson: Lesson): Lesson => ({ ...lesson, status: 'waiting' })
  record(run, lessons.map(waiting))
  for (const lesson of lessons.filter(({ status }) => status !== 'waiting'))
    reportQueued(visit, { text: lesson.text, doubt: fate(waiting(lesson)).doubt })
}

function reportQueued(visit: Visit, item: Pick<Change, 'text' | 'doubt'>): void {
  visit.lines.push(forReview(item))
  visit.hasQueued = true
}

/** Queues every offer for a lesson, and a few chores. The other chores come up again on a later night. */
export function offer(run: Run, visit: Visit, changes: Change[]): void {
  const { place } = visit
  const isFitQueued = readQueue(run).items.some(({ dir, op }) => dir === place.dir && op.op === 'fit')
  // A lesson may have been dropped since its offer was made.
  const rejected = ledger(run).filter(isForGood)
  const chosen = without(changes, new Set(rejected.map(({ id }) => id))).filter(
    ({ op, lesson }, n) => (lesson || n < OFFERS_PER_STORE) && !(op.op === 'fit' && isFitQueued),
  )
  if (chosen.length) for (const item of enqueue(run, place, chosen)) reportQueued(visit, item)
}

/** The chores that were queued only because dream might not write here yet, once they can be applied or asked about. */
export function agreedChores(run: Run, { place, mayAsk }: Visit): Item[] {
  const mayWrite = run.settings.DREAM_APPLY === 'auto' && (hasAgreed(run, place.dir) || mayAsk || run.dry)
  const isWaiting = (item: Item): boolean => item.dir === place.dir && item.tag === 'chore' && Boolean(item.auto)
  return mayWrite && readQueue(run).items.some(isWaiting) ? undecided(run).filter(isWaiting) : []
}

/** Counts what was applied, and checks the store as it now is on disk. */
export function summary(run: Run, { place, plans }: Visit): string {
  const store = readStore(run, place)
  const ops = plans.flatMap(({ applied }) => applied.filter(({ note }) => note).map(({ op }) => op))
  const total = (...names: Op['op'][]): number => ops.filter((op) => names.includes(op)).length
  const archivedToFit = plans.flatMap(({ moved }) => moved.filter(isArchiving)).length
  const counts = [
    `${total('add')} added`,
    `${total('reword', 'replace', 'mirror', 'index', 'extract')} updated`,
    `${total('archive', 'retire', 'shelve') + archivedToFit} archived`,
    `${count(total('supersede'), 'conflict')} resolved`,
  ]
  const links = indexLines(store).flatMap(({ text }) => targets(store, text))
  const dead = links.filter(({ alive }) => !alive)
  return `${counts.join(', ')}. Index ${gauge(load(textOf(store, INDEX)))}, ${count(dead.length, 'dead link')}.`
}
