// A run: the one value that is passed down, with the settings, the disk, the clock, the model, output and the tally.
// The Stop hook imports this module, so it loads nothing heavy.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import dayjs from 'dayjs'
import type { Change, Transition } from './lessons.ts'
import { within } from './paths.js'
import { inWords, japanese, type Language, type Phrase, phrase } from './phrases.ts'
import { redact } from './redact.ts'
import {
  claudePath,
  type Disk,
  dryDisk,
  logPath,
  type Place,
  readSettings,
  readText,
  type Settings,
  saveText,
  statePath,
} from './state.ts'
import { color, dayOf } from './text.ts'

export const FORMAT_VERSION = 2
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
/** `file` is relative to the step's folder. Null is a file that does not exist. */
export type Edit = { file: string; before: string | null; after: string | null }
/** What a run did in one folder, and to its lessons. `outside` marks a folder that is not a memory store: that of a CLAUDE.md. */
export type Step = Place & {
  notes: Phrase[]
  edits: Edit[]
  lessons?: Transition[]
  /** The review item that the person accepted. */
  ticked?: Change & Place & { id: string; day: string }
  outside?: boolean
  done?: boolean
  undone?: string
}
export type JournalEntry = { id: string; time: string; day?: string; label: string; steps: Step[]; undone?: string }

type State = {
  readState: <T extends object>(name: string, empty: T) => T
  saveState: (name: string, state: object | null) => void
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
    /** The journal's record of what this run wrote, and of what it found that others had. */
    entry: JournalEntry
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
    ...{ ...world, ...options, ...disk, ...stateOn(disk, warn), lasting: stateOn(real, warn) },
    ...{ messages: 0, kept: 0, rejected: 0, changes: 0, queued: 0, calls: 0, usd: 0, errors: [] },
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
      ;(run.json ? world.printError : world.print)(text)
      run.log(text)
    },
    warn,
    log: (text) => void (run.logs && !run.dry && appendLog(`${dayjs(world.now()).format()} ${text}`)),
    entry: { id: '', time: '', label: '', steps: [] },
  }
  return run
}

/** An unattended night runs in whatever folder it was started from, so a relative setting counts from the home folder. */
export const viewerPath = (run: Run, ...names: string[]): string =>
  path.resolve(os.homedir(), run.settings.DREAM_VIEWER_DIR, ...names)

/** A file's text: empty if it is gone, and undefined if it cannot be read. */
export function unlessUnreadable(run: Run, file: string): string | undefined {
  try {
    return run.read(file) ?? ''
  } catch {
    return undefined // Whoever loads it names it.
  }
}

export const isInteractive = (run: Run): boolean => Boolean(process.stdin.isTTY && process.stdout.isTTY) && !run.json

/** dream's own JSON files. A damaged one is reported, and its twin copy is used. */
function stateOn(disk: Disk, warn: Run['warn']): State {
  function readState<T extends object>(name: string, empty: T): T {
    for (const file of [statePath(name), statePath(`${name}.bak`)]) {
      let state: Record<string, unknown> | undefined
      try {
        const text = disk.read(file)
        if (text === null && disk.read(statePath(`${name}.bak`)) === null) return empty
        state = JSON.parse(text ?? '')
        if (state && name !== 'install.json') state = rehomed(state, text ?? '')
      } catch {
        // Reported below, together with JSON of the wrong shape.
      }
      if (Number(state?.version) > FORMAT_VERSION) throw new Error(`${file} is from a newer dream. Update dream.`)
      // A key that a later release added is missing from an older file, and takes its empty value.
      const held = Object.entries(empty).filter(([key]) => key !== 'version' && state?.[key] !== undefined)
      const fits =
        held.length >= Math.min(1, Object.keys(empty).length) &&
        held.every(([key, value]) => state?.[key]?.constructor === value.constructor)
      delete state?.claude
      if (state?.version && fits) return { ...empty, ...state }
      warn(
        `${file} is damaged or missing; ${file.endsWith('.bak') ? 'starting it afresh' : 'using its copy'}. Memory is not affected.`,
      )
    }
    return empty
  }

  /** State that was copied from another machine names that machine's Claude folder. Format 1 says which only in install's record. */
  function rehomed(state: Record<string, unknown>, text: string): Record<string, unknown> {
    const env = state.claude ? undefined : readState<{ env: Record<string, string> }>('install.json', { env: {} }).env
    const old = state.claude ?? env?.CLAUDE_CONFIG_DIR ?? (env?.HOME && `${env.HOME}/.claude`)
    if (typeof old !== 'string' || old === claudePath()) return state
    const isPath = (key: string, value: unknown): value is string =>
      /^(dir|file|backup|\d+)$/.test(key) && typeof value === 'string' && within(old, value)
    return JSON.parse(text, (key, value) => (isPath(key, value) ? claudePath() + value.slice(old.length) : value))
  }

  function saveState(name: string, state: object | null): void {
    const text = state && `${JSON.stringify({ ...state, claude: claudePath(), version: FORMAT_VERSION }, null, 1)}\n`
    for (const file of [statePath(`${name}.bak`), statePath(name)]) disk.save(file, text)
  }

  return { readState, saveState }
}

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
