// Moves text out of the way without losing it: a line to archive.md, a note to archive/, several notes into one.
// Run: tsx archive.ts [--project PATH] (prints the archive's list)
import path from 'node:path'
import { gist } from './compare.ts'
import { frontmatter } from './frontmatter.ts'
import { clip, dayOf, linesOf, say, script } from './helpers.ts'
import { append, appendBlock, linkTo, prose, splice, unlinked, without, wrapped } from './markdown.ts'
import { addLine, freeName, header, index, pointer, put } from './notes.ts'
import {
  factsIn,
  INDEX,
  indexLines,
  isArchive,
  notes,
  pointsAt,
  type Store,
  storeOf,
  summaryOf,
  TOPICS,
  targets,
  textOf,
} from './store.ts'

const ARCHIVE_CHARS = 300_000
const ABOUT = 'older pointers and retired text; not current unless checked'

const archives = (store: Store): string[] =>
  [...store.files.keys()].filter((name) => isArchive(name) && !name.includes('/') && !store.readOnly.has(name))

/** Adds lines to archive.md, under today's date and a reason, and keeps it linked from the index. */
export function shelve(store: Store, reason: string, lines: string[]): void {
  const file = archives(store).find((name) => textOf(store, name).length < ARCHIVE_CHARS) ?? freeName(store, 'archive')
  const text = store.files.get(file) ?? header(file, ABOUT)
  const heading = `## ${dayOf()}: ${reason}`
  const isOpen = text.match(/^## .*/gm)?.at(-1) === heading
  put(store, file, isOpen ? append(text, lines.join('\n')) : appendBlock(text, heading, lines.join('\n')))
  if (indexLines(store).some(({ text }) => pointsAt(store, text).includes(file))) index(store, file)
  else addLine(store, pointer(file, 'Archive', ABOUT), 'Archive')
}

/** Archives dead lines of the index, and lists notes that it has no room for. */
export function shelveMany(store: Store, lines: string[], files: string[]): void {
  const wanted = new Set(lines)
  const dead = indexLines(store).flatMap((line, at, all) => (wanted.has(line.raw) ? [line, ...wrapped(all, at)] : []))
  if (dead.length) {
    put(store, INDEX, without(textOf(store, INDEX), new Set(dead.map(({ n }) => n))))
    shelve(
      store,
      'dead links',
      dead.map(({ raw }) => unlinked(raw)),
    )
  }
  const pointers = files
    .filter((file) => store.files.has(file))
    .map((file) => pointer(file, file, summaryOf(store, file)))
  if (pointers.length) shelve(store, 'the index was full', pointers)
}

/** Moves one line to the archive. A note that says nothing else goes whole. */
export function retire(store: Store, file: string, line: string): void {
  const text = textOf(store, file)
  const lines = prose(text)
  const at = lines.findLastIndex(({ raw }) => raw === line)
  if (at < 0) throw new Error(`${file} no longer has the line "${clip(line, 60)}"`)
  if (file !== INDEX && !TOPICS.includes(file) && factsIn(text).length === 1) return void archiveNote(store, file)
  // In a `topics` store the index may repeat the line.
  const echoes = TOPICS.includes(file) && factsIn(text).filter(({ raw }) => gist(raw) === gist(line)).length === 1
  const copies = indexLines(store).filter(({ raw }) => echoes && gist(raw) === gist(line))
  const found = [lines[at], ...wrapped(lines, at)]
  put(store, file, splice(text, lines[at].n, found.length))
  if (copies.length) put(store, INDEX, without(textOf(store, INDEX), new Set(copies.map(({ n }) => n))))
  shelve(
    store,
    `retired from ${file}`,
    found.map(({ raw }) => unlinked(raw)),
  )
}

/** Moves a note to archive/. Links to it follow it, or lead to `heir`. */
export function archiveNote(store: Store, file: string, heir?: string): string {
  if (!notes(store).includes(file)) throw new Error(`${file} is no longer a note of this store`)
  const moved = freeName(store, `archive/${path.parse(file).name}`)
  put(store, moved, textOf(store, file))
  const own = indexLines(store).filter(
    ({ text }) => /^([-*+|]|\d+\.)/.test(text) && pointsAt(store, text).join() === file,
  )
  const pointers = own.map(({ raw }) => relinked(store, raw, INDEX, file, moved))
  if (own.length) put(store, INDEX, without(textOf(store, INDEX), new Set(own.map(({ n }) => n))))
  for (const [name, text] of store.files) {
    if (name === file || name.startsWith('archive/') || store.readOnly.has(name)) continue
    for (const { n, raw } of prose(text)) {
      const line = relinked(store, raw, name, file, heir ?? moved)
      if (line !== raw) put(store, name, splice(textOf(store, name), n, 1, line))
    }
  }
  const linked = pointers.some((line) => line.includes(linkTo(moved)))
  shelve(
    store,
    heir ? `merged into ${heir}` : 'archived',
    linked ? pointers : [...pointers, pointer(moved, file, summaryOf(store, file))],
  )
  put(store, file, null)
  return moved
}

function relinked(store: Store, line: string, from: string, file: string, to: string): string {
  return targets(store, line, from).reduce((text, link) => {
    if (link.file !== file || (link.wiki && isArchive(to))) return text
    const name = frontmatter(textOf(store, to)).fields.name ?? ''
    const wiki = /^[\w-]+$/.test(name) ? name : path.parse(to).name
    const at = link.wiki ? link.source.indexOf(link.written) : link.source.lastIndexOf(link.written)
    const target = link.wiki ? wiki : linkTo(path.relative(path.dirname(from), to))
    return text.replace(
      link.source,
      () => link.source.slice(0, at) + target + link.source.slice(at + link.written.length),
    )
  }, line)
}

/** Adds the other notes' lines to the first, less repeats and those in `drop`. The others go to archive/ whole. */
export function merge(store: Store, [heir, ...others]: string[], drop: string[]): void {
  if (!notes(store).includes(heir)) throw new Error(`${heir} is no longer a note of this store`)
  for (const file of others) {
    const { body } = frontmatter(textOf(store, file))
    const said = new Set(factsIn(textOf(store, heir)).map(({ text }) => gist(text)))
    // Under a heading, a label or another item, the same words may be about something else.
    const scoped = prose(body).find(({ raw }) => /^##+ |:\**$|^\s|^\|/.test(raw))?.n ?? Infinity
    const repeats = factsIn(body).filter(
      ({ n, text }) => drop.includes(text) || (n < scoped - 1 && said.has(gist(text))),
    )
    const rest = without(body, new Set(repeats.map(({ n }) => n))).trim()
    if (rest)
      put(store, heir, appendBlock(textOf(store, heir), ...linesOf(rest).map((line) => line.replace(/\r?\n$/, ''))))
    archiveNote(store, file, heir)
  }
  index(store, heir)
}

script(import.meta.url, "tsx archive.ts\n\nPrints this project's archive.md.", {}, ({ project }) => {
  const store = storeOf(project)
  const texts = archives(store).map((name) => frontmatter(textOf(store, name)).body.trim())
  say(texts.join('\n\n') || `Nothing is archived in ${store.dir}.`)
  return texts
})
