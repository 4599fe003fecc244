// Reads one memory store: its files, what of its index Claude Code loads, and where its links lead.
import fs from 'node:fs'
import path from 'node:path'
import { listDir, realPath } from './disk.ts'
import { claudePath, expand, type Place, tilde } from './locations.ts'
import { frontmatter, HEADING, type Line, type Link, linksIn, prose } from './markdown.ts'
import { isLink, sharersOf } from './memory-dir.ts'
import { ancestors, within } from './paths.js'
import { allPlaces } from './places.ts'
import { isVanished } from './projects.ts'
import type { Run } from './run.ts'
import { factsIn } from './statements.ts'
import { bare, color, dayOf, fold, gist } from './text.ts'

export const DAILY_LOG = /^\d{4}-\d\d-\d\d.*\.md$/
export const INDEX = 'MEMORY.md'
export const MAX_LINES = 200
export const MAX_CHARS = 25_000
export const TOPICS = ['preferences.md', 'decisions.md', 'corrections.md', 'patterns.md', 'facts.md']
const MAX_FILE_BYTES = 2_000_000
// Claude Code drops a comment that starts a line, unless it is inside a code fence.
const COMMENT = /^(```|~~~)[\s\S]*?^\1|^<!--[\s\S]*?-->[\r\n]*/gm
const LINE_DATE = /\(Updated (\d{4}-\d\d-\d\d)|\(from session (\d{4}-\d\d-\d\d)|^\W*\[(\d{4}-\d\d-\d\d)\]/

/** Edits go to `files`; `original` is what was read. Index lines in `pinned` are the last to be moved out. */
export type Store = Place & {
  files: Map<string, string>
  original: Map<string, string>
  times: Map<string, number>
  aliases: Map<string, string>
  outlines: Map<string, Outline>
  readOnly: Set<string>
  pinned: Set<string>
  /** The files that lessons are or were saved in, each with the lesson's gist. Another lesson does not take the name. */
  reserved: Map<string, string>
  today: string
  style: string
  inRepo: boolean
  /** The projects whose lessons end up here together, though nobody chose that. */
  sharers: string[]
}
type Outline = { text: string; fields: Record<string, string | undefined>; under: Map<string, string> }
export type Target = Link & { file: string; alive: boolean }

export function readStore(run: Run, { dir, project }: Place): Store {
  const { DREAM_MEMORY_TYPE: type, DREAM_MEMORY_STYLE } = run.settings
  const inRepo = type !== 'native' || (project !== null && within(project, dir) && !within(claudePath(), dir))
  if (isAway({ dir, project }, inRepo))
    throw new Error(`${tilde(dir)} is not there. Was it moved, or is its disk unplugged?`, { cause: 'away' })
  const store: Store = {
    dir,
    project,
    inRepo,
    style: '',
    today: run.today(),
    files: new Map(),
    original: new Map(),
    times: new Map(),
    aliases: new Map(),
    outlines: new Map(),
    readOnly: new Set(),
    pinned: new Set(),
    reserved: new Map(),
    sharers: sharersOf(run, dir),
  }
  const home = realPath(dir)
  const isOwnFolder = !inRepo || path.basename(dir) === 'memory'

  function read(name: string, isMemory: boolean): void {
    if (store.files.has(name) || name.startsWith('../') || !/\.md$/i.test(name)) return
    if (inRepo && DAILY_LOG.test(path.basename(name))) return
    const file = path.join(dir, name)
    try {
      const stat = fs.statSync(file, { throwIfNoEntry: false })
      if (stat && stat.size > MAX_FILE_BYTES) throw new Error(`${file} is over ${MAX_FILE_BYTES / 1e6} MB. Split it.`)
      const text = run.read(file)
      if (text === null) return
      if (/^[^\n]*\r[^\n]/.test(text)) throw new Error(`${file} ends its lines with CR alone. Save it with LF or CRLF.`)
      const { fields } = frontmatter(text)
      const isOurs = name === INDEX || TOPICS.includes(name) || fields.source === 'dream'
      // Claude Code's own notes are memory wherever autoMemoryDirectory puts them.
      const isNote =
        isOurs || (type === 'native' && /^(user|feedback|project|reference)$/.test(typeOf(store, name, text) ?? ''))
      if (!isMemory && !isNote) return
      store.files.set(name, text)
      store.times.set(name, stat?.mtimeMs ?? run.now())
      for (const alias of [fields.name, path.basename(name), name]) if (alias) store.aliases.set(aliasOf(alias), name)
      const leadsOut = stat && name !== INDEX && !within(home, fs.realpathSync.native(file))
      if ((inRepo && !isNote && !(type === 'native' && isOwnFolder)) || leadsOut) store.readOnly.add(name)
    } catch (error) {
      if (name === INDEX) throw error
      if (isMemory && !store.readOnly.has(name)) run.warn(`Left alone: ${(error as Error).message}`)
      store.readOnly.add(name)
    }
  }

  read(INDEX, true)
  for (const name of isOwnFolder ? walk(dir) : listDir(dir)) read(name, isOwnFolder)
  for (const { file, alive } of indexLines(store).flatMap(({ text }) => targets(store, text)))
    read(file, isOwnFolder || alive)
  store.original = new Map(store.files)
  const hasTypes = notes(store).some((name) => typeOf(store, name))
  const hasTopics = TOPICS.some((name) => store.files.has(name))
  store.style = DREAM_MEMORY_STYLE || (hasTypes || (!hasTopics && type === 'native') ? 'typed' : 'topics')
  if (!DREAM_MEMORY_STYLE && hasTopics && /^\W*Last consolidated/im.test(textOf(store, INDEX))) store.style = 'topics'
  return store
}

/** A store that is out of reach has lost nothing. */
function isAway(place: Place, inRepo: boolean): boolean {
  const { dir } = place
  if (fs.existsSync(dir)) return false
  return isVanished(place) ? inRepo : ancestors(dir).some((one) => isLink(one) && !fs.existsSync(one))
}

export const sharing = ({ sharers }: Store): string =>
  `${sharers.map(tilde).join(' and ')} share this memory, so each line that dream saves names its project`

export function walk(dir: string, prefix = ''): string[] {
  const entries = fs.existsSync(dir) ? fs.readdirSync(dir, { withFileTypes: true }) : []
  return entries
    .filter(({ name }) => !/^(\.|node_modules$|memory-backup-)/.test(name))
    .flatMap((one) => (one.isDirectory() ? walk(path.join(dir, one.name), `${prefix}${one.name}/`) : prefix + one.name))
    .sort()
}

const aliasOf = (name: string): string => name.normalize().toLowerCase().replace(/\.md$/, '').replace(/[\s_]/g, '-')

export const textOf = (store: Store, name: string): string => store.files.get(name) ?? ''
export const indexLines = (store: Store): Line[] => prose(textOf(store, INDEX))
export const isArchive = (name: string): boolean => /^archive(-\d+)?\.md$|^archive\//.test(name)
export const notes = (store: Store): string[] =>
  [...store.files.keys()].filter((name) => name !== INDEX && !isArchive(name))

export const typeOf = (store: Store, name: string, text = textOf(store, name)): string | undefined =>
  frontmatter(text).fields.type?.toLowerCase() ?? name.match(/^(user|feedback|project|reference)_/)?.[1]

/** A note in one line. */
export function summaryOf(store: Store, name: string): string {
  const text = textOf(store, name)
  return frontmatter(text).fields.description || bare(factsIn(text)[0]?.text ?? '')
}

export const writtenOn = (store: Store, name: string): string => dayOf(store.times.get(name) ?? store.today)

/** A file's frontmatter, and for each line the date in the heading above it. Worked out once for each text. */
function outline(store: Store, name: string): Outline {
  const text = textOf(store, name)
  const known = store.outlines.get(name)
  if (known?.text === text) return known
  const fresh: Outline = { text, fields: frontmatter(text).fields, under: new Map() }
  let day: string | undefined
  for (const line of text.split(/\r?\n/)) {
    if (day && !fresh.under.has(line)) fresh.under.set(line, day)
    if (HEADING.test(line)) day = line.match(/\d{4}-\d\d-\d\d/)?.[0]
  }
  store.outlines.set(name, fresh)
  return fresh
}

/** The day that a line was written. A file's time is only a guess, and for a file of many facts not even that. */
export function dateOf(store: Store, name: string, line = ''): { day?: string; sure: boolean } {
  const { fields, under } = outline(store, name)
  const { modified, updated, date, created } = fields
  const own = line.match(LINE_DATE)?.slice(1).find(Boolean)
  const heading = own ? undefined : under.get(line)
  const stated = own ?? heading ?? modified ?? updated ?? date ?? created
  // A heading's date may be about something else, and a note grows after it is created.
  const sure = !heading && Boolean(own ?? modified ?? updated ?? date)
  if (stated && /^\d{4}-/.test(stated) && /^\d/.test(dayOf(stated))) return { day: dayOf(stated), sure }
  return { day: name === INDEX || TOPICS.includes(name) ? undefined : writtenOn(store, name), sure: false }
}

/** Where a line's links lead, as names relative to the store. */
export function targets(store: Store, line: string, from = INDEX): Target[] {
  return linksIn(line).flatMap((link) => {
    const name = path.relative(store.dir, path.resolve(store.dir, path.dirname(from), expand(link.target)))
    const alias = link.wiki ? path.basename(link.target) : name.replace(/^memory\//, '')
    const known = store.files.has(name) ? name : store.aliases.get(aliasOf(alias))
    if (known && store.files.has(known) && (link.wiki || known === name || fold(known) === fold(alias)))
      return { ...link, file: known, alive: true }
    // In the middle of a sentence, [[bin]] that names no note is code and not a dead link.
    if (link.wiki && /\p{L}/u.test(line.slice(0, line.indexOf(link.source)))) return []
    const file = link.wiki && !name.endsWith('.md') ? `${name}.md` : name
    const bases = [store.dir, store.project ?? store.dir]
    return {
      ...link,
      file,
      alive: !store.original.has(file) && bases.some((base) => fs.existsSync(path.join(base, file))),
    }
  })
}

/** The store's files that a line points at: by a link, or by a bare name as in a table. */
export function pointsAt(store: Store, line: string, from = INDEX): string[] {
  const named = line.includes('.md')
    ? line.split(/[\s|`*:;,"'@()[\]]+/).map((word) => word.replace(/^(\.|memory)\/|\.$/g, ''))
    : []
  const files = [...targets(store, line, from).map(({ file }) => file), ...named]
  return [...new Set(files)].filter((file) => file !== from && store.files.has(file))
}

