// Works out the edits that let memory and lessons follow a project whose folder has moved. It writes nothing.
import fs from 'node:fs'
import path from 'node:path'
import { walk } from '../disk.ts'
import { joined, moved, saysSame, type Transition } from '../lesson.ts'
import { ledger } from '../lessons/ledger.ts'
import { type Move, statePath, tilde } from '../locations.ts'
import { conclude, replaced } from '../memory/edit.ts'
import { freeName } from '../memory/notes.ts'
import { readStore } from '../memory/read-store.ts'
import { isListOrArchive, type Store, textOf } from '../memory/store.ts'
import { within } from '../paths.js'
import { phrase } from '../phrases.ts'
import { isThere } from '../projects/claude-md.ts'
import { isLink, memoryDir } from '../projects/memory-dir.ts'
import { MOVES, relocated } from '../projects/move-log.ts'
import type { Run } from '../run.ts'
import type { Carried, Edit, Step } from '../steps.ts'
import { append } from '../text/line-edits.ts'
import { linesOf } from '../text/text.ts'

/** Texts by file name. */
type Files = Map<string, string>
/** New file names by old ones. */
type Renames = Map<string, string>

/** Returns undefined if either project has no memory folder, as when memory is turned off. */
export function moveOf(run: Run, oldProject: string, newProject: string): Move | undefined {
  // The project's settings have moved with it, so only the ledger knows where they used to put its memory.
  const lastLesson = ledger(run).findLast(({ project }) => project === oldProject)
  const oldDir = lastLesson?.dir ?? memoryDir(run, oldProject)
  const newDir = memoryDir(run, newProject)
  if (!oldDir || !newDir) return undefined
  return { from: { project: oldProject, dir: oldDir }, to: { project: newProject, dir: newDir } }
}

/** Memory is written to the new place before it leaves the old one, so a move that is cut short loses nothing. */
export function moveSteps(run: Run, { from, to }: Move): Step[] {
  const target = readStore(run, to)
  const files = filesToMove(run, { from, to })
  const renames = renamesFor(files, target)
  const carried = othersToCarry({ from, to }, files, target, renames)
  copyInto(target, files, renames)
  const { edits, moved: fitNotes } = conclude(target)
  const arrive: Step = { ...to, notes: fitNotes, edits }

  const deletions = [...files].map(([file, text]) => ({ file, before: text, after: null }))
  const leave: Step = { ...from, notes: [], edits: deletions, carried }

  const lessons = lessonTransitions(run, { from, to }, renames)
  const record: Step = {
    dir: statePath(),
    project: to.project,
    outside: true,
    notes: [phrase`Moved the memory and lessons of ${tilde(from.project)} to ${tilde(to.project)}`],
    edits: [logEdit(run, { from, to })],
    lessons,
  }
  return [arrive, leave, record]
}

function filesToMove(run: Run, { from, to }: Move): Files {
  if (from.dir === to.dir || !fs.existsSync(from.dir)) return new Map()
  const source = readStore(run, { dir: from.dir, project: null })
  return new Map([...source.files].filter(([name]) => !source.readOnly.has(name)))
}

/** A note gets a new name if the new place has a different note under its old one. */
function renamesFor(files: Files, target: Store): Renames {
  const renames: Renames = new Map()
  for (const [name, text] of files) {
    const clashes = target.files.has(name) && textOf(target, name) !== text
    // When both places have a list, the two are joined. Any other file is renamed.
    if (!clashes || isListOrArchive(name)) continue
    const stem = name.replace(/\.md$/i, '')
    renames.set(name, freeName(target, `${stem}_moved`))
  }
  return renames
}

/** The store's files that dream does not edit. One whose name is taken gets a new one, which is added to `renames`. */
function othersToCarry({ from, to }: Move, notes: Files, target: Store, renames: Renames): Carried[] {
  // A folder that is not called "memory" may be a project's own, and hold anything.
  if (from.dir === to.dir || path.basename(from.dir) !== 'memory') return []
  return walk(from.dir)
    .filter((name) => !notes.has(name))
    .map((name) => {
      const isTaken = isThere(path.join(to.dir, name))
      if (isTaken && name.endsWith('.md')) renames.set(name, freeName(target, `${name.slice(0, -3)}_moved`))
      const file = { from: path.join(from.dir, name), to: path.join(to.dir, renames.get(name) ?? name) }
      if (!isLink(file.from)) return file
      const written = fs.readlinkSync(file.from)
      const linked = path.resolve(path.dirname(file.from), written)
      // A file in the project's folder has moved with that folder.
      const linkedNow = within(from.project, linked) ? to.project + linked.slice(from.project.length) : linked
      return { ...file, link: { from: written, to: linkedNow } }
    })
}

/** What the new place holds already is never overwritten. */
function copyInto(target: Store, files: Files, renames: Renames): void {
  for (const [oldName, oldText] of files) {
    const name = renames.get(oldName) ?? oldName
    const text = replaced(oldText, [...renames])
    const existing = target.files.get(name)
    if (existing === undefined) target.files.set(name, text)
    else if (isListOrArchive(oldName)) target.files.set(name, append(existing, ...missingLines(text, existing)))
  }
}

function missingLines(incoming: string, existing: string): string[] {
  const trimmedLines = (text: string): string[] => linesOf(text).map((line) => line.trimEnd())
  const present = new Set(trimmedLines(existing))
  return trimmedLines(incoming).filter((line) => line && !present.has(line))
}

function lessonTransitions(run: Run, move: Move, renames: Renames): Transition[] {
  const { from, to } = move
  const all = ledger(run)
  // If the memory folder stays the same, other projects may share it, and their lessons do not move.
  const moving = all.filter(({ dir, project }) => dir === from.dir && (from.dir !== to.dir || project === from.project))
  const alreadyThere = all.filter((lesson) => lesson.dir === to.dir && !moving.includes(lesson))

  const transitions: Transition[] = []
  for (const before of moving) {
    const after = relocated(before, move)
    if (before.file && !path.isAbsolute(before.file)) after.file = renames.get(before.file) ?? before.file
    // While the offer waited, the same lesson may have been learned in the new place. Its quotes join this one's.
    const twins = alreadyThere.filter((lesson) => lesson.status === before.status && saysSame(lesson, before))
    after.evidence = joined(after.evidence, ...twins.map((twin) => twin.evidence))
    transitions.push({ before, after })
    for (const twin of twins) transitions.push({ before: twin, after: moved(twin, 'superseded', run.time()) })
  }
  return transitions
}

function logEdit(run: Run, { from, to }: Move): Edit {
  const before = run.read(statePath(MOVES))
  const line = JSON.stringify({ from, to, run: run.entry.id, time: run.time() })
  return { file: MOVES, before, after: append(before ?? '', line) }
}
