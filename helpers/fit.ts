// Moves text out of the way without losing it: to the archive, and out of an index that is over Claude Code's load limit.
import path from 'node:path'
import {
  append,
  appendBlock,
  frontmatter,
  HEADING,
  isPointer,
  type Line,
  linksIn,
  linkTo,
  prose,
  splice,
  unlinked,
  without,
  wrapped,
} from './markdown.ts'
import {
  addLine,
  freeName,
  header,
  index,
  isOurNote,
  pointer,
  put,
  QUICK_ITEMS,
  quickReference,
  slugOf,
} from './notes.ts'
import { many, misfit, type Phrase, part, phrase } from './phrases.ts'
import { redact } from './redact.ts'
import { factsIn } from './statements.ts'
import {
  dateOf,
  INDEX,
  indexLines,
  isArchive,
  load,
  MAX_CHARS,
  MAX_LINES,
  notes,
  pointsAt,
  type Store,
  summaryOf,
  TOPICS,
  targets,
  textOf,
  typeOf,
} from './store.ts'
import { bare, clip, gist, linesOf, oneLine } from './text.ts'

const LONG_POINTER = 160
const MIN_INLINE_LINES = 3
const MIN_INLINE_CHARS = 400
// Pointers of these types leave the index first: a rule matters for longer than a project's state.
const LEAVES_FIRST = ['project', 'reference']

/** A part of the index under one heading, and the numbers of its lines that are content and not pointers. */
type Inline = { title: string; numbers: number[]; text: string }

/** The lines and characters that must go. */
function excess(store: Store): { lines: number; chars: number } {
  const { lines, chars } = load(textOf(store, INDEX))
  return { lines: lines - MAX_LINES + 1, chars: chars - MAX_CHARS + 1 }
}

export const isOver = (store: Store): boolean => Object.values(excess(store)).some((over) => over > 0)

/** Returns what it moved, for the report. */
export function fit(store: Store): Phrase[] {
  const done: Phrase[] = []
  while (isOver(store)) {
    const [largest] = inlineParts(store).sort((a, b) => b.text.length - a.text.length)
    if (!largest) break
    done.push(extract(store, largest))
  }
  const steps = [shortenHooks, dropDeadLinks, dropEmptyLines, movePointers, moveRest]
  for (const step of steps) if (isOver(store)) done.push(...step(store))
  if (isOver(store)) throw misfit`${INDEX} cannot be brought under the load limit. Shorten it by hand.`
  return done
}

