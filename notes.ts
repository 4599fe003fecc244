// Writes facts into a store's working copy, in either style: as a new note, or added to one.
// Run: tsx notes.ts TEXT (prints the note that would be written)
import fs from 'node:fs'
import path from 'node:path'
import { gist } from './compare.ts'
import type { Change, Op } from './edit.ts'
import { frontmatter } from './frontmatter.ts'
import { clip, dayOf, hash, inline, script, usageError } from './helpers.ts'
import { addUnder, append, appendBlock, HEADING, type Line, linkTo, prose, splice } from './markdown.ts'
import { newest } from './quotes.ts'
import {
  factsIn,
  INDEX,
  indexLines,
  isArchive,
  pointsAt,
  type Store,
  storeOf,
  summaryOf,
  TOPICS,
  textOf,
  typeOf,
} from './store.ts'

const PROMOTED = 'Dreams Promoted'
const QUICK = 'Quick Reference'
export const QUICK_ITEMS = 10
const POINTER_CHARS = 150
const TYPES = {
  correction: 'feedback',
  preference: 'feedback',
  pattern: 'feedback',
  decision: 'project',
  fact: 'project',
}
const HISTORY = /\s*\((?:Updated \d{4}-\d\d-\d\d, previously: |from session \d{4}|source: ).*/
const TABLE = ['| File | Summary | Updated |', '|---|---|---|']

export type Of<Name> = Change & { op: Extract<Op, { op: Name }> }

export const saidOn = ({ evidence }: Change): string => dayOf(newest(evidence) || undefined)
/** A line up to dream's annotations. */
export const current = (line: string): string => line.replace(HISTORY, '')

/** A line that gives the reason for a note's rule. */
export const REASON = /^\*\*(Why|How to apply)/

/** The one gate for writing: a name is a writable file of the store, or a new one that is free. */
export function put(store: Store, name: string, text: string | null): void {
  if (store.readOnly.has(name)) throw new Error(`${name} is read-only`)
  if (!store.files.has(name) && !isFree(store, name)) throw new Error(`${name} is not a file that dream may write`)
  if (text === null) store.files.delete(name)
  else store.files.set(name, text)
}

function isFree(store: Store, name: string): boolean {
  const stat = (file: string): fs.Stats | undefined =>
    fs.lstatSync(path.join(store.dir, file), { throwIfNoEntry: false })
  const isPlain =
    /^(archive\/)?[^/.][^/]*\.md$/.test(name) && !(name.includes('/') && stat('archive')?.isDirectory() === false)
  return isPlain && !store.files.has(name) && !store.original.has(name) && !stat(name)
}

export function freeName(store: Store, stem: string): string {
  const names = Array.from({ length: 1000 }, (_, n) => `${stem}${n ? `-${n + 1}` : ''}.md`)
  return names.find((name) => isFree(store, name)) ?? names[0]
}

export const slugOf = (text: string): string =>
  text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g)
    ?.slice(0, 5)
    .join('_')
    .slice(0, 50) ?? hash(text).slice(0, 6)

/** `source: dream` is what makes a file writable inside a repository. */
export const header = (file: string, description: string, type?: string): string =>
  `---\nname: ${file.replace(/\.md$/, '')}\ndescription: ${JSON.stringify(clip(description, 200))}\nmetadata:\n${type ? `  type: ${type}\n` : ''}  source: dream\n---\n\n`

export function pointer(file: string, title: string, hook: string): string {
  const link = `- [${inline(clip(title, 50))}](${linkTo(file)})`
  return hook ? `${link} — ${inline(clip(hook, Math.max(90, POINTER_CHARS - link.length)))}` : link
}

export const titleOf = (text: string): string =>
  clip(
    text
      .match(/^(?:\S+ ){0,4}\S+/)?.[0]
      .split(/[、。]/)[0]
      .replace(/[.,;:]$/, '') || text,
    40,
  )

/** Where memory already says this. */
export function findFact(store: Store, text: string): { file: string; line: Line } | undefined {
  const wanted = gist(text)
  // Notes come before the index, which may only repeat them.
  for (const file of [...store.files.keys()].filter((name) => !isArchive(name)).reverse()) {
    const line = factsIn(textOf(store, file)).find((one) => gist(one.text) === wanted)
    if (line) return { file, line }
  }
}

