// Follows the links in a line of memory to the files that they mean.
import fs from 'node:fs'
import path from 'node:path'
import { expand } from '../locations.ts'
import { fold } from '../text/compare.ts'
import { type Link, linksIn } from '../text/links.ts'
import { INDEX, type Store } from './store.ts'

// What can stand on either side of a file's name in a sentence or a table.
const AROUND_NAME = /[\s|`*:;,"'@()[\]]+/
const FOLDER_OR_FULL_STOP = /^(\.|memory)\/|\.$/g

/** A link, with the file that it leads to and whether that file exists. */
export type Target = Link & { file: string; alive: boolean }

/** One spelling for all the ways to name a note: [[Test Setup]] and test_setup.md both give test-setup. */
export const aliasOf = (name: string): string =>
  name.normalize().toLowerCase().replace(/\.md$/, '').replace(/[\s_]/g, '-')

/** Where the links in a line of the file `from` lead, as names relative to the store. */
export function targets(store: Store, line: string, from = INDEX): Target[] {
  return linksIn(line).flatMap((link) => {
    const fullPath = path.resolve(store.dir, path.dirname(from), expand(link.target))
    const name = path.relative(store.dir, fullPath)
    const known = fileInStore(store, link, name)
    if (known) return { ...link, file: known, alive: true }

    // In the middle of a sentence, [[bin]] that names no note is code and not a dead link.
    if (link.wiki && /\p{L}/u.test(line.slice(0, line.indexOf(link.source)))) return []
    const file = link.wiki && !name.endsWith('.md') ? `${name}.md` : name
    return { ...link, file, alive: existsElsewhere(store, file) }
  })
}

/** A wiki link may use any alias of a note. A plain link may differ from its name only by case or a leading memory/. */
function fileInStore(store: Store, link: Link, name: string): string | undefined {
  if (store.files.has(name)) return name
  const written = link.wiki ? path.basename(link.target) : name.replace(/^memory\//, '')
  const file = store.aliases.get(aliasOf(written))
  if (!file || !store.files.has(file)) return undefined
  return link.wiki || fold(file) === fold(written) ? file : undefined
}

/** Whether a file that the store does not hold is on the disk, in the store's folder or the project's. */
function existsElsewhere(store: Store, file: string): boolean {
  // An edit has removed it, and it stays on the disk only until that edit is saved.
  if (store.original.has(file)) return false
  const folders = [store.dir, store.project ?? store.dir]
  return folders.some((folder) => fs.existsSync(path.join(folder, file)))
}

/** The store's files that a line points at: by a link, or by a bare name as in a table. */
export function pointsAt(store: Store, line: string, from = INDEX): string[] {
  const linked = targets(store, line, from).map(({ file }) => file)
  const words = line.includes('.md') ? line.split(AROUND_NAME) : []
  const named = words.map((word) => word.replace(FOLDER_OR_FULL_STOP, ''))
  return [...new Set([...linked, ...named])].filter((file) => file !== from && store.files.has(file))
}
