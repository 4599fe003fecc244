// The file DREAMS.md and its five sections. Whatever the person writes there stays.

import { statePath } from '../locations.ts'
import type { Run } from '../run.ts'
import { append, splice } from '../text/line-edits.ts'
import { prose } from '../text/markdown.ts'
import { inline } from '../text/text.ts'

// The sections are in the order that they have in the file.
const TITLES = {
  learned: { en: 'What Claude Learned', ja: 'Claude が学んだこと' },
  review: { en: 'Awaiting Review', ja: '昇格レビュー待ち' },
  diary: { en: 'Dream Diary', ja: '夢日記' },
  deep: { en: 'Deep Sleep', ja: '深い眠り' },
  light: { en: 'Light Sleep', ja: '浅い眠り' },
}
const SECTION_HEADING = /^#{1,2}(?!#)(\s|$)/
const DAY_HEADING = /^### /m
const DAY_IN_FIRST_LINE = /^.*?(\d{4}-\d\d-\d\d)/
const COMMENT = /<!--[\s\S]*?-->/g

// A checkbox may be typed with a Japanese keyboard, and a formatter may have escaped its brackets.
const BOX_BULLET = /[\s>]*(?:[-*+・－]|\d+[.)])\s*/.source
const BOX_OPEN = /\\?[[［]/.source
const BOX_SIGN = /[^\]］\\]{0,5}/.source
// Before a bracket or a colon, [x] is the start of a link.
const BOX_CLOSE = /\\?[\]］](?![(:])/.source
/** A line with a checkbox. Its groups are the bullet, the sign in the box, and the rest. */
export const BOX_LINE = new RegExp(`^(${BOX_BULLET})${BOX_OPEN}(${BOX_SIGN})${BOX_CLOSE}\\s*(.*)$`)

export type Section = keyof typeof TITLES
/** The lines from `start` up to, but not including, `end`. */
type Bounds = { start: number; end: number }
type Entry = { day?: string; body: string }

export const sectionTitle = (run: Run, section: Section): string =>
  run.settings.DREAM_LANG === 'ja' ? TITLES[section].ja : TITLES[section].en

export const diaryPath = (): string => statePath('DREAMS.md')

/** The diary with plain line ends and no BOM. */
export const readDiary = (run: Run): string => (run.read(diaryPath()) ?? '').replace(/\r\n?/g, '\n')

/** Saves with the line ends and the BOM that the file had. */
export function saveDiary(run: Run, text: string): void {
  if (text === readDiary(run)) return
  const before = run.read(diaryPath()) ?? ''
  run.save(diaryPath(), before.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text)
}

/** The lines of a section, from after its heading up to the next one. The heading may be in either language. */
export function boundsOf(text: string, section: Section): Bounds | undefined {
  const titles = Object.values(TITLES[section]).map((title) => title.toLowerCase())
  const headings = prose(text).filter((line) => SECTION_HEADING.test(line.text))
  const at = headings.findLastIndex((heading) => {
    const words = heading.text.normalize().toLowerCase().replace(/\s+/g, ' ')
    return titles.some((title) => words.includes(title))
  })
  if (at < 0) return undefined
  return { start: headings[at].n + 1, end: headings[at + 1]?.n ?? text.split('\n').length }
}

export function sectionText(text: string, section: Section): string {
  const bounds = boundsOf(text, section)
  if (!bounds) return ''
  return text.split('\n').slice(bounds.start, bounds.end).join('\n')
}

/** Adds lines above the first entry or checkbox of a section, so that any introduction stays at its top. */
export function addTo(run: Run, diary: string, section: Section, ...lines: string[]): string {
  const titled = diary.trim() ? diary : `# ${run.t`Dreams`}\n\n`
  const text = boundsOf(titled, section) ? titled : withSection(run, titled, section)
  const { start, end } = boundsOf(text, section) ?? { start: 0, end: 0 }
  const inSection = prose(text).filter(({ n }) => n >= start && n < end)
  const firstEntry = inSection.find((line) => line.text.startsWith('### ') || BOX_LINE.test(line.text))
  if (firstEntry) return splice(text, firstEntry.n, 0, ...lines)
  const gap = lines.at(-1) ? [''] : []
  return splice(text, end, 0, ...lines, ...gap)
}

/** Adds an empty section, in its place among the others. */
function withSection(run: Run, text: string, section: Section): string {
  const head = [`## ${sectionTitle(run, section)}`]
  if (section === 'review') head.push(run.t`Tick ${'`[x]`'} to accept or ${'`[-]`'} to reject. You may edit the text.`)
  head.push('')

  const order = Object.keys(TITLES) as Section[]
  for (const later of order.slice(order.indexOf(section) + 1)) {
    const bounds = boundsOf(text, later)
    if (bounds) return splice(text, bounds.start - 1, 0, ...head)
  }
  return text.endsWith('\n\n') ? append(text, ...head) : append(text, '', ...head)
}

/** The newest entry of a section, or all of a section that was written by hand without dates. */
export function latest(text: string, section: Section): Entry {
  const [introduction, ...blocks] = sectionText(text, section).replace(COMMENT, '').split(DAY_HEADING)
  if (!blocks.length) return { body: introduction.trim() }
  const entries = blocks.map((block) => {
    const day = block.match(DAY_IN_FIRST_LINE)?.[1]
    const belowHeading = block.replace(/.*/, '')
    return { day, body: belowHeading.trim() }
  })
  const [newest] = entries.sort((a, b) => (b.day ?? '').localeCompare(a.day ?? ''))
  return newest
}

/** Text without what a Markdown formatter changes: spacing, escapes and the marks of emphasis. */
export const unformatted = (text: string): string => text.replace(/[\s*_\\]/g, '')

/** A model's paragraph as one line that cannot open a heading, a list or a fence. */
export const paragraph = (text: string): string => inline(text).replace(/^[#>*+=~`-]/, '\\$&')
