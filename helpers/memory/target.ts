// Works out what a place means for one lesson: its file, its owner in the ledger, and whether memory must have it.
import fs from 'node:fs'
import path from 'node:path'
import { allProjectsPlace, isSaved, type Lesson } from '../lesson.ts'
import { refusal } from '../lessons/own-words.ts'
import { checkoutHere, ruleFileOf } from '../lessons/place.ts'
import { claudePath, type Place, tilde } from '../locations.ts'
import { type Destination, type DestinationName, destination } from '../projects/destinations.ts'
import { wouldLoad } from '../projects/instructions.ts'
import { placeOf as memoryOf } from '../projects/memory-dir.ts'
import { isNoProject, projectOf } from '../projects/projects.ts'
import type { Run } from '../run.ts'
import { keywordsOf } from '../text/keywords.ts'
import { hash } from '../text/text.ts'
import { slugOf } from './notes.ts'

export type Target = {
  row: Destination
  /** Where the ledger keeps the lesson afterwards. */
  owner: Place
  /** The checkout whose instruction files count. Null if the person is in no project, and the lesson has none. */
  top: string | null
  /** The instruction file that gets the lesson. Undefined for memory. */
  file?: string
  isInMemory: boolean
  /** The memory of the lesson's project, or of the one in which the person is. */
  memoryHere?: Place
  /** The glob that limits a lesson's own file. */
  paths?: string
}

/** The project in which the person is, or the one that --project names. */
export function projectHere(run: Run): string | null {
  const project = projectOf(run, run.project ?? '.')
  if (run.project && !fs.existsSync(project)) throw refusal(`there is no folder ${run.project}`)
  return !run.project && isNoProject(project) ? null : project
}

export function targetFor(run: Run, lesson: Lesson, to: DestinationName, paths?: string): Target {
  const row = destination(to)
  const project = lesson.project ?? projectHere(run)
  const top = project && checkoutHere(run, project)
  const file = sameFileAs(run, lesson, row, top) ?? row.fileOf(top, ownName(lesson.text, paths))
  const isLoaded = Boolean(file) && wouldLoad(run, top ?? claudePath(), file ?? '')
  if (file && !isLoaded && !row.mayNotLoad) throw refusal(`Claude Code's settings keep ${tilde(file)} from loading`)
  const memoryHere = project ? memoryOf(run, project) : undefined
  return { row, owner: ownerOf(row, memoryHere), top, file, isInMemory: !isLoaded, memoryHere, paths }
}

function ownerOf({ isForAll }: Destination, memoryHere?: Place): Place {
  if (isForAll) return allProjectsPlace()
  if (!memoryHere) throw refusal('this folder is no project. Go to the project, or give --project PATH')
  return memoryHere
}

/** A lesson that has a file of its own in this checkout keeps the name, so that git keeps the file's history. */
function sameFileAs(run: Run, lesson: Lesson, row: Destination, top: string | null): string | undefined {
  const current = isSaved(lesson) && lesson.isPlaced ? ruleFileOf(run, lesson) : undefined
  if (!current || !row.hasOwnFile) return undefined
  return row.fileOf(top, path.basename(current)) === current ? current : undefined
}

/**
 * The subject, and then a hash of all that the file says. So teammates who share different lessons never pick one name,
 * and those who share the same lesson write the same file, which git merges.
 */
function ownName(text: string, paths = ''): string {
  const subject = slugOf(keywordsOf(text).join(' ') || text).replaceAll('_', '-')
  return `${subject}-${hash(text, paths).slice(0, 8)}.md`
}
