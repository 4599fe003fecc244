// Brings back what another writer removed from a memory file.
// Run: tsx restore.ts FILE [--project PATH]
import path from 'node:path'
import { script, usageError } from './helpers/command.ts'
import { commit } from './helpers/journal/commit.ts'
import { colored, patch } from './helpers/journal/diffs.ts'
import { history, OTHERS } from './helpers/journal/journal.ts'
import { lostLines, notice } from './helpers/journal/other-writers.ts'
import { isLive, moved, type Transition } from './helpers/lesson.ts'
import { stands, takenBy } from './helpers/lessons/find-line.ts'
import { lessonsIn } from './helpers/lessons/ledger.ts'
import { expand, type Place, tilde } from './helpers/locations.ts'
import { conclude } from './helpers/memory/edit.ts'
import { addLine, index } from './helpers/memory/pointers.ts'
import { readStore } from './helpers/memory/read-store.ts'
import { snapshotOf } from './helpers/memory/snapshots.ts'
import { INDEX, indexLines, isArchive, type Store, textOf } from './helpers/memory/store.ts'
import { pointsAt } from './helpers/memory/store-links.ts'
import { locked } from './helpers/night/frame.ts'
import { phrase } from './helpers/phrases.ts'
import { allPlaces } from './helpers/projects/places.ts'
import { projectOf } from './helpers/projects/projects.ts'
import type { Run } from './helpers/run.ts'
import { commandLine } from './helpers/shell.ts'
import type { Edit } from './helpers/steps.ts'
import { isPointer } from './helpers/text/links.ts'
import { frontmatter } from './helpers/text/markdown.ts'
import { rebase } from './helpers/text/rebase.ts'

/** An edit that took text out of a file, where some of that text is still missing. */
type Loss = Place & { edit: Edit }

function restore(run: Run, name: string): { dir: string; file: string; diff: string } {
  noticeOtherWriters(run)
  const { dir, project, edit } = findLoss(run, name)
  const { file } = edit
  const store = readStore(run, { dir, project })
  const text = restoredText(store, edit)
  store.files.set(file, text)
  restorePointer(run, store, file)

  const { edits, moved: fittingNotes } = conclude(store)
  const lessons = revivedLessons(run, dir, file, text)
  commit(run, { dir, project, notes: [phrase`Restored ${file}`, ...fittingNotes], edits, lessons })

  const diff = patch(edits)
  if (edits.length) run.say(`${colored(diff)}\nRestored ${tilde(path.join(dir, file))} (run ${run.entry.id}).`)
  else run.say(`Only the frontmatter of ${name} differs. \`${commandLine('history')}\` shows it.`)
  return { dir, file, diff }
}

/** What was removed since dream last looked is not in the journal yet. */
function noticeOtherWriters(run: Run): void {
  for (const place of allPlaces(run, run.project)) {
    const wasSeen = Object.keys(snapshotOf(run, place.dir).files).length > 0
    if (wasSeen) notice(run, readStore(run, place))
  }
}

/** The newest loss from the file. If several stores have a file of that name, the current project's is meant. */
function findLoss(run: Run, name: string): Loss {
  const losses = lossesFrom(run, name)
  const here = losses.filter(({ project }) => project === projectOf(run, '.'))
  const [loss, ...older] = here.length ? here : losses
  if (!loss)
    throw new Error(`Nothing on record is missing from ${name}. \`${commandLine('history')}\` lists what was removed.`)
  if (older.some(({ dir }) => dir !== loss.dir))
    throw new Error(`Several stores lost text from ${name}. Give its full path, or --project.`)
  return loss
}

/** `name` is a file's name in its store, or its path. The newest loss comes first. */
function lossesFrom(run: Run, name: string): Loss[] {
  const losses: Loss[] = []
  for (const { label, steps } of history(run)) {
    for (const { dir, project, edits, outside } of steps) {
      if (outside || (run.project && project !== projectOf(run, run.project))) continue
      for (const edit of edits) {
        const file = path.join(dir, edit.file)
        if (edit.file !== name && file !== path.resolve(expand(name))) continue
        // Of dream's own edits, only the removal of a whole file counts. `undo` takes back the others.
        if (label !== OTHERS && edit.after !== null) continue
        const stillMissing = lostLines({ ...edit, after: run.read(file) })
        if (stillMissing.length) losses.push({ dir, project, edit })
      }
    }
  }
  return losses
}

/** A file that is gone comes back whole. One that is there keeps its frontmatter and all that was added to it. */
function restoredText(store: Store, edit: Edit): string {
  if (!store.files.has(edit.file)) return edit.before ?? ''
  const before = frontmatter(edit.before ?? '')
  const after = frontmatter(edit.after ?? '')
  const now = frontmatter(textOf(store, edit.file))
  return now.head + rebase(after.body, before.body, now.body, true).text
}

/** The file's line in the index comes back as it was, whoever took it out. If it never had one, it gets a new one. */
function restorePointer(run: Run, store: Store, file: string): void {
  const pointsAtFile = (line: string): boolean => pointsAt(store, line).includes(file)
  const steps = history(run).flatMap((entry) => entry.steps.filter(({ dir }) => dir === store.dir))
  const indexEdits = steps.flatMap(({ edits }) => edits.filter((edit) => edit.file === INDEX))
  const removedLines = indexEdits.flatMap((edit) => lostLines(edit))
  const oldPointer = removedLines.find((line) => isPointer(line) && pointsAtFile(line))
  const isListed = indexLines(store).some(({ text }) => pointsAtFile(text))
  if (oldPointer && !isListed) addLine(store, oldPointer.trimEnd())
  if (file !== INDEX && !isArchive(file)) index(store, file)
}

/** The lessons that the restored text holds again count as saved again, unless the person rejected them. */
function revivedLessons(run: Run, dir: string, file: string, text: string): Transition[] {
  const lessons = lessonsIn(run, dir)
  const taken = takenBy(lessons)
  return lessons.flatMap((before) => {
    if (isLive(before) || before.why === 'rejected') return []
    const wasInFile = (before.file ?? file) === file
    if (!wasInFile || !stands(text, before, taken)) return []
    return { before, after: { ...moved(before, 'saved', run.time()), file } }
  })
}

const about = 'Brings back a memory file, or the lines of one, that another writer removed. What they added stays.'
export const command = script(import.meta.url, { about, takes: '[file]' }, (run, { words }) => {
  if (words.length !== 1) throw usageError('Give one memory file.')
  return locked(run, 'restore', () => restore(run, words[0]))
})
