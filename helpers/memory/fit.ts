// Brings an index under Claude Code's load limit. Whatever leaves the index goes to a note or to the archive.

import { many, misfit, type Phrase, part, phrase } from '../phrases.ts'
import { splice, without } from '../text/line-edits.ts'
import { isPointer, linksIn, unlinked } from '../text/links.ts'
import { frontmatter, type Line, wrapped } from '../text/markdown.ts'
import { redact } from '../text/redact.ts'
import { clip, linesOf, oneLine } from '../text/text.ts'
import { shelve } from './archive.ts'
import { extract, inlineParts } from './inline-parts.ts'
import { dateOf } from './line-dates.ts'
import { load, MAX_CHARS, MAX_LINES } from './load-limit.ts'
import { isOurNote, put } from './notes.ts'
import { INDEX, indexLines, isArchive, type Store, textOf, typeOf } from './store.ts'
import { pointsAt, targets } from './store-links.ts'

// A pointer longer than the first length may be cut to the second, but keeps some of its hook, the words after the link.
const LONG_POINTER_CHARS = 160
const SHORT_POINTER_CHARS = 120
const MIN_HOOK_CHARS = 30
// The first move to the archive adds the archive's own heading and pointer to the index.
const ARCHIVE_POINTER_SIZE = { lines: 3, chars: 120 }
// With more pinned lines than this, they too may have to leave.
const MAX_PINNED = MAX_LINES / 4
// Pointers to notes of these types leave the index first, because a rule matters for longer than a project's state.
const SHORT_LIVED_TYPES = ['project', 'reference']
const LEAVES = { first: 0, later: 1, last: 2 }
// As a day, this sorts after every real one.
const UNDATED = '9'

const EXTRA_EMPTY_LINES = /(?<=\n[ \t\r]*\n)(?:[ \t\r]*\n)+/g
const OWN_HEADING = /^## (Dreams Promoted|Archive)/
const COMMENT_MARK = /<!--|-->/

type RawLine = Pick<Line, 'n' | 'raw'>

/** How many lines and characters must go. An index has to stay below each limit, and not merely reach it. */
function excess(store: Store): { lines: number; chars: number } {
  const { lines, chars } = load(textOf(store, INDEX))
  return { lines: lines - MAX_LINES + 1, chars: chars - MAX_CHARS + 1 }
}

export function isOver(store: Store): boolean {
  const { lines, chars } = excess(store)
  return lines > 0 || chars > 0
}

/** Takes each step in turn until the index fits. Returns what it moved, for the report. */
export function fit(store: Store): Phrase[] {
  const steps = [extractContent, shortenHooks, moveDeadLinks, dropEmptyLines, movePointers, moveRest]
  const done: Phrase[] = []
  for (const step of steps) {
    if (!isOver(store)) return done
    done.push(...step(store))
  }
  if (isOver(store)) throw misfit`${INDEX} cannot be brought under the load limit. Shorten it by hand.`
  return done
}

function extractContent(store: Store): Phrase[] {
  const done: Phrase[] = []
  while (isOver(store)) {
    const [largest] = inlineParts(store).sort((a, b) => b.text.length - a.text.length)
    if (!largest) break
    done.push(extract(store, largest))
  }
  return done
}

/** This saves characters and no lines, so it is skipped when the index only has too many lines. */
function shortenHooks(store: Store): Phrase[] {
  const { chars } = excess(store)
  if (chars <= 0) return []
  // Saving one long pointer's worth more leaves room for the pointer to the archive.
  let charsToSave = chars + LONG_POINTER_CHARS
  const longPointers = indexLines(store).filter(isLongPointer)
  const originals: string[] = []
  for (const { n, raw } of longPointers.sort((a, b) => b.raw.length - a.raw.length)) {
    if (charsToSave <= 0) break
    const short = shortened(raw)
    // Only the index loads, so the pointer to one of dream's lessons must hold the whole lesson.
    const isLesson = pointsAt(store, raw).some((file) => isOurNote(store, file))
    if (short === raw || isLesson || store.pinned.has(raw)) continue
    put(store, INDEX, splice(textOf(store, INDEX), n, 1, short))
    originals.push(raw)
    charsToSave -= raw.length - short.length
  }
  if (!originals.length) return []
  shelve(store, 'pointers before they were shortened', originals)
  return [phrase`Shortened ${many(originals.length, 'pointer')}; the full wording is in the archive`]
}

/** Cutting or moving a line that holds part of a comment could leave the comment open. */
const hasComment = ({ raw, text }: Line): boolean => raw.trim() !== text

function isLongPointer(line: Line): boolean {
  const isTableRow = line.text.startsWith('|')
  return line.raw.length > LONG_POINTER_CHARS && !hasComment(line) && isPointer(line.raw) && !isTableRow
}

function shortened(pointer: string): string {
  const [link] = linksIn(pointer)
  const linkEnd = pointer.indexOf(link.source) + link.source.length
  return clip(pointer, Math.max(linkEnd + MIN_HOOK_CHARS, SHORT_POINTER_CHARS))
}

