// A memory store as dream holds it while it works: a copy of its files, and the simplest questions about them.

import { type Place, tilde } from '../locations.ts'
import { bare } from '../text/compare.ts'
import { frontmatter, type Line, prose } from '../text/markdown.ts'
import { factsIn } from '../text/statements.ts'

export const INDEX = 'MEMORY.md'
/** In the `topics` style, every lesson is a line in one of these files. */
export const TOPICS = ['preferences.md', 'decisions.md', 'corrections.md', 'patterns.md', 'facts.md']
/** The types that Claude Code gives its own notes. */
export const NOTE_TYPES = ['user', 'feedback', 'project', 'reference']
const ARCHIVE_NAME = /^archive(-\d+)?\.md$|^archive\//

/** A file's name here is its path from the store's folder. */
export type Store = Place & {
  /** The text of each file. Edits change this map, and not the disk. */
  files: Map<string, string>
  /** The text of each file as it was read. */
  original: Map<string, string>
  /** When each file was last changed, in milliseconds. */
  times: Map<string, number>
  /** The file behind each name that a link may use for it. */
  aliases: Map<string, string>
  /** What line-dates.ts has worked out about each file. */
  outlines: Map<string, Outline>
  readOnly: Set<string>
  /** The index lines that are the last to be moved out when the index is too long. */
  pinned: Set<string>
  /** The files that lessons are or were saved in, each with the lesson's gist. Another lesson does not take the name. */
  reserved: Map<string, string>
  today: string
  /** With `typed`, each lesson gets a note of its own. With `topics`, it is a line in one of TOPICS. */
  style: string
  /** The store lies among the project's own files, which dream must not take for notes. */
  inRepo: boolean
  /** The projects whose lessons end up here together, though nobody chose that. */
  sharers: string[]
}

export type Outline = {
  /** The text that the outline was made from. */
  text: string
  fields: Record<string, string | undefined>
  /** For each line, the date in the heading above it. */
  headingDays: Map<string, string>
}

export const textOf = (store: Store, name: string): string => store.files.get(name) ?? ''
export const indexLines = (store: Store): Line[] => prose(textOf(store, INDEX))
export const isArchive = (name: string): boolean => ARCHIVE_NAME.test(name)

/** Whether a file holds many separate facts, a line each, where a note holds one. */
export const isListFile = (name: string): boolean => name === INDEX || TOPICS.includes(name)
/** Those files, and the list of what has been archived. Each gains lines over time, and is never one lesson's own. */
export const isListOrArchive = (name: string): boolean => isListFile(name) || name === 'archive.md'

/** The names of all files but the index and the archive. */
export const notes = (store: Store): string[] =>
  [...store.files.keys()].filter((name) => name !== INDEX && !isArchive(name))

/** A note's type, from its frontmatter or else from a name such as feedback_tests.md. */
export function typeOf(store: Store, name: string, text = textOf(store, name)): string | undefined {
  const stated = frontmatter(text).fields.type?.toLowerCase()
  return stated ?? NOTE_TYPES.find((type) => name.startsWith(`${type}_`))
}

/** A note in one line. */
export function summaryOf(store: Store, name: string): string {
  const text = textOf(store, name)
  return frontmatter(text).fields.description || bare(factsIn(text)[0]?.text ?? '')
}

/** Tells the person that several projects share a store. */
export const sharing = ({ sharers }: Store): string =>
  `${sharers.map(tilde).join(' and ')} share this memory, so each line that dream saves names its project`
