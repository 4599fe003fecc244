// Shows the model the files of a store that it has not seen, a call at a time, and turns its answers into chores.

import type { Change } from '../changes.ts'
import { keepEnding } from '../memory/endings.ts'
import { readStore } from '../memory/read-store.ts'
import { type Store, textOf } from '../memory/store.ts'
import { ask, preview } from '../model/claude.ts'
import { endingOf, filesOf, type Operation, tidying, tidyQuestion } from '../model/tidy.ts'
import type { Run } from '../run.ts'
import { redact } from '../text/redact.ts'
import { clip, count, oneLine } from '../text/text.ts'
import type { Visit } from './visit.ts'

/** What came of one answer. `seen` are the files that the model saw as they are now. */
export type Reply = { chores: Change[]; seen: string[] }
/** The tidying calls that the run may still make, in all its stores. */
export type Budget = { tidyCalls: number }

/** Each reply is asked for only when the one before it has been applied. */
export async function* consult(
  run: Run,
  visit: Visit,
  files: string[],
  budget: Budget,
): AsyncGenerator<Reply, undefined> {
  const unseen = new Set(files)
  while (unseen.size && budget.tidyCalls > 0) {
    budget.tidyCalls--
    const asShown = readStore(run, visit.place)
    const { shown, ...question } = tidyQuestion(run, asShown, unseen)
    if (run.showPrompt) {
      preview(run, question, count(shown.length, 'file'))
      return
    }
    const answer = await ask(run, question)
    if (!answer) {
      visit.lines.push('Skipped the tidying that needs a model; it waits for the next run.')
      return
    }
    const showedAnyNew = shown.some((file) => unseen.has(file))
    for (const file of shown) unseen.delete(file)
    // A call takes time, so its operations are judged against the store as it is afterwards.
    const store = readStore(run, visit.place)
    const isAsShown = (file: string): boolean => textOf(asShown, file) === textOf(store, file)
    const chores = answer.operations.flatMap((operation) => choreFor(run, visit, store, operation, isAsShown) ?? [])
    yield { chores, seen: shown.filter(isAsShown) }
    if (!showedAnyNew) return
  }
}

function choreFor(
  run: Run,
  visit: Visit,
  store: Store,
  operation: Operation,
  isAsShown: (file: string) => boolean,
): Change | undefined {
  const files = filesOf(operation)
  try {
    if (!files.every(isAsShown)) visit.lines.push(`${files.join(', ')} changed during the call; that operation waits.`)
    else if (operation.op === 'ends') keepEnding(run, store, endingOf(store, operation))
    else return tidying(store, operation)
  } catch (error) {
    visit.lines.push(`Refused ${operation.op}: ${clip(oneLine(redact((error as Error).message)), 200)}`)
  }
}
