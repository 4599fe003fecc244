// The review queue. Each item is a checkbox line in DREAMS.md, and queue.json holds the change behind it.
// Run: tsx queue.ts [--json]
import { gist } from './compare.ts'
import { addTo, archive, type Box, boxes, readDiary, saveDiary, unformatted } from './diary.ts'
import type { Change } from './edit.ts'
import { clip, dayOf, hash, inline, oneLine, readState, saveState, say, script } from './helpers.ts'
import { splice, without } from './markdown.ts'
import { memoryDir, nameOf, type Place, projectOf } from './projects.ts'

const KEEP_DECIDED_LINES = 20
const KEEP_SETTLED_IDS = 10_000
const META = /\s*\(id: ?([0-9a-f]{8})\b(.*)$/

/** `auto` marks a change that waits only for the first run's agreement. */
export type Item = Change & Place & { id: string; day: string; auto?: boolean }
/** A checkbox line and, if it is still in the queue, its item. */
export type Entry = Box & { id?: string; meta: string; words: string; item?: Item }

// `settled` keeps a piece of housekeeping from being offered or applied twice, even after it is undone.
const readQueue = (): { items: Item[]; settled: string[] } => readState('queue.json', { items: [], settled: [] })
const escaped = (text: string): string => inline(text).replaceAll('(id:', '(id\\:')

export const idOf = (dir: string, { op, text, evidence, key }: Change): string =>
  hash(dir, key ?? (evidence.length ? [op, text, evidence[0].id] : op)).slice(0, 8)

function lineOf({ id, text, project, dir, score, evidence, doubt }: Item): string {
  const quote = evidence.length > 0 && `quote: "${clip(evidence[evidence.length - 1].quote, 120)}"`
  const meta = [
    `project: ${nameOf({ project, dir })}`,
    score !== undefined && `score: ${score.toFixed(3)}`,
    quote,
    doubt,
  ]
  return `- [ ] ${escaped(text)} (id: ${id} | ${meta.flatMap((part) => (part ? escaped(part) : [])).join(' | ')})`
}

/** The diary's checkbox lines: those of the review section, and ours wherever they were moved. */
export function entries(diary = readDiary()): Entry[] {
  const items = new Map(readQueue().items.map((item) => [item.id, item]))
  return boxes(diary).flatMap((box) => {
    const [, id, meta = ''] = box.rest.match(META) ?? []
    const typed = oneLine(box.rest.replace(META, ''))
    const item = items.get(id)
    const isIntact = item && unformatted(typed) === unformatted(item.text)
    const words = isIntact ? item.text : typed.replace(/(`[^`]+`)|\\([<>|[\]:*_])/g, '$1$2')
    return id || box.listed ? { ...box, id, meta, words, item } : []
  })
}

/** The items with no decision yet, newest first, each with its text as the person left it. */
export function openItems(project?: string): Item[] {
  const only = project && memoryDir(projectOf(project))
  const lines = new Map(entries().map((entry) => [entry.id, entry]))
  const open = readQueue().items.filter(
    ({ id, dir }) => (lines.get(id)?.mark ?? 'open') === 'open' && (!project || dir === only),
  )
  return open.map((item) => edited(item, lines.get(item.id)?.words)).reverse()
}

/** The item in the person's own wording. What the model wrote around the old wording goes with it. */
export function edited(item: Item, words?: string): Item {
  const { op } = item
  if (!words || words === item.text || !['add', 'update', 'supersede', 'claude-md'].includes(op.op)) return item
  return { ...item, text: words, op: { ...op, title: undefined, why: undefined, how: undefined } as Change['op'] }
}

export const settledIds = (): Set<string> => new Set(readQueue().settled)

/** Those changes that are not queued or settled already. */
export function unseen(dir: string, changes: Change[]): Change[] {
  const { items, settled } = readQueue()
  const known = new Set([...settled, ...items.map(({ id }) => id)])
  return changes.filter((change) => !known.has(idOf(dir, change)) && known.add(idOf(dir, change)))
}

/** Whether two changes state one fact. */
export const isSame = (a: Change, b: Change): boolean =>
  (a.op.op === 'claude-md') === (b.op.op === 'claude-md') &&
  a.evidence.length * b.evidence.length > 0 &&
  gist(a.text) === gist(b.text)

/** Queues changes, and returns those that were new. */
export function enqueue({ dir, project }: Place, changes: (Change & { auto?: boolean })[], day: string): Item[] {
  const queue = readQueue()
  const isQueued = (change: Change): boolean =>
    queue.items.some(
      (item) => item.dir === dir && isSame(item, change) && (change.op.op === 'add' || item.op.op === change.op.op),
    )
  const fresh = unseen(dir, changes).filter((change) => !isQueued(change))
  const added = fresh.map((change) => ({ ...change, dir, project, day, id: idOf(dir, change) }))
  if (added.length) saveState('queue.json', { ...queue, items: [...queue.items, ...added] })
  refresh()
  return added
}

/** Takes ids out of the queue for good. A line that is still open goes too. */
export function settle(ids: string[]): void {
  if (!ids.length) return
  const { items, settled } = readQueue()
  const diary = readDiary()
  const stale = entries(diary).filter(({ id, mark }) => id && ids.includes(id) && mark === 'open')
  saveDiary(without(diary, new Set(stale.flatMap(({ numbers }) => numbers))))
  const left = items.filter(({ id }) => !ids.includes(id))
  saveState('queue.json', { items: left, settled: [...new Set([...settled, ...ids])].slice(-KEEP_SETTLED_IDS) })
}

/** Rewrites an entry's box, and with `words` its text. The diary is read again, since the person may be editing it. */
export function mark(entry: Entry, sign: string, { words, note = '' }: { words?: string; note?: string } = {}): void {
  const diary = readDiary()
  const line = entries(diary).find(({ raw, rest }) => raw === entry.raw && rest === entry.rest)
  const rest = words ? escaped(words) + (entry.rest.match(META)?.[0] ?? '') : entry.rest
  if (line)
    saveDiary(
      splice(diary, line.n, line.numbers.length, `${entry.bullet}[${sign}] ${rest}${note && ` ⚠ ${escaped(note)}`}`),
    )
}

/** Gives each item its line, and archives the oldest of the lines that are decided. */
export function refresh(): void {
  let diary = readDiary()
  const all = entries(diary)
  const old = all
    .filter(({ id, item, mark }) => id && !item && !['open', 'accept'].includes(mark))
    .slice(KEEP_DECIDED_LINES)
  if (old.length)
    archive(dayOf(), `## ${dayOf()} Reviewed\n${old.map(({ sign, rest }) => `- [${sign}] ${rest}\n`).join('')}`)
  diary = without(diary, new Set(old.flatMap(({ numbers }) => numbers)))
  const shown = new Set(all.map(({ id }) => id))
  const missing = readQueue().items.filter(({ id }) => !shown.has(id))
  saveDiary(missing.length ? addTo(diary, 'review', ...missing.map(lineOf)) : diary)
}

script(import.meta.url, 'tsx queue.ts\n\nPrints the items that await review.', {}, ({ project }) => {
  const items = openItems(project)
  say(items.map(lineOf).join('\n') || 'Nothing awaits review.')
  return items
})
