// Finds paths and symbols that memory names and the project no longer has. Git's renames and other branches are asked first.
import fs from 'node:fs'
import path from 'node:path'
import { worktreesOf } from '../projects/projects.ts'
import { type Git, gitIn } from '../shell.ts'
import { current, factsIn } from '../text/statements.ts'
import { INDEX, notes, type Store, textOf } from './store.ts'

const MAX_HISTORY_SEARCHES = 20
const MAX_BRANCHES = 20
const MAX_COMMITS = 2000

// The first group of PATH, CALL and IDENTIFIER is the reference. A path is relative, and has a folder and an extension.
// The parts before and after it keep a piece of a URL, a glob, a template or a longer path from counting.
const PATH_START = /(?<![\w./~$*{}<>@\\:-])(?:\.\/)?/.source
const FOLDERS = /(?:[\w.-]+\/)+/.source
const FILE_NAME = /[\w.-]*\w\.[a-z]{1,6}/.source
const PATH_END = /(?![\w/*{<(-]|\.\w)/.source
const PATH = new RegExp(`${PATH_START}(${FOLDERS}${FILE_NAME})${PATH_END}`, 'g')

// A symbol counts only in a code span, such as `api.loadUser(id)`, `loadUser` or `load_user`.
const RECEIVER = /(?:[\w.]+\.)?/.source
const FUNCTION_NAME = /[A-Za-z_]\w{3,}/.source
const ARGUMENTS = /\([^`]*\)/.source
const CALL = new RegExp(`\`${RECEIVER}(${FUNCTION_NAME})${ARGUMENTS}\``, 'g')
const CAMEL_CASE = /[A-Za-z][a-z\d]+(?:[A-Z][a-z\d]+)+/.source
const SNAKE_CASE = /[a-z]+(?:_[a-z\d]+)+/.source
const IDENTIFIER = new RegExp(`\`(${CAMEL_CASE}|${SNAKE_CASE})\``, 'g')

// A line with one of these words tells of the past, so nothing that it names is out of date.
const TELLS_OF_PAST = anyWord({
  english: 'removed|deleted|renamed|moved|replaced|no longer|formerly|deprecated|used to',
  japanese: '削除|廃止|移動|旧',
})
// A line with one of these words may well name something that is not here: it is planned, forbidden or elsewhere.
const EXPECTS_ABSENCE = anyWord({
  english:
    "remove|delete|rename|planned|todo|will|create|never|don't|do not|avoid|instead|example|e\\.g|generated|upstream|branch|repo|server",
  japanese: '予定|作成|例|禁止|ない',
})

const LINK_TARGET = /\]\([^)]*\)/g
const SOURCE_DIRS = /^(src|lib|app|tests?|docs|scripts|packages)\//
// Markdown is left out of git's searches, because notes and documents go on naming what the code has lost.
const NOT_MARKDOWN = ['--', ':!*.md']

/** `line` of the memory file `file` names `reference`. `movedTo` is the new path of a file that was renamed. */
export type Stale = { file: string; line: string; reference: string; movedTo?: string }
type MemoryLine = Pick<Stale, 'file' | 'line'>

/** Japanese has no spaces between words, so its words match anywhere. */
function anyWord({ english, japanese }: { english: string; japanese: string }): RegExp {
  return new RegExp(`\\b(${english})\\b|${japanese}`, 'i')
}

export function staleReferences(store: Store): Stale[] {
  const { project } = store
  if (!project || !fs.existsSync(project)) return []
  const files = [INDEX, ...notes(store)].filter((file) => !store.readOnly.has(file))
  const lines = files.flatMap((file) => factsIn(textOf(store, file)).map(({ raw }) => ({ file, line: raw })))

  const missingPaths = mentions(lines, PATH).filter(({ reference }) => {
    if (reference.startsWith('memory/') || reference.includes('..')) return false
    return !existsIn(project, reference) && !existsIn(store.dir, reference)
  })
  const allSymbols = [...mentions(lines, CALL), ...mentions(lines, IDENTIFIER)]
  const symbols = allSymbols.filter(({ line }) => !EXPECTS_ABSENCE.test(line))
  return [...stalePaths(project, missingPaths), ...staleSymbols(project, symbols)]
}

/** Links are left out, because one that leads nowhere is reported as a dead link. */
function mentions(lines: MemoryLine[], pattern: RegExp): Stale[] {
  const found: Stale[] = []
  for (const { file, line } of lines) {
    const words = current(line).replace(LINK_TARGET, '')
    const references = new Set([...words.matchAll(pattern)].map((match) => match[1]))
    if (!references.size || TELLS_OF_PAST.test(words)) continue
    for (const reference of references) found.push({ file, line, reference })
  }
  return found
}

const existsIn = (dir: string, name: string): boolean => fs.existsSync(path.join(dir, name))
const referencesIn = (mentioned: Stale[]): string[] => [...new Set(mentioned.map(({ reference }) => reference))]

/** The branches that hold work which this checkout lacks, and the main one. */
function otherBranches(git: Git): string[] {
  const newestRefs = ['for-each-ref', '--format=%(refname)', '--sort=-committerdate', `--count=${MAX_BRANCHES}`]
  const unmerged = git([...newestRefs, '--no-merged=HEAD', 'refs/heads']) ?? []
  const main = git([...newestRefs, '--no-contains=HEAD', 'refs/heads/main', 'refs/heads/master']) ?? []
  return [...unmerged, ...main]
}

/** Of the paths that do not exist as they are written, returns those that were renamed or are really gone. */
function stalePaths(project: string, missing: Stale[]): Stale[] {
  if (!missing.length) return []
  const git = gitIn(project)
  const names = referencesIn(missing)
  // A path may be written from a subfolder, and an ignored file comes and goes.
  const fromSubfolders = pathEndings(git)
  const ignored = new Set(git(['check-ignore', '--stdin'], names.join('\n')))
  const latestNames = renamesAndDeletions(git)
  const onBranches = pathsOnOtherBranches(git, names)

  const stale: Stale[] = []
  for (const mention of missing) {
    const { reference, line } = mention
    if (fromSubfolders.has(reference) || ignored.has(reference)) continue
    const movedTo = latestNames.get(reference)
    if (movedTo && existsIn(project, movedTo)) {
      if (!line.includes(movedTo)) stale.push({ ...mention, movedTo })
      continue
    }
    const isElsewhere = onBranches.has(reference) || worktreesOf(project).some((dir) => existsIn(dir, reference))
    const [topFolder] = reference.split('/')
    const wasOurs = latestNames.has(reference) || SOURCE_DIRS.test(reference) || existsIn(project, topFolder)
    if (wasOurs && !isElsewhere && !EXPECTS_ABSENCE.test(line)) stale.push(mention)
  }
  return stale
}

/** For the file `a/b/c.ts`, the set has `b/c.ts` and `c.ts`. */
function pathEndings(git: Git): Set<string> {
  const endings = new Set<string>()
  for (const file of git(['ls-files', '-co', '--exclude-standard']) ?? [])
    for (const slash of file.matchAll(/\//g)) endings.add(file.slice(slash.index + 1))
  return endings
}

/** Maps each old path to its latest name, or to undefined if the file was deleted in the end. */
function renamesAndDeletions(git: Git): Map<string, string | undefined> {
  const options = ['-M', '--name-status', '--diff-filter=DR']
  const uncommitted = git(['diff', 'HEAD', ...options]) ?? []
  const committed = git(['log', '--format=', '-n', String(MAX_COMMITS), ...options]) ?? []
  const latestNames = new Map<string, string | undefined>()
  // The newest change comes first, so a file's later name is known before its earlier one.
  for (const change of [...uncommitted, ...committed]) {
    const [_status, from, to] = change.split('\t')
    if (latestNames.has(from)) continue
    latestNames.set(from, latestNames.has(to) ? latestNames.get(to) : to)
  }
  return latestNames
}

function pathsOnOtherBranches(git: Git, names: string[]): Set<string> {
  const branches = otherBranches(git)
  // For each object that exists, git prints the rest of its input line, which here is the path.
  const questions = names.flatMap((name) => branches.map((branch) => `${branch}:${name} ${name}\n`))
  return new Set(git(['cat-file', '--batch-check=%(rest)'], questions.join('')))
}

function staleSymbols(project: string, mentioned: Stale[]): Stale[] {
  if (!mentioned.length) return []
  const git = gitIn(project)
  const notInCheckout = absentNames(git, referencesIn(mentioned), ['--untracked'])
  // A name that the project never had belongs to a library or a tool.
  const lost = notInCheckout.slice(0, MAX_HISTORY_SEARCHES).filter((name) => wasEverInCode(git, name))
  if (!lost.length) return []
  const branches = otherBranches(git)
  const gone = branches.length ? absentNames(git, lost, branches) : lost
  return mentioned.filter(({ reference }) => gone.includes(reference))
}

/** `where` tells `git grep` what to search. If git cannot answer, no name counts as absent. */
function absentNames(git: Git, names: string[], where: string[]): string[] {
  // These flags print each whole-word match in a text file by itself, and read the names from stdin.
  const matches = git(['grep', '-IFwoh', '-f', '-', ...where, ...NOT_MARKDOWN], names.join('\n'))
  if (!matches) return []
  const found = new Set(matches)
  return names.filter((name) => !found.has(name))
}

function wasEverInCode(git: Git, name: string): boolean {
  const commits = git(['log', '-1', '--format=%h', `-S${name}`, ...NOT_MARKDOWN]) ?? []
  return commits.length > 0
}
