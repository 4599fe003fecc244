// The ledger of lessons and the queue of chores on disk, and their import from format 1.
// Quotes are kept here, so they outlive the transcript.
import fs from 'node:fs'
import path from 'node:path'
import type { Axes } from '../score.ts'
import {
  type Change,
  isForGood,
  isLive,
  isOpen,
  joined,
  type Lesson,
  newest,
  newLesson,
  type Quote,
  quotesAlone,
  type Stumble,
  saysSame,
  sharesEvidence,
} from './lessons.ts'
import { FROM_LOG } from './logs.ts'
import { upgradeNotice } from './notice.ts'
import { within } from './paths.js'
import { excluded, isExcluded, memoryDir, oneName, slug, whyBarred } from './projects.ts'
import { redact } from './redact.ts'
import { FORMAT_VERSION, type Run, unlessUnreadable } from './run.ts'
import { claudePath, listDir, type Place, statePath } from './state.ts'
import { addDays, gist, linesOf } from './text.ts'

const WATCH_DAYS = 60
const KEEP_PAST = 500
const RETIRED_FILES = ['observations.json', 'learned.json', 'verdicts.json']

/** What awaits review. `auto` marks a chore that waits only for the first run's agreement. */
export type Item = Change &
  Place & { id: string; day: string; auto?: boolean; axes?: Axes; score?: number; stumble?: Stumble }
/** What the person did with a review line, so that an old copy of DREAMS.md cannot do it again. */
export type Decision = Place & { how: 'accepted' | 'rejected' | 'not applied'; text: string; time: string }
/** `settled` keeps a chore from being offered or applied twice, even after it is undone. */
type Queue = { items: Item[]; settled: string[]; decided: Record<string, Decision>; version?: number }

/** Every lesson. Until a run that writes has upgraded format 1, it is read from there. */
export function ledger(run: Run): Lesson[] {
  const { lessons, version } = run.readState<{ lessons: Lesson[]; version?: number }>('lessons.json', { lessons: [] })
  return underOneName(version ? lessons : imported(run))
}

function underOneName<T extends Place>(all: T[]): T[] {
  const names = new Map([...new Set(all.map(({ dir }) => dir))].map((dir) => [dir, oneName(dir)]))
  return all.map((one) => (names.get(one.dir) === one.dir ? one : { ...one, dir: names.get(one.dir) }))
}

/** Adds lessons, or replaces those with the same id. Memory's own changes go through the journal. */
export function saveLessons(run: Run, changed: Lesson[]): void {
  if (!changed.length) return
  const all = [...new Map([...ledger(run), ...changed].map((one) => [one.id, one])).values()]
  const oldest = addDays([run.day, run.today()].sort()[0], -WATCH_DAYS)
  const past = all.filter((one) => !isLive(one) && !isForGood(one)).sort((a, b) => a.time.localeCompare(b.time))
  const dropped = new Set(past.slice(0, -KEEP_PAST))
  const isStale = ({ status, due, evidence }: Lesson): boolean =>
    status === 'watching' && !due && newest(evidence) < oldest
  const lessons = all.filter(
    (one) => !dropped.has(one) && !isStale(one) && !(one.extends && one.status === 'superseded'),
  )
  run.saveState('lessons.json', {
    lessons: lessons.map((one) => (isOpen(one) ? one : { ...one, evidence: quotesAlone(one) })),
  })
}

/** Never sent: words from a folder that has been excluded or barred since, and tool text that the person has not put in memory. */
export function isPrivate(run: Run, { evidence, stumble, status, project: own }: Lesson): boolean {
  if (stumble && status !== 'saved' && !evidence.length) return true
  // Format 1 did not note the folder, so until the lesson is in memory it may be from any.
  const mayBe = (project: string): boolean => status !== 'saved' && excluded(run).some((root) => within(project, root))
  return evidence.some(
    ({ project, cwd }) =>
      isExcluded(run, project) ||
      (cwd ? isExcluded(run, cwd) : mayBe(project)) ||
      (project !== own && whyBarred(run, project)),
  )
}

/** As it is on disk: in format 1 it holds lessons too. */
const storedQueue = (run: Run): Queue => run.readState<Queue>('queue.json', { items: [], settled: [], decided: {} })

export function readQueue(run: Run): Queue {
  const { items, settled, decided } = storedQueue(run)
  return { items: underOneName(items.filter((item) => !wasLesson(item))), settled, decided }
}

// Format 1 kept observations, saved memories and verdicts in a file each, and its queue held lessons too.

