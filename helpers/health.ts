// What is wrong in a store: text that does not load, dead links, duplicates and stale references.
import { relativeDates } from './dates.ts'
import type { Place } from './locations.ts'
import { prose } from './markdown.ts'
import { type Stale, staleReferences } from './stale.ts'
import { factsIn } from './statements.ts'
import { INDEX, indexLines, isArchive, load, notes, pointsAt, type Store, TOPICS, targets, textOf } from './store.ts'
import { bare, gist, terms } from './text.ts'

// Shorter lines repeat for good reasons: "Status: done".
const MIN_DUPLICATE_TERMS = 4

export type Health = Place & {
  lines: number
  chars: number
  unloaded: string[]
  deadLinks: string[]
  orphans: string[]
  duplicates: { text: string; files: string[] }[]
  relativeDates: { file: string; line: string; phrase: string }[]
  staleReferences: Stale[]
}

export function health(store: Store): Health {
  const { project, dir } = store
  const { lines, chars, unloaded } = load(textOf(store, INDEX))
  const links = indexLines(store).flatMap(({ text }) => targets(store, text))
  const own = [INDEX, ...notes(store)].filter((file) => !store.readOnly.has(file))
  return {
    ...{ project, dir, lines, chars, unloaded },
    deadLinks: [...new Set(links.filter(({ alive }) => !alive).map(({ target }) => target))],
    orphans: orphans(store),
    duplicates: duplicates(store, own),
    relativeDates: own.flatMap((file) =>
      factsIn(textOf(store, file)).flatMap(({ raw }) =>
        relativeDates(raw, store.today).map(({ phrase }) => ({ file, line: raw, phrase })),
      ),
    ),
    staleReferences: staleReferences(store),
  }
}

/** Notes that no chain of links leads to from the index. A [[link]] in a note is a cross-reference, not a way in. */
function orphans(store: Store): string[] {
  const reached = new Set([INDEX])
  for (const from of reached)
    for (const { text } of prose(textOf(store, from))) {
      const isList = from === INDEX || isArchive(from)
      const linked = isList
        ? pointsAt(store, text, from)
        : targets(store, text, from).flatMap(({ wiki, file }) => (wiki ? [] : file))
      for (const file of linked) if (!file.startsWith('archive/')) reached.add(file)
    }
  return notes(store).filter((file) => !reached.has(file))
}

/** A statement in two notes, or twice in a list of facts. The index may repeat a note. */
function duplicates(store: Store, files: string[]): Health['duplicates'] {
  const groups = new Map<string, Health['duplicates'][number]>()
  for (const file of files)
    for (const { text } of factsIn(textOf(store, file))) {
      if (/^\||:\**$|\[\[/.test(text) || terms(bare(text)).size < MIN_DUPLICATE_TERMS) continue
      const key = `${file === INDEX} ${gist(text)}`
      const group = groups.get(key) ?? { text: bare(text), files: [] }
      if (group.files.at(-1) !== file || file === INDEX || TOPICS.includes(file)) group.files.push(file)
      groups.set(key, group)
    }
  return [...groups.values()].filter((group) => group.files.length > 1)
}
