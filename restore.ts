// Brings back what another writer removed from a memory file.
// Run: tsx restore.ts FILE [--project PATH]
import path from 'node:path'
import { script, usageError } from './helpers/command.ts'
import { commit } from './helpers/commit.ts'
import { colored, patch } from './helpers/diffs.ts'
import { conclude } from './helpers/edit.ts'
import { stands, takenBy } from './helpers/find-line.ts'
import { locked } from './helpers/frame.ts'
import { history, OTHERS } from './helpers/journal.ts'
import { lessonsIn } from './helpers/ledger.ts'
import { isLive, type Lesson, moved } from './helpers/lessons.ts'
import { isPointer } from './helpers/links.ts'
import { expand, tilde } from './helpers/locations.ts'
import { frontmatter } from './helpers/markdown.ts'
import { lostLines, notice } from './helpers/other-writers.ts'
import { phrase } from './helpers/phrases.ts'
import { allPlaces } from './helpers/places.ts'
import { addLine, index } from './helpers/pointers.ts'
import { projectOf } from './helpers/projects.ts'
import { readStore } from './helpers/read-store.ts'
import { rebase } from './helpers/rebase.ts'
import type { Run } from './helpers/run.ts'
import { commandLine } from './helpers/shell.ts'
import { snapshotOf } from './helpers/snapshots.ts'
import type { Edit } from './helpers/steps.ts'
import { INDEX, indexLines, isArchive, textOf } from './helpers/store.ts'
import { pointsAt } from './helpers/store-links.ts'

function restore(run: Run, name: string): { dir: string; file: string; diff: string } {
  for (const place of allPlaces(run, run.project))
    if (Object.keys(snapshotOf(run, place.dir).files).length) notice(run, readStore(run, place))
  const isNamed = (dir: string, { file }: Edit): boolean =>
    file === name || path.join(dir, file) === path.resolve(expand(name))
  const losses = history(run).flatMap(({ label, steps }) =>
    steps
      .filter((step) => !step.outside && (!run.project || step.project === projectOf(run, run.project)))
      .flatMap((step) =>
        step.edits
          .filter((edit) => isNamed(step.dir, edit) && (label === OTHERS || edit.after === null))
          .map((edit) => ({ ...step, edit })),
      )
      .filter(({ dir, edit }) => lostLines({ ...edit, after: run.read(path.join(dir, edit.file)) }).length),
  )
  const here = losses.filter(({ project }) => project === projectOf(run, '.'))
  const [loss, ...others] = here.length ? here : losses
  if (!loss)
    throw new Error(`Nothing on record is missing from ${name}. \`${commandLine('history')}\` lists what was removed.`)
  if (others.some(({ dir }) => dir !== loss.dir))
    throw new Error(`Several stores lost text from ${name}. Give its full path, or --project.`)
  const { dir, project, edit } = loss
  const store = readStore(run, { dir, project })
  const [before, after, now] = [edit.before, edit.after, textOf(store, edit.file)].map((text) =>
    frontmatter(text ?? ''),
  )
  const text = store.files.has(edit.file)
    ? now.head + rebase(after.body, before.body, now.body, true).text
    : (edit.before ?? '')
  store.files.set(edit.file, text)
  const isPointed = (text: string): boolean => pointsAt(store, text).includes(edit.file)
  // Its line comes back as it was, whoever took that out.
  const indexes = history(run).flatMap(({ steps }) => steps.flatMap((step) => (step.dir === dir ? step.edits : [])))
  const line = indexes
    .flatMap((one) => (one.file === INDEX ? lostLines(one) : []))
    .find((one) => isPointer(one) && isPointed(one))
  if (line && !indexLines(store).some(({ text }) => isPointed(text))) addLine(store, line.trimEnd())
  if (edit.file !== INDEX && !isArchive(edit.file)) index(store, edit.file)
  const { edits, moved: fitted } = conclude(store)
  const all = lessonsIn(run, dir)
  const taken = takenBy(all)
  const wasHere = (one: Lesson): boolean =>
    !isLive(one) && one.why !== 'rejected' && (one.file ?? edit.file) === edit.file
  const lessons = all
    .filter((one) => wasHere(one) && stands(text, one, taken))
    .map((before) => ({ before, after: { ...moved(before, 'saved', run.time()), file: edit.file } }))
  commit(run, { dir, project, notes: [phrase`Restored ${edit.file}`, ...fitted], edits, lessons })
  run.say(
    edits.length
      ? `${colored(patch(edits))}\nRestored ${tilde(path.join(dir, edit.file))} (run ${run.entry.id}).`
      : `Only the frontmatter of ${name} differs. \`${commandLine('history')}\` shows it.`,
  )
  return { dir, file: edit.file, diff: patch(edits) }
}

const about = 'Brings back a memory file, or the lines of one, that another writer removed. What they added stays.'
export const command = script(import.meta.url, { about, takes: '[file]' }, (run, { words }) => {
  if (words.length !== 1) throw usageError('Give one memory file.')
  return locked(run, 'restore', () => restore(run, words[0]))
})
