// Which repository a folder belongs to, and globs. JavaScript, because the guard hook has no time to start tsx.
import fs from 'node:fs'
import path from 'node:path'

/** @type {(dir: string) => string[]} */
export const ancestors = (dir) => (dir === '/' ? [dir] : [dir, ...ancestors(path.dirname(dir))])

/** @type {(dir: string, file: string) => boolean} */
export const within = (dir, file) => `${file}/`.startsWith(path.join(dir, '/'))

/** The top folder of the checkout, which may be a worktree. @type {(dir: string) => string | undefined} */
export const checkoutOf = (dir) => ancestors(dir).find((parent) => fs.existsSync(path.join(parent, '.git')))

/** The main repository. @type {(dir: string) => string | undefined} */
export function repositoryOf(dir) {
  const top = checkoutOf(dir)
  if (!top || fs.statSync(path.join(top, '.git')).isDirectory()) return top
  const gitDir = path.resolve(top, fs.readFileSync(path.join(top, '.git'), 'utf8').match(/gitdir: (.*)/)?.[1] ?? '')
  const common = path.join(gitDir, 'commondir')
  if (!fs.existsSync(common)) return top
  return fs.realpathSync(path.resolve(gitDir, fs.readFileSync(common, 'utf8').trim())).replace(/\/\.git$/, '')
}

/** `*` and `?` stay within a name, and `**` crosses folders. @type {(glob: string) => RegExp} */
export function globOf(glob) {
  /** @type {Record<string, string>} */
  const wild = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]' }
  const source = glob
    .replace(/\*{2,}/g, '**')
    .replace(/\*\*\/?|[*?.+^${}()|[\]\\]/g, (part) => wild[part] ?? `\\${part}`)
  return new RegExp(`^${source}$`)
}
