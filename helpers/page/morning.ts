// What there is to tell in the morning, as data: what was learned, what waits, and what changed.
import path from 'node:path'
import type { Guard } from '../changes.ts'
import { allNights, type NightRecord } from '../install/nights.ts'
import { history } from '../journal/journal.ts'
import { dayOfRun, dreamsSince, type Learned, learnedIn, remindersSince } from '../journal/learned.ts'
import { type ReminderRates, reminderRates } from '../lessons/kept.ts'
import { type Week, weeks } from '../lessons/weeks.ts'
import type { Place } from '../locations.ts'
import { type Failing, failing } from '../memory/failing-rules.ts'
import { fullness, load } from '../memory/load-limit.ts'
import { INDEX } from '../memory/store.ts'
import { type Phrase, phrase } from '../phrases.ts'
import { allPlaces, scopeOf } from '../projects/places.ts'
import { projectOf } from '../projects/projects.ts'
import { latest, readDiary } from '../review/dreams-md.ts'
import { outcomes } from '../review/queue.ts'
import { type Decision, type Item, readQueue } from '../review/review-items.ts'
import { openItems, type ReviewLine, reviewLines } from '../review/review-lines.ts'
import type { Run } from '../run.ts'
import type { JournalEntry } from '../steps.ts'
import { byTime, dayOf } from '../text/days.ts'

const MAX_OTHER_RUNS = 8
const MAX_DECIDED = 50
const MAX_NIGHTS = 14
const MAX_WEEKS = 8
const OUTCOME_ORDER: Decision['how'][] = ['not applied', 'rejected', 'accepted']

const BEFORE_HEADING = /^(?=#{1,3} )/m
const DATED_HEADING = /^### .*?(\d{4}-\d\d-\d\d)/

/** A review line that has no checkbox on the page. Only a line that has been decided has an `id`. */
export type StatusLine = { id?: string; words: string; state: Phrase }
/** `cut` is the number of lines that Claude Code does not load. */
export type IndexSize = Place & { lines: number; chars: number; cut: number }
type InScope = (place: Place) => boolean

export type Morning = {
  day: string
  /** The one project that is shown. */
  only?: string
  /** The last night. For a past day, it is the last night of that day. */
  night?: NightRecord
  learned: Learned[]
  /** The reminders that dream added by itself with those lessons. */
  newReminders: Guard[]
  /** The runs that consolidated memory since `day` began, newest first. */
  dreams: JournalEntry[]
  /** The runs of other days and the person's own commands, newest first. */
  runs: JournalEntry[]
  items: Item[]
  /** The review lines that were decided since `day` began, are ticked, or were written by the person. */
  lines: StatusLine[]
  /** All of DREAMS.md. It is empty when one project is shown, since the diary names them all. */
  diary: string
  /** The latest diary entry. */
  entry: { day?: string; body: string }
  failing: Failing[]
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
    learned: learnedIn(run, dreams),
    newReminders: remindersSince(run, firstDay, project),
    dreams,
    runs: narrowed(otherRuns(run, dreams), inScope),
    items: openItems(run).filter(inScope),
    lines: [...pendingLines(run, inScope), ...decidedLines(run, day, inScope)],
    diary: project ? '' : diary,
    entry: project ? { body: '' } : latestEntry(diary, day),
    failing: failing(run, project),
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
    learned: learnedIn(run, dreams),
    newReminders: remindersSince(run, day, project).filter(({ since = '' }) => dayOf(since) === day),
    dreams,
    runs: [],
    items: [],
    lines: [],
    diary: '',
    entry: project ? { body: '' } : latestEntry(diary, day),
    failing: [],
    reminders: [],
    indexes: [],
    nights: nights.slice(-MAX_NIGHTS),
    weeks: [],
  }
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

function decidedLines(run: Run, day: string, inScope: InScope): StatusLine[] {
  const outcomeOf = outcomes(run)
  const decisions = Object.entries(readQueue(run).decided)
  const recent = decisions.filter(([, decision]) => dayOf(decision.time) >= day && inScope(decision))
  // The stored order means nothing, since JavaScript lists a key that is all digits, as some ids are, before the others.
  const newest = recent.sort(([, a], [, b]) => byTime(a, b)).slice(-MAX_DECIDED)
  newest.sort(([, a], [, b]) => byOutcomeAndText(a, b))
  return newest.map(([id, { text }]) => ({ id, words: text, state: outcomeOf(id) ?? '' }))
}

function byOutcomeAndText(a: Decision, b: Decision): number {
  return OUTCOME_ORDER.indexOf(a.how) - OUTCOME_ORDER.indexOf(b.how) || a.text.localeCompare(b.text)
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
