// The ledger: every lesson, with its quotes, in lessons.json. The quotes outlive the transcripts that they came from.
// A command reads it once. Each change is written at once, so that no reading position is ever ahead of it.
import * as z from 'zod/v3'
import type { Quote } from '../changes.ts'
import { isForAll, isForGood, isLive, isOpen, isSaved, Lesson, newest, quotesAlone } from '../lesson.ts'
import type { Place } from '../locations.ts'
import { within } from '../paths.js'
import { excluded, isExcluded } from '../projects/exclusions.ts'
import { oneName, whyBarred } from '../projects/memory-dir.ts'
import { cached, type Run } from '../run.ts'
import { addDays, byTime } from '../text/days.ts'
import { lessonsOfFormat1 } from './format-1.ts'

// A watched lesson that is not said again for so long is no longer listed or shown to the model.
const WATCH_DAYS = 60
// The file keeps this many lessons that are over, and as many that are no longer watched.
const KEEP_PAST = 500

/** In the file, `needsGuard` has the name that released versions read. */
type Stored = Lesson & { climbs?: boolean }
/** `all` is what the file holds, and `listed` leaves out the lessons that are no longer watched. */
type Ledger = { all: Lesson[]; listed: readonly Lesson[]; listedById: Map<string, Lesson> }

const StoredLedger = z.object({ lessons: z.array(Lesson) })

export const ledger = (run: Run): readonly Lesson[] => read(run).listed
export const lessonById = (run: Run, id = ''): Lesson | undefined => read(run).listedById.get(id.trim().toLowerCase())
export const lessonsIn = (run: Run, dir: string): Lesson[] => ledger(run).filter((one) => one.dir === dir)

function read(run: Run): Ledger {
  return cached(run, 'ledger', () => {
    const empty: { lessons: Stored[]; version?: number } = { lessons: [] }
    const { lessons, version } = run.readState('lessons.json', empty, StoredLedger)
    // Until a run that writes has upgraded format 1, there is no such file.
    const all = version ? lessons.map(fromStored) : lessonsOfFormat1(run)
    return ledgerOf(run, underOneName(all))
  })
}

const fromStored = ({ climbs, ...lesson }: Stored): Lesson => (climbs ? { ...lesson, needsGuard: true } : lesson)
export const toStored = ({ needsGuard, ...lesson }: Lesson): Stored =>
  needsGuard ? { ...lesson, climbs: true } : lesson

/** A lapsed lesson is hidden and not deleted, so that one night with a wrong clock loses nothing. */
function ledgerOf(run: Run, all: Lesson[]): Ledger {
  const [earlierDay] = [run.day, run.today()].sort()
  const oldest = addDays(earlierDay, -WATCH_DAYS)
  const hasLapsed = ({ status, due, evidence }: Lesson): boolean =>
    status === 'watching' && !due && newest(evidence) < oldest
  const listed = all.filter((one) => !hasLapsed(one))
  return { all, listed, listedById: new Map(listed.map((one) => [one.id, one])) }
}

/** A store that is reached by two paths, as through a symlink, goes by one of them. */
export function underOneName<T extends Place>(all: T[]): T[] {
  const dirs = new Set(all.map(({ dir }) => dir))
  const names = new Map([...dirs].map((dir) => [dir, oneName(dir)]))
  return all.map((one) => (names.get(one.dir) === one.dir ? one : { ...one, dir: names.get(one.dir) }))
}

/** Adds lessons, or replaces those with the same id. Use `record` where the review list may change too. */
export function saveLessons(run: Run, changed: readonly Lesson[]): void {
  if (!changed.length) return
  const byId = new Map(read(run).all.map((one) => [one.id, one]))
  // Whole messages are kept only until a lesson is decided.
  for (const one of changed) byId.set(one.id, isOpen(one) ? one : { ...one, evidence: quotesAlone(one) })
  write(run, withoutOldest(run, [...byId.values()]))
}

/** Writes the ledger as it is. Its first writing ends the reading of format 1. */
export const saveLedger = (run: Run): void => write(run, read(run).all)

function write(run: Run, lessons: Lesson[]): void {
  run.saveState('lessons.json', { lessons: lessons.map(toStored) })
  run.cache.set('ledger', ledgerOf(run, lessons))
}

function withoutOldest(run: Run, all: Lesson[]): Lesson[] {
  const listed = new Set(ledgerOf(run, all).listed)
  const lapsed = all.filter((one) => !listed.has(one))
  const over = all.filter((one) => !isLive(one) && !isForGood(one))
  const dropped = new Set([lapsed, over].flatMap((lessons) => lessons.sort(byTime).slice(0, -KEEP_PAST)))
  // A fuller wording that is over was never a lesson of its own.
  const wasDraft = (one: Lesson): boolean => Boolean(one.extends) && one.status === 'superseded'
  return all.filter((one) => !dropped.has(one) && !wasDraft(one))
}

/** Whether a quote is from a folder that has been excluded since, or whose settings now keep dream out. */
export const isWithheld = (run: Run, { project, cwd = project }: Quote): boolean =>
  isExcluded(run, project) || isExcluded(run, cwd) || Boolean(whyBarred(run, project))

/** Whether a lesson must stay out of every prompt. */
export function isPrivate(run: Run, lesson: Lesson): boolean {
  const { evidence, stumble, status, project: own } = lesson
  // A saved lesson for all projects is withheld only if nothing is left that it could have come from.
  if (isForAll(lesson) && isSaved(lesson))
    return evidence.length > 0 && evidence.every((quote) => isWithheld(run, quote))
  // A stumble is the output of tools, which is sent only once the person has put it in memory.
  if (stumble && status !== 'saved' && !evidence.length) return true
  return evidence.some(({ project, cwd }) => {
    if (isExcluded(run, project) || (project !== own && whyBarred(run, project))) return true
    if (cwd) return isExcluded(run, cwd)
    // Format 1 did not note the folder. Until the lesson is in memory, it may be from an excluded one in the project.
    return status !== 'saved' && excluded(run).some((root) => within(project, root))
  })
}
