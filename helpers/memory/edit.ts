// Plans changes to a store. They are made in a working copy, and write.ts then saves the files that differ.
// Each change is made whole, or is left out with the reason why it does not fit.
import path from 'node:path'
import { type Change, isFact, isOutside, type Op, type OpOf, unknownTag } from '../changes.ts'
import { isSaved, type Lesson, newest, saysSame } from '../lesson.ts'
import { stands } from '../lessons/find-line.ts'
import { lessonsIn } from '../lessons/ledger.ts'
import { tilde } from '../locations.ts'
import { misfit, type Phrase, part, phrase, reasonOf } from '../phrases.ts'
import type { Run } from '../run.ts'
import type { Edit } from '../steps.ts'
import { gist } from '../text/compare.ts'
import { splice } from '../text/line-edits.ts'
import { type Line, prose } from '../text/markdown.ts'
import { factsIn } from '../text/statements.ts'
import { clip, hash } from '../text/text.ts'
import { add } from './add-lesson.ts'
import { archiveNote, merge, retire, shelveMany } from './archive.ts'
import { erase, moveOut } from './erase.ts'
import { fit } from './fit.ts'
import { extract, inlineParts } from './inline-parts.ts'
import { mirror } from './mirror.ts'
import { put } from './notes.ts'
import { index } from './pointers.ts'
import { INDEX, indexLines, type Store, TOPICS, textOf } from './store.ts'
import { findFact } from './store-facts.ts'
import { pointsAt } from './store-links.ts'
import { oldWordsIn, supersede } from './supersede.ts'

/** `note` says what was done, and is empty when memory said it already. `file` is where a lesson is now. */
export type Applied = { change: Change; note: Phrase; file?: string; op: Op['op'] }
/** `unfit` has the reason for each change that could not be made. `moved` is what it took to keep the index loading. */
export type Plan = { store: Store; applied: Applied[]; unfit: Map<Change, Phrase>; edits: Edit[]; moved: Phrase[] }

/** `promoted` is for changes that the person accepted. */
export function plan(run: Run, read: Store, changes: Change[], promoted = false): Plan {
  const lessons = lessonsIn(run, read.dir)
  const reserved = new Map(lessons.flatMap(({ file, text }) => (file ? [[file, gist(text)]] : [])))
  const store = { ...read, files: new Map(read.files), pinned: new Set<string>(), reserved }
  if (changes.length) mirror(store, lessons)
  const applied: Applied[] = []
  const unfit = new Map<Change, Phrase>()
  for (const change of changes) {
    const draft = { ...store, files: new Map(store.files) }
    try {
      applied.push(apply(draft, change, lessons, promoted))
      store.files = draft.files
    } catch (error) {
      unfit.set(change, reasonOf(error))
    }
  }
  const { edits, moved } = applied.length ? conclude(store) : { edits: [], moved: [] }
  return { store, applied, unfit, edits, moved }
}

function apply(store: Store, change: Change, lessons: Lesson[], promoted: boolean): Applied {
  if (isFact(change)) return save(store, { ...change, text: named(store, change) }, lessons, promoted)
  if (!promoted && rewordsOwnWords(change.op, lessons)) throw misfit`you gave that lesson its words`
  return { change, op: change.op.op, note: tend(store, change, lessons) }
}

const rewordsOwnWords = (op: Op, lessons: Lesson[]): boolean =>
  op.op === 'reword' &&
  lessons.some((one) => one.isVerbatim && isSaved(one) && stands(op.line, one) && !stands(op.to, one))

/** Writes a lesson: in the place of the words that it supersedes, or else as a new line. */
function save(store: Store, change: Change, lessons: Lesson[], promoted: boolean): Applied {
  const { text } = change
  const op = change.op.op === 'supersede' ? stillToSupersede(store, change, change.op, lessons) : undefined
  if (op) {
    const file = supersede(store, { ...change, op }, lessons)
    return { change, op: 'supersede', file, note: phrase`Superseded in ${file}: ${text}` }
  }
  const known = findFact(store, text)
  if (known) {
    if (known.file !== INDEX) index(store, known.file)
    return { change, op: change.op.op, file: known.file, note: '' }
  }
  const file = add(store, { ...change, op: change.op.op === 'add' ? change.op : { op: 'add' } }, promoted)
  return { change, op: 'add', file, note: phrase`Saved in ${file}: ${text}` }
}

/** What there is to supersede now, as memory may have changed while the change waited. Undefined if nothing is left. */
function stillToSupersede(
  store: Store,
  change: Change,
  op: OpOf<'supersede'>,
  lessons: Lesson[],
): OpOf<'supersede'> | undefined {
  const { text, evidence } = change
  const content = textOf(store, op.file)
  if (store.readOnly.has(op.file)) return undefined
  // A change with no quotes puts a wording back, and fails if its lesson is gone.
  if (!evidence.length || oldWordsIn(store, op, lessons).is === 'here') return op
  const overwritten = factsIn(content).find(({ raw }) => raw.includes(`previously: ${op.old}`))
  // A fact whose old line has gone is still a fact.
  if (!overwritten) return undefined
  // Another lesson has replaced those words since. Of the two, the one that the person said later wins.
  const rival = lessons.findLast((one) => isSaved(one) && stands(overwritten.raw, one))
  if (findFact(store, text) || (rival && saysSame(rival, change))) return undefined
  if (!rival) return op
  if (newest(rival.evidence) >= newest(evidence)) throw misfit`you said "${clip(rival.text, 60)}" later`
  return { ...op, old: rival.text }
}

