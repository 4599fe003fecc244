// Reads Markdown by line: its frontmatter, the lines that say something, and which of them belong together.
// Frontmatter is read by line too, because real notes hold invalid YAML such as `description: a: b`.
import { anyOf, memoized } from './text.ts'

const FRONTMATTER = /^---[ \t]*\r?\n([\s\S]*?\n)??---[ \t]*(?:\r?\n|$)/
const FIELD_KEY = /^(?<indent>[ \t]*)(?<key>[\w-]+)[ \t]*:[ \t]*/.source
// After `>` or `|`, the value is on the following lines, which are indented further than the key.
const FOLDED_VALUE = String.raw`[>|][+-]?[ \t]*(?<folded>(?:\r?\n\k<indent>[ \t]+.*)+)`
const FIELD = new RegExp(`${FIELD_KEY}(?:${FOLDED_VALUE}|(?<value>.*))`, 'gm')

const CODE_BLOCK = /^[ \t]*(```|~~~)[^`\n]*\n(?:[\s\S]*?\n)??[ \t]*\1.*/
// These are matched only to be stepped over, as a `<!--` in them opens no comment.
const ESCAPE_OR_CODE_SPAN = /(\\.|`[^`\n]+`)/
// Only a comment that starts a line can run over several lines.
const BLOCK_COMMENT = /<!--(?<=^[ \t]{0,20}<!--)[\s\S]*?-->/
const INLINE_COMMENT = /<!--.*?-->/
const NOT_PROSE = anyOf([CODE_BLOCK, ESCAPE_OR_CODE_SPAN, BLOCK_COMMENT, INLINE_COMMENT], 'gm')

// Claude Code has a simpler rule. It drops a comment that starts a line, unless it is inside a code fence.
const KEPT_FENCE = /^(```|~~~)[\s\S]*?^\1/
const DROPPED_COMMENT = /^<!--[\s\S]*?-->[\r\n]*/
const FENCE_OR_COMMENT = anyOf([KEPT_FENCE, DROPPED_COMMENT], 'gm')

export const HEADING = /^#{1,6}\s/
const BULLET = /^([-*+]|\d+[.)]) /
// This is an indented line that starts neither a list item nor a table row.
const CONTINUATION = /^\s+(?![-*+] |\d+[.)] |\|)\S/
// One line has no closing punctuation, and the next starts in lower case, with code or with a bracket.
const BREAK_IN_SENTENCE = /[^.!?:)。]\n[\p{Ll}`(]/u
const ENDS_IN_COLON = /[:：]\**$/

export type Line = {
  /** The line's number, from 0. */
  n: number
  /** The line without its line end. */
  raw: string
  /** What remains of it outside frontmatter, code blocks and comments, trimmed. */
  text: string
}

/** Nested keys are read as if they were at the top. `head` and `body` add up to the text. */
export const frontmatter = memoized(
  (text: string): { fields: Record<string, string | undefined>; head: string; body: string } => {
    const [head = '', block = ''] = text.match(FRONTMATTER) ?? []
    const entries = [...block.matchAll(FIELD)].map(({ groups = {} }) => {
      const value = groups.folded ? groups.folded.replace(/\s+/g, ' ').trim() : unquote(groups.value.trim())
      return [groups.key.toLowerCase(), value]
    })
    return { fields: Object.fromEntries(entries), head, body: text.slice(head.length) }
  },
)

function unquote(value: string): string {
  const inDoubleQuotes = value.match(/^"(.*)"$/)
  if (inDoubleQuotes) return inDoubleQuotes[1].replace(/\\(["\\])/g, '$1')
  const inSingleQuotes = value.match(/^'(.*)'$/)
  if (inSingleQuotes) return inSingleQuotes[1].replaceAll("''", "'")
  return value
}

/** A text without the comments that Claude Code drops when it loads a file. */
export const withoutComments = (text: string): string =>
  text.replace(FENCE_OR_COMMENT, (found, fence) => (fence ? found : ''))

/** The lines that say something. */
export const prose = memoized((text: string): Line[] => {
  const { head, body } = frontmatter(text)
  const visibleBody = body.replace(NOT_PROSE, (found, _fence, steppedOver) => steppedOver ?? blanked(found))
  const visible = (blanked(head) + visibleBody).split('\n')
  const lines = text.split('\n').map((raw, n) => ({ n, raw: raw.replace(/\r$/, ''), text: visible[n].trim() }))
  return lines.filter((line) => line.text)
})

/** Only the line breaks stay, so that the lines below keep their numbers. */
const blanked = (text: string): string => text.replace(/[^\n]/g, '')

const isRightBelow = (line: Line | undefined, above: Line): line is Line => line?.n === above.n + 1

/** The indented lines that carry on the list item at `at`, as a formatter wraps it. */
export function wrapped(lines: Line[], at: number): Line[] {
  let end = at + 1
  while (isRightBelow(lines[end], lines[end - 1]) && CONTINUATION.test(lines[end].raw)) end++
  return lines.slice(at + 1, end)
}

/** The lines of the sentence that runs through the line at `at`. A line shorter than `width` was not wrapped. */
export function sentence(lines: Line[], at: number, width = 0): Line[] {
  function runsOn(first: Line | undefined, next: Line | undefined): boolean {
    if (!first || !isRightBelow(next, first) || first.raw.length < width) return false
    return BREAK_IN_SENTENCE.test(`${first.text}\n${next.text}`)
  }
  let start = at
  while (runsOn(lines[start - 1], lines[start])) start--
  let end = at
  while (runsOn(lines[end], lines[end + 1])) end++
  return lines.slice(start, end + 1)
}

/** A sentence with what belongs to it: lines indented under it, or the list that it introduces. */
export function passage(lines: Line[], at: number, width = 0): Line[] {
  const found = sentence(lines, at, width)
  const first = found[0]
  const opensList = !BULLET.test(first.text) && ENDS_IN_COLON.test(found[found.length - 1].text)
  const afterSentence = lines.lastIndexOf(first, at) + found.length
  for (let n = afterSentence; n < lines.length; n++) {
    const next = lines[n]
    const belongs = indentOf(next) > indentOf(first) || (opensList && BULLET.test(next.text))
    if (!belongs || !isRightBelow(next, lines[n - 1])) break
    found.push(next)
  }
  return found
}

const indentOf = ({ raw }: Line): number => raw.search(/\S/)
