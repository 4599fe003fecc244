// The operations on a store. Each changes the working copy whole, or throws the reason why it does not fit.
// Run: tsx edit.ts < CHANGE.json (prints the diff)
import fs from 'node:fs'
import { archiveNote, merge, retire, shelveMany } from './archive.ts'
import { gist } from './compare.ts'
import { learned } from './evidence.ts'
import { clip, hash, say, script } from './helpers.ts'
import { colored, type Edit, patch } from './journal.ts'
import { prose, splice } from './markdown.ts'
import { add, current, findFact, index, put, update } from './notes.ts'
import { extract, fit, inlineParts } from './prune.ts'
import { type Fact, newest } from './quotes.ts'
import type { Axes } from './score.ts'
import { factsIn, INDEX, indexLines, notes, type Store, storeOf, textOf } from './store.ts'
import { supersede } from './supersede.ts'

export type Op =
  | { op: 'add'; type?: string; topic?: string; title?: string; why?: string; how?: string }
  | { op: 'update'; file: string }
  | { op: 'supersede'; file: string; old: string; title?: string; day?: string }
  | { op: 'merge'; files: string[]; drop: string[] }
  | { op: 'archive'; files: string[]; stamp: string }
  | { op: 'retire'; file: string; line: string }
  | { op: 'shelve'; lines: string[]; files: string[] }
  | { op: 'reword'; file: string; line: string; to: string }
  | { op: 'index'; file: string; line?: string }
  | { op: 'extract' }
  | { op: 'fit' }
  | { op: 'claude-md'; file: string }
/**
 * For add, update, supersede and claude-md, `text` is the fact; for the others it describes the change.
 * One with a `doubt` goes to review. `key` tells it from other changes, where the operation does not.
 */
export type Change = Omit<Fact, 'kind'> &
  Partial<Pick<Fact, 'kind'>> & { op: Op; key?: string; axes?: Axes; score?: number }
/** `note` is empty when memory said it already. */
export type Applied = { change: Change; note: string; file?: string; op: Op['op'] }

export const stampOf = (store: Store, files: string[]): string => hash(files.map((file) => textOf(store, file)))
export const isFact = ({ op }: Change): boolean => ['add', 'update', 'supersede'].includes(op.op)

/** `promoted` is for a change that the person accepted. */
export function edit(store: Store, change: Change, promoted = false): Applied {
  const draft = { ...store, files: new Map(store.files) }
  const applied = isFact(change)
    ? state(draft, change, promoted)
    : { change, op: change.op.op, note: tend(draft, change) }
  store.files = draft.files
  return applied
}

function state(store: Store, change: Change, promoted: boolean): Applied {
  const { text } = change
  const op = promoted ? retargeted(store, change) : change.op
  const done = (op: Op['op'], verb: string, file: string): Applied => ({
    change,
    op,
    file,
    note: `${verb} ${file}: ${text}`,
  })
  if (
    op.op === 'supersede' &&
    (!change.evidence.length || textOf(store, op.file).includes(op.old)) &&
    !store.readOnly.has(op.file)
  ) {
    const isDone = textOf(store, op.file).includes(`previously: ${op.old}`) && findFact(store, text)
    if (!isDone) return done('supersede', 'Superseded in', supersede(store, { ...change, op }))
  }
  const known = findFact(store, text)
  if (known) {
    if (known.file !== INDEX) index(store, known.file)
    return { change, op: op.op, file: known.file, note: '' }
  }
  if (op.op === 'update' && notes(store).includes(op.file) && !store.readOnly.has(op.file))
    return done('update', 'Added to', update(store, { ...change, op }))
  // A fact whose note has gone is still a fact.
  return done('add', 'Saved in', add(store, { ...change, op: op.op === 'add' ? op : { op: 'add' } }, promoted))
}

/** If the old words were replaced while this change awaited review, the later of the two replacements wins. */
function retargeted(store: Store, { op, text, evidence }: Change): Op {
  if (op.op !== 'supersede' || !evidence.length) return op
  const lines = factsIn(textOf(store, op.file)).filter(({ raw }) => raw.includes(op.old))
  if (!lines.length || lines.some(({ raw }) => current(raw).includes(op.old))) return op
  const rival = learned().findLast((one) => one.dir === store.dir && current(lines[0].raw).includes(one.text))
  if (!rival || gist(rival.text) === gist(text)) return op
  if (newest(rival.evidence) >= newest(evidence)) throw new Error(`you said "${clip(rival.text, 60)}" later`)
  return { ...op, old: rival.text }
}

function tend(store: Store, { op, text }: Change): string {
  if ('file' in op && !store.files.has(op.file)) throw new Error(`${op.file} is gone`)
  if (op.op === 'merge') merge(store, op.files, op.drop)
  else if (op.op === 'retire') retire(store, op.file, op.line)
  else if (op.op === 'shelve') shelveMany(store, op.lines, op.files)
  else if (op.op === 'extract') {
    const parts = inlineParts(store).reverse()
    if (!parts.length) throw new Error('the index has no inline text left')
    return parts.map((part) => extract(store, part)).join('; ')
  } else if (op.op === 'fit') return ''
  else if (op.op === 'archive') {
    if (stampOf(store, op.files) !== op.stamp) throw new Error(`${op.files.join(', ')} changed after this was offered`)
    for (const file of op.files) archiveNote(store, file)
  } else if (op.op === 'reword') {
    const line = prose(textOf(store, op.file)).find(({ raw }) => raw === op.line)
    if (!line) throw new Error(`${op.file} no longer has the line "${clip(op.line, 60)}"`)
    put(store, op.file, splice(textOf(store, op.file), line.n, 1, op.to))
  } else if (op.op === 'index') {
    if (op.file !== INDEX) index(store, op.file)
    else if (op.line && indexLines(store).some(({ raw }) => raw === op.line)) store.pinned.add(op.line)
  }
  return text
}

/** Fits the index, and returns the files that differ from what was read, with what fitting moved. */
export function conclude(store: Store): { edits: Edit[]; moved: string[] } {
  const moved = fit(store)
  const names = [...new Set([...store.original.keys(), ...store.files.keys()])]
  const edits = names.map((file) => ({
    file,
    before: store.original.get(file) ?? null,
    after: store.files.get(file) ?? null,
  }))
  return { edits: edits.filter(({ before, after }) => before !== after), moved }
}

script(
  import.meta.url,
  'tsx edit.ts < CHANGE.json\n\nPrints the diff of a change such as {"op":{"op":"add"},"text":"…"}. Writes nothing.',
  {},
  ({ project }) => {
    const store = storeOf(project)
    edit(store, { evidence: [], ...JSON.parse(fs.readFileSync(0, 'utf8')) })
    const { edits } = conclude(store)
    say(colored(patch(edits)))
    return edits
  },
)