export const withoutComments = (text: string): string => text.replace(COMMENT, (part, fence) => (fence ? part : ''))

/** An index as Claude Code counts and cuts it. */
export function load(index: string): { lines: number; chars: number; loaded: string; unloaded: string[] } {
  const text = withoutComments(frontmatter(index).body).trim()
  const lines = text ? text.split('\n') : []
  let chars = -1
  const cut = lines.findIndex((line, n) => {
    chars += line.length + 1
    return n >= MAX_LINES || chars > MAX_CHARS
  })
  const unloaded = cut < 0 ? [] : lines.slice(cut).map((line) => line.trimEnd())
  const loaded = cut < 0 ? text : lines.slice(0, cut).join('\n')
  return { lines: lines.length, chars: text.length, loaded, unloaded: unloaded.filter(Boolean) }
}

/** How much of the load limit an index takes: 1 is full. */
export const fullness = ({ lines, chars }: { lines: number; chars: number }): number =>
  Math.max(lines / MAX_LINES, chars / MAX_CHARS)

/** The stores that have files. One that cannot be read is reported and skipped. */
export function allStores(run: Run): Store[] {
  return allPlaces(run, run.project).flatMap((place) => {
    try {
      const store = readStore(run, place)
      return store.files.size ? store : []
    } catch (error) {
      if ((error as Error).cause !== 'away' || !isVanished(place)) run.warn((error as Error).message)
      return []
    }
  })
}

