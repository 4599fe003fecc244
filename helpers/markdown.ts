// Reads and edits Markdown by line, so that lines which nothing names keep their bytes.
// Frontmatter is read by line too, because real notes hold invalid YAML such as `description: a: b`.
import { linesOf } from './text.ts'

const BLOCK = /^---[ \t]*\r?\n([\s\S]*?\n)??---[ \t]*(?:\r?\n|$)/
const FIELD = /^([ \t]*)([\w-]+)[ \t]*:[ \t]*(?:[>|][+-]?[ \t]*((?:\r?\n\1[ \t]+.*)+)|(.*))/gm

/** Nested keys are read as if they were at the top. `head` and `body` add up to the text. */
export function frontmatter(text: string): { fields: Record<string, string | undefined>; head: string; body: string } {
  const [head, block] = text.match(BLOCK) ?? ['']
  const fields = [...(block ?? '').matchAll(FIELD)].map(([, , key, folded, value]) => [
    key.toLowerCase(),
    folded?.replace(/\s+/g, ' ').trim() ?? unquote(value.trim()),
  ])
  return { fields: Object.fromEntries(fields), head, body: text.slice(head.length) }
}

const unquote = (value: string): string =>
  value.match(/^"(.*)"$/)?.[1].replace(/\\(["\\])/g, '$1') ??
  value.match(/^'(.*)'$/)?.[1].replaceAll("''", "'") ??
  value

// Fenced code and comments are blanked; a comment that starts inside a line ends there. Escapes and code spans are matched only to be stepped over.
const INERT =
  /^[ \t]*(```|~~~)[^`\n]*\n(?:[\s\S]*?\n)??[ \t]*\1.*|(\\.|`[^`\n]+`)|<!--(?<=^[ \t]{0,20}<!--)[\s\S]*?-->|<!--.*?-->/gm
const LINK =
  /\\.|`[^`]+`|\[\[(?! )([^\]|#]{1,200})[^\]]{0,200}\]\](?!\()|\[(?:\\.|[^[\]\\]|\[[^[\]]*\]){0,300}\]\(((?:[^()]|\([^()]*\)){1,500})\)/g
const BULLET = /^([-*+]|\d+[.)]) /
export const HEADING = /^#{1,6}\s/

/** `raw` is the line without its end. `text` is what remains outside frontmatter, fences and comments. */
export type Line = { n: number; raw: string; text: string }
/** `written` is the target as it stands in `source`. */
export type Link = { source: string; written: string; target: string; wiki: boolean }

/** The lines that say something. */
export function prose(text: string): Line[] {
  const { head, body } = frontmatter(text)
  const blank = (part: string): string => part.replace(/[^\n]/g, '')
  const visible = (blank(head) + body.replace(INERT, (part, _, kept) => kept ?? blank(part))).split('\n')
  const lines = text.split('\n').map((raw, n) => ({ n, raw: raw.replace(/\r$/, ''), text: visible[n].trim() }))
  return lines.filter((line) => line.text)
}

/** The indented lines that carry on the list item at `at`, as a formatter wraps it. */
export function wrapped(lines: Line[], at: number): Line[] {
  let end = at + 1
  while (lines[end]?.n === lines[end - 1].n + 1 && /^\s+(?![-*+] |\d+[.)] |\|)\S/.test(lines[end].raw)) end++
  return lines.slice(at + 1, end)
}

/** The lines of the sentence that runs through the line at `at`. One shorter than `width` was not wrapped. */
export function sentence(lines: Line[], at: number, width = 0): Line[] {
  const runsOn = (first?: Line, next?: Line): boolean =>
    Boolean(first && next?.n === first.n + 1 && first.raw.length >= width) &&
    /[^.!?:)。]\n[\p{Ll}`(]/u.test(`${first?.text}\n${next?.text}`)
  let [start, end] = [at, at]
  while (runsOn(lines[start - 1], lines[start])) start--
  while (runsOn(lines[end], lines[end + 1])) end++
  return lines.slice(start, end + 1)
}

/** A sentence with what hangs on it: lines indented under it, or the list that it introduces. */
export function passage(lines: Line[], at: number, width = 0): Line[] {
  const own = sentence(lines, at, width)
  const indent = ({ raw }: Line): number => raw.search(/\S/)
  const opensList = !BULLET.test(own[0].text) && /[:：]\**$/.test(own[own.length - 1].text)
  for (let n = lines.lastIndexOf(own[0], at) + own.length; n < lines.length; n++) {
    const next = lines[n]
    const isUnder = indent(next) > indent(own[0]) || (opensList && BULLET.test(next.text))
    if (!isUnder || next.n !== own[own.length - 1].n + 1) break
    own.push(next)
  }
  return own
}

/** A line's links to files. */
export function linksIn(line: string): Link[] {
  if (!line.includes('[')) return []
  return [...line.matchAll(LINK)].flatMap(([source, wiki, inner]) => {
    const written = (wiki ?? inner?.replace(/\s+".*"$|#.*/, '').replace(/^<|>$/g, '') ?? '').trim()
    if (!written || (!wiki && /^[a-z][a-z+.-]+:|^www\./i.test(written))) return []
    return {
      source,
      written,
      target: new URLSearchParams(`t=${written.replace(/[+&]/g, percent)}`).get('t') ?? '',
      wiki: !!wiki,
    }
  })
}

const percent = (char: string): string => `%${char.charCodeAt(0).toString(16)}`
export const linkTo = (file: string): string => file.replace(/[ ()#%<>|]/g, percent)
/** The line with its links turned into plain words. */
export const unlinked = (line: string, links: Link[] = linksIn(line)): string =>
  links.reduce(
    (text, { source }) => text.replace(source, () => source.replace(/^\[+|\]+$/g, '').replace('](', ' (')),
    line,
  )

/** Replaces `remove` lines from line `n` on. New lines end as their neighbour does, with LF or CRLF. */
export function splice(text: string, n: number, remove: number, ...added: string[]): string {
  const lines = linesOf(text)
  const neighbour = lines[remove ? n : n - 1]
  const eol = (neighbour?.match(/\r?\n/) ?? text.match(/\r?\n/))?.[0] ?? '\n'
  const isAppended = n >= lines.length && added.length > 0
  if (isAppended && lines.at(-1)?.endsWith('\n') === false) lines[lines.length - 1] += eol
  return [...lines.slice(0, n), ...added.map((line) => line + eol), ...lines.slice(n + remove)].join('')
}

export const append = (text: string, ...added: string[]): string => splice(text, linesOf(text).length, 0, ...added)

/** Adds a paragraph, with an empty line before it. */
export const appendBlock = (text: string, ...added: string[]): string =>
  append(text, ...(/^$|\n\r?\n$/.test(text.slice(-4)) ? [] : ['']), ...added)

export function without(text: string, gone: Iterable<number | { n: number }>): string {
  const numbers = new Set([...gone].map((line) => (typeof line === 'number' ? line : line.n)))
  const kept = linesOf(text).filter((_, n) => !numbers.has(n))
  return kept.join('')
}

/** Adds a line at the end of the section with this heading, which is made if need be. */
export function addUnder(text: string, heading: string, line: string): string {
  const lines = prose(text)
  const at = lines.findIndex((one) => one.text.replace(/^#+\s+/, '#').toLowerCase() === `#${heading.toLowerCase()}`)
  if (at < 0) return appendBlock(text, `## ${heading}`, line)
  const end = lines.slice(at + 1).find((one) => HEADING.test(one.text))?.n
  const section = linesOf(text).slice(0, end)
  return splice(text, section.findLastIndex((raw) => raw.trim()) + 1, 0, line)
}

export const isPointer = (line: string): boolean =>
  /^\s*([-*+|]|\d+\.)?[\s*_]*\[/.test(line) && linksIn(line).length === 1
