// The index of a store in the `topics` style. It has the day of the last consolidation, a table of the topic files,
// and a Quick Reference that repeats a few lessons.

import { appendBlock, splice } from '../text/line-edits.ts'
import { HEADING, type Line, prose } from '../text/markdown.ts'
import { capital } from '../text/text.ts'
import { put } from './notes.ts'
import { QUICK } from './pointers.ts'
import { INDEX, indexLines, type Store, textOf } from './store.ts'
import { pointsAt } from './store-links.ts'

export const QUICK_ITEMS = 10
const TABLE_HEAD = ['| File | Summary | Updated |', '|---|---|---|']
const HEADER_ROW = /^\|\s*File\b/i
const LAST_CONSOLIDATED = /^(\W*Last consolidated\W*)\d{4}-\d\d-\d\d/im
const DAY_IN_LAST_CELL = /\d{4}-\d\d-\d\d(?=\W*$)/

/** The lines under the index's Quick Reference heading. */
export function quickReference(store: Store): Line[] {
  const lines = indexLines(store)
  const start = lines.findIndex(({ text }) => HEADING.test(text) && text.toLowerCase().includes(QUICK.toLowerCase()))
  if (start < 0) return []
  const below = lines.slice(start + 1)
  const end = below.findIndex(({ text }) => HEADING.test(text))
  return end < 0 ? below : below.slice(0, end)
}

/** Gives a topic file a row in the table, or puts `day` in the row that it has. */
export function listTopic(store: Store, file: string, day: string): void {
  const text = stampedIndex(store)
  const rows = prose(text).filter((line) => line.text.startsWith('|'))
  const oldRow = rows.find((line) => pointsAt(store, line.text).includes(file))
  const row = oldRow ? oldRow.raw.replace(DAY_IN_LAST_CELL, day) : newRow(file, day)
  const lastRow = endOfTable(store, rows)
  if (oldRow) put(store, INDEX, splice(text, oldRow.n, 1, row))
  else if (lastRow) put(store, INDEX, splice(text, lastRow.n + 1, 0, row))
  else put(store, INDEX, appendBlock(text, ...TABLE_HEAD, row))
  store.pinned.add(row)
}

/** The text of the index, with today as the day of the last consolidation. */
function stampedIndex(store: Store): string {
  const before = textOf(store, INDEX)
  const text = before.trim() ? before : '# Memory\n'
  if (LAST_CONSOLIDATED.test(text)) return text.replace(LAST_CONSOLIDATED, `$1${store.today}`)
  return appendBlock(text, `Last consolidated: ${store.today}`)
}

const newRow = (file: string, day: string): string =>
  `| [${file}](${file}) | ${capital(file.replace('.md', ''))} from sessions | ${day} |`

/** The last row that points at a file. In an empty table, it is the row of dashes under the header. */
function endOfTable(store: Store, rows: Line[]): Line | undefined {
  const last = rows.findLast(({ text }) => pointsAt(store, text).length)
  if (last) return last
  const header = rows.findIndex(({ text }) => HEADER_ROW.test(text))
  return header < 0 ? undefined : rows[header + 1]
}
