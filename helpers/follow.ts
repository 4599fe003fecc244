// Offers to follow a project that has moved, and does it: memory, lessons, consent and guards.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { chore } from './changes.ts'
import { commit, commitGuards } from './commit.ts'
import { readGuards } from './guards.ts'
import { ledger, saveLessons } from './ledger.ts'
import { isForGood } from './lessons.ts'
import { type Move, statePath, tilde } from './locations.ts'
import { type Identity, marksOf, moveOf, moveSteps } from './moves.ts'
import { notice } from './other-writers.ts'
import { within } from './paths.js'
import { type Phrase, phrase } from './phrases.ts'
import { isExcluded, knownProjects, MOVES, moves, relocated, rememberProjects } from './projects.ts'
import { enqueue, idOf, settle } from './queue.ts'
import { readQueue } from './review-items.ts'
import type { Run } from './run.ts'
import { backUp } from './snapshots.ts'
import { readStore } from './store.ts'
import { hash } from './text.ts'
import { forReview } from './waiting.ts'

/** Notes each project that is new. One that is gone, and whose like has appeared since, is offered for a move. */
export function offerMoves(run: Run): void {
  const { known } = run.readState('identities.json', { known: {} as Record<string, Identity> })
  const roots = knownProjects(run).filter((root) => !isExcluded(run, root))
  // A repository gets its first commit some time after dream first sees it.
  const isDue = (root: string): boolean => !known[root] || (known[root].marks.length < 3 && Boolean(run.isActive))
  const fresh = roots.filter((root) => isDue(root) && fs.existsSync(root))
  const alike = (root: string): string[] =>
    Object.keys(known).filter(
      (other) => other !== root && known[other].marks.some((mark) => known[root].marks.includes(mark)),
    )
  for (const root of fresh) known[root] = { twins: known[root]?.twins ?? [], marks: marksOf(root) }
  for (const root of fresh)
    known[root].twins = [...new Set([...known[root].twins, ...alike(root).filter((other) => fs.existsSync(other))])]
  if (fresh.length) run.saveState('identities.json', { known })
  settle(
    run,
    readQueue(run).items.flatMap(({ id, op }) => (op.op === 'move' && !stillStands(op) ? id : [])),
  )
  const done = moves(run).map(({ from }) => from.project)
  for (const old of Object.keys(known).filter(
    (root) => !fs.existsSync(root) && !done.includes(root) && !isExcluded(run, root),
  )) {
    const isClone = (other: string): boolean => known[other].twins.includes(old) || known[old].twins.includes(other)
    const heir = alike(old).find((other) => roots.includes(other) && fs.existsSync(other) && !isClone(other))
    const found = heir && moveOf(run, old, heir)
    if (found) offer(run, found)
  }
}

/** The folder may have been moved back, or on, since the offer. */
export const stillStands = ({ from, to }: Move): boolean => !fs.existsSync(from.project) && fs.existsSync(to.project)

function offer(run: Run, { from, to }: Move): void {
  const own = ledger(run).filter(({ dir }) => dir === from.dir)
  if (!own.length && !fs.existsSync(from.dir)) return
  const label = phrase`Move the memory and lessons of ${tilde(from.project)} to ${tilde(to.project)}`
  const [item] = enqueue(run, to, [
    chore({ op: 'move', from, to }, label, phrase`the folder is gone, and the same project has appeared there`),
  ])
  if (!item) return
  run.say(forReview(item))
  // What was forgotten stays out while the offer waits, and the offer to archive the old notes makes way for it.
  const barred = from.dir === to.dir ? [] : own.filter(isForGood)
  saveLessons(
    run,
    barred.map((one) => ({ ...relocated(one, { from, to }), id: hash(one.id, to.dir).slice(0, 8) })),
  )
  settle(
    run,
    readQueue(run).items.flatMap(({ id, dir, key }) => (dir === from.dir && key === 'vanished' ? id : [])),
  )
}

/** The projects of an older home folder that are in the same place in this one. */
export function homeMoves(run: Run, home: string): Move[] {
  const done = moves(run).map(({ from }) => from.project)
  const roots = knownProjects(run).filter((root) => within(home, root) && !done.includes(root))
  return roots.flatMap((root) => {
    const here = path.join(os.homedir(), path.relative(home, root))
    return (fs.existsSync(here) && !isExcluded(run, here) && moveOf(run, root, here)) || []
  })
}

/** Returns what was done. */
export function move(run: Run, { from, to }: Move): Phrase[] {
  // Undo takes lines out of a file, but a file that its run made only whole.
  if (run.read(statePath(MOVES)) === null) run.save(statePath(MOVES), '')
  const target = readStore(run, to)
  notice(run, target)
  backUp(run, target)
  const steps = moveSteps(run, { from, to })
  for (const step of steps) commit(run, step)
  const guards = readGuards(run).filter(({ project }) => project === from.project)
  if (guards.length) commitGuards(run, relocated(guards, { from, to }))
  const queue = readQueue(run)
  const items = queue.items.map((item) =>
    item.dir === from.dir && item.op.op !== 'move' ? relocated(item, { from, to }) : item,
  )
  run.saveState('queue.json', { ...queue, items })
  rememberProjects(run, { [to.project]: to.project })
  settle(
    run,
    items.flatMap(({ id, op, key }) =>
      (op.op === 'move' && op.from.dir === from.dir) ||
      (key === 'vanished' && id === idOf(from.dir, { op, key, text: '', evidence: [] }))
        ? id
        : [],
    ),
  )
  return steps.flatMap(({ notes }) => notes)
}
