// Reads the checkbox lines of DREAMS.md, and what the sign in each box means.

import { type Line, prose, wrapped } from '../text/markdown.ts'
import { BOX_LINE, boundsOf } from './dreams-md.ts'

/** The person writes `accept` and `reject`. dream writes `done` or `failed` once it has acted on a line. */
export type Mark = 'open' | 'accept' | 'reject' | 'done' | 'failed'

export const MARKS: Record<string, Mark | undefined> = {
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
// Some keyboards put U+FE0F after a tick, to have it shown as an emoji.
const INVISIBLE = /\s|\uFE0F/g
const DASH = /[–—−]/

export type Box = Line & {
  /** All that comes before the box. */
  bullet: string
  /** What is in the box, spelled as in MARKS. */
  sign: string
  /** A sign that dream does not know leaves the line open. */
  mark: Mark
  /** All that comes after the box, with wrapped lines joined. */
  rest: string
  /** The numbers of the lines that it is wrapped over. */
  numbers: number[]
  /** It is in the review section, or the file has no such section. */
  listed: boolean
}

export function boxes(text: string): Box[] {
  const review = boundsOf(text, 'review') ?? { start: 0, end: Infinity }
  const lines = prose(text)
  return lines.flatMap((line, at) => {
    const match = line.raw.match(BOX_LINE)
    if (!match) return []
    const [, bullet, written, afterBox] = match
    const sign = written.normalize('NFKC').replace(INVISIBLE, '').replace(DASH, '-').toLowerCase()
    const mark = MARKS[sign] ?? 'open'
    const moreLines = wrapped(lines, at)
    const rest = [afterBox, ...moreLines.map(({ raw }) => raw.trim())].join(' ')
    const numbers = [line, ...moreLines].map(({ n }) => n)
    const listed = line.n >= review.start && line.n < review.end
    return { ...line, bullet, sign, mark, rest, numbers, listed }
  })
}
