// What there is to tell in the morning, as data: what was learned, what waits, and what changed.
import path from 'node:path'
import type { Guard } from '../changes.ts'
import { allNights, type NightRecord } from '../install/nights.ts'
import { history } from '../journal/journal.ts'
import { dayOfRun, dreamsSince, type Learned, learnedIn, remindersSince } from '../journal/learned.ts'
import { type ReminderRates, reminderRates } from '../lessons/kept.ts'
import { type Week, weeks } from '../lessons/weeks.ts'
import type { Place } from '../locations.ts'
import { fullness, load } from '../memory/load-limit.ts'
import { INDEX } from '../memory/store.ts'
import { type Phrase, phrase } from '../phrases.ts'
import { allPlaces, scopeOf } from '../projects/places.ts'
import { projectOf } from '../projects/projects.ts'
import { latest, readDiary } from '../review/dreams-md.ts'
import type { Item } from '../review/review-items.ts'
import { openItems, type ReviewLine, reviewLines } from '../review/review-lines.ts'
import { type Standing, standingOf } from '../review/standing.ts'
import type { Run } from '../run.ts'
import type { JournalEntry } from '../steps.ts'
import { dayOf } from '../text/days.ts'
import { type Decided, decidedSince } from './decided.ts'
import { type KnownGroup, known } from './known.ts'
import { type Repeated, repeatedRules } from './remedies.ts'

const MAX_OTHER_RUNS = 8
const MAX_NIGHTS = 14
const MAX_WEEKS = 8

