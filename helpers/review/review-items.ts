// What can wait for review, and the file that holds it. A waiting lesson is in the ledger; all else is in queue.json.
import * as z from 'zod/v3'
import type { Axes } from '../../score.ts'
import { type Offered, Op, Quote } from '../changes.ts'
import type { Stumble } from '../lesson.ts'
import { wasLesson } from '../lessons/format-1.ts'
import { underOneName } from '../lessons/ledger.ts'
import type { Place } from '../locations.ts'
import { cached, type Run } from '../run.ts'

export type Item = Offered &
  (
    | { tag: 'lesson'; lesson: string; axes?: Axes; score?: number; stumble?: Stumble }
    /** Offers a saved lesson for an instruction file or a guard. Turning it down says nothing against the lesson. */
    | { tag: 'offer'; lesson: string }
    /** With `auto`, it needs no decision, and waits only until the person lets dream write in its store. */
    | { tag: 'chore'; auto?: boolean }
    /** A line that the person wrote into DREAMS.md. */
    | { tag: 'written' }
  )

/** What the person did with a review line, so that an old copy of DREAMS.md cannot do it again. */
export type Decision = Place & { how: 'accepted' | 'rejected' | 'not applied'; text: string; time: string }
/** `settled` has the ids of past chores. It keeps one from being offered or applied twice, even after it is undone. */
export type Queue = { items: Item[]; settled: string[]; decided: Record<string, Decision> }

const text = z.string()
const StoredQueue = z.object({
  items: z.array(z.object({ id: text, dir: text, text, op: Op, evidence: z.array(Quote) })),
  settled: z.array(text),
  decided: z.record(z.object({ how: z.enum(['accepted', 'rejected', 'not applied']), text, time: text })),
})

/** Released versions stored no tag. */
export function tagged(item: Offered & { auto?: boolean }): Item {
  const { id, lesson, key, text } = item
  if (lesson) return { ...item, lesson, tag: lesson === id ? 'lesson' : 'offer' }
  return key === text ? { ...item, tag: 'written' } : { ...item, tag: 'chore' }
}

export function readQueue(run: Run): Queue {
  return cached(run, 'queue', () => {
    const empty: Queue & { version?: number } = { items: [], settled: [], decided: {} }
    const { items, settled, decided, version } = run.readState('queue.json', empty, StoredQueue)
    const own = version === 1 ? items.filter((item) => !wasLesson(item)) : items
    return { items: underOneName(own.map(tagged)), settled, decided }
  })
}

export function saveQueue(run: Run, queue: Queue): void {
  run.saveState('queue.json', queue)
  run.cache.delete('queue')
}
