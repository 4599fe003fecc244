// The checkbox lines of DREAMS.md, one for each open review item. The other items wait unseen until there is room.
// A line is "- [ ] TEXT (id: 1a2b3c4d | project: … | said … | quote: … | why it waits)". The person may edit TEXT.

import { saidSoOften } from '../lesson.ts'
import { japanese, partsIn } from '../phrases.ts'
import { memoryDir } from '../projects/memory-dir.ts'
import { nameOf, projectOf } from '../projects/projects.ts'
import type { Run } from '../run.ts'
import { clip, groupBy, inline, oneLine } from '../text/text.ts'
import { type Box, boxes } from './boxes.ts'
import { readDiary, saveDiary, unformatted } from './dreams-md.ts'
import type { Item } from './review-items.ts'
import { allItems, edited, isLesson, isUrgent } from './waiting.ts'

// How many unticked lines DREAMS.md shows for each memory store. Urgent ones do not count.
const SHOWN_LESSONS = 5
const SHOWN_CHORES = 3
const META = /\s*\(id: ?([0-9a-f]{8})\b(.*)$/

/** A checkbox line. `words` is its text, and `meta` what follows the id. It has an `item` if that still waits. */
export type ReviewLine = Box & { id?: string; meta: string; words: string; item?: Item }

const escaped = (text: string): string => inline(text).replaceAll('(id:', '(id\\:')
const unescaped = (text: string): string => text.replace(/(`[^`]+`)|\\([<>|[\]:*_])/g, '$1$2')

export function lineOf(run: Run, { id, text, project, dir, evidence, doubt }: Item): string {
  const last = evidence.at(-1)
  const cells = [run.t`project: ${nameOf({ project, dir })}`]
  if (last) cells.push(run.show(saidSoOften(evidence)), run.t`quote: "${clip(last.quote, 120)}"`)
  if (doubt) cells.push(run.show(doubt))
  return `- [ ] ${escaped(text)} (id: ${id} | ${cells.map(escaped).join(' | ')})`
}

/**
 * The project of a line whose item is lost, if the line says that it is a plain new lesson. It may be in any language.
 * A line that replaces something, or is an offer for a file or a guard, does not say enough to be applied.
 */
export function projectOfPlainLesson({ meta }: ReviewLine): string | undefined {
  const cells = meta
    .replace(/\)\s*$/, '')
    .split(' | ')
    .map((cell) => cell.replace(/\\(\W)/g, '$1'))
  const partsOf = (key: string): string[] | undefined => cells.map((cell) => partsIn(cell, key)).find(Boolean)
  const operations = Object.keys(japanese()).filter((key) => /^(for|replaces) /.test(key))
  const isOperation = cells.some((cell) => /^(for|replaces) /.test(cell)) || operations.some(partsOf)
  return partsOf('quote: "{0}"') && !isOperation ? partsOf('project: {0}')?.[0] : undefined
}

/** The diary's checkbox lines: those of the review section, and ours wherever they were moved. */
export function reviewLines(run: Run, diary = readDiary(run), all = allItems(run)): ReviewLine[] {
  const items = new Map(all.map((item) => [item.id, item]))
  return boxes(diary).flatMap((box) => {
    const [, id, meta = ''] = box.rest.match(META) ?? []
    if (!id && !box.listed) return []
    const typed = oneLine(box.rest.replace(META, ''))
    const item = items.get(id)
    // An editor that only reformats the line has not changed its words.
    const isIntact = item && unformatted(typed) === unformatted(item.text)
    return { ...box, id, meta, item, words: isIntact ? item.text : unescaped(typed) }
  })
}

/** The items that are not ticked, shown or not, each with its text as the person left it. */
export function undecided(run: Run): (Item & { isShown: boolean })[] {
  const all = allItems(run)
  const lines = new Map(reviewLines(run, readDiary(run), all).map((line) => [line.id, line]))
  const open = all.filter(({ id }) => (lines.get(id)?.mark ?? 'open') === 'open')
  return open.map((item) => ({ ...edited(item, lines.get(item.id)?.words), isShown: lines.has(item.id) }))
}

/** The review list. An item that has a line keeps it, and the best of the rest take the room that is left. */
export function openItems(run: Run, project?: string): Item[] {
  const only = project && memoryDir(run, projectOf(run, project))
  const all = undecided(run).filter(({ dir }) => !project || dir === only)
  const listed = new Set(all.filter((item) => item.isShown || isUrgent(item)))
  const limited = all.filter((item) => !isUrgent(item))
  for (const items of groupBy(limited, (item) => `${isLesson(item)} ${item.dir}`).values()) {
    const unseen = items.filter(({ isShown }) => !isShown)
    const room = (isLesson(items[0]) ? SHOWN_LESSONS : SHOWN_CHORES) - (items.length - unseen.length)
    for (const item of unseen.slice(0, Math.max(0, room))) listed.add(item)
  }
  return all.filter((item) => listed.has(item)).map(({ isShown: _, ...item }) => item)
}

/** Puts `sign` in the boxes of these lines. `words` replaces their text, and `end` is added after it. */
export function mark(
  run: Run,
  lines: ReviewLine[],
  sign: string,
  { words, end }: { words?: string; end?: string } = {},
): void {
  if (!lines.length) return
  // The diary is read again, since the person may be editing it.
  const diary = readDiary(run)
  const wanted = new Set(lines.map(({ raw, rest }) => raw + rest))
  const edits = new Map<Box, string>()
  for (const box of boxes(diary)) {
    // Of two lines that are the same, only the first is marked.
    if (!wanted.has(box.raw + box.rest)) continue
    wanted.delete(box.raw + box.rest)
    const text = words ? escaped(words) + (box.rest.match(META)?.[0] ?? '') : box.rest
    edits.set(box, `${box.bullet}[${sign}] ${text}${end ? ` ${escaped(end)}` : ''}`)
  }
  saveDiary(run, withBoxes(diary, edits))
}

/** The diary with each of these boxes replaced by a line, or with null taken out. */
export function withBoxes(diary: string, edits: Map<Box, string | null>): string {
  const lines: (string | null)[] = diary.split('\n')
  for (const [{ n, numbers }, line] of edits) {
    lines.fill(null, n, n + numbers.length)
    lines[n] = line
  }
  return lines.filter((line) => line !== null).join('\n')
}
