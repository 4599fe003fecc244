// Prints what was learned, what waits and the latest diary entry, for a morning report.
// Run: tsx diary.ts [--project PATH]
import { script } from './helpers/command.ts'
import { allNights, type NightRecord } from './helpers/install/nights.ts'
import {
  dreamsSince,
  type Learned,
  learnedIn,
  learnedLine,
  reminderLine,
  remindersSince,
} from './helpers/journal/learned.ts'
import { tilde } from './helpers/locations.ts'
import { dayOfNight } from './helpers/page/morning.ts'
import { errorIn } from './helpers/phrases.ts'
import { scopeOf } from './helpers/projects/places.ts'
import { projectOf } from './helpers/projects/projects.ts'
import { latest, readDiary, sectionTitle } from './helpers/review/dreams-md.ts'
import { reviewLines } from './helpers/review/review-lines.ts'
import type { Run } from './helpers/run.ts'
import { inline } from './helpers/text/text.ts'

// Until there is a diary entry, this many of light sleep's last lines stand in for it.
const LIGHT_LINES = 3

type Entry = { day?: string; body: string }
/** What --json prints. `day` and `text` are those of the diary entry. */
type Report = { day: string | null; text: string; awaiting: number; learned: Learned[] }

function main(run: Run): Report {
  const diary = readDiary(run)
  const entry = latestEntry(diary)
  const night = allNights(run).at(-1)
  const firstDay = night ? dayOfNight(night) : run.day
  const learned = stillLearned(run, firstDay)
  const reminders = remindersSince(run, firstDay, run.project)
  const awaiting = countAwaiting(run, diary)
  // The diary names every project, so the report of one project leaves it out.
  const text = run.project ? '' : entry.body

  const paragraphs = [heading(run, entry, night)]
  if (learned.length) paragraphs.push(learned.map((lesson) => learnedLine(run, lesson)).join('\n'))
  else if (entry.body || night) paragraphs.push(run.t`Nothing new was learned.`)
  else paragraphs.push(run.t`No dream yet.`)
  if (reminders.length) paragraphs.push(reminders.map((guard) => reminderLine(run, guard)).join('\n'))
  const error = night?.errors[0]
  if (error) paragraphs.push(`${run.t`failed`}: ${inline(errorIn(run.language, error))}`)
  paragraphs.push(run.t`${awaiting} awaiting review.`)
  if (text) paragraphs.push(`### ${sectionTitle(run, 'diary')} ${entry.day ?? ''}`, text)

  if (!run.json) run.print(paragraphs.join('\n\n'))
  return { day: entry.day ?? null, text, awaiting, learned }
}

function latestEntry(diary: string): Entry {
  const entry = latest(diary, 'diary')
  if (entry.body) return entry
  const light = latest(diary, 'light')
  const lastLines = light.body.split('\n').slice(-LIGHT_LINES)
  return { day: light.day, body: lastLines.join('\n') }
}

/** The lessons that were saved from `firstDay` on, and that memory still has. */
function stillLearned(run: Run, firstDay: string): Learned[] {
  const inScope = scopeOf(run, run.project)
  const learned = learnedIn(run, dreamsSince(run, firstDay))
  return learned.filter((lesson) => lesson.takeBack && inScope(lesson))
}

/** A line that the person wrote belongs to no project, so it does not count under --project. */
function countAwaiting(run: Run, diary: string): number {
  const inScope = scopeOf(run, run.project)
  const open = reviewLines(run, diary).filter(({ mark, listed }) => mark === 'open' && listed)
  return open.filter(({ item }) => (item ? inScope(item) : !run.project)).length
}

/** The heading has the day of the entry or of the last night, whichever is later. */
function heading(run: Run, entry: Entry, night?: NightRecord): string {
  const days = [entry.day, night && dayOfNight(night)].filter(Boolean)
  const latestDay = days.sort().at(-1)
  const project = run.project && tilde(projectOf(run, run.project))
  const words = ['## 🌙', run.t`Dream`, latestDay, project].filter(Boolean)
  return words.join(' ').trim()
}

const about = 'Prints a 🌙 section for a morning report.'
export const command = script(import.meta.url, { about }, main)
