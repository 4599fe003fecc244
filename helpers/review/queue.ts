// Puts things in review and takes them out. Each function leaves DREAMS.md up to date.

import type { Change } from '../changes.ts'
import { isOpen, type Lesson, moved } from '../lesson.ts'
import { ledger, saveLessons } from '../lessons/ledger.ts'
import type { Place } from '../locations.ts'
import { type Phrase, part, phrase } from '../phrases.ts'
import type { Run } from '../run.ts'
import { byTime } from '../text/days.ts'
import { redact } from '../text/redact.ts'
import { hash } from '../text/text.ts'
import { refresh } from './refresh.ts'
import { type Decision, type Item, readQueue, saveQueue, tagged } from './review-items.ts'
import { mark, type ReviewLine, reviewLines } from './review-lines.ts'
import { allItems } from './waiting.ts'

const KEEP_DECISIONS = 2000
const KEEP_SETTLED_IDS = 10_000

/** A change's id in review. It is the same each time that the change is found, so the change is offered only once. */
export const idOf = (dir: string, { op, text, evidence, key }: Change): string =>
  hash(dir, key ?? (evidence.length ? [op, text, evidence[0].id] : op)).slice(0, 8)

export const settledIds = (run: Run): Set<string> => new Set(readQueue(run).settled)

/** Those changes that are not queued or settled already, each once. */
export function unqueued<T extends Change>(run: Run, dir: string, changes: T[]): T[] {
  const { items, settled } = readQueue(run)
  const known = new Set([...settled, ...items.map(({ id }) => id)])
  const fresh: T[] = []
  for (const change of changes) {
    if (!known.has(idOf(dir, change))) fresh.push(change)
    known.add(idOf(dir, change))
  }
  return fresh
}

/** Queues chores and offers, and returns those that were new. The queue is shown, so one with a secret is left out. */
export function enqueue(run: Run, { dir, project }: Place, changes: (Change & { auto?: boolean })[]): Item[] {
  const hasNoSecret = ({ op, text }: Change): boolean =>
    [text, ...Object.values(op).flat()].every((one) => redact(String(one)) === String(one))
  const fresh = unqueued(run, dir, changes.filter(hasNoSecret))
  const added = fresh.map((change) => tagged({ ...change, dir, project, day: run.day, id: idOf(dir, change) }))
  const queue = readQueue(run)
  if (added.length) saveQueue(run, { ...queue, items: [...queue.items, ...added] })
  refresh(run)
  return added
}

/** Saves lessons in the ledger, and brings DREAMS.md up to date with them. */
export function record(run: Run, lessons: Lesson[]): void {
  if (!lessons.length) return
  const waited = allItems(run)
  saveLessons(run, lessons)
  refresh(run, waited)
}

/** Takes ids out of review for good, and notes the person's `decisions`. A line that is still open goes too. */
export function settle(run: Run, ids: string[], decisions: Record<string, Decision> = {}): void {
  const hasDecisions = Object.keys(decisions).length > 0
  if (!ids.length && !hasDecisions) return
  const chores = new Set(ids)
  const lessons = ledger(run).filter(({ id }) => chores.has(id))
  for (const { id } of lessons) chores.delete(id)
  saveLessons(
    run,
    lessons.filter(isOpen).map((lesson) => moved(lesson, 'superseded', run.time())),
  )
  const { items, settled, decided } = readQueue(run)
  const allDecisions = Object.entries({ ...decided, ...decisions }).sort(([, a], [, b]) => byTime(a, b))
  if (chores.size || hasDecisions)
    saveQueue(run, {
      items: items.filter(({ id }) => !chores.has(id)),
      settled: [...new Set([...settled, ...chores])].slice(-KEEP_SETTLED_IDS),
      decided: Object.fromEntries(allDecisions.slice(-KEEP_DECISIONS)),
    })
  refresh(run)
}

/** Tells what became of an id that has left review. */
export function outcomes(run: Run): (id?: string) => Phrase | undefined {
  const { decided, settled } = readQueue(run)
  const lessons = new Map(ledger(run).map((one) => [one.id, one]))
  return (id = '') => {
    const how = decided[id]?.how
    const lesson = lessons.get(id)
    const now = lesson && !isOpen(lesson) ? (lesson.why ?? lesson.status) : undefined
    if (how === 'accepted' && now && now !== 'saved') return phrase`accepted, then ${part(now)}`
    return how ?? now ?? (settled.includes(id) ? phrase`settled` : undefined)
  }
}

/** Puts items that the person had accepted back in review. A lesson is already back, through the ledger. */
export function reopen(run: Run, again: Item[]): void {
  const ids = new Set(again.map(({ id }) => id))
  const { items, settled, decided } = readQueue(run)
  saveQueue(run, {
    items: [...items, ...again.filter(({ tag }) => tag === 'offer' || tag === 'chore')],
    settled: settled.filter((id) => !ids.has(id)),
    decided: Object.fromEntries(Object.entries(decided).filter(([id]) => !ids.has(id))),
  })
  const written = again.filter(({ tag }) => tag === 'written').map(({ text }) => text)
  const isOne = ({ id, words }: ReviewLine): boolean => (id ? ids.has(id) : written.includes(words))
  const lines = reviewLines(run).filter((line) => line.mark === 'done' && isOne(line))
  mark(run, lines, ' ')
  refresh(run)
}