/** Puts a line in the index: under its heading if the index has headings, else at the end of the list. */
export function addLine(store: Store, line: string, heading?: string): void {
  const index = textOf(store, INDEX)
  const [first, ...more] = prose(index).filter(({ text }) => /^##\s/.test(text))
  const isPlain = !more.length && (!first || first.text.endsWith(PROMOTED))
  if (heading === PROMOTED || heading === QUICK || !isPlain)
    put(store, INDEX, addUnder(index, heading ?? 'Notes', line))
  else if (!first) put(store, INDEX, append(index, line))
  else put(store, INDEX, splice(index, (prose(index).findLast(({ n }) => n < first.n)?.n ?? first.n - 1) + 1, 0, line))
  store.pinned.add(line)
}

const capital = (word: string): string => word[0].toUpperCase() + word.slice(1)
const headingFor = (type?: string): string | undefined => (/^\w+$/.test(type ?? '') ? capital(type ?? '') : undefined)

/** Makes sure that the index points at a file, from the part that loads. */
export function index(store: Store, file: string): void {
  const mayPoint = (text: string): boolean =>
    /\[\[|%/.test(text) || text.normalize().toLowerCase().includes(file.normalize().toLowerCase())
  const line = indexLines(store).find(({ text }) => mayPoint(text) && pointsAt(store, text).includes(file))
  const title = frontmatter(textOf(store, file)).fields.name || file.replace(/\.md$/, '')
  if (line) store.pinned.add(line.raw)
  else addLine(store, pointer(file, title, summaryOf(store, file)), headingFor(typeOf(store, file)))
}

export function add(store: Store, change: Of<'add'>, promoted: boolean): string {
  const { op, text, kind = 'fact' } = change
  const type = op.type ?? TYPES[kind]
  const isTyped = store.style === 'typed'
  const file = isTyped ? freeName(store, `${type}_${slugOf(op.topic ?? text)}`) : `${kind}s.md`
  if (isTyped) {
    const more = [op.why && `**Why:** ${op.why}`, op.how && `**How to apply:** ${op.how}`].filter(Boolean)
    put(store, file, `${header(file, text, type)}${[entry(file, change), ...more].join('\n\n')}\n`)
  } else {
    put(store, file, withEntry(store.files.get(file) ?? `# ${capital(kind)}s\n\n`, file, change))
    listTopic(store, file, saidOn(change))
  }
  if (isTyped || promoted)
    addLine(store, pointer(file, op.title ?? titleOf(text), text), promoted ? PROMOTED : headingFor(type))
  else if (quickReference(store).length < QUICK_ITEMS) addLine(store, `- ${inline(text)}`, QUICK)
  return file
}

function entry(file: string, change: Change): string {
  if (!TOPICS.includes(file))
    return `${change.text.replace(/^(#|```|~~~|<!--)/, '\\$1')} (from session ${saidOn(change)})`
  return `- [${saidOn(change)}] ${change.text} (source: session, confidence: ${change.doubt ? 'medium' : 'high'})`
}

/** The end of a file with sections belongs to the last of them, which may be "No longer true". */
function withEntry(text: string, file: string, change: Change): string {
  if (/^##+ /m.test(text)) return addUnder(text, 'From sessions', entry(file, change))
  return (TOPICS.includes(file) ? append : appendBlock)(text, entry(file, change))
}

export function quickReference(store: Store): Line[] {
  const lines = indexLines(store)
  const start = lines.findIndex(({ text }) => HEADING.test(text) && text.toLowerCase().includes(QUICK.toLowerCase()))
  const end = lines.findIndex(({ text }, n) => n > start && HEADING.test(text))
  return start < 0 ? [] : lines.slice(start + 1, end < 0 ? undefined : end)
}

/** Keeps a topic file's row in the table of a `topics` index. */
export function listTopic(store: Store, file: string, day: string): void {
  let text = textOf(store, INDEX).trim() ? textOf(store, INDEX) : '# Memory\n'
  const stamp = /^(\W*Last consolidated\W*)\d{4}-\d\d-\d\d/im
  text = stamp.test(text) ? text.replace(stamp, `$1${dayOf()}`) : appendBlock(text, `Last consolidated: ${dayOf()}`)
  const rows = prose(text).filter((line) => line.text.startsWith('|'))
  const own = rows.find((line) => pointsAt(store, line.text).includes(file))
  const last =
    rows.findLast((line) => pointsAt(store, line.text).length) ??
    rows[rows.findIndex((line) => /^\|\s*File\b/i.test(line.text)) + 1 || -1]
  const row =
    own?.raw.replace(/\d{4}-\d\d-\d\d(?=\W*$)/, day) ??
    `| [${file}](${file}) | ${capital(file.replace('.md', ''))} from sessions | ${day} |`
  put(
    store,
    INDEX,
    own ? splice(text, own.n, 1, row) : last ? splice(text, last.n + 1, 0, row) : appendBlock(text, ...TABLE, row),
  )
  store.pinned.add(row)
}

export function update(store: Store, change: Of<'update'>): string {
  const { file } = change.op
  put(store, file, withEntry(textOf(store, file), file, change))
  if (TOPICS.includes(file) && store.style === 'topics') listTopic(store, file, saidOn(change))
  else index(store, file)
  return file
}

script(
  import.meta.url,
  'tsx notes.ts TEXT\n\nPrints how a fact would be written in this project. Writes nothing.',
  {},
  ({ words, project }) => {
    if (!words.length) throw usageError('Give a text.')
    const store = storeOf(project)
    const file = add(store, { op: { op: 'add' }, text: words.join(' '), evidence: [] }, false)
    console.log(`${file}\n\n${textOf(store, file)}`)
  },
)
