// What every script shares: settings, paths, files, output and the command line.
// The Stop hook imports this module, so it loads nothing heavy.
import { createHash, randomInt } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { stripVTControlCharacters } from 'node:util'
import dayjs from 'dayjs'
import pc from 'picocolors'
import type { InferredOptionTypes, Options } from 'yargs'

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
const FORMAT_VERSION = 1
const LOG_BYTES = 500_000
const COMMON = {
  'dry-run': { type: 'boolean', describe: 'Change nothing' },
  json: { type: 'boolean', describe: 'Print data alone on stdout' },
  project: { type: 'string', requiresArg: true, describe: 'Only the project at this path' },
} as const

type Args<O extends Record<string, Options>> = InferredOptionTypes<O & typeof COMMON> & { words: string[] }

export const SKILL_DIR = path.dirname(fileURLToPath(import.meta.url))
export const mode = { dryRun: false, json: false, logging: false }
export const color = pc.createColors(Boolean(process.stdout.isTTY) && !process.env.NO_COLOR)

// A reader such as `head` may close the pipe; the work goes on.
process.stdout.on('error', () => {})

export const expand = (file: string): string => file.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => os.homedir())
export const tilde = (file: string): string =>
  within(os.homedir(), file) ? `~${file.slice(os.homedir().length)}` : file
export const within = (dir: string, file: string): boolean => `${file}/`.startsWith(path.join(dir, '/'))
export const realPath = (file: string): string => (fs.existsSync(file) ? fs.realpathSync(file) : path.resolve(file))
export const listDir = (dir: string): string[] => (fs.existsSync(dir) ? fs.readdirSync(dir).sort() : [])
export const claudePath = (...names: string[]): string =>
  path.resolve(expand(process.env.CLAUDE_CONFIG_DIR || '~/.claude'), ...names)
export const statePath = (...names: string[]): string => claudePath('dream', ...names)
export const configPath = (): string => claudePath('skills/dream/.dream-config')
export const logPath = (): string => claudePath('logs/dream-compile.log')

