// What install adds to .dream-config: the memory layout, and the settings of this shell, which a scheduled job would not see.

import { readText } from '../disk.ts'
import { configInUse, configPath, strayFile, tilde } from '../locations.ts'
import type { Run } from '../run.ts'

const HEADER = "# dream's settings: KEY=value. The environment overrides them.\n"
const NEEDS_NO_QUOTES = /^[\w/.:-]+$/
// A value ends at a closing quote that is followed by a comment.
const ENDS_DOUBLE_QUOTES = /["”]\s+#/
const ENDS_SINGLE_QUOTES = /'\s+#/
const LINE_BREAK = /[\r\n\u2028\u2029]/
const REMIND_VALUE = /^([ \t\uFEFF]*(?:export[ \t]+)?DREAM_REMIND[ \t]*=)(?:[ \t]*[^\s#]+)?/gim

/** The new text of .dream-config. Its lines stay as they are, except that `remind` replaces the value of DREAM_REMIND. */
export function configText(run: Run, layout: string, remind?: 'auto' | 'review'): string {
  let text = readText(configInUse()) ?? HEADER
  const wanted: Record<string, string> = { DREAM_MEMORY_TYPE: layout, ...shellSettings(run) }
  if (remind) {
    text = text.replace(REMIND_VALUE, `$1${remind}`)
    wanted.DREAM_REMIND = remind
  }
  const missing = Object.entries(wanted).filter(([key, value]) => !isSaved(text, key, value))
  if (!missing.length) return text

  const lineEnd = text.includes('\r\n') ? '\r\n' : '\n'
  const added = missing.map(([key, value]) => `${key}=${quoted(key, value)}${lineEnd}`).join('')
  const isLastLineOpen = text !== '' && !text.endsWith('\n')
  return isLastLineOpen ? text + lineEnd + added : text + added
}

/** Whether the person has set this, in the environment or in .dream-config, even to its default. */
export const isChosen = (key: string): boolean =>
  Boolean(process.env[key]) || isSaved(readText(configInUse()) ?? '', key, '')

/** Says that dream's folder holds a second .dream-config, which a person could take for the one that is read. */
export function unreadConfig(): string | undefined {
  const stray = strayFile('.dream-config')
  if (!stray || stray === configInUse()) return undefined
  return `${tilde(stray)} is not read. Put any line that you need in ${tilde(configPath())}, then delete it.`
}

/** The values as the person gave them. `~` is not expanded, because the file may be shared with another home folder. */
function shellSettings(run: Run): Record<string, string> {
  const given: Record<string, string> = {}
  for (const key of Object.keys(run.settings)) {
    const value = process.env[key]
    if (value) given[key] = value
  }
  return given
}

/** DREAM_EXCLUDE lines add up, so a line that excludes another folder does not stand in for this value. */
function isSaved(text: string, key: string, value: string): boolean {
  const assignment = new RegExp(`^\\s*(?:export\\s+)?${key}\\s*=(.*)`, 'gim')
  const savedValues = [...text.matchAll(assignment)].map((match) => match[1].replace(/\s+#[^"']*$/, '').trim())
  if (key !== 'DREAM_EXCLUDE') return savedValues.length > 0
  const spellings = [value, `"${value}"`, `'${value}'`]
  return savedValues.some((saved) => spellings.includes(saved))
}

/** The value in a form that is read back unchanged. */
function quoted(key: string, value: string): string {
  if (NEEDS_NO_QUOTES.test(value)) return value
  if (!LINE_BREAK.test(value)) {
    if (!ENDS_DOUBLE_QUOTES.test(value)) return `"${value}"`
    if (!ENDS_SINGLE_QUOTES.test(value)) return `'${value}'`
  }
  throw new Error(`${key} is ${JSON.stringify(value)}, which one line of ${configPath()} cannot hold. Change it.`)
}