function moveDeadLinks(store: Store): Phrase[] {
  const dead = indexLines(store).filter(({ text }) => {
    if (!isPointer(text)) return false
    // A link that leads out of the store is left alone, even if its file cannot be found.
    return targets(store, text).every(({ alive, file }) => !alive && !file.startsWith('../'))
  })
  return moveToArchive(store, dead, 'dead link', unlinked)
}

/** Shrinks each run of empty lines to one. No text leaves, so there is nothing to report. */
function dropEmptyLines(store: Store): Phrase[] {
  put(store, INDEX, textOf(store, INDEX).replace(EXTRA_EMPTY_LINES, ''))
  return []
}

/** Among pointers of the same rank, the one to the oldest note leaves first, and then the one lowest in the index. */
function movePointers(store: Store): Phrase[] {
  const mayMovePinned = store.pinned.size > MAX_PINNED
  const candidates: (Line & { rank: number; day: string })[] = []
  for (const line of indexLines(store)) {
    if (!linksIn(line.text).length || hasComment(line)) continue
    if (store.pinned.has(line.raw) && !mayMovePinned) continue
    const file = pointsAt(store, line.text).at(0)
    if (file && isArchive(file)) continue
    const day = file ? (dateOf(store, file).day ?? UNDATED) : ''
    candidates.push({ ...line, rank: rankOf(store, line, file), day })
  }
  candidates.sort((a, b) => a.rank - b.rank || a.day.localeCompare(b.day) || b.n - a.n)
  return moveToArchive(store, enoughToFit(store, candidates), 'the index was full')
}

/** `file` is the note that the line points at. It is undefined for a link to anything else. */
function rankOf(store: Store, line: Line, file?: string): number {
  if (store.pinned.has(line.raw)) return LEAVES.last
  if (!file) return LEAVES.first
  const type = typeOf(store, file) ?? 'project'
  return SHORT_LIVED_TYPES.includes(type) ? LEAVES.first : LEAVES.later
}

/** By now only headings and scraps of text are left. They leave from the bottom up, for as long as that helps. */
function moveRest(store: Store): Phrase[] {
  const done: Phrase[] = []
  while (isOver(store)) {
    const before = textOf(store, INDEX)
    const movable = bodyLines(before).filter(({ raw }) => !mustStay(store, raw))
    const chosen = enoughToFit(store, movable.toReversed())
    done.push(...moveToArchive(store, chosen, 'the index was full'))
    if (textOf(store, INDEX).length >= before.length) break
  }
  return done
}

/** Every line after the frontmatter, including empty lines and code. */
function bodyLines(text: string): RawLine[] {
  const lines = linesOf(text).map((line, n) => ({ n, raw: line.replace(/\r?\n$/, '') }))
  return lines.slice(linesOf(frontmatter(text).head).length)
}

function mustStay(store: Store, raw: string): boolean {
  const linksToArchive = raw.includes('(archive')
  return store.pinned.has(raw) || OWN_HEADING.test(raw) || COMMENT_MARK.test(raw) || linksToArchive
}

/** Takes lines from the front of `candidates` until the index would fit without them. */
function enoughToFit(store: Store, candidates: RawLine[]): RawLine[] {
  let { lines, chars } = excess(store)
  const linksToArchive = indexLines(store).some(({ text }) => pointsAt(store, text).some(isArchive))
  if (!linksToArchive) {
    lines += ARCHIVE_POINTER_SIZE.lines
    chars += ARCHIVE_POINTER_SIZE.chars
  }
  const chosen: RawLine[] = []
  for (const line of candidates) {
    if (lines <= 0 && chars <= 0) break
    chosen.push(line)
    lines -= 1
    chars -= line.raw.length + 1
  }
  return chosen
}

/** Moves lines of the index, each with the lines that it wraps onto. `rewrite` gives a line's text in the archive. */
function moveToArchive(
  store: Store,
  chosen: RawLine[],
  reason: string,
  rewrite = (raw: string): string => raw,
): Phrase[] {
  if (!chosen.length) return []
  const numbers = new Set(chosen.map(({ n }) => n))
  const lines = indexLines(store)
  const continuations = new Set(lines.flatMap(({ n }, at) => (numbers.has(n) ? wrapped(lines, at) : [])))
  const alsoLeaving = [...continuations].filter(({ n }) => !numbers.has(n))
  const leaving = [...chosen, ...alsoLeaving].sort((a, b) => a.n - b.n)
  put(store, INDEX, without(textOf(store, INDEX), leaving))
  const archived = leaving.map(({ raw }) => rewrite(raw))
  shelve(store, reason, archived)

  const withText = chosen.filter(({ raw }) => raw.trim())
  return withText.map(({ raw }) => phrase`Moved to the archive (${part(reason)}): ${clip(oneLine(redact(raw)), 100)}`)
}

/** Whether a note from `fit` tells of a line that went to the archive. */
export const isArchiving = (note: Phrase): boolean => part(note).key === phrase`Moved to the archive (${0}): ${1}`.key
