// The operations on a store. Each changes the working copy whole, or throws the reason why it does not fit.
import path from 'node:path'
import { erase } from './erase.ts'
import { archiveNote, extract, fit, inlineParts, merge, retire, shelveMany } from './fit.ts'
import { says } from './instructions.ts'
import { ledger } from './ledger.ts'
import { type Change, isFact, newest, type Op } from './lessons.ts'
import { type Line, prose, splice } from './markdown.ts'
import { add, current, findFact, index, put, supersede } from './notes.ts'
import { misfit, type Phrase, part, phrase, reasonOf } from './phrases.ts'
import type { Edit, Run } from './run.ts'
import { tilde } from './state.ts'
import { factsIn, INDEX, indexLines, pointsAt, type Store, TOPICS, textOf } from './store.ts'
import { clip, gist, hash } from './text.ts'

/** `note` is empty when memory said it already. */
export type Applied = { change: Change; note: Phrase; file?: string; op: Op['op'] }

export const stampOf = (store: Store, files: string[]): string => hash(files.map((file) => textOf(store, file)))

/** `promoted` is for a change that the person accepted. */
export function edit(run: Run, store: Store, change: Change, promoted = false): Applied {
  const draft = { ...store, files: new Map(store.files) }
  const applied = isFact(change)
    ? state(run, draft, { ...change, text: named(store, change) }, promoted)
    : { change, op: change.op.op, note: tend(draft, change) }
  store.files = draft.files
  return applied
}

function state(run: Run, store: Store, change: Change, promoted: boolean): Applied {
  const { text } = change
  const op = retargeted(run, store, change)
  const done = (op: Op['op'], note: Phrase, file: string): Applied => ({
    change,
    op,
    file,
    note,
  })
  if (
    op.op === 'supersede' &&
    (!change.evidence.length || textOf(store, op.file).includes(op.old)) &&
    !store.readOnly.has(op.file)
  ) {
    const isDone = textOf(store, op.file).includes(`previously: ${op.old}`) && findFact(store, text)
    if (!isDone)
      return done('supersede', phrase`Superseded in ${op.file}: ${text}`, supersede(store, { ...change, op }))
  }
  const known = findFact(store, text)
  if (known) {
    if (known.file !== INDEX) index(store, known.file)
    return { change, op: op.op, file: known.file, note: '' }
  }
  // A fact whose note has gone is still a fact.
  const file = add(store, { ...change, op: op.op === 'add' ? op : { op: 'add' } }, promoted)
  return done('add', phrase`Saved in ${file}: ${text}`, file)
}

/** If the old words were replaced while this change awaited review, the later of the two replacements wins. */
function retargeted(run: Run, store: Store, { op, text, evidence }: Change): Op {
  if (op.op !== 'supersede' || !evidence.length) return op
  const lines = factsIn(textOf(store, op.file)).filter(({ raw }) => raw.includes(op.old))
  if (!lines.length || lines.some(({ raw }) => current(raw).includes(op.old))) return op
  const rival = ledger(run).findLast(
    (one) => one.dir === store.dir && one.status === 'saved' && current(lines[0].raw).includes(one.text),
  )
  if (!rival || gist(rival.text) === gist(text)) return op
  if (newest(rival.evidence) >= newest(evidence)) throw misfit`you said "${clip(rival.text, 60)}" later`
  return { ...op, old: rival.text }
}

