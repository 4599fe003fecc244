// Reasons, change notes and the page's words are kept as data, and put into a language only when they are shown.
// A phrase's key is its English wording, with {0}, {1} for its parts. ja.json has the Japanese for each key.
import fs from 'node:fs'
import path from 'node:path'
import { SKILL_DIR } from './locations.ts'

/** A bare string is a key with no parts, or a sentence that an earlier release stored. */
export type Phrase = string | { key: string; parts: Part[] }
/** A string here is someone's text, and is never translated. */
type Part = string | number | Exclude<Phrase, string>
export type Language = Record<string, string | undefined>

export const phrase = (words: TemplateStringsArray, ...parts: Part[]): Exclude<Phrase, string> => ({
  key: words.reduce((key, word, n) => `${key}{${n - 1}}${word}`),
  parts,
})
/** A phrase as a part of another. */
export const part = (own: Phrase): Exclude<Phrase, string> => (typeof own === 'string' ? { key: own, parts: [] } : own)
export const many = (n: number, noun: string): Exclude<Phrase, string> => ({
  key: `{0} ${noun}${n === 1 ? '' : 's'}`,
  parts: [n],
})

export const japanese = (): Language => JSON.parse(fs.readFileSync(path.join(SKILL_DIR, 'ja.json'), 'utf8'))

/** English, unless a language is given. */
export function inWords(own: Phrase, language: Language = {}): string {
  const { key, parts } = part(own)
  const known = [key, key.replace(/s$/, '')].find((one) => Object.hasOwn(language, one))
  return (known ? String(language[known]) : key).replace(/\{(\d)\}/g, (slot, n) =>
    typeof parts[n] === 'object' ? inWords(parts[n], language) : String(parts[n] ?? slot),
  )
}

/** The reverse of `inWords`: the parts of a text that is the phrase with this key, in any language. */
export function partsIn(text: string, key: string): string[] | undefined {
  for (const template of [key, japanese()[key] ?? key]) {
    const literal = template.replace(/[\\^$.*+?()[\]|]/g, '\\$&')
    const match = text.match(`^${literal.replace(/\{(\d)\}/g, '(?<part$1>.*)')}$`)
    if (match)
      return Object.keys(match.groups ?? {})
        .sort()
        .map((name) => match.groups?.[name] ?? '')
  }
}

/** Why a change cannot be made, to be thrown. */
export function misfit(words: TemplateStringsArray, ...parts: Part[]): Error {
  return Object.assign(new Error(inWords(phrase(words, ...parts))), { reason: phrase(words, ...parts) })
}
export const reasonOf = (error: unknown): Phrase => (error as { reason?: Phrase }).reason ?? (error as Error).message

/** An error's own words are English, but for the remedies that have a translation. */
export const errorIn = (language: Language, error: string): string =>
  Object.entries(language).reduce(
    (text, [key, words = key]) => (key.length > 30 ? text.replace(key, () => words) : text),
    error,
  )
