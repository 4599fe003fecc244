// Reads and writes text files. A byte order mark (BOM) is handled here, so no other code sees one.
import { randomInt } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { statePath } from './locations.ts'
import { within } from './paths.js'

/** Null is a file that does not exist. `access` is the mode of a new file. */
export type Disk = {
  read: (file: string) => string | null
  save: (file: string, text: string | null, access?: number) => void
}

export const BOM = '\uFEFF'
const UTF8 = new TextDecoder('utf-8', { fatal: true })
const NOT_WALKED = /^(\.|node_modules$|memory-backup-)/

export const realPath = (file: string): string => (fs.existsSync(file) ? fs.realpathSync(file) : path.resolve(file))
/** In milliseconds, and 0 for a file that does not exist. */
export const modified = (file: string): number => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0
export const listDir = (dir: string): string[] => (fs.existsSync(dir) ? fs.readdirSync(dir).sort() : [])

/** The files in a folder and all below it, as sorted relative paths. Hidden files, packages and backups are left out. */
export function walk(dir: string): string[] {
  if (!fs.existsSync(dir)) return []
  const files = fs.readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    if (NOT_WALKED.test(entry.name)) return []
    if (!entry.isDirectory()) return entry.name
    return walk(path.join(dir, entry.name)).map((name) => `${entry.name}/${name}`)
  })
  return files.sort()
}

/** A file's text, or null if there is no such file. */
export function readText(file: string): string | null {
  try {
    return UTF8.decode(fs.readFileSync(file))
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    if (code === 'ENOENT' || code === 'ENOTDIR') return null
    if (error instanceof TypeError) throw new Error(`Cannot read ${file}: it is not UTF-8. Save it as UTF-8.`)
    const remedy = code === 'EPERM' ? '. On macOS, give node Full Disk Access.' : ''
    throw new Error(`Cannot read ${file}: ${message}${remedy}`)
  }
}

/** Replaces a file whole or not at all, through a symlink. Null removes it. A file that had a BOM keeps it. */
export function saveText(file: string, text: string | null, access = 0o666): void {
  try {
    if (text === null) {
      fs.rmSync(file, { force: true })
      return
    }
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: within(statePath(), file) ? 0o700 : 0o777 })
    replace(realPath(file), hasBom(file) ? BOM + text : text, access)
  } catch (error) {
    const remedy = sandboxRemedy(error) ?? 'Check free space and permissions, then run again.'
    throw new Error(`Cannot write ${file}: ${(error as Error).message}. ${remedy}`)
  }
}

/** A session's sandbox makes all but the project read-only, and the system's own error names no cause. */
export function sandboxRemedy(error: unknown): string | undefined {
  const { code } = error as NodeJS.ErrnoException
  // The sandbox gives EROFS on Linux, and EPERM on macOS.
  if (code !== 'EROFS' && !(code === 'EPERM' && process.env.CLAUDECODE)) return undefined
  return (
    "That folder is read-only here, as it is in Claude Code's sandbox. " +
    'Run the same command in your own terminal, or let Claude run it outside the sandbox.'
  )
}

export const withoutBom = (text: string): string => (text.startsWith(BOM) ? text.slice(1) : text)

export function hasBom(file: string): boolean {
  if (!fs.existsSync(file)) return false
  const start = Buffer.alloc(Buffer.byteLength(BOM))
  const handle = fs.openSync(file, 'r')
  try {
    fs.readSync(handle, start)
  } finally {
    fs.closeSync(handle)
  }
  return start.toString() === BOM
}

// The text goes to a draft, which is then renamed. The package write-file-atomic does the same, but on a full disk
// it keeps the part that fitted.
function replace(file: string, text: string, access: number): void {
  const old = fs.statSync(file, { throwIfNoEntry: false })
  const draft = `${file}.${randomInt(1e9, 1e10)}`
  try {
    fs.writeFileSync(draft, text, { mode: old?.mode ?? access, flush: true })
    if (old) fs.chmodSync(draft, old.mode)
    if (old && process.getuid?.() === 0) fs.chownSync(draft, old.uid, old.gid)
    fs.renameSync(draft, file)
  } finally {
    fs.rmSync(draft, { force: true })
  }
}

/** The disk of a dry run: its writes stay in memory, and its reads see them. */
export function dryDisk(disk: Disk): Disk {
  const unsaved = new Map<string, string | null>()
  return {
    read: (file) => (unsaved.has(file) ? (unsaved.get(file) ?? null) : disk.read(file)),
    save: (file, text) => void unsaved.set(file, text),
  }
}