type Old = Pick<Lesson, 'id' | 'text' | 'kind' | 'evidence' | 'dir' | 'time' | 'run' | 'why' | 'cause' | 'explicit'> & {
  project: string
  file: string
  saved: string
  repeats?: Quote[]
  settled?: true | string
}

const wasLesson = ({ op, evidence, dir }: Item): boolean =>
  evidence.length > 0 && op.op !== 'guard' && op.op !== 'amend' && (op.op !== 'claude-md' || dir === claudePath())

function imported(run: Run): Lesson[] {
  const [observations, learned, verdicts] = RETIRED_FILES.map((name) => run.readState(name, { list: [] as Old[] }).list)
  const from = (
    { dir, text, evidence, kind = 'preference' }: Old | Item,
    time: string,
    more: Partial<Lesson>,
  ): Lesson => {
    const project = dir === claudePath() ? null : (evidence.at(-1)?.project ?? null)
    const quotes = evidence.map((quote) => (quote.id.startsWith('log-') ? { ...quote, doubt: FROM_LOG } : quote))
    return newLesson({ dir, project }, text, time, { kind, evidence: quotes, ...more })
  }
  const rejected = verdicts.map((one) => from(one, one.time, { status: 'rejected', why: one.why, run: one.run }))
  const saved = learned.flatMap((one) => {
    const { dir, file, saved, cause, repeats = [] } = one
    const lines = linesOf(unlessUnreadable(run, path.join(dir, file)) ?? one.text)
    const isHeld = !fs.existsSync(dir) || lines.some((line) => gist(redact(line)).includes(gist(one.text)))
    const lesson = from({ ...one, evidence: [...one.evidence, ...repeats] }, saved, {
      file,
      saved,
      cause,
      run: one.run,
    })
    const verdict = rejected.find((other) => other.dir === dir && saysSame(other, one))
    if (isHeld || !verdict) return { ...lesson, status: isHeld ? 'saved' : 'superseded' } as const
    Object.assign(verdict, { kind: one.kind, file, saved, evidence: joined(lesson.evidence, verdict.evidence) })
    return []
  })
  const queued = storedQueue(run).items.filter(wasLesson)
  const waiting = queued.map((item) => {
    const { id, project, doubt, auto, axes } = item
    const op = ['add', 'supersede', 'claude-md'].includes(item.op.op) ? item.op : undefined
    const judged = {
      doubt,
      isContested: String(doubt).includes('resembles') || undefined,
      due: auto,
      explicit: !doubt,
      relevance: axes?.relevance,
    }
    return from(item, newest(item.evidence), { id, project, op, status: 'waiting', ...judged })
  })
  const known = [...rejected, ...saved, ...waiting]
  const noted = observations.flatMap((one) => {
    const dir = memoryDir(run, one.project) ?? claudePath('projects', slug(one.project), 'memory')
    if (known.some((other) => other.dir === dir && sharesEvidence(other.evidence, one.evidence))) return []
    const status = one.settled === 'rejected' || one.settled === 'outdated' ? 'superseded' : 'watching'
    // Format 1 compared an observation with memory only later.
    const unplaced = { due: true, explicit: one.explicit, doubt: 'noted before the upgrade, without sight of memory' }
    return from({ ...one, dir }, newest(one.evidence), { status, ...(!one.settled && unplaced) })
  })
  return [...known, ...noted]
}

/** Call with the lock held. The queue goes last, so an upgrade that is cut short starts again. */
export function upgrade(run: Run): void {
  if (run.dry || storedQueue(run).version === FORMAT_VERSION) return
  const read = (name: string): { version?: number } => run.readState(name, {})
  const names = ['', 'journal', 'stores'].flatMap((dir) => listDir(statePath(dir)).map((name) => path.join(dir, name)))
  const old = names.filter((name) => /^(?!settings-backup).*\.json$/.test(name) && read(name).version === 1)
  for (const name of old.length ? [...old, 'DREAMS.md'] : [])
    if (!fs.existsSync(statePath('v1', name))) run.save(statePath('v1', name), run.read(statePath(name)))
  run.saveState('lessons.json', { lessons: ledger(run) })
  // An older dream refuses a file of this version, where it would take a missing one as empty.
  for (const name of old.filter((name) => name !== 'queue.json'))
    run.saveState(name, RETIRED_FILES.includes(name) ? { list: [] } : read(name))
  if (old.length)
    run.saveState('waiting.json', { ...run.readState('waiting.json', { waiting: 0 }), upgraded: run.now() })
  run.saveState('queue.json', readQueue(run))
  if (old.length) run.say(upgradeNotice(run))
}
