// Lists and finds what a whole store says, across its index and notes.

import { gist } from '../text/compare.ts'
import type { Line } from '../text/markdown.ts'
import { factsIn } from '../text/statements.ts'
import { INDEX, isArchive, notes, type Store, textOf } from './store.ts'
import { pointsAt } from './store-links.ts'

type Fact = { file: string; line: Line }

/**
 * Each line of a store that states something, in the files that `only` lets through.
 * A pointer or a Quick Reference line only repeats its note, and is left out.
 *
 * `statementsIn` of statements.ts is different: it takes the text of one file, joins the lines of a wrapped statement,
 * and includes pointers and code blocks. This gives single lines, and no code.
 */
export function statements(store: Store, only: (file: string) => boolean = () => true): Fact[] {
  const factsOf = (file: string): Fact[] => factsIn(textOf(store, file)).map((line) => ({ file, line }))
  const inNotes = notes(store).filter(only).flatMap(factsOf)
  if (!only(INDEX)) return inNotes

  const inIndex = factsOf(INDEX).filter(({ line }) => !pointsAt(store, line.text).length)
  if (!inIndex.length) return inNotes
  const saidInNotes = new Set(inNotes.map(({ line }) => gist(line.raw)))
  const inIndexAlone = inIndex.filter(({ line }) => !saidInNotes.has(gist(line.raw)))
  return [...inIndexAlone, ...inNotes]
}

/** Where memory already says this. */
export function findFact(store: Store, text: string): Fact | undefined {
  const wanted = gist(text)
  // The index was read first and may only repeat a note, so the search starts from the other end.
  const files = [...store.files.keys()].filter((name) => !isArchive(name)).reverse()
  for (const file of files) {
    const line = factsIn(textOf(store, file)).find((fact) => gist(fact.text) === wanted)
    if (line) return { file, line }
  }
  return undefined
}
