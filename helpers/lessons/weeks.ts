// The weekly score: how often the person had to repeat a saved rule, for every 100 messages that they typed.
import dayjs from 'dayjs'
import { type Lesson, repeatsOf } from '../lesson.ts'
import { memoryDir } from '../projects/memory-dir.ts'
import { projectOf } from '../projects/projects.ts'
import type { Run } from '../run.ts'
import { addDays, dayOf } from '../text/days.ts'
import { stops } from './guards.ts'
import { ledger } from './ledger.ts'

const FILE = 'messages.json'
const KEEP_WEEKS = 26
/** With fewer messages than this, a week's rate is mere chance. */
export const MIN_MESSAGES = 20

export type Week = {
  /** Its Monday. */
  week: string
  messages: number
  repeats: number
  /** Repeats per 100 messages, to one decimal. It is null in a week of too few messages. */
  rate: number | null
  /** The calls that a guard stopped or asked about. */
  stopped: number
}

/** How many messages were read, by week and then by store. */
type MessageCounts = Record<string, Record<string, number>>

const messageCounts = (run: Run): MessageCounts => run.readState(FILE, { weeks: {} }).weeks

function mondayOf(time: string): string {
  // dayjs counts the days of a week from Sunday.
  const daysSinceMonday = (dayjs(time).day() + 6) % 7
  return addDays(dayOf(time), -daysSinceMonday)
}

/** Adds messages that were read for the store in `dir` to the counts of their weeks. */
export function countMessages(run: Run, dir: string, messages: { time: string }[]): void {
  const counts = messageCounts(run)
  for (const { time } of messages) {
    const week = mondayOf(time)
    counts[week] ??= {}
    counts[week][dir] = (counts[week][dir] ?? 0) + 1
  }
  const recent = Object.entries(counts).sort().slice(-KEEP_WEEKS)
  run.saveState(FILE, { weeks: Object.fromEntries(recent) })
}

/** The weeks in which anything happened, oldest first. */
export function weeks(run: Run, project?: string): Week[] {
  const onlyProject = project && projectOf(run, project)
  const onlyDir = onlyProject && memoryDir(run, onlyProject)
  const isInScope = (dir: string): boolean => !onlyProject || dir === onlyDir

  const repeatWeeks = weeksOfRepeats(ledger(run).filter(({ dir }) => isInScope(dir)))
  const stopsInScope = stops(run).filter((stop) => !onlyProject || stop.project === onlyProject)
  const stopWeeks = stopsInScope.map(({ time }) => mondayOf(time))
  const counts = messageCounts(run)

  const mondays = [...new Set([...Object.keys(counts), ...stopWeeks])].sort()
  const all = mondays.map((week) => {
    const byStore = Object.entries(counts[week] ?? {}).filter(([dir]) => isInScope(dir))
    const messages = byStore.reduce((sum, [, inStore]) => sum + inStore, 0)
    const repeats = repeatWeeks.filter((monday) => monday === week).length
    const stopped = stopWeeks.filter((monday) => monday === week).length
    const rate = messages < MIN_MESSAGES ? null : Math.round((1000 * repeats) / messages) / 10
    return { week, messages, repeats, rate, stopped }
  })
  return all.filter(({ messages, stopped }) => messages || stopped).slice(-KEEP_WEEKS)
}

/** The week of each message that repeated a lesson while it was in force. A message that repeats two counts once. */
function weeksOfRepeats(lessons: Lesson[]): string[] {
  const weekByMessage = new Map<string, string>()
  for (const lesson of lessons) {
    for (const { id, time } of repeatsOf(lesson)) {
      const wasInForce = lesson.status === 'saved' || time < lesson.time
      if (wasInForce) weekByMessage.set(id, mondayOf(time))
    }
  }
  return [...weekByMessage.values()]
}
