// The review list: waiting lessons and chores, each a checkbox line in DREAMS.md. The rest wait unseen, best first.
import { axesOf, score } from '../score.ts'
import { addTo, archiveBlock, type Box, boxes, readDiary, saveDiary, unformatted } from './dreams-md.ts'
import { type Decision, type Item, ledger, readQueue, saveLessons } from './ledger.ts'
import { type Change, fate, isFact, isLive, isOpen, type Lesson, moved, quotesAlone, saidSoOften } from './lessons.ts'
import { splice } from './markdown.ts'
import { inWords, type Phrase, part, phrase } from './phrases.ts'
import { memoryDir, nameOf, projectOf } from './projects.ts'
import { redact } from './redact.ts'
import type { Run } from './run.ts'
import type { Place } from './state.ts'
import { byTime, clip, dayOf, groupBy, hash, inline, oneLine } from './text.ts'

const OPEN_LESSONS = 5
const OPEN_CHORES = 3
const KEEP_DECIDED_LINES = 20
const KEEP_DECISIONS = 2000
const KEEP_SETTLED_IDS = 10_000
const META = /\s*\(id: ?([0-9a-f]{8})\b(.*)$/

/** A checkbox line and, if it is still in the queue, its item. */
export type ReviewLine = Box & { id?: string; meta: string; words: string; item?: Item }

const escaped = (text: string): string => inline(text).replaceAll('(id:', '(id\\:')

export const idOf = (dir: string, { op, text, evidence, key }: Change): string =>
  hash(dir, key ?? (evidence.length ? [op, text, evidence[0].id] : op)).slice(0, 8)

export function lineOf(run: Run, { id, text, project, dir, evidence, doubt }: Item): string {
  const last = evidence.at(-1)
  const meta = [
    run.t`project: ${nameOf({ project, dir })}`,
    last && run.show(saidSoOften(evidence)),
    last && run.t`quote: "${clip(last.quote, 120)}"`,
    run.show(doubt),
  ]
  return `- [ ] ${escaped(text)} (id: ${id} | ${meta.flatMap((one) => (one ? escaped(one) : [])).join(' | ')})`
}

export const forReview = ({ text, doubt }: Pick<Change, 'text' | 'doubt'>): string =>
  `For review: ${text}${doubt ? ` (${inWords(doubt)})` : ''}`

/** An offer for a project's CLAUDE.md names a lesson, but is a chore. */
export const isLesson = ({ id, lesson }: Item): boolean => id === lesson

/** Claude is being told something wrong, or nothing, until it is decided. These come first, however many there are. */
const isUrgent = ({ op }: Item): boolean => ['amend', 'forget', 'move'].includes(op.op)

export function itemOf(lesson: Lesson, day: string): Item {
  const { id, dir, project, text, kind, op = { op: 'add' }, relevance = 0.5, time } = lesson
  const evidence = quotesAlone(lesson)
  const axes = axesOf(relevance, evidence, day)
  return {
    id,
    lesson: id,
    dir,
    project,
    text,
    kind,
    evidence,
    op,
    extends: lesson.extends,
    doubt: fate(lesson).doubt,
    day: dayOf(time),
    ...(evidence.length > 0 && { axes, score: score(axes) }),
    stumble: lesson.stumble,
  }
}

/** All that waits, seen or not: what cannot wait, the costliest stumble of each project, lessons, best first, then chores, oldest first. */
export function allItems(run: Run): Item[] {
  const lessons = ledger(run)
  const waiting = lessons.filter(({ status }) => status === 'waiting').map((lesson) => itemOf(lesson, run.day))
  // An offer follows its lesson's wording, and goes with it.
  const byId = new Map(lessons.map((one) => [one.id, one]))
  const chores = readQueue(run).items.flatMap((item) => {
    const lesson = byId.get(item.lesson ?? '')
    return item.lesson && !(lesson && isLive(lesson))
      ? []
      : {
          ...item,
          evidence: lesson ? quotesAlone(lesson) : item.evidence,
          text: lesson?.text ?? (item.label ? run.show(item.label) : item.text),
        }
  })
  waiting.sort((a, b) => (b.score ?? 0) - (a.score ?? 0) || (b.stumble?.sessions ?? 0) - (a.stumble?.sessions ?? 0))
  const stumbles = waiting.filter(({ stumble }) => stumble)
  const best = stumbles.filter((one) => one === stumbles.find(({ dir }) => dir === one.dir))
  return [...new Set([...chores.filter(isUrgent), ...best, ...waiting, ...chores])]
}

/** The diary's checkbox lines: those of the review section, and ours wherever they were moved. */
export function reviewLines(run: Run, diary = readDiary(run), all = allItems(run)): ReviewLine[] {
  const items = new Map(all.map((item) => [item.id, item]))
  return boxes(diary).flatMap((box) => {
    const [, id, meta = ''] = box.rest.match(META) ?? []
    const typed = oneLine(box.rest.replace(META, ''))
    const item = items.get(id)
    const isIntact = item && unformatted(typed) === unformatted(item.text)
    const words = isIntact ? item.text : typed.replace(/(`[^`]+`)|\\([<>|[\]:*_])/g, '$1$2')
    return id || box.listed ? { ...box, id, meta, words, item } : []
  })
}

/** The items that are not ticked, seen or not, each with its text as the person left it. */
export function undecided(run: Run): (Item & { isShown: boolean })[] {
  const all = allItems(run)
  const lines = new Map(reviewLines(run, readDiary(run), all).map((line) => [line.id, line]))
  const open = all.filter(({ id }) => (lines.get(id)?.mark ?? 'open') === 'open')
  return open.map((item) => ({ ...edited(item, lines.get(item.id)?.words), isShown: lines.has(item.id) }))
}

/** The review list: an open box stays, and the best of the rest take the room that is left. */
export function openItems(run: Run, project?: string): Item[] {
  const only = project && memoryDir(run, projectOf(run, project))
  const all = undecided(run).filter(({ dir }) => !project || dir === only)
  const taken = new Map<string, number>()
  function take(item: Item): boolean {
    if (isUrgent(item)) return true
    const key = `${isLesson(item)} ${item.dir}`
    taken.set(key, (taken.get(key) ?? 0) + 1)
    return (taken.get(key) ?? 0) <= (isLesson(item) ? OPEN_LESSONS : OPEN_CHORES)
  }
  for (const item of all) if (item.isShown) take(item)
  return all.filter((item) => item.isShown || take(item)).map(({ isShown: _, ...item }) => item)
}

/** The item in the person's own wording. What the model wrote around the old wording goes with it. */
export function edited(item: Item, words?: string): Item {
  const { op } = item
  if (!words || words === item.text || !(item.lesson || isFact(item) || op.op === 'claude-md')) return item
  return { ...item, text: words, op: { ...op, title: undefined, why: undefined, how: undefined } as Change['op'] }
}

export const settledIds = (run: Run): Set<string> => new Set(readQueue(run).settled)

/** Those changes that are not queued or settled already. */
export function unqueued(run: Run, dir: string, changes: Change[]): Change[] {
  const { items, settled } = readQueue(run)
  const known = new Set([...settled, ...items.map(({ id }) => id)])
  return changes.filter((change) => !known.has(idOf(dir, change)) && known.add(idOf(dir, change)))
}

/** Queues chores, and returns those that were new. */
export function enqueue(run: Run, { dir, project }: Place, changes: (Change & { auto?: boolean })[]): Item[] {
  const queue = readQueue(run)
  // An offer is kept and shown, so a line with a secret in it is left as it is.
  const plain = changes.filter(({ op, text }) =>
    [text, ...Object.values(op).flat()].every((one) => redact(String(one)) === String(one)),
  )
  const added = unqueued(run, dir, plain).map((change) => ({
    ...change,
    dir,
    project,
    day: run.day,
    id: idOf(dir, change),
  }))
  if (added.length) run.saveState('queue.json', { ...queue, items: [...queue.items, ...added] })
  refresh(run)
  return added
}

/** Saves lessons, and brings the review list up to date with them. */
export function record(run: Run, lessons: Lesson[]): void {
  if (!lessons.length) return
  const before = allItems(run)
  saveLessons(run, lessons)
  refresh(run, before)
}

/** Takes ids out of review for good. A line that is still open goes too. */
export function settle(run: Run, ids: string[], decisions: Record<string, Decision> = {}): void {
  if (!ids.length && !Object.keys(decisions).length) return
  const gone = new Set(ids)
  const lessons = ledger(run).filter(({ id }) => gone.delete(id))
  saveLessons(
    run,
    lessons.filter(isOpen).map((lesson) => moved(lesson, 'superseded', run.time())),
  )
  const { items, settled, decided } = readQueue(run)
  if (gone.size || Object.keys(decisions).length)
    run.saveState('queue.json', {
      items: items.filter(({ id }) => !gone.has(id)),
      settled: [...new Set([...settled, ...gone])].slice(-KEEP_SETTLED_IDS),
      decided: Object.fromEntries(
        Object.entries({ ...decided, ...decisions })
          .sort(([, a], [, b]) => byTime(a, b))
          .slice(-KEEP_DECISIONS),
      ),
    })
  refresh(run)
}

/** Tells what became of an id that has left review. */
export function outcomes(run: Run): (id?: string) => Phrase | undefined {
  const { decided, settled } = readQueue(run)
  const lessons = new Map(ledger(run).map((one) => [one.id, one]))
  return (id = '') => {
    const [how, lesson] = [decided[id]?.how, lessons.get(id)]
    const now = lesson && !isOpen(lesson) ? (lesson.why ?? lesson.status) : undefined
    if (how === 'accepted' && now && now !== 'saved') return phrase`accepted, then ${part(now)}`
    return how ?? now ?? (settled.includes(id) ? phrase`settled` : undefined)
  }
}

/** Puts items that the person had accepted back in review. */
export function reopen(run: Run, again: Item[]): void {
  const ids = new Set(again.map(({ id }) => id))
  const { items, settled, decided } = readQueue(run)
  run.saveState('queue.json', {
    items: [...items, ...again.filter((item) => !isLesson(item) && item.key !== item.text)],
    settled: settled.filter((id) => !ids.has(id)),
    decided: Object.fromEntries(Object.entries(decided).filter(([id]) => !ids.has(id))),
  })
  const isIt = ({ id, words, mark }: ReviewLine): boolean =>
    mark === 'done' && (id ? ids.has(id) : again.some(({ key }) => key === words))
  mark(run, reviewLines(run).filter(isIt), ' ')
  refresh(run)
}

/** Rewrites the boxes of these entries, with `words` their text, and adds `end`. The diary is read again, since the person may be editing it. */
export function mark(
  run: Run,
  entries: ReviewLine[],
  sign: string,
  { words, end = '' }: { words?: string; end?: string } = {},
): void {
  if (!entries.length) return
  const diary = readDiary(run)
  const wanted = new Set(entries.map(({ raw, rest }) => raw + rest))
  const lines = boxes(diary).filter(({ raw, rest }) => wanted.delete(raw + rest))
  const marked = ({ bullet, rest }: Box): string =>
    `${bullet}[${sign}] ${words ? escaped(words) + (rest.match(META)?.[0] ?? '') : rest}${end && ` ${escaped(end)}`}`
  saveDiary(
    run,
    rewritten(
      diary,
      lines.map((line) => [line, marked(line)]),
    ),
  )
}

/** Each box replaced by a line, or with null taken out. */
function rewritten(diary: string, edits: [Box, string | null][]): string {
  const lines: (string | null)[] = diary.split('\n')
  for (const [{ n, numbers }, line] of edits) lines.fill(null, n, n + numbers.length)[n] = line
  return lines.filter((line) => line !== null).join('\n')
}

/**
 * Gives each open item its line, takes away the open lines of those that are gone, and archives the oldest decided ones.
 * A line that still reads as its item did `before` is rewritten; one that the person touched is theirs.
 */
export function refresh(run: Run, before: Item[] = []): void {
  let diary = readDiary(run)
  const all = reviewLines(run, diary)
  const { items, settled, decided: known } = readQueue(run)
  const ours = new Set([
    ...settled,
    ...Object.keys(known),
    ...[...ledger(run), ...items, ...before].map(({ id }) => id),
  ])
  const old = all
    .filter(({ id, item, mark }) => id && !item && !['open', 'accept'].includes(mark))
    .slice(KEEP_DECIDED_LINES)
  const decided = old.map(({ sign, rest }) => `- [${sign}] ${rest}\n`).join('')
  if (decided) archiveBlock(run, run.today(), `## ${run.today()} Reviewed\n${decided}`)
  const reads = (line: string): string =>
    unformatted(line).replace(/^-\[\]|\|(score:[\d.]+|said[^|]*days?|[^|]*回発言)(?=\|)/g, '')
  const [earlier, archived] = [new Map(before.map((one) => [one.id, one])), new Set(old)]
  const edits = all.flatMap((line): [Box, string | null][] => {
    const { id = '', item, mark, rest } = line
    const was = mark === 'open' && earlier.get(id)
    if (archived.has(line) || (mark === 'open' && !item && ours.has(id))) return [[line, null]]
    const isOutdated = item && was && reads(rest) === reads(lineOf(run, was)) && lineOf(run, was) !== lineOf(run, item)
    return isOutdated ? [[line, lineOf(run, item)]] : []
  })
  diary = rewritten(diary, edits)
  const listed = new Set(all.map(({ id }) => id))
  const missing = openItems(run).filter(({ id }) => !listed.has(id))
  // A new line goes above its kind, but a chore below.
  const rank = (item: Item): number =>
    isUrgent(item) ? 0 : item.stumble && item === missing.find(isLesson) ? 1 : isLesson(item) ? 2 : 3
  for (const [kind, items] of groupBy(missing, (item) => String(rank(item)))) {
    const open = reviewLines(run, diary).filter(({ listed, mark }) => listed && mark === 'open')
    const isAbove = ({ item }: ReviewLine): boolean =>
      Boolean(item && Number(kind) > (isUrgent(item) ? 0 : item.stumble ? 1 : 2))
    const below = open.findIndex((line) => !isAbove(line))
    const after = kind === '3' || below < 0 ? open.at(-1) : open[below - 1]
    const lines = items.map((item) => lineOf(run, item))
    diary = after ? splice(diary, after.n + after.numbers.length, 0, ...lines) : addTo(run, diary, 'review', ...lines)
  }
  saveDiary(run, diary)
}
