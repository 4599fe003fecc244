// dream's settings, read from .dream-config and the environment.
// To add one, add a row to SETTINGS and a row to the table in docs/settings.md. Code reads it as run.settings.NAME.
import { readText } from './disk.ts'
import { configInUse, expand } from './locations.ts'
import { clip } from './text/text.ts'

/** `parse` returns undefined for a value that is not allowed, and `allowed` then tells the person what is. */
type Setting<T> = { fallback: string; allowed: string; parse: (typed: string) => T | undefined }

const text = (fallback = ''): Setting<string> => ({ fallback, allowed: 'text', parse: expand })

const number = (fallback: number): Setting<number> => ({
  fallback: String(fallback),
  allowed: 'a number',
  parse: (typed) => (/^\d+(\.\d+)?$/.test(typed) ? Number(typed) : undefined),
})

/** The first choice is the default. */
const oneOf = <const T extends string>(...choices: T[]): Setting<T> => ({
  fallback: choices[0],
  allowed: choices.filter(Boolean).join('|'),
  parse: (typed) => choices.find((choice) => choice === typed.toLowerCase()),
})

const SETTINGS = {
  DREAM_MEMORY_TYPE: oneOf('native', 'openclaw', 'project-root'),
  DREAM_MEMORY_PATH: text(),
  DREAM_MEMORY_STYLE: oneOf('', 'typed', 'topics'),
  DREAM_LOG_DIR: text(),
  DREAM_APPLY: oneOf('auto', 'review'),
  DREAM_REMIND: oneOf('review', 'auto', 'off'),
  DREAM_TRIGGER: oneOf('background', 'next-session'),
  DREAM_MIN_HOURS: number(24),
  DREAM_MIN_SESSIONS: number(5),
  DREAM_CLAUDE: text('claude'),
  DREAM_MODEL: text('sonnet'),
  DREAM_TIMEOUT: number(300),
  DREAM_NETWORK_WAIT: number(90),
  DREAM_MAX_CALLS: number(40),
  DREAM_MAX_USD: number(3),
  DREAM_LANG: oneOf('en', 'ja'),
  DREAM_VIEWER_DIR: text('~/plan-viewer'),
  DREAM_EXCLUDE: text(),
}

type Name = keyof typeof SETTINGS
export type Settings = { [N in Name]: NonNullable<ReturnType<(typeof SETTINGS)[N]['parse']>> }

// A line is KEY=value. It may start with `export`, quote its value, and end in a comment.
const ASSIGNMENT = /^(?:export\s+)?(\w+)\s*=\s*(?:["“](.*?)["”]|'(.*?)'|(.*?))(?:\s*(?<=\s)#.*)?$/

/** Throws on any line or value that it does not understand: a mistyped DREAM_EXCLUDE must not pass unseen. */
export function readSettings(): Settings {
  const saved = readConfig()
  const settings: Record<string, unknown> = {}
  for (const [name, { fallback, allowed, parse }] of Object.entries(SETTINGS)) {
    const typed = combined(name, process.env[name], saved[name]) || fallback
    settings[name] = parse(typed)
    if (settings[name] !== undefined) continue
    const where = process.env[name] ? 'the environment' : configInUse()
    throw new Error(`${name} is "${typed}" in ${where}. Set it to ${allowed}.`)
  }
  return settings as Settings
}

/** The first value that is given wins. Exclusions add up instead, so that none lapses unseen. */
function combined(name: string, ...values: (string | undefined)[]): string | undefined {
  const given = values.filter(Boolean)
  return name === 'DREAM_EXCLUDE' ? given.join(':') : given[0]
}

function readConfig(): Record<string, string | undefined> {
  const saved: Record<string, string | undefined> = {}
  const lines = (readText(configInUse()) ?? '').split(/\r\n?|\n/)
  for (const [n, line] of lines.entries()) {
    if (/^\s*(#|$)/.test(line)) continue
    const [, key = '', doubleQuoted, singleQuoted, plain] = line.trim().match(ASSIGNMENT) ?? []
    const name = key.toUpperCase()
    if (!(name in SETTINGS))
      throw new Error(
        `${configInUse()}, line ${n + 1}: "${clip(line, 30)}" is not KEY=value with a known key. Fix or remove it.`,
      )
    const value = doubleQuoted ?? singleQuoted ?? plain
    saved[name] = name === 'DREAM_EXCLUDE' ? combined(name, saved[name], value) : value
  }
  return saved
}
