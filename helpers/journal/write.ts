// Carries out a plan for one store: its files, its lessons and the review list change together.

import type { Change } from '../changes.ts'
import { type Plan, plan } from '../memory/edit.ts'
import { backUp } from '../memory/snapshots.ts'
import type { Store } from '../memory/store.ts'
import { inWords, type Phrase } from '../phrases.ts'
import { idOf, settle } from '../review/queue.ts'
import type { Item } from '../review/review-items.ts'
import type { Run } from '../run.ts'
import { commit } from './commit.ts'
import { notice } from './other-writers.ts'
import { transitions } from './transitions.ts'

/** Returns what was done, a line each. `ticked` are those of the plan's changes that the person accepted in review. */
export function write(run: Run, { store, applied, edits, moved: fitted }: Plan, ticked?: Item[]): Phrase[] {
  const { dir, project } = store
  const notes = edits.length ? [...applied.map(({ note }) => note).filter(Boolean), ...fitted] : []
  if (edits.length) {
    notice(run, store)
    backUp(run, store)
  }
  commit(run, { dir, project, notes, edits, lessons: transitions(run, store, applied), ticked })
  const chores = applied.map(({ change }) => change).filter(({ lesson }) => !lesson)
  settle(
    run,
    chores.map((change) => ('id' in change ? String(change.id) : idOf(dir, change))),
  )
  return notes
}

/** Plans and writes one change that the person asked for. If it does not fit, the error starts with `refusal`. */
export function writeOne(run: Run, store: Store, change: Change, refusal: string): Plan {
  const planned = plan(run, store, [change])
  const reason = planned.unfit.get(change)
  if (reason) throw new Error(`${refusal}: ${inWords(reason)}.`)
  write(run, planned)
  return planned
}