/** An index's share of the load limit, as a bar and in words. */
export function gauge(size: { lines: number; chars: number }): string {
  const share = fullness(size)
  const bar = '█'.repeat(Math.min(10, Math.round(share * 10))).padEnd(10, '░')
  const paint = share > 1 ? color.red : share > 0.8 ? color.yellow : color.green
  return `${paint(bar)} ${Math.round(share * 100)}%  ${size.lines}/${MAX_LINES} lines, ${size.chars}/${MAX_CHARS} characters`
}

/** Each line that states something. A pointer or a Quick Reference line only repeats its note. */
export function statements(store: Store, only: (file: string) => boolean = () => true): { file: string; line: Line }[] {
  const inNotes = notes(store)
    .filter(only)
    .flatMap((file) => factsIn(textOf(store, file)).map((line) => ({ file, line })))
  const own = factsIn(only(INDEX) ? textOf(store, INDEX) : '').filter(({ text }) => !pointsAt(store, text).length)
  const said = new Set(own.length ? inNotes.map(({ line }) => gist(line.raw)) : [])
  return [...own.filter(({ raw }) => !said.has(gist(raw))).map((line) => ({ file: INDEX, line })), ...inNotes]
}

/** Consolidate reports a store that cannot be read; the other phases go on without it. */
export function storeIfReadable(run: Run, place: Place): Store | undefined {
  try {
    return readStore(run, place)
  } catch {
    return undefined
  }
}
