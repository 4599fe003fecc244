// What there is to tell in the morning, as data: what was learned, what waits, and what changed.
import path from 'node:path'
import { latest, readDiary } from './dreams-md.ts'
import { history, transitionsOf } from './journal.ts'
import { ledger } from './ledger.ts'
import type { Lesson } from './lessons.ts'
import type { Place } from './locations.ts'
import { allNights, type NightRecord } from './nights.ts'
import { type Phrase, phrase } from './phrases.ts'
import { allPlaces, memoryDir, nameOf, projectOf } from './projects.ts'
import { outcomes } from './queue.ts'
import { type Failing, failing, type Week, weeks } from './repeats.ts'
import { type Item, readQueue } from './review-items.ts'
import { openItems, reviewLines } from './review-lines.ts'
import type { Run } from './run.ts'
import { commandLine } from './shell.ts'
import type { JournalEntry } from './steps.ts'
import { fullness, INDEX, load } from './store.ts'
import { addDays, bullet, clip, dayOf, inline } from './text.ts'

// Runs of other days, and the person's own, that the page lists.
const OTHER_RUNS = 8
const DECIDED = 50
const NIGHTS = 14
const WEEKS = 8

/** `takeBack` is the command for this lesson alone. It is null once memory no longer has it. */
export type Learned = Pick<Lesson, 'id' | 'text' | 'project' | 'dir' | 'evidence' | 'replaced'> & {
  takeBack: string | null
}

export type Morning = {
  day: string
  /** The one project that is shown. */
  only?: string
  /** The last night, or for a past day that day's. */
  night?: NightRecord
  learned: Learned[]
  /** The runs that dreamed since `day` began, and all others. Newest first. */
  dreams: JournalEntry[]
  runs: JournalEntry[]
  items: Item[]
  /** Review lines with no box on the page: decided since `day` began, ticked, or written by the person. */
  lines: { id?: string; words: string; state: Phrase }[]
  /** Empty for one project, since the diary names them all. */
  diary: string
  entry: { day?: string; body: string }
  failing: Failing[]
  /** Fullest first. */
  indexes: (Place & { lines: number; chars: number; cut: number })[]
  nights: NightRecord[]
  weeks: Week[]
}

export const dayOfNight = ({ day, date, time }: NightRecord): string => day ?? date ?? dayOf(time)
const dayOfRun = ({ day, time }: JournalEntry): string => day ?? dayOf(time)
export const isDream = ({ label }: JournalEntry): boolean => label === 'night' || label === 'consolidate'

/** Whether a step or a lesson is within --project. */
export function scopeOf(run: Run, project?: string): (one: Place) => boolean {
  const only = project && projectOf(run, project)
  const dir = only && memoryDir(run, only)
  return (one) => !only || one.project === only || one.dir === dir
}

/** The lessons that these runs saved with nobody watching. */
export function learnedIn(run: Run, entries: JournalEntry[]): Learned[] {
  const saved = entries
    .toReversed()
    .flatMap(({ id, steps }) => steps.flatMap((step) => (step.ticked ? [] : transitionsOf(run, id, step))))
    .filter(
      ({ before, after }) =>
        after.status === 'saved' && (before?.status !== 'saved' || after.replaced !== before.replaced),
    )
  const now = new Map(saved.length ? ledger(run).map((one) => [one.id, one]) : [])
  return [...new Map(saved.map(({ after }) => [after.id, after])).values()].map(
    ({ id, text, project, dir, evidence, replaced }) => {
      const stands = now.get(id)?.status === 'saved' && now.get(id)?.text === text
      return { id, text, project, dir, evidence, replaced, takeBack: stands ? commandLine('undo', id) : null }
    },
  )
}

/** The runs that dreamed from `day` on, or with `isPast` on that day. */
export function dreamsOf(run: Run, day: string, isPast = false): JournalEntry[] {
  const isThen = (entry: JournalEntry): boolean => (isPast ? dayOfRun(entry) === day : dayOfRun(entry) >= day)
  return history(run, Infinity, addDays(day, -1)).filter((entry) => isDream(entry) && isThen(entry))
}

