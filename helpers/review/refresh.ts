// Brings the checkbox lines of DREAMS.md up to date with what waits. A line that the person has touched is theirs.

import { ledger } from '../lessons/ledger.ts'
import type { Run } from '../run.ts'
import { splice } from '../text/line-edits.ts'
import { groupBy } from '../text/text.ts'
import type { Box } from './boxes.ts'
import { archiveBlock, withOutdatedStruck } from './diary-entries.ts'
import { addTo, readDiary, saveDiary, unformatted } from './dreams-md.ts'
import { type Item, readQueue } from './review-items.ts'
import { lineOf, openItems, type ReviewLine, reviewLines, withBoxes } from './review-lines.ts'
import { isLesson, isUrgent, stumbleOf } from './waiting.ts'

const KEEP_DECIDED_LINES = 20
// The cell that counts how often a lesson was said, in English, in Japanese, and as the score of format 1.
const COUNT_CELL = /\|(score:[\d.]+|said[^|]*days?|[^|]*回発言)(?=\|)/g
// The groups of open lines, from the top of the list down.
type Group = 'urgent' | 'stumble' | 'lesson' | 'chore'

/** `waited` are the items before the change that calls for this. By them, dream knows the lines that it wrote itself. */
export function refresh(run: Run, waited: Item[] = []): void {
  const diary = readDiary(run)
  const lines = reviewLines(run, diary)
  const edits = new Map<Box, string | null>(rewordings(run, lines, waited))
  for (const line of [...archiveOldest(run, lines), ...obsolete(run, lines, waited)]) edits.set(line, null)
  const listed = new Set(lines.map(({ id }) => id))
  const missing = openItems(run).filter(({ id }) => !listed.has(id))
  const withReview = withNewLines(run, withBoxes(diary, edits), missing)
  saveDiary(run, withOutdatedStruck(run, withReview))
}

/** Copies the oldest decided lines to the archive, and returns them. */
function archiveOldest(run: Run, lines: ReviewLine[]): ReviewLine[] {
  const decided = lines.filter(({ id, item, mark }) => id && !item && mark !== 'open' && mark !== 'accept')
  const oldest = decided.slice(KEEP_DECIDED_LINES)
  const text = oldest.map(({ sign, rest }) => `- [${sign}] ${rest}\n`).join('')
  if (text) archiveBlock(run, run.today(), `## ${run.today()} Reviewed\n${text}`)
  return oldest
}

/** The open lines whose item no longer waits. A line with an id that dream never knew stays. */
function obsolete(run: Run, lines: ReviewLine[], waited: Item[]): ReviewLine[] {
  const orphans = lines.filter(({ id, item, mark }) => id && !item && mark === 'open')
  if (!orphans.length) return []
  const { items, settled, decided } = readQueue(run)
  const known = new Set([
    ...settled,
    ...Object.keys(decided),
    ...[...ledger(run), ...items, ...waited].map(({ id }) => id),
  ])
  return orphans.filter(({ id = '' }) => known.has(id))
}

/** A new line for each open one whose item has changed, if it still reads as dream wrote it. */
function rewordings(run: Run, lines: ReviewLine[], waited: Item[]): [Box, string][] {
  const earlier = new Map(waited.map((item) => [item.id, item]))
  const comparable = (line: string): string =>
    unformatted(line)
      .replace(/^-\[\]/, '')
      .replace(COUNT_CELL, '')
  return lines.flatMap((line): [Box, string][] => {
    const before = earlier.get(line.id ?? '')
    if (!before || !line.item || line.mark !== 'open') return []
    const written = lineOf(run, before)
    const fresh = lineOf(run, line.item)
    return fresh !== written && comparable(line.rest) === comparable(written) ? [[line, fresh]] : []
  })
}

/** A new line goes at the top of its group, but a chore at the end of the list. */
function withNewLines(run: Run, diary: string, items: Item[]): string {
  const firstLesson = items.find(isLesson)
  function groupOf(item: Item): Group {
    if (isUrgent(item)) return 'urgent'
    if (!isLesson(item)) return 'chore'
    return stumbleOf(item) && item === firstLesson ? 'stumble' : 'lesson'
  }
  let text = diary
  for (const own of groupBy(items, groupOf).values()) {
    const open = reviewLines(run, text).filter(({ listed, mark }) => listed && mark === 'open')
    const after = lineToFollow(open, groupOf(own[0]))
    const lines = own.map((item) => lineOf(run, item))
    text = after ? splice(text, after.n + after.numbers.length, 0, ...lines) : addTo(run, text, 'review', ...lines)
  }
  return text
}

/** The last of the open lines that stay above this group, or undefined if it goes first. */
function lineToFollow(open: ReviewLine[], group: Group): ReviewLine | undefined {
  function staysAbove({ item }: ReviewLine): boolean {
    if (item && isUrgent(item)) return group !== 'urgent'
    return Boolean(item && stumbleOf(item)) && group === 'lesson'
  }
  const first = open.findIndex((line) => !staysAbove(line))
  return group === 'chore' || first < 0 ? open.at(-1) : open[first - 1]
}
