// Works out on which day a line of memory was written.

import { dayOf } from '../text/days.ts'
import { frontmatter, HEADING } from '../text/markdown.ts'
import { anyOf } from '../text/text.ts'
import { isListFile, type Outline, type Store, textOf } from './store.ts'

const DAY = /\d{4}-\d\d-\d\d/
// The three ways in which dream dates a line: after a change, in a note, and in a topic file.
const UPDATED = /\(Updated (\d{4}-\d\d-\d\d)/
const FROM_SESSION = /\(from session (\d{4}-\d\d-\d\d)/
const LEADING_DAY = /^\W*\[(\d{4}-\d\d-\d\d)\]/
const LINE_DATE = anyOf([UPDATED, FROM_SESSION, LEADING_DAY])

/** The day on which a file was last changed. */
export const writtenOn = (store: Store, name: string): string => dayOf(store.times.get(name) ?? store.today)

/** The day that a line was written. A file's time is only a guess, and for a file of many facts not even that. */
export function dateOf(store: Store, name: string, line = ''): { day?: string; sure: boolean } {
  const { date, sure } = statedDate(outlineOf(store, name), line)
  if (date && isDate(date)) return { day: dayOf(date), sure }
  return { day: isListFile(name) ? undefined : writtenOn(store, name), sure: false }
}

/** The date nearest to a line: in the line, in the heading above it, or in the file's frontmatter. */
function statedDate({ fields, headingDays }: Outline, line: string): { date?: string; sure: boolean } {
  const inLine = line.match(LINE_DATE)?.slice(1).find(Boolean)
  if (inLine) return { date: inLine, sure: true }
  // A heading's date may be about something else.
  const inHeading = headingDays.get(line)
  if (inHeading) return { date: inHeading, sure: false }
  const changed = fields.modified ?? fields.updated ?? fields.date
  if (changed !== undefined) return { date: changed, sure: true }
  // A note grows after it is created.
  return { date: fields.created, sure: false }
}

/** `dayOf` answers "Invalid Date" for text that it cannot read. */
const isDate = (text: string): boolean => /^\d{4}-/.test(text) && /^\d/.test(dayOf(text))

/** Every line of a file may be asked about, so the file is gone through only once for each text that it has. */
function outlineOf(store: Store, name: string): Outline {
  const text = textOf(store, name)
  const known = store.outlines.get(name)
  if (known?.text === text) return known

  const headingDays = new Map<string, string>()
  let day: string | undefined
  for (const line of text.split(/\r?\n/)) {
    if (day && !headingDays.has(line)) headingDays.set(line, day)
    if (HEADING.test(line)) day = line.match(DAY)?.[0]
  }
  const outline = { text, fields: frontmatter(text).fields, headingDays }
  store.outlines.set(name, outline)
  return outline
}
