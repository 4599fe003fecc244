// Edits the notes of a store's working copy: adds a lesson, and gives a note its line in the index.
import fs from 'node:fs'
import path from 'node:path'
import type { Change, Op } from './changes.ts'
import { newest } from './lessons.ts'
import {
  addUnder,
  append,
  appendBlock,
  frontmatter,
  HEADING,
  isPointer,
  type Line,
  linkTo,
  prose,
  splice,
} from './markdown.ts'
import { misfit } from './phrases.ts'
import { redact } from './redact.ts'
import { factsIn } from './statements.ts'
import { INDEX, indexLines, isArchive, pointsAt, type Store, summaryOf, TOPICS, textOf, typeOf } from './store.ts'
import { bare, clip, dayOf, gist, hash, inline, isUnspaced, shared, terms } from './text.ts'

const PROMOTED = 'Dreams Promoted'
const QUICK = 'Quick Reference'
export const QUICK_ITEMS = 10
const POINTER_CHARS = 150
const MAX_NAMESAKES = 1000
export const DESCRIPTION_CHARS = 200
/** The description in a note's frontmatter, with the lines that it is folded over. */
export const DESCRIPTION = /^description:.*(\r?\n[ \t]+.*)*/im
const TYPES = {
  correction: 'feedback',
  preference: 'feedback',
  pattern: 'feedback',
  decision: 'project',
  fact: 'project',
}
const TABLE = ['| File | Summary | Updated |', '|---|---|---|']

export type Of<Name> = Change & { op: Extract<Op, { op: Name }> }

export const saidOn = (store: Store, { evidence }: Change): string => dayOf(newest(evidence) || store.today)

/** The one gate for writing: a name is a writable file of the store, or a new one that is free. */
export function put(store: Store, name: string, text: string | null): void {
  if (store.readOnly.has(name)) throw misfit`${name} is read-only`
  if (!store.files.has(name) && !isFree(store, name)) throw misfit`${name} is not a file that dream may write`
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

/** A name for a new note. One that a forgotten lesson had is not reused, so that `undo` can put that note back. */
export function freeName(store: Store, stem: string, lesson = ''): string {
  for (let n = 1; n <= MAX_NAMESAKES; n++) {
    const name = n === 1 ? `${stem}.md` : `${stem}-${n}.md`
    const owner = store.reserved.get(name) ?? gist(lesson)
    if (owner === gist(lesson) && isFree(store, name)) return name
  }
  return `${stem}.md`
}

export const slugOf = (text: string): string =>
  text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/^(?!.*[a-z]{3}).*/s, '')
    .match(/[a-z0-9]+/g)
    ?.slice(0, 5)
    .join('_')
    .slice(0, 50) ?? hash(text).slice(0, 6)

/** `source: dream` is what makes a file writable inside a repository. */
export function header(file: string, description: string, type?: string): string {
  const metadata = `metadata:\n${type ? `  type: ${type}\n` : ''}  source: dream`
  return `---\nname: ${file.replace(/\.md$/, '')}\n${descriptionLine(description)}\n${metadata}\n---\n\n`
}

const descriptionLine = (text: string): string => `description: ${JSON.stringify(clip(text, DESCRIPTION_CHARS))}`
/** The note with another description. */
export const described = (note: string, text: string): string => note.replace(DESCRIPTION, () => descriptionLine(text))

export function pointer(file: string, title: string, hook: string, isWhole = false): string {
  const link = `- [${inline(clip(title, 50))}](${linkTo(file)})`
  return hook ? `${link} — ${inline(isWhole ? hook : clip(hook, Math.max(90, POINTER_CHARS - link.length)))}` : link
}

/** Only the index loads, so a lesson's line holds all of it. */
export const lessonLine = (file: string, change: Change): string =>
  pointer(file, titleOf(change) ?? capital(change.kind ?? 'fact'), change.text, true)

