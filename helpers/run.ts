// A run: the one value that is passed down, with the settings, the disk, the clock, the model, output and the tally.
// The Stop hook imports this module, so it loads nothing heavy.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import dayjs from 'dayjs'
import { type Disk, dryDisk, readText, realPath, saveText } from './disk.ts'
import { claudePath, defaultProfile, logPath } from './locations.ts'
import { inWords, japanese, type Language, type Phrase, phrase } from './phrases.ts'
import { readSettings, type Settings } from './settings.ts'
import { type State, stateOn } from './state.ts'
import type { JournalEntry } from './steps.ts'
import { dayOf } from './text/days.ts'
import { redact } from './text/redact.ts'
import { color, hash } from './text/text.ts'

const LOG_BYTES = 500_000

/** How `claude` ended. */
export type Exit = { stdout: string; stderr: string; code: number | null; timedOut: boolean }
/** All that a test may replace. Without `model`, the person's `claude` is started. */
export type World = {
  disk: Disk
  now: () => number
  print: (text: string) => void
  printError: (text: string) => void
  model?: (args: string[], prompt: string) => Promise<Exit>
}
/** `thorough` has the model read every note that it has not seen, even in a store where nothing is new. */
export type Options = Partial<Record<'dry' | 'json' | 'yes' | 'showPrompt' | 'thorough', boolean>> & {
  date?: string
  since?: string
  project?: string
}
/** `kept` and `rejected` count lessons, `changes` what was applied to memory. */
export type Tally = Record<'messages' | 'kept' | 'rejected' | 'changes' | 'queued' | 'calls' | 'usd', number> & {
  errors: string[]
}

export type Run = Omit<World, 'disk'> &
  Options &
  Disk &
  State &
  Tally & {
    /** Read on first use, so that a bad setting stops only what needs one. */
    settings: Settings
    /** State on the real disk, even in a dry run. */
    lasting: State
    /** DATE, else the day that the run began. */
    day: string
    today: () => string
    time: () => string
    /** A phrase in the person's language; `t` writes one in place. */
    show: (phrase?: Phrase) => string
    t: (...args: Parameters<typeof phrase>) => string
    language: Language
    say: (text: string) => void
    warn: (text: string) => void
    log: (text: string) => void
    logs?: boolean
    /** It has met a transcript that changed. */
    isActive?: boolean
    /** Once there is a reason here, the run makes no more calls. */
    stopped?: string
    /** What `cached` has read. It is emptied when the run takes the lock, as another run may have written before. */
    cache: Map<string, unknown>
    /** The journal's record of what this run wrote. */
    entry: JournalEntry
    /** The journal's record of what this run found that other writers had removed. */
    others?: JournalEntry
  }

const REAL: World = {
  disk: { read: readText, save: saveText },
  now: () => Date.now(),
  print: (text) => console.log(text),
  printError: (text) => console.error(text),
}

export function newRun(options: Options = {}, given: Partial<World> = {}): Run {
  const { disk: real, ...world } = { ...REAL, ...given }
  const disk = options.dry ? dryDisk(real) : real
  let settings: Settings | undefined
  let language: Language | undefined
  function warn(text: string): void {
    world.printError(process.stderr.isTTY ? color.yellow(text) : text)
    run.log(text)
  }
  const run: Run = {
    ...world,
    ...options,
    ...disk,
    ...stateOn(disk, warn),
    lasting: stateOn(real, warn),
    messages: 0,
    kept: 0,
    rejected: 0,
    changes: 0,
    queued: 0,
    calls: 0,
    usd: 0,
    errors: [],
    get settings() {
      settings ??= readSettings()
      return settings
    },
    day: options.date ?? dayOf(world.now()),
    today: () => dayOf(world.now()),
    time: () => new Date(world.now()).toISOString(),
    get language() {
      language ??= run.settings.DREAM_LANG === 'ja' ? japanese() : {}
      return language
    },
    show: (own = '') => inWords(own, run.language),
    t: (...args) => run.show(phrase(...args)),
    say(text) {
      // With --json, standard output holds the JSON alone.
      const print = run.json ? world.printError : world.print
      print(text)
      run.log(text)
    },
    warn,
    log(text) {
      if (run.logs && !run.dry) appendLog(`${dayjs(world.now()).format()} ${text}`)
    },
    cache: new Map(),
    entry: { id: '', time: '', label: '', steps: [] },
  }
  return run
}

/** Reads something once for the run. Use it only for what is written under the lock, and update the cache on a write. */
export function cached<T>(run: Run, key: string, read: () => T): T {
  if (!run.cache.has(key)) run.cache.set(key, read())
  return run.cache.get(key) as T
}

export function viewerPath(run: Run, ...names: string[]): string {
  // An unattended night runs in whatever folder it was started from, so a relative setting counts from the home folder.
  const dir = path.resolve(os.homedir(), run.settings.DREAM_VIEWER_DIR)
  const isDefaultDir = dir === path.join(os.homedir(), 'plan-viewer')
  return path.resolve(dir, isDefaultDir ? profileFolder() : '', ...names)
}

/** All profiles share the default folder, so each but the default profile has a subfolder, such as claude-work-1a2b3c. */
function profileFolder(): string {
  const profile = claudePath()
  if (realPath(profile) === realPath(defaultProfile())) return ''
  const name = path.basename(profile).replace(/[^\w-]/g, '')
  return `${name}-${hash(profile).slice(0, 6)}`
}

/** A file's text: empty if it is gone, and undefined if it cannot be read. */
export function unlessUnreadable(run: Run, file: string): string | undefined {
  try {
    return run.read(file) ?? ''
  } catch {
    return undefined // Whoever loads it names it.
  }
}

export const isInteractive = (run: Run): boolean => Boolean(process.stdin.isTTY && process.stdout.isTTY) && !run.json

function appendLog(line: string): void {
  let size = 0
  try {
    fs.mkdirSync(path.dirname(logPath()), { recursive: true })
    size = fs.statSync(logPath(), { throwIfNoEntry: false })?.size ?? 0
    fs.appendFileSync(logPath(), `${redact(stripVTControlCharacters(line))}\n`, { mode: 0o600 })
    if (size > LOG_BYTES) fs.renameSync(logPath(), `${logPath()}.1`)
  } catch {
    // Half a line is taken back. The words are on the terminal, and a full disk must not hide the error being reported.
    if (size) fs.truncate(logPath(), size, () => {})
  }
}
