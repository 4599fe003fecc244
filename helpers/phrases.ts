// Reasons, change notes and the page's words are kept as data, and put into a language only when they are shown.
// A phrase's key is its English wording, with {0}, {1} for its parts. ja.json has the Japanese for each key.
import fs from 'node:fs'
import path from 'node:path'
import { SKILL_DIR } from './locations.ts'

const SLOT = /\{(\d)\}/g
// These mean something in a regular expression. Braces are left out, as they mark the slots.
const SPECIAL_CHARACTER = /[\\^$.*+?()[\]|]/g
// A key of this length or less could turn up in an error message by chance.
const SHORT_KEY_CHARS = 30

type Template = { key: string; parts: Part[] }
/** A string here is someone's text, and is never translated. */
type Part = string | number | Template
/** A bare string is a key with no parts, or a sentence that an earlier release stored. */
export type Phrase = string | Template
export type Language = Record<string, string | undefined>

/** A tag for template strings. Each value in the string becomes a part, and leaves a numbered slot in the key. */
export function phrase(words: TemplateStringsArray, ...parts: Part[]): Template {
  const [start, ...afterSlots] = words
  const rest = afterSlots.map((text, n) => `{${n}}${text}`)
  return { key: start + rest.join(''), parts }
}

/** A phrase as a part of another, where a bare string would not be translated. */
export const part = (inner: Phrase): Template => (typeof inner === 'string' ? { key: inner, parts: [] } : inner)

/** A number with its noun, such as "2 notes". ja.json needs only the singular. */
export function many(n: number, noun: string): Template {
  const plural = n === 1 ? '' : 's'
  return { key: `{0} ${noun}${plural}`, parts: [n] }
}

export const japanese = (): Language => JSON.parse(fs.readFileSync(path.join(SKILL_DIR, 'ja.json'), 'utf8'))

/** A phrase as text. It is English, unless a language is given. */
export function inWords(given: Phrase, language: Language = {}): string {
  const { key, parts } = part(given)
  return translated(key, language).replace(SLOT, (slot, n) => {
    const value = parts[n]
    return typeof value === 'object' ? inWords(value, language) : String(value ?? slot)
  })
}

function translated(key: string, language: Language): string {
  const singular = key.replace(/s$/, '')
  if (Object.hasOwn(language, key)) return String(language[key])
  if (Object.hasOwn(language, singular)) return String(language[singular])
  return key
}

/** The reverse of `inWords`: the parts of a text that is the phrase with this key, in any language. */
export function partsIn(text: string, key: string): string[] | undefined {
  for (const wording of [key, japanese()[key] ?? key]) {
    const pattern = wording.replace(SPECIAL_CHARACTER, '\\$&').replace(SLOT, '(?<part$1>.*)')
    const match = text.match(`^${pattern}$`)
    if (!match) continue
    // A translation may have its slots in another order.
    const { groups = {} } = match
    const names = Object.keys(groups).sort()
    return names.map((name) => groups[name])
  }
  return undefined
}

/** Says why a change cannot be made. Its message is English, and its reason can be shown in any language. */
class MisfitError extends Error {
  reason: Phrase

  constructor(reason: Phrase) {
    super(inWords(reason))
    this.reason = reason
  }
}

/** A tag like `phrase`, which makes an error to throw. */
export const misfit = (words: TemplateStringsArray, ...parts: Part[]): Error => new MisfitError(phrase(words, ...parts))

/** What to show the person for any error. */
export const reasonOf = (error: unknown): Phrase =>
  error instanceof MisfitError ? error.reason : (error as Error).message

/** An error message stays English, but for the remedies in it that have a translation. */
export function errorIn(language: Language, error: string): string {
  let text = error
  for (const [key, translation = key] of Object.entries(language)) {
    if (key.length > SHORT_KEY_CHARS) text = text.replace(key, () => translation)
  }
  return text
}
