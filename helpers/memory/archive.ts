// Takes text out of memory without losing it. Lines go to archive.md, and whole notes go to the archive/ folder.
import path from 'node:path'
import { misfit } from '../phrases.ts'
import { gist } from '../text/compare.ts'
import { append, appendBlock, splice, without } from '../text/line-edits.ts'
import { linkTo, unlinked } from '../text/links.ts'
import { frontmatter, type Line, prose, wrapped } from '../text/markdown.ts'
import { factsIn } from '../text/statements.ts'
import { clip, linesOf } from '../text/text.ts'
import { freeName, header, put } from './notes.ts'
import { addLine, index, pointer } from './pointers.ts'
import { INDEX, indexLines, isArchive, notes, type Store, summaryOf, TOPICS, textOf } from './store.ts'
import { pointsAt, type Target, targets } from './store-links.ts'

// Once archive.md is this long, new lines go to archive-2.md, and so on.
const MAX_ARCHIVE_CHARS = 300_000
const ABOUT_ARCHIVE = 'older pointers and retired text; not current unless checked'

const LIST_ITEM_OR_ROW = /^([-*+|]|\d+\.)/
const WIKI_NAME = /^[\w-]+$/
const SUBHEADING = /^##+ /
const LABEL = /:\**$/
const INDENTED_OR_ROW = /^[\s|]/

