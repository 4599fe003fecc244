// Reads the lessons of format 1, which kept observations, saved memories and verdicts in a file each.
// Its queue held the waiting lessons too. upgrade.ts saves the result, and then this code is not run again.
import fs from 'node:fs'
import path from 'node:path'
import type { Change, Quote } from '../changes.ts'
import { joined, type Lesson, newest, newLesson, saysSame, sharesEvidence } from '../lesson.ts'
import { claudePath, type Place } from '../locations.ts'
import { memoryDir } from '../projects/memory-dir.ts'
import { slug } from '../projects/projects.ts'
import { type Run, unlessUnreadable } from '../run.ts'
import { FROM_LOG } from '../sources/logs.ts'
import { stands } from './find-line.ts'

export const RETIRED_FILES = ['observations.json', 'learned.json', 'verdicts.json']

/** A record of one of those three files. */
type Old = Pick<Lesson, 'id' | 'text' | 'kind' | 'evidence' | 'dir' | 'time' | 'run' | 'why' | 'cause' | 'explicit'> & {
  project: string
  file: string
  saved: string
  repeats?: Quote[]
  settled?: true | string
}
type Queued = Change & Place & { id: string; auto?: boolean; axes?: { relevance: number } }

/** Whether an item of format 1's queue is a waiting lesson, as against a chore or an offer. */
export function wasLesson({ op, evidence, dir }: Change & Place): boolean {
  const isOffer = op.op === 'guard' || op.op === 'amend' || (op.op === 'claude-md' && dir !== claudePath())
  return evidence.length > 0 && !isOffer
}

export function lessonsOfFormat1(run: Run): Lesson[] {
  const [observations, learned, verdicts] = RETIRED_FILES.map((name) => run.readState(name, { list: [] as Old[] }).list)
  const rejected = verdicts.map((one) => lessonFrom(one, one.time, { status: 'rejected', why: one.why, run: one.run }))
  const saved = learned.flatMap((one) => fromLearned(run, one, rejected) ?? [])
  const queue = run.readState<{ items: Queued[]; version?: number }>('queue.json', { items: [] })
  const waiting = queue.version === 1 ? queue.items.filter(wasLesson).map(fromQueued) : []
  const known = [...rejected, ...saved, ...waiting]
  return [...known, ...observations.flatMap((one) => fromObservation(run, one, known) ?? [])]
}

function lessonFrom(
  { dir, text, evidence, kind = 'preference' }: Old | Queued,
  time: string,
  more: Partial<Lesson>,
): Lesson {
  const project = dir === claudePath() ? null : (evidence.at(-1)?.project ?? null)
  const quotes = evidence.map((quote) => (quote.id.startsWith('log-') ? { ...quote, doubt: FROM_LOG } : quote))
  return newLesson({ dir, project }, text, time, { kind, evidence: quotes, ...more })
}

/** A memory that is gone and has a verdict is one lesson with that verdict, which is then completed in place. */
function fromLearned(run: Run, old: Old, rejected: Lesson[]): Lesson | undefined {
  const { dir, file, saved, cause, text, repeats = [] } = old
  const said = { ...old, evidence: [...old.evidence, ...repeats] }
  const lesson = lessonFrom(said, saved, { file, saved, cause, run: old.run })
  // A file that is out of reach has lost nothing.
  const content = fs.existsSync(dir) ? unlessUnreadable(run, path.join(dir, file)) : undefined
  if (content === undefined || stands(content, { text, isCited: true })) return { ...lesson, status: 'saved' }
  const verdict = rejected.find((one) => one.dir === dir && saysSame(one, old))
  if (!verdict) return { ...lesson, status: 'superseded' }
  Object.assign(verdict, { kind: old.kind, file, saved, evidence: joined(lesson.evidence, verdict.evidence) })
  return undefined
}

function fromQueued(item: Queued): Lesson {
  const { id, project, doubt, op } = item
  return lessonFrom(item, newest(item.evidence), {
    id,
    project,
    op: ['add', 'supersede', 'claude-md'].includes(op.op) ? op : undefined,
    status: 'waiting',
    doubt,
    // Format 1 stored its reasons only as English sentences.
    isContested: String(doubt).includes('resembles') || undefined,
    due: item.auto,
    explicit: !doubt,
    relevance: item.axes?.relevance,
  })
}

function fromObservation(run: Run, old: Old, known: Lesson[]): Lesson | undefined {
  const dir = memoryDir(run, old.project) ?? claudePath('projects', slug(old.project), 'memory')
  if (known.some((one) => one.dir === dir && sharesEvidence(one.evidence, old.evidence))) return undefined
  const isOver = old.settled === 'rejected' || old.settled === 'outdated'
  const lesson = lessonFrom({ ...old, dir }, newest(old.evidence), { status: isOver ? 'superseded' : 'watching' })
  if (old.settled) return lesson
  // Format 1 compared an observation with memory only when it settled it.
  return { ...lesson, due: true, explicit: old.explicit, doubt: 'noted before the upgrade, without sight of memory' }
}
