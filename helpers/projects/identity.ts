// Knows a project by more than its path, so that dream can tell when its folder has moved.
import fs from 'node:fs'
import { tilde } from '../locations.ts'
import type { Run } from '../run.ts'
import { gitIn } from '../shell.ts'

const FILE = 'identities.json'
const KINDS_OF_MARK = 3

/**
 * `marks` are what can stay the same in a move: the first commit, the folder's inode, and its path in the home folder.
 * `twins` are the folders that shared a mark while both existed. They are clones, so no move between them is offered.
 */
type Identity = { marks: string[]; twins: string[] }
/** The keys are the projects' paths. */
export type Identities = Record<string, Identity>

/** Records the identity of each of these projects that is new, and returns all that dream has ever recorded. */
export function updateIdentities(run: Run, projects: string[]): Identities {
  const { known } = run.readState<{ known: Identities }>(FILE, { known: {} })
  const due = projects.filter((project) => needsMarks(run, known[project]) && fs.existsSync(project))
  for (const project of due) known[project] = { twins: known[project]?.twins ?? [], marks: marksOf(project) }
  // Twins are looked for only now, because two of the new projects may be clones of each other.
  for (const project of due) {
    const present = lookalikes(known, project).filter((other) => fs.existsSync(other))
    known[project].twins = [...new Set([...known[project].twins, ...present])]
  }
  if (due.length) run.saveState(FILE, { known })
  return known
}

/** A repository may get its first commit later, so a missing mark is looked for again whenever there was new work. */
function needsMarks(run: Run, identity?: Identity): boolean {
  if (!identity) return true
  return identity.marks.length < KINDS_OF_MARK && Boolean(run.isActive)
}

/** The same for every clone of a repository, and undefined outside one. */
export function firstCommit(project: string): string | undefined {
  if (!fs.existsSync(project)) return undefined
  return gitIn(project)(['rev-list', '--max-parents=0', '--first-parent', 'HEAD'])?.[0]
}

function marksOf(project: string): string[] {
  const { ino, birthtimeMs } = fs.statSync(project)
  const commit = firstCommit(project)
  const marks = commit ? [commit] : []
  // Inode numbers are reused, so one counts only together with the time at which the folder was made.
  if (birthtimeMs) marks.push(`${ino}-${birthtimeMs}`)
  marks.push(tilde(project))
  return marks
}

/** The other projects that share a mark with this one. */
function lookalikes(known: Identities, project: string): string[] {
  const sharesMark = (other: string): boolean => known[other].marks.some((mark) => known[project].marks.includes(mark))
  return Object.keys(known).filter((other) => other !== project && sharesMark(other))
}

/** The one of `candidates` that a vanished project has most likely become. */
export function successorOf(known: Identities, vanished: string, candidates: string[]): string | undefined {
  return lookalikes(known, vanished).find((other) => {
    const isClone = known[other].twins.includes(vanished) || known[vanished].twins.includes(other)
    return candidates.includes(other) && fs.existsSync(other) && !isClone
  })
}
