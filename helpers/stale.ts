// Paths and symbols that memory names and the project no longer has. Git's renames and other branches are asked first.
import fs from 'node:fs'
import path from 'node:path'
import { worktreesOf } from './projects.ts'
import { type Git, gitIn } from './shell.ts'
import { current, factsIn } from './statements.ts'
import { INDEX, notes, type Store, textOf } from './store.ts'

const PATH = /(?<![\w./~$*{}<>@\\:-])(?:\.\/)?((?:[\w.-]+\/)+[\w.-]*\w\.[a-z]{1,6})(?![\w/*{<(-]|\.\w)/g
const CALL = /`(?:[\w.]+\.)?([A-Za-z_]\w{3,})\([^`]*\)`/g
const IDENTIFIER = /`((?:[A-Za-z][a-z\d]+(?:[A-Z][a-z\d]+)+|[a-z]+(?:_[a-z\d]+)+))`/g
// A line like these tells of the past, and one like those expects the thing not to be there.
const HISTORY = /\b(removed|deleted|renamed|moved|replaced|no longer|formerly|deprecated|used to)\b|削除|廃止|移動|旧/i
const EXPLAINED =
  /\b(remove|delete|rename|planned|todo|will|create|never|don't|do not|avoid|instead|example|e\.g|generated|upstream|branch|repo|server)\b|予定|作成|例|禁止|ない/i
const SOURCE_DIRS = /^(src|lib|app|tests?|docs|scripts|packages)\//
const MAX_HISTORY_SEARCHES = 20
const MAX_BRANCHES = 20

export type Stale = { file: string; line: string; reference: string; movedTo?: string }

const names = (found: Stale[]): string[] => [...new Set(found.map(({ reference }) => reference))]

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
      return found.size && !HISTORY.test(words) ? [...found].map((reference) => ({ ...one, reference })) : []
    })
  const exists = (name: string): boolean => [project, store.dir].some((base) => fs.existsSync(path.join(base, name)))
  const paths = mentions(PATH).filter(({ reference }) => !/^memory\/|\.\./.test(reference) && !exists(reference))
  const symbols = [...mentions(CALL), ...mentions(IDENTIFIER)].filter(({ line }) => !EXPLAINED.test(line))
  return [
    ...(paths.length ? stalePaths(project, paths) : []),
    ...(symbols.length ? staleSymbols(project, symbols) : []),
  ]
}

/** The branches that hold work which this checkout lacks, and the main one. */
function otherBranches(git: Git): string[] {
  const list = (...more: string[]): string[] =>
    git(['for-each-ref', '--format=%(refname)', '--sort=-committerdate', `--count=${MAX_BRANCHES}`, ...more]) ?? []
  return [
    ...list('--no-merged=HEAD', 'refs/heads'),
    ...list('--no-contains=HEAD', 'refs/heads/main', 'refs/heads/master'),
  ]
}

function stalePaths(project: string, mentioned: Stale[]): Stale[] {
  const git = gitIn(project)
  const files = git(['ls-files', '-co', '--exclude-standard']) ?? []
  // A path may be written from a subfolder, and an ignored file comes and goes.
  const tails = files.flatMap((file) => [...file.matchAll(/\//g)].map(({ index }) => file.slice(index + 1)))
  const fine = new Set([...tails, ...(git(['check-ignore', '--stdin'], names(mentioned).join('\n')) ?? [])])
  const changes = [
    ['diff', 'HEAD'],
    ['log', '--format=', '-n', '2000'],
  ]
    .flatMap((args) => git([...args, '-M', '--name-status', '--diff-filter=DR']) ?? [])
    .map((line) => line.split('\t'))
  // Newest first, so that a file's later name is known before its earlier one.
  const became = new Map<string, string | undefined>()
  for (const [, from, to] of changes) if (!became.has(from)) became.set(from, became.has(to) ? became.get(to) : to)
  const branches = otherBranches(git)
  const asked = names(mentioned).flatMap((name) => branches.map((branch) => `${branch}:${name} ${name}\n`))
  const onBranches = new Set(git(['cat-file', '--batch-check=%(rest)'], asked.join('')))
  const has = (base: string, name: string): boolean => fs.existsSync(path.join(base, name))
  return mentioned.flatMap((one) => {
    const { reference, line } = one
    const movedTo = became.get(reference)
    if (fine.has(reference)) return []
    if (movedTo && has(project, movedTo)) return line.includes(movedTo) ? [] : { ...one, movedTo }
    const isElsewhere = onBranches.has(reference) || worktreesOf(project).some((dir) => has(dir, reference))
    const wasOurs = became.has(reference) || SOURCE_DIRS.test(reference) || has(project, reference.split('/')[0])
    return wasOurs && !isElsewhere && !EXPLAINED.test(line) ? one : []
  })
}

function staleSymbols(project: string, mentioned: Stale[]): Stale[] {
  const git = gitIn(project)
  function absent(wanted: string[], where: string[]): string[] {
    const found = new Set(git(['grep', '-IFwoh', '-f', '-', ...where, '--', ':!*.md'], wanted.join('\n')) ?? wanted)
    return wanted.filter((name) => !found.has(name))
  }
  // A name that the project never had belongs to a library or a tool.
  const wasOurs = (name: string): boolean =>
    Boolean(git(['log', '-1', '--format=%h', `-S${name}`, '--', ':!*.md'])?.length)
  const lost = absent(names(mentioned), ['--untracked']).slice(0, MAX_HISTORY_SEARCHES).filter(wasOurs)
  const branches = lost.length ? otherBranches(git) : []
  const gone = branches.length ? absent(lost, branches) : lost
  return mentioned.filter(({ reference }) => gone.includes(reference))
}
