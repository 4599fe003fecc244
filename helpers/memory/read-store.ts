// Reads a memory store from the disk, and decides which of its files are memory and which of those dream may change.
import fs from 'node:fs'
import path from 'node:path'
import { listDir, realPath, walk } from '../disk.ts'
import { claudePath, DAILY_LOG, type Place, tilde } from '../locations.ts'
import { ancestors, within } from '../paths.js'
import { isLink, sharersOf } from '../projects/memory-dir.ts'
import { allPlaces } from '../projects/places.ts'
import { isVanished } from '../projects/projects.ts'
import { cached, type Run } from '../run.ts'
import { frontmatter } from '../text/markdown.ts'
import { INDEX, indexLines, isListFile, NOTE_TYPES, notes, type Store, TOPICS, textOf, typeOf } from './store.ts'
import { aliasOf, targets } from './store-links.ts'

const MAX_FILE_BYTES = 2_000_000
const FIRST_LINE_ENDS_IN_CR = /^[^\n]*\r[^\n]/
// Only an index in the `topics` style has this line.
const TOPICS_STAMP = /^\W*Last consolidated/im

/** The store's folder is out of reach, for example on an unplugged disk. That does not mean that its notes are lost. */
export class StoreAwayError extends Error {
  constructor(dir: string) {
    super(`${tilde(dir)} is not there. Was it moved, or is its disk unplugged?`)
  }
}

/** What is needed to read one file into a store. */
type Reader = {
  run: Run
  store: Store
  /** The store is Claude Code's own auto memory. */
  isNative: boolean
  /** The folder is there for memory alone, so every Markdown file in it is memory. */
  isOwnFolder: boolean
  /** The store's folder, with symlinks resolved. */
  realDir: string
}

/** A copy of the store that the caller may change. The disk is read again after each call to the model and each write. */
export function readStore(run: Run, place: Place): Store {
  const key = `store ${place.dir} ${place.project} ${run.calls} ${run.entry.steps.length}`
  const store = cached(run, key, () => readFromDisk(run, place))
  return { ...store, files: new Map(store.files), pinned: new Set() }
}

function readFromDisk(run: Run, place: Place): Store {
  const { dir, project } = place
  const isNative = run.settings.DREAM_MEMORY_TYPE === 'native'
  const isInProject = project !== null && within(project, dir) && !within(claudePath(), dir)
  const inRepo = !isNative || isInProject
  if (isAway({ dir, project }, inRepo)) throw new StoreAwayError(dir)

  const store = emptyStore(run, place, inRepo)
  const isOwnFolder = !inRepo || path.basename(dir) === 'memory'
  const reader: Reader = { run, store, isNative, isOwnFolder, realDir: realPath(dir) }
  tryToRead(reader, INDEX, true)
  const names = isOwnFolder ? walk(dir) : listDir(dir)
  for (const name of names) tryToRead(reader, name, isOwnFolder)
  const linked = indexLines(store).flatMap(({ text }) => targets(store, text))
  for (const { file, alive } of linked) tryToRead(reader, file, isOwnFolder || alive)

  store.original = new Map(store.files)
  store.style = run.settings.DREAM_MEMORY_STYLE || styleOf(store, isNative)
  return store
}

/** A missing folder is away if it went with its project or lies behind a broken symlink. Otherwise it is just empty. */
function isAway(place: Place, inRepo: boolean): boolean {
  if (fs.existsSync(place.dir)) return false
  if (isVanished(place)) return inRepo
  return ancestors(place.dir).some((folder) => isLink(folder) && !fs.existsSync(folder))
}

function emptyStore(run: Run, { dir, project }: Place, inRepo: boolean): Store {
  return {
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
}

/**
 * A note that cannot be read is left alone, but an index that cannot be read is an error.
 * `isMemory` says that the file is known to be memory. Any other file is kept only if it looks like a note.
 */
function tryToRead(reader: Reader, name: string, isMemory: boolean): void {
  const { run, store } = reader
  if (store.files.has(name) || name.startsWith('../') || !/\.md$/i.test(name)) return
  if (store.inRepo && DAILY_LOG.test(path.basename(name))) return
  try {
    readFile(reader, name, isMemory)
  } catch (error) {
    if (name === INDEX) throw error
    if (isMemory && !store.readOnly.has(name)) run.warn(`Left alone: ${(error as Error).message}`)
    store.readOnly.add(name)
  }
}

function readFile({ run, store, isNative, isOwnFolder, realDir }: Reader, name: string, isMemory: boolean): void {
  const file = path.join(store.dir, name)
  const entry = fs.lstatSync(file, { throwIfNoEntry: false })
  const stat = entry?.isSymbolicLink() ? fs.statSync(file, { throwIfNoEntry: false }) : entry
  if (stat && stat.size > MAX_FILE_BYTES) throw new Error(`${file} is over ${MAX_FILE_BYTES / 1e6} MB. Split it.`)
  const text = textIfChanged(run, file, stat)
  if (text === null) return
  if (FIRST_LINE_ENDS_IN_CR.test(text))
    throw new Error(`${file} ends its lines with CR alone. Save it with LF or CRLF.`)

  const { fields } = frontmatter(text)
  const isOurs = isListFile(name) || fields.source === 'dream'
  // Claude Code's own notes are memory wherever autoMemoryDirectory puts them.
  const isNote = isOurs || (isNative && NOTE_TYPES.includes(typeOf(store, name, text) ?? ''))
  if (!isMemory && !isNote) return

  store.files.set(name, text)
  store.times.set(name, stat?.mtimeMs ?? run.now())
  for (const alias of [fields.name, path.basename(name), name]) {
    if (alias) store.aliases.set(aliasOf(alias), name)
  }

  const isProjectDocument = store.inRepo && !isNote && !(isNative && isOwnFolder)
  const mayBeLinked = entry?.isSymbolicLink() || name.includes('/')
  const isSymlinkOut = stat && mayBeLinked && name !== INDEX && !within(realDir, fs.realpathSync.native(file))
  if (isProjectDocument || isSymlinkOut) store.readOnly.add(name)
}

/** A night reads a store several times, and reads each file again only if the disk says that it has changed. */
function textIfChanged(run: Run, file: string, stat?: fs.Stats): string | null {
  // What a dry run writes does not reach the disk.
  if (run.dry || !stat) return run.read(file)
  return cached(run, `${file} ${stat.ino} ${stat.size} ${stat.mtimeMs} ${stat.ctimeMs}`, () => run.read(file))
}

/** The style that a store's files are in. A store that shows neither gets the usual one for its type of memory. */
function styleOf(store: Store, isNative: boolean): 'typed' | 'topics' {
  const hasTopics = TOPICS.some((name) => store.files.has(name))
  if (hasTopics && TOPICS_STAMP.test(textOf(store, INDEX))) return 'topics'
  if (notes(store).some((name) => typeOf(store, name))) return 'typed'
  return isNative && !hasTopics ? 'typed' : 'topics'
}

/** The stores that have files. One that cannot be read is reported and skipped. */
export function allStores(run: Run): Store[] {
  const stores: Store[] = []
  for (const place of allPlaces(run, run.project)) {
    try {
      const store = readStore(run, place)
      if (store.files.size) stores.push(store)
    } catch (error) {
      const wentWithProject = error instanceof StoreAwayError && isVanished(place)
      if (!wentWithProject) run.warn((error as Error).message)
    }
  }
  return stores
}

/** Consolidate reports a store that cannot be read; the other phases go on without it. */
export function storeIfReadable(run: Run, place: Place): Store | undefined {
  try {
    return readStore(run, place)
  } catch {
    return undefined
  }
}
