// Reads DREAM_EXCLUDE, the folders whose sessions and memory dream must leave alone.
import fs from 'node:fs'
import path from 'node:path'
import { realPath } from '../disk.ts'
import { expand } from '../locations.ts'
import { within } from '../paths.js'
import type { Run } from '../run.ts'

// A folder's name may hold spaces, so a space separates two entries only where a full path starts after it.
const SEPARATOR = /[:,;"]|\s+(?=[~/]|\$\{?HOME)/
// `~/work/*` and `~/work/**` both mean all of ~/work.
const TRAILING_GLOB = /\/\*+$/

/**
 * Each excluded folder, both as it is written and with its links resolved.
 * An entry that could match nothing is an error, because the person believes that it keeps a project private.
 */
export function excluded(run: Run): string[] {
  const dirs: string[] = []
  for (const piece of run.settings.DREAM_EXCLUDE.split(SEPARATOR)) {
    const entry = piece.trim()
    const dir = expand(entry).replace(TRAILING_GLOB, '/')
    if (!dir) continue
    if (!path.isAbsolute(dir) || dir.includes('*'))
      throw new Error(`DREAM_EXCLUDE has "${entry}". Write each folder's full path, from / or ~, without *.`)
    dirs.push(path.resolve(dir).normalize(), realPath(dir).normalize())
  }
  return dirs
}

export const isExcluded = (run: Run, dir: string): boolean =>
  excluded(run).some((root) => covers(root, dir.normalize()))

function covers(root: string, dir: string): boolean {
  if (within(root, dir)) return true
  // macOS opens a path in any letter case, and a path that does not exist as it is written may be mistyped.
  const ignoresCase = process.platform === 'darwin' || !fs.existsSync(root)
  return ignoresCase && within(root.toLowerCase(), dir.toLowerCase())
}
