// Reads one memory store: its files, what of its index Claude Code loads, and where its links lead.
// Run: tsx store.ts [--project PATH] (prints the index as Claude Code loads it)
import fs from 'node:fs'
import path from 'node:path'
import { bare, fold } from './compare.ts'
import { frontmatter } from './frontmatter.ts'
import { claudePath, dayOf, expand, listDir, readText, realPath, script, settings, warn, within } from './helpers.ts'
import { DAILY_LOG } from './logs.ts'
import { HEADING, type Line, type Link, linksIn, prose } from './markdown.ts'
import { type Place, placeOf, projectOf } from './projects.ts'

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
  readOnly: Set<string>
  pinned: Set<string>
  style: string
  inRepo: boolean
}
export type Target = Link & { file: string; alive: boolean }

export function readStore({ dir, project }: Place): Store {
  const { DREAM_MEMORY_TYPE: type, DREAM_MEMORY_STYLE } = settings()
  const inRepo = type !== 'native' || (project !== null && within(project, dir) && !within(claudePath(), dir))
  const store: Store = {
    ...{ dir, project, inRepo, style: '', files: new Map(), original: new Map(), times: new Map() },
    ...{ aliases: new Map(), readOnly: new Set(), pinned: new Set() },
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
      const text = readText(file)
      if (text === null) return
      if (/^[^\n]*\r[^\n]/.test(text)) throw new Error(`${file} ends its lines with CR alone. Save it with LF or CRLF.`)
      const { fields } = frontmatter(text)
      const isOurs = name === INDEX || TOPICS.includes(name) || fields.source === 'dream'
      if (!isMemory && !isOurs) return
      store.files.set(name, text)
      store.times.set(name, stat?.mtimeMs ?? Date.now())
      for (const alias of [fields.name, path.basename(name), name]) if (alias) store.aliases.set(aliasOf(alias), name)
      const leadsOut = stat && name !== INDEX && !within(home, fs.realpathSync.native(file))
      if ((inRepo && !isOurs) || leadsOut) store.readOnly.add(name)
    } catch (error) {
      if (name === INDEX) throw error
      if (isMemory && !store.readOnly.has(name)) warn(`Left alone: ${(error as Error).message}`)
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

/** The store of a project, or of the current folder's. */
export const storeOf = (project = '.'): Store => readStore(placeOf(projectOf(project)))

function walk(dir: string, prefix = ''): string[] {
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
/** The lines of a file that state something now. */
export const factsIn = (text: string): Line[] =>
  prose(text).filter((line) => !HEADING.test(line.text) && /[\p{L}\p{N}]/u.test(bare(line.text)))

export const typeOf = (store: Store, name: string): string | undefined =>
  frontmatter(textOf(store, name)).fields.type?.toLowerCase() ?? name.match(/^(user|feedback|project|reference)_/)?.[1]

/** A note in one line. */
export function summaryOf(store: Store, name: string): string {
  const text = textOf(store, name)
  return frontmatter(text).fields.description || bare(factsIn(text)[0]?.text ?? '')
}

/** The day that a line was written. A file's time is only a guess, and for a file of many facts not even that. */
export function dateOf(store: Store, name: string, line = ''): { day?: string; sure: boolean } {
  const text = textOf(store, name)
  const { modified, updated, date, created } = frontmatter(text).fields
  const own = line.match(LINE_DATE)?.slice(1).find(Boolean)
  const heading = own
    ? undefined
    : text
        .slice(0, Math.max(0, text.indexOf(line)))
        .match(/^#+ .*/gm)
        ?.at(-1)
        ?.match(/\d{4}-\d\d-\d\d/)?.[0]
  const stated = own ?? heading ?? modified ?? updated ?? date ?? created
  // A heading's date may be about something else, and a note grows after it is created.
  const sure = !heading && Boolean(own ?? modified ?? updated ?? date)
  if (stated && /^\d{4}-/.test(stated) && /^\d/.test(dayOf(stated))) return { day: dayOf(stated), sure }
  return { day: name === INDEX || TOPICS.includes(name) ? undefined : dayOf(store.times.get(name)), sure: false }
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

/** An index as Claude Code counts and cuts it. */
export function load(index: string): { lines: number; chars: number; loaded: string; unloaded: string[] } {
  const text = frontmatter(index)
    .body.replace(COMMENT, (part, fence) => (fence ? part : ''))
    .trim()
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

script(
  import.meta.url,
  'tsx store.ts\n\nPrints the part of the index that Claude Code loads.',
  {},
  ({ project, json }) => {
    const result = load(textOf(storeOf(project), INDEX))
    if (!json) console.log(result.loaded)
    return result
  },
)