/** A title is loaded too. It does not say the lesson again, and one word of its own is all that it may add. */
export function titleOf({ op, text, evidence }: Change): string | undefined {
  const title = ('title' in op && op.title) || ''
  const isEcho = gist(text).startsWith(gist(title)) && gist(title).length > gist(text).length / 3
  const known = shared(terms(title), terms([text, ...evidence.map(({ quote }) => quote)].join(' ')))
  const isOwn = isUnspaced(title) ? known > 0 || title.length <= 5 : terms(title).size - known <= 1
  return title && isOwn && !isEcho ? title : undefined
}

export const isOurNote = (store: Store, file: string): boolean =>
  /^(?!notes_|archive)/.test(file) && frontmatter(textOf(store, file)).fields.source === 'dream'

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

export const capital = (word: string): string => word[0].toUpperCase() + word.slice(1)
export const headingFor = (type?: string): string | undefined =>
  /^\w+$/.test(type ?? '') ? capital(type ?? '') : undefined

/** Makes sure that the index points at a file, from the part that loads. */
export function index(store: Store, file: string): void {
  const mayPoint = (text: string): boolean =>
    /\[\[|%/.test(text) || text.normalize().toLowerCase().includes(file.normalize().toLowerCase())
  const line = indexLines(store).find(({ text }) => mayPoint(text) && pointsAt(store, text).includes(file))
  const title = frontmatter(textOf(store, file)).fields.name || file.replace(/\.md$/, '')
  const [summary, isWhole] = isOurNote(store, file)
    ? [bare(factsIn(textOf(store, file))[0]?.text ?? ''), true]
    : [summaryOf(store, file), false]
  const whole = pointer(file, redact(title), redact(summary), isWhole)
  // Format 1 cut a long lesson short.
  const isCut = line && isWhole && line.raw.endsWith('…') && isPointer(line.raw)
  if (isCut) put(store, INDEX, splice(textOf(store, INDEX), line.n, 1, whole))
  if (line) store.pinned.add(isCut ? whole : line.raw)
  else addLine(store, whole, headingFor(typeOf(store, file)))
}

export function add(store: Store, change: Of<'add'>, promoted: boolean): string {
  const { op, text, kind = 'fact' } = change
  const type = op.type ?? TYPES[kind]
  const isTyped = store.style === 'typed'
  const latinTitle = titleOf(change)?.match(/.*[a-z]{3}.*/i)?.[0]
  const file = isTyped
    ? freeName(store, `${type}_${slugOf(redact(op.topic ?? latinTitle ?? text))}`, text)
    : `${kind}s.md`
  if (isTyped) {
    const more = [op.why && `**Why:** ${op.why}`, op.how && `**How to apply:** ${op.how}`].filter(Boolean)
    put(store, file, `${header(file, text, type)}${[entry(store, file, change), ...more].join('\n\n')}\n`)
  } else {
    put(store, file, withEntry(store, store.files.get(file) ?? `# ${capital(kind)}s\n\n`, file, change))
    listTopic(store, file, saidOn(store, change))
  }
  if (isTyped || promoted) addLine(store, lessonLine(file, change), promoted ? PROMOTED : headingFor(type))
  else if (quickReference(store).length < QUICK_ITEMS) addLine(store, `- ${inline(text)}`, QUICK)
  return file
}

function entry(store: Store, file: string, change: Change): string {
  const earlier = [...new Set(change.evidence.map(({ time }) => dayOf(time)))].slice(0, -1)
  const also = earlier.length ? `; also said ${earlier.join(', ')}` : ''
  if (!TOPICS.includes(file))
    return `${change.text.replace(/^(#|```|~~~|<!--)/, '\\$1')} (from session ${saidOn(store, change)}${also})`
  return `- [${saidOn(store, change)}] ${change.text} (source: session, confidence: ${change.doubt ? 'medium' : 'high'})`
}

/** The end of a file with sections belongs to the last of them, which may be "No longer true". */
function withEntry(store: Store, text: string, file: string, change: Change): string {
  if (/^##+ /m.test(text)) return addUnder(text, 'From sessions', entry(store, file, change))
  return (TOPICS.includes(file) ? append : appendBlock)(text, entry(store, file, change))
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
  text = stamp.test(text)
    ? text.replace(stamp, `$1${store.today}`)
    : appendBlock(text, `Last consolidated: ${store.today}`)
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
