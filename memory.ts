// Reports the health of every memory store: what Claude loads, what it cuts, and what is wrong. No model, no writes.
// Run: tsx memory.ts [--project PATH] [--json] [--strict]
import fs from 'node:fs'
import { bare, gist, terms } from './compare.ts'
import { relativeDates } from './dates.ts'
import { claudePath, clip, color, count, dayOf, oneLine, say, script, tilde, warn } from './helpers.ts'
import { prose } from './markdown.ts'
import { allPlaces, type Place } from './projects.ts'
import { type Stale, staleReferences } from './stale.ts'
import {
  dateOf,
  factsIn,
  fullness,
  INDEX,
  indexLines,
  isArchive,
  load,
  MAX_CHARS,
  MAX_LINES,
  notes,
  pointsAt,
  readStore,
  type Store,
  TOPICS,
  targets,
  textOf,
} from './store.ts'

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
        relativeDates(raw, dayOf()).map(({ phrase }) => ({ file, line: raw, phrase })),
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

export const isVanished = ({ project }: Place): boolean => project !== null && !fs.existsSync(project)

/** The stores that have files. One that cannot be read is reported and skipped. */
export function allStores(project?: string): Store[] {
  return allPlaces(project).flatMap((place) => {
    try {
      const store = readStore(place)
      return store.files.size ? store : []
    } catch (error) {
      warn((error as Error).message)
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

function findings(store: Store, found: Health): string[] {
  const short = (text: string): string => clip(oneLine(text), 110)
  const written = (file: string, line: string): string => dateOf(store, file, line).day ?? 'on an unknown day'
  return [
    ...(isVanished(store) ? ['project folder not found: renamed, or on a disk that is unplugged?'] : []),
    ...found.unloaded.map((line) => `cut: ${short(line)}`),
    ...found.deadLinks.map((target) => `dead link: ${short(target)}`),
    ...found.orphans.map((file) => `not in the index: ${file}`),
    ...found.duplicates.map(({ text, files }) => `duplicate in ${files.join(' and ')}: ${short(text)}`),
    ...found.relativeDates.map(
      ({ file, line, phrase }) => `relative date in ${file}: "${phrase}", written ${written(file, line)}`,
    ),
    ...found.staleReferences.map(({ file, reference }) => `gone from the project: ${reference}, in ${file}`),
  ]
}

export const command = script(
  import.meta.url,
  'tsx memory.ts\n\nReports what Claude will load from each memory store, and what is wrong there. Calls no model and writes nothing.',
  { strict: { type: 'boolean', describe: 'Exit 1 on any finding' } },
  ({ project, strict, json }) => {
    const stores = allStores(project)
    if (!stores.length) warn(`No memory found${project ? ` for ${project}` : ` under ${claudePath('projects')}`}.`)
    return stores.map((store) => {
      const found = health(store)
      const problems = findings(store, found)
      if (strict && problems.length) process.exitCode = 1
      const loads = `Claude loads ${found.unloaded.length ? `all but ${count(found.unloaded.length, 'line')} of the` : 'the whole'} index; ${count(notes(store).length, 'note')} on demand.`
      const lines = [color.dim(tilde(store.dir)), gauge(found), loads, ...problems.map((line) => color.yellow(line))]
      if (!json)
        say(
          `${color.bold(tilde(store.project ?? '(project unknown)'))}\n${lines.map((line) => `  ${line}\n`).join('')}`,
        )
      return found
    })
  },
)