function tend(store: Store, { op, text, label = text }: Change): Phrase {
  if ('file' in op && !store.files.has(op.file)) throw misfit`${op.file} is gone`
  if (op.op === 'merge') merge(store, op.files, op.drop)
  else if (op.op === 'retire') retire(store, op.file, op.line)
  else if (op.op === 'forget') erase(store, op.file, op.line, op.isWhole)
  else if (op.op === 'replace') replace(store, op.file, op.pairs)
  else if (op.op === 'shelve') shelveMany(store, op.lines, op.files)
  else if (op.op === 'extract') {
    const parts = inlineParts(store).reverse()
    if (!parts.length) throw misfit`the index has no inline text left`
    return parts.map((one) => extract(store, one)).reduce((all, one) => phrase`${part(all)}; ${part(one)}`)
  } else if (op.op === 'fit') return ''
  else if (op.op === 'archive') {
    if (stampOf(store, op.files) !== op.stamp) throw misfit`${op.files.join(', ')} changed after this was offered`
    for (const file of op.files) archiveNote(store, file)
  } else if (op.op === 'reword') {
    const line = prose(textOf(store, op.file)).find(({ raw }) => raw === op.line)
    if (!line) throw misfit`${op.file} no longer has the line "${clip(op.line, 60)}"`
    put(store, op.file, splice(textOf(store, op.file), line.n, 1, op.to))
  } else if (op.op === 'index') {
    if (op.file !== INDEX) index(store, op.file)
    else if (op.line && indexLines(store).some(({ raw }) => raw === op.line)) store.pinned.add(op.line)
  }
  return label
}

/** Changes words in a note and in its pointers. A path is not changed where it is part of a longer one. */
function replace(store: Store, file: string, pairs: [string, string][]): void {
  const text = textOf(store, file)
  if (replaced(text, pairs) === text) throw misfit`${file} no longer says "${clip(pairs[0][0], 60)}"`
  put(store, file, replaced(text, pairs))
  const repeats = ({ raw }: Line): boolean =>
    pointsAt(store, raw).includes(file) || (TOPICS.includes(file) && says(text, raw))
  for (const { n, raw } of file === INDEX ? [] : indexLines(store).filter(repeats))
    put(store, INDEX, splice(textOf(store, INDEX), n, 1, replaced(raw, pairs)))
}

export const replaced = (text: string, pairs: [string, string][]): string =>
  pairs.reduce((now, [from, to]) => {
    const escaped = from.replace(/[^\w\s]/g, (char) => (char < '\x80' ? `\\${char}` : char))
    return now.replace(new RegExp(`(?<![\\w-]|\\w[./]|previously: .*)${escaped}(?![\\w/-]|\\.\\w)`, 'g'), () => to)
  }, text)

/** In a store that projects share, a lesson says whose it is. */
export function named({ sharers }: Store, { text, evidence }: Pick<Change, 'text' | 'evidence'>): string {
  const project = evidence.at(-1)?.project ?? ''
  const isAlike = sharers.some((other) => other !== project && path.basename(other) === path.basename(project))
  const label = `${isAlike ? tilde(project) : path.basename(project)}: `
  return sharers.includes(project) && !text.startsWith(label) ? label + text : text
}

/** Fits the index, and returns the files that differ from what was read, with what fitting moved. */
export function conclude(store: Store): { edits: Edit[]; moved: Phrase[] } {
  const moved = fit(store)
  const names = [...new Set([...store.original.keys(), ...store.files.keys()])]
  const edits = names.map((file) => ({
    file,
    before: store.original.get(file) ?? null,
    after: store.files.get(file) ?? null,
  }))
  return { edits: edits.filter(({ before, after }) => before !== after), moved }
}

/** `unfit` has the reason for each change that could not be made. `moved` is what it took to keep the index loading. */
export type Plan = { store: Store; applied: Applied[]; unfit: Map<Change, Phrase>; edits: Edit[]; moved: Phrase[] }

export function plan(run: Run, read: Store, changes: Change[], promoted = false): Plan {
  const store = { ...read, files: new Map(read.files), pinned: new Set<string>() }
  const unfit = new Map<Change, Phrase>()
  const applied = changes.flatMap((change) => {
    try {
      return edit(run, store, change, promoted)
    } catch (error) {
      unfit.set(change, reasonOf(error))
      return []
    }
  })
  return { store, applied, unfit, ...(applied.length ? conclude(store) : { edits: [], moved: [] }) }
}
