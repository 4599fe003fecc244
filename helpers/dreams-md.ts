// DREAMS.md: a block for each night, and the review queue, whose changes are in queue.json. What the person writes stays.
import { append, type Line, prose, splice, without, wrapped } from './markdown.ts'
import type { Change } from './notes.ts'
import { memoryDir, nameOf, projectOf } from './projects.ts'
import type { Run } from './run.ts'
import { type Place, statePath } from './state.ts'
import { clip, gist, hash, inline, oneLine } from './text.ts'

export const SECTIONS = {
  review: ['Awaiting Review', '昇格レビュー待ち'],
  diary: ['Dream Diary', '夢日記'],
  deep: ['Deep Sleep', '深い眠り'],
  light: ['Light Sleep', '浅い眠り'],
} as const
const KEEP_NIGHTS = 14
// The seal is a hash of the block. A block that no longer matches it was edited, and is never archived.
const BLOCK = /^### (\d{4}-\d\d-\d\d)\n((?:(?!#{2,3} ).*\n)*?)<!-- dream (\w+) -->\n\n?/gm
const BOX = /^([\s>]*(?:[-*+・－]|\d+[.)])\s*)\\?[[［]([^\]］\\]{0,5})\\?[\]］](?![(:])\s*(.*)$/
export const MARKS: Record<string, string | undefined> = {
  '': 'open',
  x: 'accept',
  '✓': 'accept',
  '✔': 'accept',
  '✅': 'accept',
  '-': 'reject',
  ー: 'reject',
  'x✓': 'done',
  '!': 'failed',
}

export type Section = keyof typeof SECTIONS
/** A checkbox line. `numbers` are the lines that it wraps over, and `listed` says that it is in the review section. */
export type Box = Line & {
  bullet: string
  sign: string
  mark: string
  rest: string
  numbers: number[]
  listed: boolean
}

export const diaryPath = (): string => statePath('DREAMS.md')
/** The diary with plain line ends and no BOM. */
export const readDiary = (run: Run): string =>
  (run.read(diaryPath()) ?? '').replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n')

/** Saves with the line ends and the BOM that the file had. */
export function saveDiary(run: Run, text: string): void {
  if (text === readDiary(run)) return
  const before = run.read(diaryPath()) ?? ''
  run.save(
    diaryPath(),
    (before.match(/^\uFEFF/)?.[0] ?? '') + (before.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text),
  )
}

/** The lines of a section, from after its heading up to the next one. */
export function bounds(text: string, section: Section): [number, number] | undefined {
  const headings = prose(text).filter((line) => /^#{1,2}(?!#)(\s|$)/.test(line.text))
  const isOurs = ({ text }: Line): boolean =>
    SECTIONS[section].some((name) => text.normalize().toLowerCase().replace(/\s+/g, ' ').includes(name.toLowerCase()))
  const at = headings.findLastIndex(isOurs)
  return at < 0 ? undefined : [headings[at].n + 1, headings[at + 1]?.n ?? text.split('\n').length]
}

export function sectionOf(text: string, section: Section): string {
  const range = bounds(text, section)
  return range
    ? text
        .split('\n')
        .slice(...range)
        .join('\n')
    : ''
}

/** Adds lines at the top of a section. A missing section is made, in its place among the others. */
export function addTo(run: Run, diary: string, section: Section, ...lines: string[]): string {
  let text = diary.trim() ? diary : '# Dreams\n\n'
  if (!bounds(text, section)) {
    const order = Object.keys(SECTIONS) as Section[]
    const next = order
      .slice(order.indexOf(section))
      .map((later) => bounds(text, later))
      .find(Boolean)
    const heading = `## ${run.lang(SECTIONS[section][0], SECTIONS[section][1])}`
    const hint = run.lang(
      'Tick `[x]` to accept or `[-]` to reject. You may edit the text.',
      '`[x]` で承認、`[-]` で却下。文面は書き換えられます。',
    )
    const head = [heading, ...(section === 'review' ? [hint] : []), '']
    text = next ? splice(text, next[0] - 1, 0, ...head) : append(text, ...(text.endsWith('\n\n') ? [] : ['']), ...head)
  }
  const [start, end] = bounds(text, section) ?? [0, 0]
  const first = prose(text).find(({ n, text }) => n >= start && n < end && (/^### /.test(text) || BOX.test(text)))
  if (first) return splice(text, first.n, 0, ...lines)
  return splice(text, end, 0, ...lines, ...(lines.at(-1) ? [''] : []))
}

/** Text without what a Markdown formatter changes: spacing, escapes and the marks of emphasis. */
export const unformatted = (text: string): string => text.replace(/[\s*_\\]/g, '')
const seal = (day: string, body: string): string => hash(day, unformatted(body)).slice(0, 6)

/** Writes a night's block, and moves the oldest ones to their monthly archive. */
export function writeEntry(run: Run, section: Exclude<Section, 'review'>, lines: string[]): void {
  let text = readDiary(run)
  const sealed = (): RegExpExecArray[] =>
    [...`${sectionOf(text, section)}\n`.matchAll(BLOCK)].filter(([, date, body, mark]) => seal(date, body) === mark)
  const remove = (block: string): string => text.replace(`${block.trimEnd()}\n\n`, '').replace(block.trimEnd(), '')
  let body = `${lines.join('\n')}\n`
  const same = sealed().find((block) => block[1] === run.day)
  if (same?.[2].includes(body)) return
  if (same && section === 'light') [text, body] = [remove(same[0]), same[2] + body]
  text = addTo(
    run,
    text,
    section,
    `### ${run.day}`,
    ...body.trimEnd().split('\n'),
    `<!-- dream ${seal(run.day, body)} -->`,
    '',
  )
  for (const [block, date, words] of sealed().slice(KEEP_NIGHTS)) {
    archiveBlock(run, date, `## ${date} ${SECTIONS[section][0]}\n${words}`)
    text = remove(block)
  }
  saveDiary(run, text)
}

export function archiveBlock(run: Run, day: string, block: string): void {
  const file = statePath('diary', `${day.slice(0, 7)}.md`)
  const before = run.read(file) ?? ''
  if (!before.includes(block)) run.save(file, `${before}${block}\n`)
}

/** A model's paragraph as one line that cannot open a heading, a list or a fence. */
export const paragraph = (text: string): string => inline(text).replace(/^[#>*+=~`-]/, '\\$&')

export function boxes(text: string): Box[] {
  const [start, end] = bounds(text, 'review') ?? [0, Infinity]
  return prose(text).flatMap((line, at, lines) => {
    const [, bullet, written, first] = line.raw.match(BOX) ?? []
    if (!bullet) return []
    const more = wrapped(lines, at)
    const sign = written
      .normalize('NFKC')
      .replace(/\s|\uFE0F/g, '')
      .replace(/[–—−]/, '-')
      .toLowerCase()
    const rest = [first, ...more.map(({ raw }) => raw.trim())].join(' ')
    const numbers = [line, ...more].map(({ n }) => n)
    return {
      ...line,
      bullet,
      sign,
      mark: MARKS[sign] ?? 'open',
      rest,
      numbers,
      listed: line.n >= start && line.n < end,
    }
  })
}

/** The newest block of a section, or all of a section that was written by hand without dates. */
export function latest(text: string, section: Section): { day?: string; body: string } {
  const blocks = sectionOf(text, section)
    .replace(/<!--[\s\S]*?-->/g, '')
    .split(/^### /m)
  const dated = blocks
    .slice(1)
    .map((block) => ({ day: block.match(/^.*?(\d{4}-\d\d-\d\d)/)?.[1], body: block.replace(/.*/, '').trim() }))
  return dated.sort((a, b) => (b.day ?? '').localeCompare(a.day ?? ''))[0] ?? { body: blocks[0].trim() }
}

const KEEP_DECIDED_LINES = 20
const KEEP_SETTLED_IDS = 10_000
const META = /\s*\(id: ?([0-9a-f]{8})\b(.*)$/

/** `auto` marks a change that waits only for the first run's agreement. */
export type Item = Change & Place & { id: string; day: string; auto?: boolean }
/** A checkbox line and, if it is still in the queue, its item. */
export type ReviewLine = Box & { id?: string; meta: string; words: string; item?: Item }

// `settled` keeps a piece of housekeeping from being offered or applied twice, even after it is undone.
const readQueue = (run: Run): { items: Item[]; settled: string[] } =>
  run.readState('queue.json', { items: [], settled: [] })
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
export function reviewLines(run: Run, diary = readDiary(run)): ReviewLine[] {
  const items = new Map(readQueue(run).items.map((item) => [item.id, item]))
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
export function openItems(run: Run, project?: string): Item[] {
  const only = project && memoryDir(run, projectOf(run, project))
  const lines = new Map(reviewLines(run).map((entry) => [entry.id, entry]))
  const open = readQueue(run).items.filter(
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

export const settledIds = (run: Run): Set<string> => new Set(readQueue(run).settled)

/** Those changes that are not queued or settled already. */
export function unqueued(run: Run, dir: string, changes: Change[]): Change[] {
  const { items, settled } = readQueue(run)
  const known = new Set([...settled, ...items.map(({ id }) => id)])
  return changes.filter((change) => !known.has(idOf(dir, change)) && known.add(idOf(dir, change)))
}

/** Whether two changes state one fact. */
export const isSame = (a: Change, b: Change): boolean =>
  (a.op.op === 'claude-md') === (b.op.op === 'claude-md') &&
  a.evidence.length * b.evidence.length > 0 &&
  gist(a.text) === gist(b.text)

/** Queues changes, and returns those that were new. */
export function enqueue(run: Run, { dir, project }: Place, changes: (Change & { auto?: boolean })[]): Item[] {
  const queue = readQueue(run)
  const isQueued = (change: Change): boolean =>
    queue.items.some(
      (item) => item.dir === dir && isSame(item, change) && (change.op.op === 'add' || item.op.op === change.op.op),
    )
  const fresh = unqueued(run, dir, changes).filter((change) => !isQueued(change))
  const added = fresh.map((change) => ({ ...change, dir, project, day: run.day, id: idOf(dir, change) }))
  if (added.length) run.saveState('queue.json', { ...queue, items: [...queue.items, ...added] })
  refresh(run)
  return added
}

/** Takes ids out of the queue for good. A line that is still open goes too. */
export function settle(run: Run, ids: string[]): void {
  if (!ids.length) return
  const { items, settled } = readQueue(run)
  const diary = readDiary(run)
  const stale = reviewLines(run, diary).filter(({ id, mark }) => id && ids.includes(id) && mark === 'open')
  saveDiary(run, without(diary, new Set(stale.flatMap(({ numbers }) => numbers))))
  const left = items.filter(({ id }) => !ids.includes(id))
  run.saveState('queue.json', { items: left, settled: [...new Set([...settled, ...ids])].slice(-KEEP_SETTLED_IDS) })
}

/** Rewrites an entry's box, and with `words` its text. The diary is read again, since the person may be editing it. */
export function mark(
  run: Run,
  entry: ReviewLine,
  sign: string,
  { words, note = '' }: { words?: string; note?: string } = {},
): void {
  const diary = readDiary(run)
  const line = reviewLines(run, diary).find(({ raw, rest }) => raw === entry.raw && rest === entry.rest)
  const rest = words ? escaped(words) + (entry.rest.match(META)?.[0] ?? '') : entry.rest
  if (line)
    saveDiary(
      run,
      splice(diary, line.n, line.numbers.length, `${entry.bullet}[${sign}] ${rest}${note && ` ⚠ ${escaped(note)}`}`),
    )
}

/** Gives each item its line, and archives the oldest of the lines that are decided. */
export function refresh(run: Run): void {
  let diary = readDiary(run)
  const all = reviewLines(run, diary)
  const old = all
    .filter(({ id, item, mark }) => id && !item && !['open', 'accept'].includes(mark))
    .slice(KEEP_DECIDED_LINES)
  if (old.length)
    archiveBlock(
      run,
      run.today(),
      `## ${run.today()} Reviewed\n${old.map(({ sign, rest }) => `- [${sign}] ${rest}\n`).join('')}`,
    )
  diary = without(diary, new Set(old.flatMap(({ numbers }) => numbers)))
  const shown = new Set(all.map(({ id }) => id))
  const missing = readQueue(run).items.filter(({ id }) => !shown.has(id))
  saveDiary(run, missing.length ? addTo(run, diary, 'review', ...missing.map(lineOf)) : diary)
}
