// What is wrong in a store: text that does not load, dead links, duplicates and stale references.

import type { Place } from '../locations.ts'
import { bare, gist, terms } from '../text/compare.ts'
import { relativeDates } from '../text/dates.ts'
import { prose } from '../text/markdown.ts'
import { factsIn } from '../text/statements.ts'
import { load } from './load-limit.ts'
import { type Stale, staleReferences } from './stale.ts'
import { INDEX, indexLines, isArchive, isListFile, notes, type Store, textOf } from './store.ts'
import { pointsAt, targets } from './store-links.ts'

// Shorter lines, such as "Status: done", repeat for good reasons.
const MIN_DUPLICATE_TERMS = 4
const LABEL = /:\**$/

type Duplicate = { text: string; files: string[] }
type RelativeDate = { file: string; line: string; phrase: string }

export type Health = Place & {
  lines: number
  chars: number
  /** The lines of the index that are past Claude Code's load limit. */
  unloaded: string[]
  deadLinks: string[]
  orphans: string[]
  duplicates: Duplicate[]
  relativeDates: RelativeDate[]
  staleReferences: Stale[]
}

export function health(store: Store): Health {
  const { lines, chars, unloaded } = load(textOf(store, INDEX))
  const writable = [INDEX, ...notes(store)].filter((file) => !store.readOnly.has(file))
  return {
    project: store.project,
    dir: store.dir,
    lines,
    chars,
    unloaded,
    deadLinks: deadLinks(store),
    orphans: orphans(store),
    duplicates: duplicates(store, writable),
    relativeDates: writable.flatMap((file) => relativeDatesIn(store, file)),
    staleReferences: staleReferences(store),
  }
}

function deadLinks(store: Store): string[] {
  const links = indexLines(store).flatMap(({ text }) => targets(store, text))
  const dead = links.filter(({ alive }) => !alive)
  return [...new Set(dead.map(({ target }) => target))]
}

/** The notes that no chain of links leads to from the index. */
function orphans(store: Store): string[] {
  const reached = new Set([INDEX])
  // A loop over a Set also visits the files that are added on the way.
  for (const file of reached) {
    const linked = prose(textOf(store, file)).flatMap(({ text }) => filesReachedBy(store, text, file))
    for (const next of linked) if (!next.startsWith('archive/')) reached.add(next)
  }
  return notes(store).filter((file) => !reached.has(file))
}

/** Any mention in the index or the archive leads to a note. In another note, a [[link]] is only a cross-reference. */
function filesReachedBy(store: Store, line: string, holder: string): string[] {
  if (holder === INDEX || isArchive(holder)) return pointsAt(store, line, holder)
  const links = targets(store, line, holder).filter(({ wiki }) => !wiki)
  return links.map(({ file }) => file)
}

/** The statements that are in two notes, or twice in the index or a topic file. */
function duplicates(store: Store, files: string[]): Duplicate[] {
  const groups = new Map<string, Duplicate>()
  for (const file of files) {
    const isListOfFacts = isListFile(file)
    // The index may repeat a note, so its lines are compared only with each other.
    const pool = file === INDEX ? 'index' : 'notes'
    for (const { text } of factsIn(textOf(store, file))) {
      if (mayRepeat(text)) continue
      const key = `${pool} ${gist(text)}`
      const group = groups.get(key) ?? { text: bare(text), files: [] }
      if (isListOfFacts || group.files.at(-1) !== file) group.files.push(file)
      groups.set(key, group)
    }
  }
  return [...groups.values()].filter((group) => group.files.length > 1)
}

/** Table rows, labels, cross-references and short lines are never reported as duplicates. */
function mayRepeat(line: string): boolean {
  if (line.startsWith('|') || LABEL.test(line) || line.includes('[[')) return true
  return terms(bare(line)).size < MIN_DUPLICATE_TERMS
}

function relativeDatesIn(store: Store, file: string): RelativeDate[] {
  const found: RelativeDate[] = []
  for (const { raw } of factsIn(textOf(store, file)))
    for (const { phrase } of relativeDates(raw, store.today)) found.push({ file, line: raw, phrase })
  return found
}
