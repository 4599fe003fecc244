// Offers to follow a project that has moved, and does it: memory, lessons, guards and review items.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { chore } from '../changes.ts'
import { isForGood } from '../lesson.ts'
import { readGuards } from '../lessons/guards.ts'
import { ledger, saveLessons } from '../lessons/ledger.ts'
import { type Move, statePath, tilde } from '../locations.ts'
import { readStore } from '../memory/read-store.ts'
import { backUp } from '../memory/snapshots.ts'
import { within } from '../paths.js'
import { type Phrase, phrase } from '../phrases.ts'
import { isExcluded } from '../projects/exclusions.ts'
import { successorOf, updateIdentities } from '../projects/identity.ts'
import { MOVES, moves, relocated } from '../projects/move-log.ts'
import { knownProjects, rememberProjects } from '../projects/projects.ts'
import { enqueue, idOf, settle } from '../review/queue.ts'
import { type Item, readQueue } from '../review/review-items.ts'
import { forReview } from '../review/waiting.ts'
import type { Run } from '../run.ts'
import { hash } from '../text/text.ts'
import { commit, commitGuards } from './commit.ts'
import { moveOf, moveSteps } from './moves.ts'
import { notice } from './other-writers.ts'

// This is the key of the chore that offers to archive the notes of a project whose folder is gone.
const ARCHIVE_OFFER = 'vanished'

/** Puts a move up for review for each project whose folder is gone, if the same project has appeared elsewhere. */
export function offerMoves(run: Run): void {
  const projects = knownProjects(run).filter((project) => !isExcluded(run, project))
  const identities = updateIdentities(run, projects)
  withdraw(run, ({ op }) => op.op === 'move' && !stillStands(op))

  const alreadyMoved = movedProjects(run)
  for (const project of Object.keys(identities)) {
    if (fs.existsSync(project) || alreadyMoved.includes(project) || isExcluded(run, project)) continue
    const successor = successorOf(identities, project, projects)
    const found = successor && moveOf(run, project, successor)
    if (found) offer(run, found)
  }
}

/** Whether a move still makes sense. Since the offer, the folder may have been moved back, or moved again. */
export const stillStands = ({ from, to }: Move): boolean => !fs.existsSync(from.project) && fs.existsSync(to.project)

const movedProjects = (run: Run): string[] => moves(run).map(({ from }) => from.project)

/** Takes the matching items out of review. */
function withdraw(run: Run, matches: (item: Item) => boolean): void {
  const items = readQueue(run).items.filter(matches)
  const ids = items.map(({ id }) => id)
  settle(run, ids)
}

function offer(run: Run, { from, to }: Move): void {
  const lessons = ledger(run).filter(({ dir }) => dir === from.dir)
  if (!lessons.length && !fs.existsSync(from.dir)) return
  const label = phrase`Move the memory and lessons of ${tilde(from.project)} to ${tilde(to.project)}`
  const reason = phrase`the folder is gone, and the same project has appeared there`
  const [item] = enqueue(run, to, [chore({ op: 'move', from, to }, label, reason)])
  if (!item) return
  run.say(forReview(item))

  // What the person rejected or had forgotten must not be learned in the new place while the offer waits.
  const refused = from.dir === to.dir ? [] : lessons.filter(isForGood)
  const copies = refused.map((lesson) => {
    const id = hash(lesson.id, to.dir).slice(0, 8)
    return { ...relocated(lesson, { from, to }), id }
  })
  saveLessons(run, copies)
  withdraw(run, ({ dir, key }) => dir === from.dir && key === ARCHIVE_OFFER)
}

/** The moves for projects that were in an older home folder, and are at the same place within this one. */
export function homeMoves(run: Run, oldHome: string): Move[] {
  const alreadyMoved = movedProjects(run)
  const found: Move[] = []
  for (const project of knownProjects(run)) {
    if (!within(oldHome, project) || alreadyMoved.includes(project)) continue
    const here = path.join(os.homedir(), path.relative(oldHome, project))
    if (!fs.existsSync(here) || isExcluded(run, here)) continue
    const possible = moveOf(run, project, here)
    if (possible) found.push(possible)
  }
  return found
}

/** Carries out a move. Returns what it did, for the report. */
export function move(run: Run, { from, to }: Move): Phrase[] {
  // Undo can take one line out of a file that existed before the run, but a file that the run made only goes whole.
  if (run.read(statePath(MOVES)) === null) run.save(statePath(MOVES), '')
  const target = readStore(run, to)
  notice(run, target)
  backUp(run, target)
  const steps = moveSteps(run, { from, to })
  for (const step of steps) commit(run, step)

  const guards = readGuards(run).filter(({ project }) => project === from.project)
  if (guards.length) commitGuards(run, relocated(guards, { from, to }))
  moveReviewItems(run, { from, to })
  rememberProjects(run, { [to.project]: to.project })
  withdraw(run, (item) => isOfferAbout(from.dir, item))
  return steps.flatMap(({ notes }) => notes)
}

function moveReviewItems(run: Run, { from, to }: Move): void {
  const queue = readQueue(run)
  const items = queue.items.map((item) => {
    const follows = item.dir === from.dir && item.op.op !== 'move'
    return follows ? relocated(item, { from, to }) : item
  })
  run.saveState('queue.json', { ...queue, items })
}

/** Whether an item offers to move or to archive the memory in `oldDir`. */
function isOfferAbout(oldDir: string, { id, op, key }: Item): boolean {
  if (op.op === 'move' && op.from.dir === oldDir) return true
  // The item's own `dir` has been moved by now, so only its id still tells which folder it was made for.
  return key === ARCHIVE_OFFER && id === idOf(oldDir, { op, key, text: '', evidence: [] })
}