export function inlineParts(store: Store): Inline[] {
  const text = textOf(store, INDEX)
  const raw = linesOf(text)
  const lines = indexLines(store)
  const quick = quickReference(store).slice(0, QUICK_ITEMS)
  const points = (line: Line): boolean =>
    linksIn(line.text).length > 0 || (/^[-*+|] ?\W*\S+\.md/.test(line.text) && pointsAt(store, line.text).length > 0)
  const tails = new Set(lines.flatMap((line, at) => (points(line) ? wrapped(lines, at) : [])))
  const stays = (line: Line): boolean =>
    points(line) ||
    tails.has(line) ||
    quick.some(({ n }) => n === line.n) ||
    store.pinned.has(line.raw) ||
    /^\W*Last consolidated/i.test(line.text)
  const starts = [
    { n: linesOf(frontmatter(text).head).length - 1, text: 'Notes' },
    ...lines.filter((line) => /^##?\s/.test(line.text)),
  ]
  return starts.flatMap((start, at) => {
    const end = starts[at + 1]?.n ?? raw.length
    const inside = lines.filter(({ n }) => n > start.n && n < end)
    const hasTable = inside.some((line) => line.text.startsWith('|') && points(line))
    const isFrame = ({ text }: Line): boolean => HEADING.test(text) || (hasTable && text.startsWith('|'))
    const kept = new Set(
      inside.some(stays) ? inside.filter((line) => stays(line) || isFrame(line)).map(({ n }) => n) : [],
    )
    const range = Array.from({ length: end - start.n - 1 }, (_, n) => start.n + 1 + n).filter((n) => !kept.has(n))
    const hasText = (n: number): boolean => Boolean(raw[n].trim())
    const numbers = range.slice(range.findIndex(hasText), range.findLastIndex(hasText) + 1)
    const content = numbers.map((n) => raw[n]).join('')
    const { loaded, chars } = load(`x\n${content}`)
    const isLarge =
      loaded.split('\n').filter((line) => line.trim()).length > MIN_INLINE_LINES || chars > MIN_INLINE_CHARS
    // A subheading that stays for its pointers still labels the text that moves.
    const labels = inside
      .filter(({ n, text }) => kept.has(n) && n < numbers[numbers.length - 1] && HEADING.test(text))
      .map(({ n }) => n)
    const moved = [...numbers, ...labels].sort((a, b) => a - b).map((n) => raw[n])
    return isLarge ? { title: start.text.replace(/^#+\s*/, ''), numbers, text: moved.join('') } : []
  })
}

export function extract(store: Store, { title, numbers, text }: Inline): Phrase {
  const file = freeName(store, `notes_${slugOf(title)}`)
  // An excerpt from under a subheading could mislead without it.
  const labels = prose(text).filter((line) => HEADING.test(line.text))
  const parts = (labels.length ? labels : factsIn(text).slice(0, 3)).map((line) =>
    bare(line.text).replace(/^#+ |\*\*/g, ''),
  )
  const line = pointer(file, title, parts.join('; '))
  put(store, file, `${header(file, title)}# ${title}\n\n${text}`)
  put(store, INDEX, splice(without(textOf(store, INDEX), new Set(numbers)), numbers[0], 0, line))
  store.pinned.add(line)
  return phrase`Moved ${many(numbers.length, 'line')} of "${clip(title, 50)}" from the index to ${file}`
}

/** Only characters are saved this way, so it is skipped when lines are the trouble. */
function shortenHooks(store: Store): Phrase[] {
  const long = indexLines(store).filter(
    ({ raw, text }) => raw.length > LONG_POINTER && raw.trim() === text && isPointer(raw) && !text.startsWith('|'),
  )
  const originals: string[] = []
  let over = excess(store).chars + LONG_POINTER
  for (const { n, raw } of over > LONG_POINTER ? long.sort((a, b) => b.raw.length - a.raw.length) : []) {
    const [{ source }] = linksIn(raw)
    const short = clip(raw, Math.max(raw.indexOf(source) + source.length + 30, 120))
    const isLesson = pointsAt(store, raw).some((file) => isOurNote(store, file))
    if (over <= 0 || short === raw || isLesson || store.pinned.has(raw)) continue
    put(store, INDEX, splice(textOf(store, INDEX), n, 1, short))
    originals.push(raw)
    over -= raw.length - short.length
  }
  if (originals.length) shelve(store, 'pointers before they were shortened', originals)
  return originals.length
    ? [phrase`Shortened ${many(originals.length, 'pointer')}; the full wording is in the archive`]
    : []
}

function move(
  store: Store,
  chosen: Pick<Line, 'n' | 'raw'>[],
  reason: string,
  shown = (raw: string): string => raw,
): Phrase[] {
  if (!chosen.length) return []
  const numbers = new Set(chosen.map(({ n }) => n))
  const tails = indexLines(store).flatMap(({ n }, at, all) => (numbers.has(n) ? wrapped(all, at) : []))
  const lines = [...chosen, ...new Set(tails.filter(({ n }) => !numbers.has(n)))]
  put(store, INDEX, without(textOf(store, INDEX), lines))
  const moved = lines.toSorted((a, b) => a.n - b.n).map(({ raw }) => shown(raw))
  shelve(store, reason, moved)
  return chosen
    .filter(({ raw }) => raw.trim())
    .map(({ raw }) => phrase`Moved to the archive (${part(reason)}): ${clip(oneLine(redact(raw)), 100)}`)
}

function dropDeadLinks(store: Store): Phrase[] {
  const isDead = ({ text }: Line): boolean =>
    isPointer(text) && targets(store, text).every(({ alive, file }) => !alive && !file.startsWith('../'))
  return move(store, indexLines(store).filter(isDead), 'dead link', unlinked)
}

function dropEmptyLines(store: Store): Phrase[] {
  put(store, INDEX, textOf(store, INDEX).replace(/(?<=\n[ \t\r]*\n)(?:[ \t\r]*\n)+/g, ''))
  return []
}

/** The first of `lines` that together make room, also for the archive's own pointer and heading. */
function enough<T extends { raw: string }>(store: Store, lines: T[]): T[] {
  const over = excess(store)
  const spare = indexLines(store).some(({ text }) => pointsAt(store, text).some(isArchive)) ? 0 : 3
  let chars = over.chars + spare * 40
  return lines.filter(({ raw }, n) => {
    chars -= raw.length + 1
    return n < over.lines + spare || chars + raw.length + 1 > 0
  })
}

function movePointers(store: Store): Phrase[] {
  const ranked = indexLines(store).flatMap((line) => {
    const [file] = pointsAt(store, line.text)
    if (!linksIn(line.text).length || line.raw.trim() !== line.text || (file && isArchive(file))) return []
    const tier = store.pinned.has(line.raw)
      ? 2
      : !file || LEAVES_FIRST.includes(typeOf(store, file) ?? 'project')
        ? 0
        : 1
    return { ...line, rank: `${tier} ${file ? (dateOf(store, file).day ?? '9') : ''}` }
  })
  const oldest = ranked.sort((a, b) => a.rank.localeCompare(b.rank) || b.n - a.n)
  const unpinned = oldest.filter(({ raw }) => !store.pinned.has(raw))
  return move(store, enough(store, store.pinned.size > MAX_LINES / 4 ? oldest : unpinned), 'the index was full')
}

/** What is left is headings and scraps of text: the last of them go. */
function moveRest(store: Store): Phrase[] {
  const text = textOf(store, INDEX)
  const lines = linesOf(text)
    .map((line, n) => ({ n, raw: line.replace(/\r?\n$/, '') }))
    .slice(linesOf(frontmatter(text).head).length)
  const loose = lines.filter(
    ({ raw }) => !store.pinned.has(raw) && !/^## (Dreams Promoted|Archive)|<!--|-->|\(archive/.test(raw),
  )
  const done = move(store, enough(store, loose.reverse()), 'the index was full')
  return isOver(store) && textOf(store, INDEX).length < text.length ? [...done, ...moveRest(store)] : done
}

const ARCHIVE_CHARS = 300_000
const ABOUT_ARCHIVE = 'older pointers and retired text; not current unless checked'

const archives = (store: Store): string[] =>
  [...store.files.keys()].filter((name) => isArchive(name) && !name.includes('/') && !store.readOnly.has(name))

/** Adds lines to archive.md, under today's date and a reason, and keeps it linked from the index. */
export function shelve(store: Store, reason: string, lines: string[]): void {
  const file = archives(store).find((name) => textOf(store, name).length < ARCHIVE_CHARS) ?? freeName(store, 'archive')
  const text = store.files.get(file) ?? header(file, ABOUT_ARCHIVE)
  const heading = `## ${store.today}: ${reason}`
  const isOpen = text.match(/^## .*/gm)?.at(-1) === heading
  put(store, file, isOpen ? append(text, lines.join('\n')) : appendBlock(text, heading, lines.join('\n')))
  if (indexLines(store).some(({ text }) => pointsAt(store, text).includes(file))) index(store, file)
  else addLine(store, pointer(file, 'Archive', ABOUT_ARCHIVE), 'Archive')
}

const asText = ({ raw }: Line): string => unlinked(raw)

/** Archives dead lines of the index, and lists notes that it has no room for. */
export function shelveMany(store: Store, lines: string[], files: string[]): void {
  const wanted = new Set(lines)
  const dead = indexLines(store).flatMap((line, at, all) => (wanted.has(line.raw) ? [line, ...wrapped(all, at)] : []))
  if (dead.length) {
    put(store, INDEX, without(textOf(store, INDEX), dead))
    shelve(store, 'dead links', dead.map(asText))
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
  if (at < 0) throw misfit`${file} no longer has the line "${clip(line, 60)}"`
  if (file !== INDEX && !TOPICS.includes(file) && factsIn(text).length === 1) return void archiveNote(store, file)
  // In a `topics` store the index may repeat the line.
  const echoes = TOPICS.includes(file) && factsIn(text).filter(({ raw }) => gist(raw) === gist(line)).length === 1
  const copies = indexLines(store).filter(({ raw }) => echoes && gist(raw) === gist(line))
  const found = [lines[at], ...wrapped(lines, at)]
  put(store, file, splice(text, lines[at].n, found.length))
  if (copies.length) put(store, INDEX, without(textOf(store, INDEX), copies))
  shelve(store, `retired from ${file}`, found.map(asText))
}

/** Moves a note to archive/. Links to it follow it, or lead to `heir`. */
export function archiveNote(store: Store, file: string, heir?: string): string {
  if (!notes(store).includes(file)) throw misfit`${file} is no longer a note of this store`
  const moved = freeName(store, `archive/${path.parse(file).name}`)
  put(store, moved, textOf(store, file))
  const own = indexLines(store).filter(
    ({ text }) => /^([-*+|]|\d+\.)/.test(text) && pointsAt(store, text).join() === file,
  )
  const pointers = own.map(({ raw }) => relinked(store, raw, INDEX, file, moved))
  if (own.length) put(store, INDEX, without(textOf(store, INDEX), own))
  for (const [name, text] of store.files) {
    if (name === file || name.startsWith('archive/') || store.readOnly.has(name)) continue
    for (const { n, raw } of prose(text)) {
      const line = relinked(store, raw, name, file, heir ?? moved)
      if (line !== raw) put(store, name, splice(textOf(store, name), n, 1, line))
    }
  }
  const linked = pointers.some((line) => line.includes(linkTo(moved)))
  if (!linked) pointers.push(pointer(moved, file, summaryOf(store, file)))
  shelve(store, heir ? `merged into ${heir}` : 'archived', pointers)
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
  if (!notes(store).includes(heir)) throw misfit`${heir} is no longer a note of this store`
  for (const file of others) {
    const { body } = frontmatter(textOf(store, file))
    const said = new Set(factsIn(textOf(store, heir)).map(({ text }) => gist(text)))
    // Under a heading, a label or another item, the same words may be about something else.
    const scoped = prose(body).find(({ raw }) => /^##+ |:\**$|^\s|^\|/.test(raw))?.n ?? Infinity
    const repeats = factsIn(body).filter(
      ({ n, text }) => drop.includes(text) || (n < scoped - 1 && said.has(gist(text))),
    )
    const rest = without(body, repeats).trim()
    if (rest)
      put(store, heir, appendBlock(textOf(store, heir), ...linesOf(rest).map((line) => line.replace(/\r?\n$/, ''))))
    archiveNote(store, file, heir)
  }
  index(store, heir)
}
