// All that waits for review, as one list in the order that it is offered: lessons from the ledger, the rest from the queue.
import path from 'node:path'
import { axesOf, score } from '../../score.ts'
import { type Change, isFact, unknownTag } from '../changes.ts'
import { fate, isLive, isSaved, type Lesson, newest, quotesAlone, type Stumble } from '../lesson.ts'
import { ledger } from '../lessons/ledger.ts'
import { inWords } from '../phrases.ts'
import type { Run } from '../run.ts'
import { dayOf } from '../text/days.ts'
import { groupBy } from '../text/text.ts'
import { type Item, readQueue } from './review-items.ts'

/** Until such an item is decided, Claude is told something wrong, or nothing. */
export const isUrgent = ({ op }: Item): boolean => ['amend', 'forget', 'move'].includes(op.op)
export const isLesson = ({ tag }: Item): boolean => tag === 'lesson'
export const stumbleOf = (item: Item): Stumble | undefined => (item.tag === 'lesson' ? item.stumble : undefined)

export function itemOf(lesson: Lesson, day: string): Item & { tag: 'lesson' } {
  const { id, dir, project, text, kind, op = { op: 'add' }, relevance = 0.5, time } = lesson
  const evidence = quotesAlone(lesson)
  const axes = evidence.length ? axesOf(relevance, evidence, day) : undefined
  return {
    tag: 'lesson',
    id,
    lesson: id,
    dir,
    project,
    text,
    kind,
    evidence,
    op,
    extends: lesson.extends,
    doubt: fate(lesson).doubt,
    day: dayOf(time),
    axes,
    score: axes && score(axes),
    stumble: lesson.stumble,
  }
}

/** First what is urgent, then the costliest stumble of each project, then lessons, best first, then chores, oldest first. */
export function allItems(run: Run): Item[] {
  const lessons = ledger(run)
  const waiting = lessons.filter(({ status }) => status === 'waiting').map((lesson) => itemOf(lesson, run.day))
  waiting.sort((a, b) => (b.score ?? 0) - (a.score ?? 0) || (b.stumble?.sessions ?? 0) - (a.stumble?.sessions ?? 0))
  const stumbles = waiting.filter(({ stumble }) => stumble)
  const costliest = [...groupBy(stumbles, ({ dir }) => dir).values()].map(([first]) => first)
  const { items } = readQueue(run)
  const byId = new Map(items.length ? lessons.map((one) => [one.id, one]) : [])
  const queued = items.flatMap((item) => asItStands(run, item, byId) ?? [])
  return [...new Set([...queued.filter(isUrgent), ...costliest, ...waiting, ...queued])]
}

/** A queued item with its text as it is to be shown, or undefined if it has lapsed. */
function asItStands(run: Run, item: Item, lessons: Map<string, Lesson>): Item | undefined {
  switch (item.tag) {
    case 'lesson':
    case 'offer': {
      // An offer follows its lesson's wording, and goes with its lesson.
      const lesson = lessons.get(item.lesson)
      if (!lesson || !isLive(lesson)) return undefined
      // A lesson that has since moved from memory to an instruction file would load twice with a copy in CLAUDE.md.
      const offersCopy = item.op.op === 'claude-md' && !item.op.old
      if (offersCopy && lesson.isPlaced && path.isAbsolute(lesson.file ?? '')) return undefined
      return { ...item, text: lesson.text, evidence: quotesAlone(lesson) }
    }
    case 'chore': {
      const { withdraws, label } = item
      const lesson = withdraws && lessons.get(withdraws.id)
      if (withdraws && (!lesson || !isSaved(lesson) || newest(lesson.evidence) > withdraws.time)) return undefined
      return label ? { ...item, text: run.show(label) } : item
    }
    case 'written':
      return item
    default:
      return unknownTag(item)
  }
}

/** The item in the person's own wording. The title and reasons that the model wrote for the old wording are dropped. */
export function edited(item: Item, words?: string): Item {
  const { op } = item
  const hasOwnWords = item.lesson || isFact(item) || op.op === 'claude-md'
  if (!words || words === item.text || !hasOwnWords) return item
  if (op.op === 'add') return { ...item, text: words, op: { op: 'add', type: op.type, topic: op.topic } }
  return { ...item, text: words, op: op.op === 'supersede' ? { ...op, title: undefined } : op }
}

export const forReview = ({ text, doubt }: Pick<Change, 'text' | 'doubt'>): string =>
  `For review: ${text}${doubt ? ` (${inWords(doubt)})` : ''}`
