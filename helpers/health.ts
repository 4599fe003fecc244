// What is wrong in a store: text that does not load, dead links, duplicates and stale references.
import fs from 'node:fs'
import path from 'node:path'
import { relativeDates } from './dates.ts'
import { prose } from './markdown.ts'
import { current } from './notes.ts'
import { shell } from './shell.ts'
import type { Place } from './state.ts'
import {
  factsIn,
  INDEX,
  indexLines,
  isArchive,
  load,
  notes,
  pointsAt,
  type Store,
  TOPICS,
  targets,
  textOf,
} from './store.ts'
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

const PATH = /(?<![\w./~$*{}<>@\\:-])(?:\.\/)?((?:[\w.-]+\/)+[\w.-]*\w\.[a-z]{1,6})(?![\w/*{<(-]|\.\w)/g
const CALL = /`(?:[\w.]+\.)?([A-Za-z_]\w{3,})\([^`]*\)`/g
const IDENTIFIER = /`((?:[A-Za-z][a-z\d]+(?:[A-Z][a-z\d]+)+|[a-z]+(?:_[a-z\d]+)+))`/g
// A line like these expects the thing not to be there.
const EXPLAINED =
  /\b(removed?|deleted?|renamed?|moved|replaced|no longer|formerly|deprecated|used to|planned|todo|will|create|never|don't|do not|avoid|instead|example|e\.g|generated|upstream|branch|repo|server)\b|削除|廃止|移動|旧|予定|作成|例|禁止|ない/i
const SOURCE_DIRS = /^(src|lib|app|tests?|docs|scripts|packages)\//
const MAX_HISTORY_SEARCHES = 20
const GIT_SECONDS = 5

export type Stale = { file: string; line: string; reference: string }

export function staleReferences(store: Store): Stale[] {
  const { project } = store
  if (!project || !fs.existsSync(project)) return []
  const lines = [INDEX, ...notes(store)]
    .filter((file) => !store.readOnly.has(file))
    .flatMap((file) => factsIn(textOf(store, file)).map(({ raw }) => ({ file, line: raw })))
  const mentions = (pattern: RegExp): Stale[] =>
    lines.flatMap((one) => {
      const words = current(one.line).replace(/\]\([^)]*\)/g, '')
      const found = new Set([...words.matchAll(pattern)].map((match) => match[1]))
      return found.size && !EXPLAINED.test(one.line) ? [...found].map((reference) => ({ ...one, reference })) : []
    })
  const isRepo = fs.existsSync(path.join(project, '.git'))
  /** Undefined when git cannot tell. */
  function git(args: string[], input?: string): string[] | undefined {
    if (!isRepo) return
    const { exitCode, stdout } = shell({
      cwd: project ?? '',
      input,
      seconds: GIT_SECONDS,
    })`git -c core.quotePath=false ${args}`
    return exitCode === 0 || exitCode === 1 ? stdout.split('\n').filter(Boolean) : undefined
  }
  const names = (found: Stale[]): string[] => [...new Set(found.map(({ reference }) => reference))]

  const exists = (name: string): boolean => [project, store.dir].some((base) => fs.existsSync(path.join(base, name)))
  let paths = mentions(PATH).filter(({ reference }) => !/^memory\/|\.\./.test(reference) && !exists(reference))
  if (paths.length) {
    // A path may be written from a subfolder, and an ignored file comes and goes.
    const tails = git(['ls-files', '-co', '--exclude-standard'])?.flatMap((file) =>
      [...file.matchAll(/\//g)].map(({ index }) => file.slice(index + 1)),
    )
    const fine = new Set([...(tails ?? []), ...(git(['check-ignore', '--stdin'], names(paths).join('\n')) ?? [])])
    const deleted = new Set(git(['log', '--format=', '--name-only', '--no-renames', '--diff-filter=D', '-n', '2000']))
    const wasOurs = (name: string): boolean =>
      deleted.has(name) || SOURCE_DIRS.test(name) || fs.existsSync(path.join(project, name.split('/')[0]))
    paths = paths.filter(({ reference }) => !fine.has(reference) && wasOurs(reference))
  }

  const symbols = [...mentions(CALL), ...mentions(IDENTIFIER)]
  const wanted = names(symbols)
  const found = wanted.length
    ? git(['grep', '--untracked', '-IFwoh', '-f', '-', '--', ':!*.md'], wanted.join('\n'))
    : undefined
  const present = new Set(found ?? wanted)
  // A name that the project never had belongs to a library or a tool.
  const wasOurs = (name: string): boolean =>
    Boolean(git(['log', '-1', '--format=%h', `-S${name}`, '--', ':!*.md'])?.length)
  const absent = wanted.filter((name) => !present.has(name))
  const gone = new Set(absent.slice(0, MAX_HISTORY_SEARCHES).filter(wasOurs))
  return [...paths, ...symbols.filter(({ reference }) => gone.has(reference))]
}