/** Adds lines to archive.md, under today's date and a reason, and keeps it linked from the index. */
export function shelve(store: Store, reason: string, lines: string[]): void {
  const file = archiveWithRoom(store)
  const before = store.files.get(file) ?? header(file, ABOUT_ARCHIVE)
  const heading = `## ${store.today}: ${reason}`
  const lastHeading = before.match(/^## .*/gm)?.at(-1)
  const added = lines.join('\n')
  const after = lastHeading === heading ? append(before, added) : appendBlock(before, heading, added)
  put(store, file, after)

  const isLinked = indexLines(store).some(({ text }) => pointsAt(store, text).includes(file))
  // For a file that is linked already, `index` pins the link, so that it stays in the part that loads.
  if (isLinked) index(store, file)
  else addLine(store, pointer(file, 'Archive', ABOUT_ARCHIVE), 'Archive')
}

function archiveWithRoom(store: Store): string {
  const lists = [...store.files.keys()].filter((name) => isArchive(name) && !name.includes('/'))
  const usable = lists.find((name) => !store.readOnly.has(name) && textOf(store, name).length < MAX_ARCHIVE_CHARS)
  return usable ?? freeName(store, 'archive')
}

/** Archives dead lines of the index, and lists in the archive the notes that the index has no room for. */
export function shelveMany(store: Store, deadLines: string[], unlistedFiles: string[]): void {
  const wanted = new Set(deadLines)
  const lines = indexLines(store)
  const dead = lines.flatMap((line, at) => (wanted.has(line.raw) ? [line, ...wrapped(lines, at)] : []))
  if (dead.length) {
    put(store, INDEX, without(textOf(store, INDEX), dead))
    shelve(store, 'dead links', dead.map(withoutLinks))
  }
  const existing = unlistedFiles.filter((file) => store.files.has(file))
  const pointers = existing.map((file) => pointer(file, file, summaryOf(store, file)))
  if (pointers.length) shelve(store, 'the index was full', pointers)
}

const withoutLinks = ({ raw }: Line): string => unlinked(raw)

/** Moves one line to the archive. A note that says nothing else goes whole. */
export function retire(store: Store, file: string, line: string): void {
  const text = textOf(store, file)
  const lines = prose(text)
  const at = lines.findLastIndex(({ raw }) => raw === line)
  if (at < 0) throw misfit`${file} no longer has the line "${clip(line, 60)}"`
  const facts = factsIn(text)
  const isTopic = TOPICS.includes(file)
  if (file !== INDEX && !isTopic && facts.length === 1) {
    archiveNote(store, file)
    return
  }

  // The index may repeat a line of a topic file. The copy goes too, unless the topic file says it a second time.
  const saysSame = ({ raw }: Line): boolean => gist(raw) === gist(line)
  const isLastMention = isTopic && facts.filter(saysSame).length === 1
  const copies = isLastMention ? indexLines(store).filter(saysSame) : []
  const retired = [lines[at], ...wrapped(lines, at)]
  put(store, file, splice(text, lines[at].n, retired.length))
  if (copies.length) put(store, INDEX, without(textOf(store, INDEX), copies))
  shelve(store, `retired from ${file}`, retired.map(withoutLinks))
}

/** Moves a note to archive/, and returns its new name. Links to it follow it, or lead to `heir` if there is one. */
export function archiveNote(store: Store, file: string, heir?: string): string {
  if (!notes(store).includes(file)) throw misfit`${file} is no longer a note of this store`
  const archived = freeName(store, `archive/${path.parse(file).name}`)
  put(store, archived, textOf(store, file))

  // The index lines that point at this note alone go to the archive with it.
  const ownLines = indexLines(store).filter(
    ({ text }) => LIST_ITEM_OR_ROW.test(text) && pointsAt(store, text).join() === file,
  )
  const pointers = ownLines.map(({ raw }) => relinked(store, raw, INDEX, file, archived))
  if (ownLines.length) put(store, INDEX, without(textOf(store, INDEX), ownLines))
  relinkEverywhere(store, file, heir ?? archived)

  const isLinked = pointers.some((line) => line.includes(linkTo(archived)))
  if (!isLinked) pointers.push(pointer(archived, file, summaryOf(store, file)))
  shelve(store, heir ? `merged into ${heir}` : 'archived', pointers)
  put(store, file, null)
  return archived
}

/** Notes in archive/ are a record of what was said, so their links stay as they are. */
function relinkEverywhere(store: Store, oldFile: string, newFile: string): void {
  for (const [name, text] of store.files) {
    if (name === oldFile || name.startsWith('archive/') || store.readOnly.has(name)) continue
    for (const { n, raw } of prose(text)) {
      const line = relinked(store, raw, name, oldFile, newFile)
      if (line !== raw) put(store, name, splice(textOf(store, name), n, 1, line))
    }
  }
}

/** Returns a line of the file `holder` with its links to `oldFile` leading to `newFile`. */
function relinked(store: Store, line: string, holder: string, oldFile: string, newFile: string): string {
  let result = line
  for (const link of targets(store, line, holder)) {
    if (link.file !== oldFile) continue
    // A [[link]] goes by name and not by path, so it still finds a note that has moved to the archive.
    if (link.wiki && isArchive(newFile)) continue
    const target = link.wiki ? wikiName(store, newFile) : linkTo(path.relative(path.dirname(holder), newFile))
    result = result.replace(link.source, () => withTarget(link, target))
  }
  return result
}

function wikiName(store: Store, file: string): string {
  const name = frontmatter(textOf(store, file)).fields.name ?? ''
  return WIKI_NAME.test(name) ? name : path.parse(file).name
}

/** The label may repeat the target, which comes first in `[[target|label]]` and last in `[label](target)`. */
function withTarget({ source, written, wiki }: Target, target: string): string {
  const start = wiki ? source.indexOf(written) : source.lastIndexOf(written)
  return source.slice(0, start) + target + source.slice(start + written.length)
}

/** Adds the other notes' lines to the first, except repeats and those in `drop`. The others go to archive/ whole. */
export function merge(store: Store, [heir, ...others]: string[], drop: string[]): void {
  if (!notes(store).includes(heir)) throw misfit`${heir} is no longer a note of this store`
  for (const file of others) {
    const added = linesToInherit(textOf(store, file), textOf(store, heir), drop)
    if (added.length) put(store, heir, appendBlock(textOf(store, heir), ...added))
    archiveNote(store, file, heir)
  }
  index(store, heir)
}

function linesToInherit(noteText: string, heirText: string, drop: string[]): string[] {
  const { body } = frontmatter(noteText)
  const heirSays = new Set(factsIn(heirText).map(({ text }) => gist(text)))
  // Under a heading, a label or another item, the same words may be about something else. So repeats are dropped only
  // before the first such line, and not from the line just above it, which may introduce it.
  const firstNested = prose(body).find(opensContext)?.n ?? Infinity
  const isRepeat = ({ n, text }: Line): boolean => n < firstNested - 1 && heirSays.has(gist(text))
  const unwanted = factsIn(body).filter((line) => drop.includes(line.text) || isRepeat(line))
  const rest = without(body, unwanted).trim()
  return linesOf(rest).map((line) => line.replace(/\r?\n$/, ''))
}

const opensContext = ({ raw }: Line): boolean => SUBHEADING.test(raw) || LABEL.test(raw) || INDENTED_OR_ROW.test(raw)
