// Takes a statement out of a store's working copy, with its reasons and all that repeats it.
import { frontmatter, isPointer, type Line, passage, prose, unlinked, without, wrapped } from './markdown.ts'
import { index, put, REASON } from './notes.ts'
import { misfit } from './phrases.ts'
import { factsIn, INDEX, indexLines, isArchive, notes, pointsAt, type Store, TOPICS, targets, textOf } from './store.ts'
import { bare, gist } from './text.ts'

// Short lines without a full stop are separate notes, not one wrapped sentence.
export const WRAP_WIDTH = 60

/** With `isWhole`, the note goes too, whatever else it says. */
export function erase(store: Store, file: string, line: string, isWhole = false): void {
  const text = bare(line)
  const isIt = (other: string): boolean => gist(other) === gist(text)
  if (!factsIn(textOf(store, file)).some(({ raw }) => isIt(raw))) throw misfit`${file} no longer says this`
  for (const name of isWhole ? [file] : notes(store)) {
    const facts = factsIn(textOf(store, name))
    if (!facts.some((one) => isIt(one.text))) continue
    const gone = linesToForget(facts, isIt)
    if (isWhole || (facts.every(({ n }) => gone.has(n)) && !TOPICS.includes(name))) remove(store, name)
    else put(store, name, without(textOf(store, name), gone))
  }
  // The index and a description may hold the same words, cut short.
  const echoes = (summary: string): boolean =>
    (gist(summary).length > 3 && gist(text).startsWith(gist(summary.replace(/…$/, '')))) ||
    (!TOPICS.includes(file) && gist(summary).includes(gist(text)))
  const copies = indexLines(store).filter(
    (one) =>
      isIt(one.text) ||
      (isPointer(one.text) && pointsAt(store, one.text).includes(file) && echoes(one.text.replace(/^.*?\) — /, ''))),
  )
  if (copies.length) put(store, INDEX, without(textOf(store, INDEX), copies))
  if (file !== INDEX && store.files.has(file)) {
    if (echoes(frontmatter(textOf(store, file)).fields.description ?? ''))
      put(store, file, textOf(store, file).replace(/^description:.*\r?\n/m, ''))
    index(store, file)
  }
}

/** A statement goes with its wrapped lines, its sub-items and the reasons that follow it. */
function linesToForget(facts: Line[], isIt: (text: string) => boolean): Set<number> {
  const gone = new Set<number>()
  for (const [at, { text }] of facts.entries()) {
    const isReason = REASON.test(text) && gone.has(facts[at - 1]?.n)
    if (isReason || isIt(text)) for (const { n } of passage(facts, at, isReason ? 0 : WRAP_WIDTH)) gone.add(n)
  }
  return gone
}

/** Removes a note with its pointers. A sentence that only mentions it stays. */
function remove(store: Store, file: string): void {
  for (const list of [...store.files.keys()].filter(
    (name) => name === INDEX || (isArchive(name) && !name.includes('/')),
  )) {
    const lines = textOf(store, list).split('\n')
    const pointers = new Set<number>()
    const said = prose(textOf(store, list))
    for (const [at, { n, raw }] of said.entries()) {
      const leads = isPointer(raw) || raw.replace(/^[\s|`*+-]+/, '').startsWith(file)
      if (leads && pointsAt(store, raw).join() === file)
        for (const line of [{ n }, ...wrapped(said, at)]) pointers.add(line.n)
      else
        lines[n] = unlinked(
          lines[n],
          targets(store, raw).filter((link) => link.file === file),
        )
    }
    if (!store.readOnly.has(list)) put(store, list, without(lines.join('\n'), pointers))
  }
  put(store, file, null)
}
