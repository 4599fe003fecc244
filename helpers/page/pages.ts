// Writes the files in DREAM_VIEWER_DIR. dreams.html shows how things stand, each dreams-DATE.html is the record of
// one night, and index.html lists the records.

import { listDir } from '../disk.ts'
import { allNights, type NightRecord } from '../install/nights.ts'
import { type Run, unlessUnreadable, viewerPath } from '../run.ts'
import { dayOfNight, morning, pastMorning } from './morning.ts'
import { render } from './page.ts'
import { styledList, withDay } from './page-list.ts'
import { pageNameOf } from './page-parts.ts'
import { asPastPage } from './page-past.ts'

const CURRENT_PAGE = 'dreams.html'
const LIST_PAGE = 'index.html'
const RECORD_NAME = /^dreams-([\d-]{10})\.html$/
// The pages quote the person, so nobody else may read them.
const PRIVATE_MODE = 0o600

/** `file` is the page to open, and `files` are all that were written. */
export type Written = { day: string; file: string; files: string[]; awaiting: number }
/** `day` asks for that day's record. `tonight` is a night that is not on record yet. */
type Request = { day?: string; project?: string; tonight?: NightRecord[] }
/** The texts that are about to be saved, by file name. */
type Drafts = Map<string, string>

export function writePages(run: Run, { day, project, tonight = [] }: Request): Written {
  const today = run.today()
  const askedDay = day && day > today ? today : day
  const savedDays = listDir(viewerPath(run)).flatMap((name) => name.match(RECORD_NAME)?.[1] ?? [])
  const recordDays = askedDay ? [...new Set([...savedDays, askedDay])] : savedDays
  const nightDays = [...allNights(run), ...tonight].map(dayOfNight)
  const currentDay = latestDay([...recordDays, ...nightDays, ...(askedDay ? [askedDay] : [])], today)
  const pastDays = recordDays.filter((recordDay) => recordDay < currentDay).sort()
  const asksForPast = askedDay && askedDay < currentDay
  const asksForNewRecord = askedDay && !savedDays.includes(askedDay)

  // With a past day, --project narrows that day's record and leaves the current page whole.
  const data = morning(run, currentDay, asksForPast ? undefined : project, tonight)
  const currentPage = render(run, data, pastDays.at(-1))
  const hasCurrentRecord = recordDays.includes(currentDay)
  // The page of one project never replaces a record that is already saved.
  const keepsSavedRecord = savedDays.includes(currentDay) && Boolean(data.only)

  const drafts: Drafts = new Map()
  if (hasCurrentRecord && !keepsSavedRecord) drafts.set(pageNameOf(currentDay), currentPage)
  drafts.set(CURRENT_PAGE, currentPage)
  if (asksForPast && asksForNewRecord)
    drafts.set(pageNameOf(askedDay), render(run, pastMorning(run, askedDay, project)))

  // A new record changes the links of its neighbours. Otherwise only the latest past page can be out of date.
  const daysToUpdate = asksForNewRecord ? pastDays : pastDays.slice(-1)
  const linkedDays = hasCurrentRecord ? [...pastDays, currentDay] : pastDays
  for (const pastDay of daysToUpdate) draftPastPage(run, drafts, pastDay, linkedDays)
  draftList(run, drafts, askedDay)
  saveDrafts(run, drafts)

  const opensRecord = askedDay && (asksForPast || !keepsSavedRecord)
  return {
    day: askedDay || currentDay,
    file: viewerPath(run, opensRecord ? pageNameOf(askedDay) : CURRENT_PAGE),
    files: [...drafts.keys()].map((name) => viewerPath(run, name)),
    awaiting: data.items.length,
  }
}

/** A day in the future comes from a wrong clock, and must not keep today's page from being the current one. */
function latestDay(days: string[], today: string): string {
  const reached = days.filter((day) => day <= today)
  return reached.sort().at(-1) ?? today
}

/** `linkedDays` are all the days that have a record, oldest first. */
function draftPastPage(run: Run, drafts: Drafts, day: string, linkedDays: string[]): void {
  const name = pageNameOf(day)
  const before = drafts.get(name) ?? unlessUnreadable(run, viewerPath(run, name)) ?? ''
  const position = linkedDays.indexOf(day)
  const after = asPastPage(run, before, linkedDays[position - 1], linkedDays[position + 1])
  if (after !== before) drafts.set(name, after)
}

/** A list that cannot be read is left as it is, and does not stop the pages. */
function draftList(run: Run, drafts: Drafts, day?: string): void {
  try {
    const before = run.read(viewerPath(run, LIST_PAGE)) ?? ''
    const styled = styledList(run, before)
    const after = day && !styled.includes(pageNameOf(day)) ? withDay(styled, day) : styled
    if (after !== before) drafts.set(LIST_PAGE, after)
  } catch (error) {
    run.warn(`The page is not listed. ${(error as Error).message}`)
  }
}

function saveDrafts(run: Run, drafts: Drafts): void {
  try {
    for (const [name, text] of drafts) run.save(viewerPath(run, name), text, PRIVATE_MODE)
  } catch (error) {
    throw new Error(`${(error as Error).message} Or set DREAM_VIEWER_DIR to a writable folder.`)
  }
}