/** Makes a change that saves no lesson, and returns what to report. */
function tend(store: Store, { op, text, label = text }: Change, lessons: Lesson[]): Phrase {
  if (isOutside(op) || op.op === 'add' || op.op === 'supersede')
    throw new Error(`"${op.op}" is not a way to tidy a store.`)
  if ('file' in op && !store.files.has(op.file)) throw misfit`${op.file} is gone`
  switch (op.op) {
    case 'merge':
      merge(store, op.files, op.drop)
      return label
    case 'archive':
      if (stampOf(store, op.files) !== op.stamp) throw misfit`${op.files.join(', ')} changed after this was offered`
      for (const file of op.files) archiveNote(store, file)
      return label
    case 'retire':
      retire(store, op.file, op.line)
      return label
    case 'shelve':
      shelveMany(store, op.lines, op.files)
      return label
    case 'reword':
      reword(store, op)
      return label
    case 'replace':
      replace(store, op)
      return label
    case 'index':
      makeLoad(store, op)
      return label
    case 'forget':
      if (op.hasMoved) moveOut(store, op, lessons)
      else erase(store, op, lessons)
      return label
    case 'extract':
      return extractAll(store)
    // Every plan starts by mirroring and ends by fitting the index, so these two only ask for a plan.
    case 'mirror':
      return label
    case 'fit':
      return ''
    default:
      return unknownTag(op)
  }
}

function reword(store: Store, { file, line, to }: OpOf<'reword'>): void {
  const found = prose(textOf(store, file)).find(({ raw }) => raw === line)
  if (!found) throw misfit`${file} no longer has the line "${clip(line, 60)}"`
  put(store, file, splice(textOf(store, file), found.n, 1, to))
}

/** Changes words in a note and in the index lines that repeat it. */
function replace(store: Store, { file, pairs }: OpOf<'replace'>): void {
  const text = textOf(store, file)
  if (replaced(text, pairs) === text) throw misfit`${file} no longer says "${clip(pairs[0][0], 60)}"`
  put(store, file, replaced(text, pairs))
  if (file === INDEX) return
  const repeatsIt = ({ raw }: Line): boolean =>
    pointsAt(store, raw).includes(file) || (TOPICS.includes(file) && stands(text, { text: raw }))
  for (const { n, raw } of indexLines(store).filter(repeatsIt))
    put(store, INDEX, splice(textOf(store, INDEX), n, 1, replaced(raw, pairs)))
}

// Words are not replaced inside a longer word or path, nor in the record of what a line said previously.
const NOT_AFTER = /(?<![\w-]|\w[./]|previously: .*)/.source
const NOT_BEFORE = /(?![\w/-]|\.\w)/.source

export function replaced(text: string, pairs: [string, string][]): string {
  let result = text
  for (const [from, to] of pairs) {
    const literal = from.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    result = result.replace(new RegExp(NOT_AFTER + literal + NOT_BEFORE, 'g'), () => to)
  }
  return result
}

function makeLoad(store: Store, { file, line }: OpOf<'index'>): void {
  if (file !== INDEX) index(store, file)
  else if (line && indexLines(store).some(({ raw }) => raw === line)) store.pinned.add(line)
}

function extractAll(store: Store): Phrase {
  // The last part goes first, so that the line numbers of the others stay right.
  const parts = inlineParts(store).reverse()
  if (!parts.length) throw misfit`the index has no inline text left`
  return parts.map((one) => extract(store, one)).reduce((all, one) => phrase`${part(all)}; ${part(one)}`)
}

export const stampOf = (store: Store, files: string[]): string => hash(files.map((file) => textOf(store, file)))

/** In a store that projects share, a lesson says whose it is. */
export function named(
  { sharers }: Store,
  { text, evidence }: { text: string; evidence: { project: string }[] },
): string {
  const project = evidence.at(-1)?.project ?? ''
  const isAlike = sharers.some((other) => other !== project && path.basename(other) === path.basename(project))
  const label = `${isAlike ? tilde(project) : path.basename(project)}: `
  return sharers.includes(project) && !text.startsWith(label) ? label + text : text
}

/** Fits the index. Returns the files that differ from what was read, and what fitting moved. */
export function conclude(store: Store): { edits: Edit[]; moved: Phrase[] } {
  const moved = fit(store)
  const names = new Set([...store.original.keys(), ...store.files.keys()])
  const edits = [...names].map((file) => ({
    file,
    before: store.original.get(file) ?? null,
    after: store.files.get(file) ?? null,
  }))
  return { edits: edits.filter(({ before, after }) => before !== after), moved }
}