export function learnedLine(run: Run, { text, evidence, replaced, takeBack, ...place }: Learned): string {
  const last = evidence.at(-1)
  const parts = [
    nameOf(place),
    last && `${dayOf(last.time)} “${clip(last.quote, 120)}”`,
    replaced && run.t`instead of "${clip(replaced, 80)}"`,
  ]
  const end = takeBack ? `${run.t`To take it back:`} \`${takeBack}\`` : run.t`Taken back`
  return `${bullet(text)} (${parts.flatMap((one) => (one ? inline(one) : [])).join('; ')}). ${end}`
}

/** A past day has its own night, lessons and diary entry, and nothing of how things stand now. */
export function morning(
  run: Run,
  day: string,
  isPast: boolean,
  project?: string,
  tonight: NightRecord[] = [],
): Morning {
  const inScope = scopeOf(run, project)
  const scoped = (entries: JournalEntry[]): JournalEntry[] =>
    entries.map((entry) => ({ ...entry, steps: entry.steps.filter(inScope) })).filter(({ steps }) => steps.length)
  const nights = [...allNights(run), ...tonight].filter((night) => !isPast || dayOfNight(night) <= day)
  // Last night stays on the page until there is another.
  const since = isPast ? day : [day, ...nights.slice(-1).map(dayOfNight)].sort()[0]
  const dreams = scoped(dreamsOf(run, since, isPast))
  const diary = readDiary(run)
  const blocks = diary.split(/^(?=#{1,3} )/m)
  const untilDay = blocks.filter((block) => (block.match(/^### .*?(\d{4}-\d\d-\d\d)/)?.[1] ?? '') <= day).join('')
  const entry = latest(untilDay, 'diary')
  const past = {
    ...{ day, only: project && projectOf(run, project), dreams, learned: learnedIn(run, dreams) },
    night: nights.findLast((night) => !isPast || dayOfNight(night) === day),
    entry: project ? { body: '' } : entry.body ? entry : latest(untilDay, 'light'),
    nights: nights.slice(-NIGHTS),
    ...{ runs: [], items: [], lines: [], diary: '', failing: [], indexes: [], weeks: [] },
  }
  if (isPast) return past
  const others = history(run, OTHER_RUNS + dreams.length).filter(({ id }) => !dreams.some((one) => one.id === id))
  return {
    ...past,
    runs: scoped(others.slice(0, OTHER_RUNS)),
    items: openItems(run).filter(inScope),
    lines: boxless(run, day, inScope),
    diary: project ? '' : diary,
    failing: failing(run, project),
    indexes: allPlaces(run, project)
      .flatMap((place) => indexOf(run, place))
      .sort((a, b) => fullness(b) - fullness(a)),
    weeks: weeks(run, project).slice(-WEEKS),
  }
}

function boxless(run: Run, day: string, inScope: (one: Place) => boolean): Morning['lines'] {
  const pending = reviewLines(run).flatMap(({ id, item, mark, words }) => {
    if (!words || (item ? mark === 'open' || !inScope(item) : id)) return []
    if (mark === 'accept') return { words, state: phrase`Ticked: the next night saves it` }
    if (item) return { words, state: phrase`rejected` }
    return mark === 'open' ? { words, state: phrase`Tick it in DREAMS.md` } : []
  })
  const outcome = outcomes(run)
  const decided = Object.entries(readQueue(run).decided).filter(([, one]) => dayOf(one.time) >= day && inScope(one))
  return [
    ...pending,
    ...decided.slice(-DECIDED).map(([id, { text }]) => ({ id, words: text, state: outcome(id) ?? '' })),
  ]
}

function indexOf(run: Run, place: Place): Morning['indexes'] {
  try {
    const { lines, chars, unloaded } = load(run.read(path.join(place.dir, INDEX)) ?? '')
    return lines ? [{ ...place, lines, chars, cut: unloaded.length }] : []
  } catch (error) {
    run.warn(`Left off the page: ${(error as Error).message}`)
    return []
  }
}