/** Throws on any line or value that it does not understand: a mistyped DREAM_EXCLUDE must not pass unseen. */
export function settings(): Record<keyof typeof SETTINGS, string> {
  const saved: Record<string, string> = {}
  for (const [n, line] of (readText(configPath()) ?? '').split(/\r\n?|\n/).entries()) {
    if (/^\s*(#|$)/.test(line)) continue
    const match = line.trim().match(/^(?:export\s+)?(\w+)\s*=\s*(?:["“](.*?)["”]|'(.*?)'|(.*?))(?:\s*(?<=\s)#.*)?$/)
    if (!match || !(match[1].toUpperCase() in SETTINGS))
      throw new Error(
        `${configPath()}, line ${n + 1}: "${clip(line, 30)}" is not KEY=value with a known key. Fix or remove it.`,
      )
    saved[match[1].toUpperCase()] = match[2] ?? match[3] ?? match[4]
  }
  const entries = Object.entries(SETTINGS).map(([key, [fallback, allowed]]: [string, string[]]) => {
    const value = process.env[key] || saved[key] || fallback
    if (allowed && value && !new RegExp(`^(${allowed})$`, 'i').test(value)) {
      const where = process.env[key] ? 'the environment' : configPath()
      throw new Error(`${key} is "${value}" in ${where}. Set it to ${allowed === NUMBER ? 'a number' : allowed}.`)
    }
    return [key, allowed ? value.toLowerCase() : expand(value)]
  })
  return Object.fromEntries(entries)
}

export const lang = (en: string, ja: string): string => (settings().DREAM_LANG === 'ja' ? ja : en)
export const dayOf = (time?: string | number): string => dayjs(time).format('YYYY-MM-DD')
export const timeOf = (time: string): string => dayjs(time).format('YYYY-MM-DD HH:mm')
export const addDays = (day: string, days: number): string => dayjs(day).add(days, 'day').format('YYYY-MM-DD')
export const hash = (...parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 12)
export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? '' : 's'}`
export const oneLine = (text: string): string =>
  stripVTControlCharacters(text)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
export const clip = (text: string, max: number): string =>
  text.length <= max ? text : `${text.slice(0, max - 1).replace(/\p{Cs}$/u, '')}…`
/** One line that stays text in Markdown: no tag, comment, link or table cell. Code spans are text already. */
export const inline = (text: string): string =>
  oneLine(text).replace(/`[^`]+`|[<|[\]]|(?<=--)>/g, (found) => (found.length > 1 ? found : `\\${found}`))
/** Lines with their line ends, so that joining them gives back the same bytes. */
export const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? []

// A dry run is decided here: its writes go to this map, and its reads see them.
const unsaved = new Map<string, string | null>()
const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

/** A file's exact text, or null if there is no such file. */
export function readText(file: string): string | null {
  if (unsaved.has(file)) return unsaved.get(file) ?? null
  try {
    return UTF8.decode(fs.readFileSync(file))
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    if (code === 'ENOENT' || code === 'ENOTDIR') return null
    throw new Error(
      `Cannot read ${file}: ${error instanceof TypeError ? 'it is not UTF-8. Save it as UTF-8.' : message}`,
    )
  }
}

/** Replaces a file whole or not at all, through a symlink. Null removes it. `access` is the mode of a new file. */
export function save(file: string, text: string | null, access = 0o666): void {
  if (mode.dryRun) return void unsaved.set(file, text)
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

/** Reads one of dream's own JSON files. A damaged one is reported and its twin copy is used. */
export function readState<T extends object>(name: string, empty: T): T {
  for (const file of [statePath(name), statePath(`${name}.bak`)]) {
    let state: Record<string, unknown> | undefined
    try {
      const text = readText(file)
      if (text === null) return empty
      state = JSON.parse(text)
    } catch {
      // Reported below, together with JSON of the wrong shape.
    }
    if (Number(state?.version) > FORMAT_VERSION) throw new Error(`${file} is from a newer dream. Update dream.`)
    // A key that a later release added is missing from an older file, and takes its empty value.
    const held = Object.entries(empty).filter(([key]) => state?.[key] !== undefined)
    const fits = held.length > 0 && held.every(([key, value]) => state?.[key]?.constructor === value.constructor)
    if (state?.version && fits) return { ...empty, ...state }
    warn(
      `${file} is damaged; ${file.endsWith('.bak') ? 'starting it afresh' : 'using its copy'}. Memory is not affected.`,
    )
  }
  return empty
}

export function saveState(name: string, state: object | null): void {
  const text = state && `${JSON.stringify({ version: FORMAT_VERSION, ...state }, null, 1)}\n`
  for (const file of [statePath(`${name}.bak`), statePath(name)]) save(file, text)
}

export function say(text: string): void {
  ;(mode.json ? console.error : console.log)(text)
  log(text)
}

export function warn(text: string): void {
  console.error(process.stderr.isTTY ? color.yellow(text) : text)
  log(text)
}

export function log(text: string): void {
  if (!mode.logging || mode.dryRun) return
  let size = 0
  try {
    fs.mkdirSync(path.dirname(logPath()), { recursive: true })
    size = fs.statSync(logPath(), { throwIfNoEntry: false })?.size ?? 0
    fs.appendFileSync(logPath(), `${dayjs().format()} ${stripVTControlCharacters(text)}\n`, { mode: 0o600 })
    if (size > LOG_BYTES) fs.renameSync(logPath(), `${logPath()}.1`)
  } catch {
    // Half a line is taken back. The words are on the terminal, and a full disk must not hide the error being reported.
    if (size) fs.truncate(logPath(), size, () => {})
  }
}

export const usageError = (message: string): Error =>
  Object.assign(new Error(`${message} See --help.`), { exitCode: 2 })

/** The optional DATE of a command line. */
export function dateArg([date, ...rest]: string[]): string | undefined {
  if (rest.length) throw usageError(`Unexpected "${rest[0]}".`)
  if (date !== undefined && (!/^\d{4}-\d\d-\d\d$/.test(date) || dayOf(date) !== date))
    throw usageError(`"${date}" is not a date: write YYYY-MM-DD.`)
  return date
}

/** Defines a script's command line, and runs it if the script is the main module. `--json` prints what `main` returns. */
export function script<const O extends Record<string, Options>>(
  url: string,
  usage: string,
  options: O,
  main: (args: Args<O>) => unknown,
): (argv: string[]) => Promise<void> {
  async function command(argv: string[]): Promise<void> {
    try {
      const { default: yargs } = await import('yargs')
      const parser = yargs(argv)
        .usage(usage)
        .options({ ...options, ...COMMON })
        .strictOptions()
        .version(false)
      const args = parser
        .parserConfiguration({ 'parse-positional-numbers': false })
        .locale('en')
        .wrap(null)
        .fail((message) => {
          throw usageError(`${message}.`)
        })
        .parseSync() as unknown as Args<O> & { _: string[] }
      Object.assign(mode, { dryRun: Boolean(args['dry-run']), json: Boolean(args.json) })
      // The first line of the usage names the words that a script takes, in capitals.
      if (args._.length && !/^[^<\n]*[A-Z]/.test(usage)) throw usageError(`Unexpected "${args._[0]}".`)
      if (args.project && !fs.existsSync(expand(args.project))) warn(`There is no folder ${args.project}.`)
      const data = await main({ ...args, words: args._ })
      if (mode.json && data !== undefined) console.log(JSON.stringify(data, null, 2))
    } catch (error) {
      warn(`dream: ${(error as Error).message}`)
      process.exitCode = (error as { exitCode?: number }).exitCode === 2 ? 2 : 1
    }
  }
  // The script's own constants load first.
  if (isMain(url)) setImmediate(command, process.argv.slice(2))
  return command
}

/** Compares real paths, since the folder is often a symlink. */
export const isMain = (url: string): boolean =>
  Boolean(url && process.argv[1]) && realPath(process.argv[1]) === realPath(fileURLToPath(url))
