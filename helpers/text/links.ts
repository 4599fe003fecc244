// Finds and writes the links to files in a line of Markdown.
import { anyOf } from './text.ts'

// These are matched only to be stepped over, as a bracket in them opens no link.
const ESCAPE_OR_CODE = /\\.|`[^`]+`/
// This matches [[note]], [[note|title]] and [[note#section]]. The limits on length keep a line of brackets fast.
const WIKI_LINK = /\[\[(?! )([^\]|#]{1,200})[^\]]{0,200}\]\](?!\()/
// Each half of [title](target) may hold one level of its own brackets.
const LINK_TITLE = /\[(?:\\.|[^[\]\\]|\[[^[\]]*\]){0,300}\]/
const LINK_TARGET = /\(((?:[^()]|\([^()]*\)){1,500})\)/
const PLAIN_LINK = new RegExp(LINK_TITLE.source + LINK_TARGET.source)
const LINK = anyOf([ESCAPE_OR_CODE, WIKI_LINK, PLAIN_LINK], 'g')

const TOOLTIP_OR_ANCHOR = /\s+".*"$|#.*/
const ANGLE_BRACKETS = /^<|>$/g
const WEB_ADDRESS = /^[a-z][a-z+.-]+:|^www\./i
// A bullet, a number, the edge of a table or emphasis may come before the link.
const STARTS_WITH_LINK = /^\s*([-*+|]|\d+\.)?[\s*_]*\[/

export type Link = {
  /** The whole link, brackets and all. */
  source: string
  /** The target as it stands in `source`. */
  written: string
  /** The target with escapes such as %20 decoded. */
  target: string
  wiki: boolean
}

/** A line's links to files. */
export function linksIn(line: string): Link[] {
  if (!line.includes('[')) return []
  return [...line.matchAll(LINK)].flatMap(([source, wikiTarget, plainTarget = '']) => {
    const wiki = Boolean(wikiTarget)
    const written = wiki ? wikiTarget.trim() : fileIn(plainTarget)
    if (!written || (!wiki && WEB_ADDRESS.test(written))) return []
    return { source, written, target: decoded(written), wiki }
  })
}

const fileIn = (target: string): string => target.replace(TOOLTIP_OR_ANCHOR, '').replace(ANGLE_BRACKETS, '').trim()

/** decodeURIComponent throws on a name such as 100%.md. A query string does not, but gives + and & a meaning. */
function decoded(target: string): string {
  const query = new URLSearchParams(`target=${target.replace(/[+&]/g, percentEncoded)}`)
  return query.get('target') ?? ''
}

const percentEncoded = (char: string): string => `%${char.charCodeAt(0).toString(16)}`

/** A file's name as the target of a link. */
export const linkTo = (file: string): string => file.replace(/[ ()#%<>|]/g, percentEncoded)

/** The line with its links turned into plain words: [Title](note.md) becomes Title (note.md). */
export function unlinked(line: string, links: Link[] = linksIn(line)): string {
  let text = line
  for (const { source } of links) {
    const words = source.replace(/^\[+|\]+$/g, '').replace('](', ' (')
    text = text.replace(source, () => words)
  }
  return text
}

/** Whether a line starts with a link to a file and has no other, as the lines of an index do. */
export const isPointer = (line: string): boolean => STARTS_WITH_LINK.test(line) && linksIn(line).length === 1
