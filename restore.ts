// Notes what other writers removed from a store or changed in it, and brings it back on request.
// Run: tsx restore.ts FILE [--project PATH]
import fs from 'node:fs'
import path from 'node:path'
import { bare, gist } from './compare.ts'
import { conclude } from './edit.ts'
import { keepOut, learned } from './evidence.ts'
import { frontmatter } from './frontmatter.ts'
import { clip, count, expand, linesOf, readText, say, script, tilde, usageError } from './helpers.ts'
import {
  colored,
  commit,
  type Edit,
  history,
  OTHERS,
  patch,
  recordOthers,
  snapshotOf,
  thisRun,
  updateSnapshot,
} from './journal.ts'
import { index } from './notes.ts'
import { allPlaces, projectOf } from './projects.ts'
import { rebase } from './rebase.ts'
import { redact } from './redact.ts'
import { locked } from './run.ts'
import { factsIn, INDEX, isArchive, readStore, type Store, textOf } from './store.ts'

// Enough of a deleted note for the model to know it again.
const LINES_KEPT_OUT = 3

function lostLines({ before, after }: Edit): string[] {
  const left = new Set(linesOf(after ?? '').map((line) => line.trim()))
  return linesOf(before ?? '').filter((line) => line.trim() && !left.has(line.trim()))
}

/** Compares a store with how dream left it. What is missing is journalled, and is not learned again from old words. */
export function notice({ dir, project, original, readOnly }: Store): string[] {
  const { files } = snapshotOf(dir)
  const changed = Object.keys(files).filter(
    (file) => files[file] !== original.get(file) && !(readOnly.has(file) && !original.has(file)),
  )
  const all = changed.map((file) => ({ file, before: files[file], after: original.get(file) ?? null }))
  const edits = all.filter((edit) => lostLines(edit).length)
  const notes = edits.map((edit) =>
    edit.after === null ? `${edit.file} was deleted` : `${edit.file} lost ${count(lostLines(edit).length, 'line')}`,
  )
  if (edits.length) {
    const present = new Set([...original.values()].flatMap((text) => factsIn(text).map((line) => gist(line.text))))
    const known = new Map(
      learned().flatMap((one) => (one.dir === dir ? [[gist(one.text), one.evidence] as const] : [])),
    )
    const removed: Parameters<typeof keepOut>[0] = []
    for (const { file, before } of edits) {
      // Words typed after the removal are a change of mind, so it is dated as closely as the disk allows.
      const stat = [path.join(dir, file), dir].map((name) => fs.statSync(name, { throwIfNoEntry: false })).find(Boolean)
      const texts = factsIn(before)
        .map(({ text }) => bare(text))
        .filter((text) => !present.has(gist(text)))
        .filter((text, n) => n < LINES_KEPT_OUT || known.has(gist(text)))
      const time = stat?.mtime.toISOString()
      for (const text of texts)
        removed.push({
          why: 'deleted',
          dir,
          time,
          text: clip(redact(text), 600),
          evidence: known.get(gist(text)) ?? [],
        })
    }
    keepOut(removed)
    recordOthers({ dir, project, notes, edits, done: true })
  }
  if (changed.length || [...original.keys()].some((file) => !(file in files)))
    updateSnapshot(dir, { files: Object.fromEntries(original) })
  return notes
}

function restore(name: string, only?: string): { dir: string; file: string; diff: string } {
  for (const place of allPlaces(only)) if (Object.keys(snapshotOf(place.dir).files).length) notice(readStore(place))
  const isNamed = (dir: string, { file }: Edit): boolean =>
    file === name || path.join(dir, file) === path.resolve(expand(name))
  const losses = history().flatMap(({ label, steps }) =>
    steps
      .filter((step) => !step.outside && (!only || step.project === projectOf(only)))
      .flatMap((step) =>
        step.edits
          .filter((edit) => isNamed(step.dir, edit) && (label === OTHERS || edit.after === null))
          .map((edit) => ({ ...step, edit })),
      )
      .filter(({ dir, edit }) => lostLines({ ...edit, after: readText(path.join(dir, edit.file)) }).length),
  )
  const here = losses.filter(({ project }) => project === projectOf('.'))
  const [loss, ...others] = here.length ? here : losses
  if (!loss) throw new Error(`Nothing on record is missing from ${name}. \`dream.ts history\` lists what was removed.`)
  if (others.some(({ dir }) => dir !== loss.dir))
    throw new Error(`Several stores lost text from ${name}. Give its full path, or --project.`)
  const { dir, project, edit } = loss
  const store = readStore({ dir, project })
  const [before, after, now] = [edit.before, edit.after, textOf(store, edit.file)].map((text) =>
    frontmatter(text ?? ''),
  )
  const text = store.files.has(edit.file)
    ? now.head + rebase(after.body, before.body, now.body, true).text
    : (edit.before ?? '')
  store.files.set(edit.file, text)
  if (edit.file !== INDEX && !isArchive(edit.file)) index(store, edit.file)
  const { edits, moved } = conclude(store)
  commit({ dir, project, notes: [`Restored ${edit.file}`, ...moved], edits })
  const back = new Set(factsIn(text).map((line) => gist(line.text)))
  keepOut([], (verdict) => verdict.dir === dir && verdict.why !== 'rejected' && back.has(gist(verdict.text)))
  say(
    edits.length
      ? `${colored(patch(edits))}\nRestored ${tilde(path.join(dir, edit.file))} (run ${thisRun().id}).`
      : `Only the frontmatter of ${name} differs. \`dream.ts history\` shows it.`,
  )
  return { dir, file: edit.file, diff: patch(edits) }
}

export const command = script(
  import.meta.url,
  'tsx restore.ts FILE\n\nBrings back a memory file, or the lines of one, that another writer removed. What they added stays.',
  {},
  ({ words, project }) => {
    if (words.length !== 1) throw usageError('Give one memory file.')
    return locked('restore', () => restore(words[0], project))
  },
)
