// Takes changes from a plan to the disk: tries them on a store's working copy, then journals, writes and records them.
// Run: tsx apply.ts [ID] (prints the diff of each review item, or of one)
import dayjs from 'dayjs'
import { claudeMdStep } from './claude-md.ts'
import { type Applied, type Change, conclude, edit, isFact } from './edit.ts'
import { learn } from './evidence.ts'
import { say, script } from './helpers.ts'
import { backUp, colored, commit, type Edit, patch, thisRun } from './journal.ts'
import { type Item, idOf, isSame, openItems, settle } from './queue.ts'
import { notice } from './restore.ts'
import { readStore, type Store } from './store.ts'

/** `unfit` has the reason for each change that could not be made. `moved` is what it took to keep the index loading. */
export type Plan = { store: Store; applied: Applied[]; unfit: Map<Change, string>; edits: Edit[]; moved: string[] }

export function plan(read: Store, changes: Change[], promoted = false): Plan {
  const store = { ...read, files: new Map(read.files), pinned: new Set<string>() }
  const unfit = new Map<Change, string>()
  const applied = changes.flatMap((change) => {
    try {
      return edit(store, change, promoted)
    } catch (error) {
      unfit.set(change, (error as Error).message)
      return []
    }
  })
  return { store, applied, unfit, ...(applied.length ? conclude(store) : { edits: [], moved: [] }) }
}

/** Returns what was done, a line each. Memory is written first: the records after it can be made again. */
export function write({ store, applied, edits, moved }: Plan, day: string): string[] {
  const { dir, project } = store
  const notes = edits.length ? [...applied.map(({ note }) => note).filter(Boolean), ...moved] : []
  if (edits.length) {
    notice(store)
    backUp(store)
    commit({ dir, project, notes, edits })
  }
  const saved = new Date(Math.min(Date.now(), dayjs(day).endOf('day').valueOf())).toISOString()
  const facts = applied.filter(({ change }) => isFact(change))
  learn(
    facts.map(({ change: { text, kind = 'fact', evidence }, file = '', note }) => ({
      ...{ text, kind, evidence, dir, file, saved },
      run: note ? thisRun().id : undefined,
    })),
  )
  const answered = facts.length
    ? openItems().filter(
        (item) => item.dir === dir && item.op.op === 'add' && facts.some(({ change }) => isSame(change, item)),
      )
    : []
  settle([...answered.map(({ id }) => id), ...applied.map(({ change }) => (change as Item).id ?? idOf(dir, change))])
  return notes
}

/** What accepting an item would do now, or why it cannot be done. */
export function diffOf(item: Item): string {
  try {
    if (item.op.op === 'claude-md') return patch(claudeMdStep(item, item.op.file).edits)
    const { unfit, edits } = plan(readStore(item), [item], true)
    return unfit.get(item) ?? (patch(edits) || 'Memory says this already.')
  } catch (error) {
    return (error as Error).message
  }
}

script(
  import.meta.url,
  'tsx apply.ts [ID]\n\nPrints what accepting each review item, or one, would change.',
  {},
  ({ words: [only], project }) => {
    const diffs = openItems(project)
      .filter(({ id }) => !only || id === only)
      .map((item) => ({ id: item.id, diff: diffOf(item) }))
    say(diffs.map(({ id, diff }) => `${id}\n${colored(diff)}`).join('\n\n') || 'Nothing awaits review.')
    return diffs
  },
)
