// Finds the paths and symbols that memory mentions and the project no longer has. When unsure, it says nothing.
// Run: tsx stale.ts [--project PATH]
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { say, script } from './helpers.ts'
import { current } from './notes.ts'
import { factsIn, INDEX, notes, type Store, storeOf, textOf } from './store.ts'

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
      const found = new Set(
        [
          ...current(one.line)
            .replace(/\]\([^)]*\)/g, '')
            .matchAll(pattern),
        ].map((match) => match[1]),
      )
      return found.size && !EXPLAINED.test(one.line) ? [...found].map((reference) => ({ ...one, reference })) : []
    })
  const isRepo = fs.existsSync(path.join(project, '.git'))
  /** Undefined when git cannot tell. */
  function git(args: string[], input?: string): string[] | undefined {
    if (!isRepo) return
    const run = spawnSync('git', ['-c', 'core.quotePath=false', ...args], {
      cwd: project ?? '',
      input,
      encoding: 'utf8',
      timeout: GIT_SECONDS * 1000,
      maxBuffer: 1 << 26,
    })
    return run.status === 0 || run.status === 1 ? run.stdout.split('\n').filter(Boolean) : undefined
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
  const gone = new Set(
    wanted
      .filter((name) => !present.has(name))
      .slice(0, MAX_HISTORY_SEARCHES)
      .filter(wasOurs),
  )
  return [...paths, ...symbols.filter(({ reference }) => gone.has(reference))]
}

script(
  import.meta.url,
  "tsx stale.ts\n\nLists what this project's memory mentions and the project no longer has.",
  {},
  ({ project }) => {
    const found = staleReferences(storeOf(project))
    say(found.map(({ file, reference }) => `${file}: ${reference}`).join('\n') || 'No stale references.')
    return found
  },
)
