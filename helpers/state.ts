// Where things are kept, the settings, and the disk: a real one, or a dry one that keeps its writes to itself.
import { randomInt } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { within } from './paths.js'
import { clip } from './text.ts'

const NUMBER = '\\d+(\\.\\d+)?'
// Each setting's default, then the values that it allows.
const SETTINGS = {
  DREAM_MEMORY_TYPE: ['native', 'native|openclaw|project-root'],
  DREAM_MEMORY_PATH: [''],
  DREAM_MEMORY_STYLE: ['', 'typed|topics'],
  DREAM_LOG_DIR: [''],
  DREAM_APPLY: ['auto', 'auto|review'],
  DREAM_TRIGGER: ['background', 'background|next-session'],
  DREAM_MIN_HOURS: ['24', NUMBER],
  DREAM_MIN_SESSIONS: ['5', NUMBER],
  DREAM_CLAUDE: ['claude'],
  DREAM_MODEL: ['sonnet'],
  DREAM_TIMEOUT: ['300', NUMBER],
  DREAM_MAX_CALLS: ['40', NUMBER],
  DREAM_MAX_USD: ['3', NUMBER],
  DREAM_LANG: ['en', 'en|ja'],
  DREAM_VIEWER_DIR: ['~/plan-viewer'],
  DREAM_EXCLUDE: [''],
} satisfies Record<string, string[]>

/** A memory folder. Its project is null when no transcript says where that is. */
export type Place = { dir: string; project: string | null }
export type Move = Record<'from' | 'to', { dir: string; project: string }>
export type Settings = Record<keyof typeof SETTINGS, string>
/** Null is a file that does not exist. `access` is the mode of a new file. */
export type Disk = {
  read: (file: string) => string | null
  save: (file: string, text: string | null, access?: number) => void
}

export const SKILL_DIR = path.dirname(path.dirname(fileURLToPath(import.meta.url)))
const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

export const expand = (file: string): string => file.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => os.homedir())
export const tilde = (file: string): string =>
  within(os.homedir(), file) ? `~${file.slice(os.homedir().length)}` : file
export const realPath = (file: string): string => (fs.existsSync(file) ? fs.realpathSync(file) : path.resolve(file))
/** In milliseconds, and 0 for a file that does not exist. */
export const modified = (file: string): number => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0
export const listDir = (dir: string): string[] => (fs.existsSync(dir) ? fs.readdirSync(dir).sort() : [])
export const claudePath = (...names: string[]): string =>
  path.resolve(expand(process.env.CLAUDE_CONFIG_DIR || '~/.claude'), ...names)
export const statePath = (...names: string[]): string => claudePath('dream', ...names)
export const configPath = (): string => claudePath('skills/dream/.dream-config')
export const localPrompts = (...names: string[]): string => claudePath('skills/dream/prompts.local', ...names)
export const logPath = (): string => claudePath('logs/dream-compile.log')

/** Throws on any line or value that it does not understand: a mistyped DREAM_EXCLUDE must not pass unseen. */
export function readSettings(): Settings {
  const saved: Record<string, string> = {}
  for (const [n, line] of (readText(configPath()) ?? '').split(/\r\n?|\n/).entries()) {
    if (/^\s*(#|$)/.test(line)) continue
    const match = line.trim().match(/^(?:export\s+)?(\w+)\s*=\s*(?:["“](.*?)["”]|'(.*?)'|(.*?))(?:\s*(?<=\s)#.*)?$/)
    if (!match || !(match[1].toUpperCase() in SETTINGS))
      throw new Error(
        `${configPath()}, line ${n + 1}: "${clip(line, 30)}" is not KEY=value with a known key. Fix or remove it.`,
      )
    const [key, value] = [match[1].toUpperCase(), match[2] ?? match[3] ?? match[4]]
    saved[key] = key === 'DREAM_EXCLUDE' ? [saved[key], value].filter(Boolean).join(':') : value
  }
  const entries = Object.entries(SETTINGS).map(([key, [fallback, allowed]]: [string, string[]]) => {
    // Exclusions add up: one that was written down never lapses unseen.
    const given = [process.env[key], saved[key]].filter(Boolean)
    const value = (key === 'DREAM_EXCLUDE' ? given.join(':') : given[0]) || fallback
    if (allowed && value && !new RegExp(`^(${allowed})$`, 'i').test(value)) {
      const where = process.env[key] ? 'the environment' : configPath()
      throw new Error(`${key} is "${value}" in ${where}. Set it to ${allowed === NUMBER ? 'a number' : allowed}.`)
    }
    return [key, allowed ? value.toLowerCase() : expand(value)]
  })
  return Object.fromEntries(entries)
}

/** A file's exact text, or null if there is no such file. */
export function readText(file: string): string | null {
  try {
    return UTF8.decode(fs.readFileSync(file))
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    if (code === 'ENOENT' || code === 'ENOTDIR') return null
    throw new Error(
      `Cannot read ${file}: ${error instanceof TypeError ? 'it is not UTF-8. Save it as UTF-8.' : message}${code === 'EPERM' ? '. On macOS, give node Full Disk Access.' : ''}`,
    )
  }
}

/** Replaces a file whole or not at all, through a symlink. Null removes it. */
export function saveText(file: string, text: string | null, access = 0o666): void {
  try {
    if (text === null) return void fs.rmSync(file, { force: true })
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: within(statePath(), file) ? 0o700 : 0o777 })
    replace(realPath(file), text, access)
  } catch (error) {
    throw new Error(
      `Cannot write ${file}: ${(error as Error).message}. Check free space and permissions, then run again.`,
    )
  }
}

// writeFileSync goes on after a short write, and so meets the error; write-file-atomic commits the part that fitted.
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

/** A dry run is decided here: its writes stay in memory, and its reads see them. */
export function dryDisk(disk: Disk): Disk {
  const unsaved = new Map<string, string | null>()
  return {
    read: (file) => (unsaved.has(file) ? (unsaved.get(file) ?? null) : disk.read(file)),
    save: (file, text) => void unsaved.set(file, text),
  }
}
