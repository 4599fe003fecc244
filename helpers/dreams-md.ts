// The DREAMS.md format: five sections, and a block for each night. Whatever the person writes there stays.

import { append, splice } from './line-edits.ts'
import { statePath } from './locations.ts'
import { type Line, prose, wrapped } from './markdown.ts'
import type { Run } from './run.ts'
import { hash, inline, linesOf } from './text.ts'

const SECTIONS = {
  learned: ['What Claude Learned', 'Claude が学んだこと'],
  review: ['Awaiting Review', '昇格レビュー待ち'],
  diary: ['Dream Diary', '夢日記'],
  deep: ['Deep Sleep', '深い眠り'],
  light: ['Light Sleep', '浅い眠り'],
} as const
const KEEP_NIGHTS = 14
const KEEP_BLOCKS = 16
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

type Section = keyof typeof SECTIONS
/** A checkbox line. `numbers` are the lines that it wraps over, and `listed` says that it is in the review section. */
export type Box = Line & {
  bullet: string
  sign: string
  mark: string
  rest: string
  numbers: number[]
  listed: boolean
}

export const sectionTitle = (run: Run, section: Section): string =>
  SECTIONS[section][Number(run.settings.DREAM_LANG === 'ja')]
export const diaryPath = (): string => statePath('DREAMS.md')
/** The diary with plain line ends and no BOM. */
export const readDiary = (run: Run): string => (run.read(diaryPath()) ?? '').replace(/\r\n?/g, '\n')

/** Saves with the line ends and the BOM that the file had. */
export function saveDiary(run: Run, text: string): void {
  if (text === readDiary(run)) return
  const before = run.read(diaryPath()) ?? ''
  run.save(diaryPath(), before.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text)
}

/** The lines of a section, from after its heading up to the next one. */
function bounds(text: string, section: Section): [number, number] | undefined {
  const headings = prose(text).filter((line) => /^#{1,2}(?!#)(\s|$)/.test(line.text))
  const isOurs = ({ text }: Line): boolean =>
    SECTIONS[section].some((name) => text.normalize().toLowerCase().replace(/\s+/g, ' ').includes(name.toLowerCase()))
  const at = headings.findLastIndex(isOurs)
  return at < 0 ? undefined : [headings[at].n + 1, headings[at + 1]?.n ?? text.split('\n').length]
}

function sectionOf(text: string, section: Section): string {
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
  let text = diary.trim() ? diary : `# ${run.t`Dreams`}\n\n`
  if (!bounds(text, section)) {
    const order = Object.keys(SECTIONS) as Section[]
    const next = order
      .slice(order.indexOf(section))
      .map((later) => bounds(text, later))
      .find(Boolean)
    const heading = `## ${sectionTitle(run, section)}`
    const hint = run.t`Tick ${'`[x]`'} to accept or ${'`[-]`'} to reject. You may edit the text.`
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
export function writeEntry(run: Run, section: Dated, lines: string[], day = run.day): void {
  let text = readDiary(run)
  const sealed = (): RegExpExecArray[] =>
    [...`${sectionOf(text, section)}\n`.matchAll(BLOCK)].filter(([, date, body, mark]) => seal(date, body) === mark)
  const remove = (block: string): string => text.replace(`${block.trimEnd()}\n\n`, '').replace(block.trimEnd(), '')
  let body = `${lines.join('\n')}\n`
  const same = sealed().find((block) => block[1] === day)
  if (same?.[2].includes(body)) return
  // A list grows through the day.
  if (same && (section === 'light' || section === 'learned'))
    [text, body] = [remove(same[0]), [...new Set(linesOf(same[2] + body))].join('')]
  text = addTo(run, text, section, `### ${day}`, ...body.trimEnd().split('\n'), `<!-- dream ${seal(day, body)} -->`, '')
  for (const [block, date, words] of sealed().slice(KEEP_NIGHTS)) {
    archiveBlock(run, date, `## ${date} ${sectionTitle(run, section)}\n${words}`)
    text = remove(block)
  }
  saveDiary(run, text)
  const kept = recentBlocks(run).filter((one) => one.section !== section || text.includes(sealOf(one)))
  run.saveState('blocks.json', { blocks: [...kept, { section, day, body }].slice(-KEEP_BLOCKS) })
}

type Dated = Exclude<Section, 'review'>
type Block = { section: Dated; day: string; body: string }

const recentBlocks = (run: Run): Block[] => run.readState('blocks.json', { blocks: [] }).blocks
const sealOf = ({ day, body }: Block): string => `<!-- dream ${seal(day, body)} -->`

/** An editor that saves an old copy of the file takes the newest entries with it. Each is put back, once. */
export function restoreEntries(run: Run): void {
  const [text, blocks] = [readDiary(run), recentBlocks(run)]
  const isThere = (block: Block): boolean =>
    text.includes(sealOf(block)) || unformatted(text).includes(unformatted(block.day + block.body))
  const lost = text.trim() ? blocks.slice(blocks.findLastIndex(isThere) + 1) : []
  if (!lost.length) return
  for (const { section, day, body } of lost) writeEntry(run, section, [body.trimEnd()], day)
  run.saveState('blocks.json', { blocks: blocks.filter((block) => !lost.includes(block)) })
  run.warn(`DREAMS.md had lost its newest entries, perhaps to an editor's old copy. They are back.`)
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
