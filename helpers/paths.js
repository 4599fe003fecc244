// Which repository a folder belongs to, and globs. JavaScript, because the guard hook has no time to start tsx.
import fs from 'node:fs'
import path from 'node:path'

/** @type {Record<string, string>} */
const WILDCARDS = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]' }
const WILDCARD_OR_SPECIAL = /\*\*\/?|[*?.+^${}()|[\]\\]/g

/**
 * A folder and each one above it, up to the root.
 * @type {(dir: string) => string[]}
 */
export const ancestors = (dir) => (dir === '/' ? [dir] : [dir, ...ancestors(path.dirname(dir))])

/**
 * Whether `file` is the folder `dir` or lies anywhere below it.
 * @type {(dir: string, file: string) => boolean}
 */
export const within = (dir, file) => `${file}/`.startsWith(path.join(dir, '/'))

/**
 * The top folder of the checkout, which may be a worktree.
 * @type {(dir: string) => string | undefined}
 */
export const checkoutOf = (dir) => ancestors(dir).find((parent) => fs.existsSync(path.join(parent, '.git')))

/**
 * The folder of the main repository, which all its worktrees share.
 * @type {(dir: string) => string | undefined}
 */
export function repositoryOf(dir) {
  const checkout = checkoutOf(dir)
  if (!checkout) return undefined
  const dotGit = path.join(checkout, '.git')
  if (fs.statSync(dotGit).isDirectory()) return checkout

  // In a worktree or a submodule, .git is a file that names the real git folder.
  const named = fs.readFileSync(dotGit, 'utf8').match(/gitdir: (.*)/)?.[1] ?? ''
  const gitDir = path.resolve(checkout, named)
  // Only a worktree's git folder has this file, which leads to that of the main repository.
  const commonDirFile = path.join(gitDir, 'commondir')
  if (!fs.existsSync(commonDirFile)) return checkout
  const mainGitDir = path.resolve(gitDir, fs.readFileSync(commonDirFile, 'utf8').trim())
  return fs.realpathSync(mainGitDir).replace(/\/\.git$/, '')
}

/**
 * The checkout that a place is in and, if that is a submodule, each checkout that holds it. The nearest comes first.
 * @type {(place: string) => string[]}
 */
export function checkoutsAround(place) {
  const checkout = checkoutOf(place)
  if (!checkout) return []
  const outer = checkout === '/' ? undefined : checkoutOf(path.dirname(checkout))
  return outer && isSubmodule(checkout, outer) ? [checkout, ...checkoutsAround(outer)] : [checkout]
}

/** @type {(checkout: string, outer: string) => boolean} */
function isSubmodule(checkout, outer) {
  const list = path.join(outer, '.gitmodules')
  if (!fs.existsSync(list)) return false
  const entries = fs.readFileSync(list, 'utf8').matchAll(/^\s*path\s*=\s*"?(.*?)"?\s*$/gm)
  return [...entries].some(([, folder]) => path.resolve(outer, folder).normalize() === checkout.normalize())
}

/**
 * The folder from which a project's globs start at this place, or undefined if the place is outside the project.
 * Worktrees and submodules are part of a project. Any other repository inside its folder is another project.
 * @type {(project: string, place: string) => string | undefined}
 */
export function topOf(project, place) {
  const name = project.normalize()
  const checkouts = checkoutsAround(place)
  if (!checkouts.length) return within(name, place.normalize()) ? project : undefined
  return checkouts.find((checkout) => repositoryOf(checkout)?.normalize() === name)
}

/**
 * A glob as a regular expression. `*` and `?` stay within a name, and `**` crosses folders.
 * @type {(glob: string) => RegExp}
 */
export function globOf(glob) {
  const simplified = glob.replace(/\*{2,}/g, '**')
  const source = simplified.replace(WILDCARD_OR_SPECIAL, (found) => WILDCARDS[found] ?? `\\${found}`)
  return new RegExp(`^${source}$`)
}