const BEFORE_HEADING = /^(?=#{1,3} )/m
const DATED_HEADING = /^### .*?(\d{4}-\d\d-\d\d)/

/** A line of DREAMS.md that has no checkbox on the page. */
export type StatusLine = { words: string; state: Phrase }
/** A lesson that a night saved, with what has become of it since. */
export type NightLesson = Learned & Standing
/** `cut` is the number of lines that Claude Code does not load. */
export type IndexSize = Place & { lines: number; chars: number; cut: number }
type InScope = (place: Place) => boolean

export type Morning = {
  day: string
  /** The one project that is shown. */
  only?: string
  /** The last night. For a past day, it is the last night of that day. */
  night?: NightRecord
  learned: NightLesson[]
  /** The reminders that dream added by itself with those lessons. */
  newReminders: Guard[]
  /** The runs that consolidated memory since `day` began, newest first. */
  dreams: JournalEntry[]
  /** The runs of other days and the person's own commands, newest first. */
  runs: JournalEntry[]
  items: Item[]
  /** The review lines that are ticked, or were written by the person. */
  lines: StatusLine[]
  decided: Decided[]
  /** The record of a past day has no list of what Claude knows. */
  known?: KnownGroup[]
  /** All of DREAMS.md. It is empty when one project is shown, since the diary names them all. */
  diary: string
  /** The latest diary entry. */
  entry: { day?: string; body: string }
  repeated: Repeated[]
  reminders: ReminderRates[]
  /** The fullest index comes first. */
  indexes: IndexSize[]
  nights: NightRecord[]
  weeks: Week[]
}

export const dayOfNight = ({ day, date, time }: NightRecord): string => day ?? date ?? dayOf(time)

/** How things stand now. `tonight` is a night that is not on record yet. */
export function morning(run: Run, day: string, project?: string, tonight: NightRecord[] = []): Morning {
  const inScope = scopeOf(run, project)
  const nights = [...allNights(run), ...tonight]
  const night = nights.at(-1)
  // Last night stays on the page until there is another.
  const firstDay = night && dayOfNight(night) < day ? dayOfNight(night) : day
  const dreams = narrowed(dreamsSince(run, firstDay), inScope)
  const diary = readDiary(run)
  return {
    day,
    only: project && projectOf(run, project),
    night,
    learned: nightLessons(run, dreams),
    newReminders: remindersSince(run, firstDay, project),
    dreams,
    runs: narrowed(otherRuns(run, dreams), inScope),
    items: openItems(run).filter(inScope),
    lines: pendingLines(run, inScope),
    decided: decidedSince(run, day, inScope),
    known: known(run, project),
    diary: project ? '' : diary,
    entry: project ? { body: '' } : latestEntry(diary, day),
    repeated: repeatedRules(run, project),
    reminders: reminderRates(run, project),
    indexes: indexSizes(run, project),
    nights: nights.slice(-MAX_NIGHTS),
    weeks: weeks(run, project).slice(-MAX_WEEKS),
  }
}

/** A past day has its own night, lessons and diary entry, and nothing of how things stand now. */
export function pastMorning(run: Run, day: string, project?: string): Morning {
  const inScope = scopeOf(run, project)
  const nights = allNights(run).filter((night) => dayOfNight(night) <= day)
  const dreamsOfDay = dreamsSince(run, day).filter((entry) => dayOfRun(entry) === day)
  const dreams = narrowed(dreamsOfDay, inScope)
  const diary = readDiary(run)
  return {
    day,
    only: project && projectOf(run, project),
    night: nights.findLast((night) => dayOfNight(night) === day),
    learned: nightLessons(run, dreams),
    newReminders: remindersSince(run, day, project).filter(({ since = '' }) => dayOf(since) === day),
    dreams,
    runs: [],
    items: [],
    lines: [],
    decided: [],
    diary: '',
    entry: project ? { body: '' } : latestEntry(diary, day),
    repeated: [],
    reminders: [],
    indexes: [],
    nights: nights.slice(-MAX_NIGHTS),
    weeks: [],
  }
}

function nightLessons(run: Run, dreams: JournalEntry[]): NightLesson[] {
  return learnedIn(run, dreams).map((lesson) => {
    const standing = standingOf(run, lesson.id, (text) => text === lesson.text)
    return { ...lesson, ...(standing ?? { change: phrase`Taken back`, holds: false }) }
  })
}

/** Keeps the steps that are in scope, and the runs that have such a step. */
function narrowed(entries: JournalEntry[], inScope: InScope): JournalEntry[] {
  const trimmed = entries.map((entry) => ({ ...entry, steps: entry.steps.filter(inScope) }))
  return trimmed.filter(({ steps }) => steps.length > 0)
}

function otherRuns(run: Run, dreams: JournalEntry[]): JournalEntry[] {
  const dreamIds = new Set(dreams.map(({ id }) => id))
  const recent = history(run, MAX_OTHER_RUNS + dreams.length)
  return recent.filter(({ id }) => !dreamIds.has(id)).slice(0, MAX_OTHER_RUNS)
}

/** The last diary entry up to `day`. If there is none yet, light sleep's notes stand in for it. */
function latestEntry(diary: string, day: string): Morning['entry'] {
  const blocks = diary.split(BEFORE_HEADING).filter((block) => {
    const blockDay = block.match(DATED_HEADING)?.[1]
    return !blockDay || blockDay <= day
  })
  const untilDay = blocks.join('')
  const entry = latest(untilDay, 'diary')
  return entry.body ? entry : latest(untilDay, 'light')
}

/** The lines of DREAMS.md that the person has marked or written, and that no run has acted on yet. */
function pendingLines(run: Run, inScope: InScope): StatusLine[] {
  return reviewLines(run).flatMap((line) => {
    const state = pendingState(line, inScope)
    return line.words && state ? [{ words: line.words, state }] : []
  })
}

function pendingState({ id, item, mark }: ReviewLine, inScope: InScope): Phrase | undefined {
  // An open item has a card of its own, with checkboxes.
  if (item && (mark === 'open' || !inScope(item))) return undefined
  // The line has an id, so dream wrote it, but its item has left the queue.
  if (!item && id) return undefined
  if (mark === 'accept') return phrase`Ticked: the next night saves it`
  if (item) return phrase`rejected`
  return mark === 'open' ? phrase`Tick it in DREAMS.md` : undefined
}

function indexSizes(run: Run, project?: string): IndexSize[] {
  const sizes: IndexSize[] = []
  for (const place of allPlaces(run, project)) {
    try {
      const { lines, chars, unloaded } = load(run.read(path.join(place.dir, INDEX)) ?? '')
      if (lines > 0) sizes.push({ ...place, lines, chars, cut: unloaded.length })
    } catch (error) {
      run.warn(`Left off the page: ${(error as Error).message}`)
    }
  }
  return sizes.sort((a, b) => fullness(b) - fullness(a))
}
