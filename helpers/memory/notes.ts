// The files of a store's working copy: which may be written, what a new note is called, and its frontmatter.
import fs from 'node:fs'
import path from 'node:path'
import type { Change, Op } from '../changes.ts'
import { misfit } from '../phrases.ts'
import { gist, isUnspaced } from '../text/compare.ts'
import { keywordsOf } from '../text/keywords.ts'
import { yamlString } from '../text/literal.ts'
import { frontmatter } from '../text/markdown.ts'
import { clip, hash } from '../text/text.ts'
import { type Store, textOf } from './store.ts'

export const DESCRIPTION_CHARS = 200
/** The description in a note's frontmatter, with the lines that it is folded over. */
export const DESCRIPTION = /^description:.*(\r?\n[ \t]+.*)*/im
const MAX_NAMESAKES = 1000
const SLUG_WORDS = 5
const SLUG_CHARS = 50
// A name may have 255 bytes, and is longest in the decomposed form that some macOS volumes store.
const SLUG_BYTES = 120
const SLUG_WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{Mn}\p{Mc}]*/gu
const LATIN_ACCENTS = /(?<=[a-z])\p{M}+/giu
// A new file is Markdown, is not hidden, and lies in the store's folder or in archive/.
const NEW_FILE_NAME = /^(archive\/)?[^/.][^/]*\.md$/
// dream writes these files too, but they hold text that it moved out of the index or archived, and not one lesson.
const MOVED_TEXT_NAME = /^(notes_|archive)/

/** A change whose operation is known to be this one. */
export type Of<Name> = Change & { op: Extract<Op, { op: Name }> }

/** Every write to a store goes through here. The name is that of a writable file, or a new one. Null removes it. */
export function put(store: Store, name: string, text: string | null): void {
  if (store.readOnly.has(name)) throw misfit`${name} is read-only`
  if (!store.files.has(name) && !isFree(store, name)) throw misfit`${name} is not a file that dream may write`
  if (text === null) store.files.delete(name)
  else store.files.set(name, text)
}

function isFree(store: Store, name: string): boolean {
  const onDisk = (file: string): fs.Stats | undefined =>
    fs.lstatSync(path.join(store.dir, file), { throwIfNoEntry: false })
  if (!NEW_FILE_NAME.test(name)) return false
  if (name.startsWith('archive/')) {
    // A symlink named archive could lead out of the store.
    const folder = onDisk('archive')
    if (folder && !folder.isDirectory()) return false
  }
  return !store.files.has(name) && !store.original.has(name) && !onDisk(name)
}

/** A name for a new note. One that a forgotten lesson had is not reused, so that `undo` can put that note back. */
export function freeName(store: Store, stem: string, lesson = ''): string {
  const taken = new Set([...store.files.keys(), ...store.original.keys()].map(asMacCompares))
  for (let n = 1; n <= MAX_NAMESAKES; n++) {
    const name = n === 1 ? `${stem}.md` : `${stem}-${n}.md`
    const owner = store.reserved.get(name)
    const isReservedForAnother = owner !== undefined && owner !== gist(lesson)
    if (!isReservedForAnother && !taken.has(asMacCompares(name)) && isFree(store, name)) return name
  }
  return `${stem}.md`
}

/** On macOS, two names that differ only in case or in Unicode form are one file. */
const asMacCompares = (name: string): string => name.normalize().toLowerCase()

/** Words of a text for a file's name: only letters, digits and `_`. A text with no letter gets a short hash. */
export function slugOf(text: string): string {
  const plain = text.normalize('NFKD').replace(LATIN_ACCENTS, '').normalize().toLowerCase()
  const source = isUnspaced(plain) ? keywordsOf(plain).join(' ') : plain
  if (!/\p{L}/u.test(source)) return hash(text).slice(0, 6)
  const words = source.match(SLUG_WORD) ?? []
  const characters = [...words.slice(0, SLUG_WORDS).join('_')].slice(0, SLUG_CHARS)
  while (Buffer.byteLength(characters.join('').normalize('NFD')) > SLUG_BYTES) characters.pop()
  return characters.join('')
}

/** A new note's frontmatter. `source: dream` is what makes a file writable inside a repository. */
export function header(file: string, description: string, type?: string): string {
  const lines = ['---', `name: ${file.replace(/\.md$/, '')}`, descriptionLine(description), 'metadata:']
  if (type) lines.push(`  type: ${type}`)
  lines.push('  source: dream', '---')
  return `${lines.join('\n')}\n\n`
}

const descriptionLine = (text: string): string => `description: ${yamlString(clip(text, DESCRIPTION_CHARS))}`

/** The note with another description. */
export const described = (note: string, text: string): string => note.replace(DESCRIPTION, () => descriptionLine(text))

/** Whether dream made this note for a lesson. */
export const isOurNote = (store: Store, file: string): boolean =>
  !MOVED_TEXT_NAME.test(file) && frontmatter(textOf(store, file)).fields.source === 'dream'
