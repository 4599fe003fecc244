// Reads moves.jsonl, the record of projects whose memory followed them to a new folder, and applies a move to paths.
import fs from 'node:fs'
import { claudePath, type Move, statePath } from '../locations.ts'
import { within } from '../paths.js'
import type { Run } from '../run.ts'
import { linesOf } from '../text/text.ts'

const PATH_KEYS = ['dir', 'project', 'file']

export const MOVES = 'moves.jsonl'
/** A move that the person accepted, with the id of the run that made it. */
export type RecordedMove = Move & { run: string; time: string }

/**
 * The moves that the person accepted, oldest first. Each has its own line, so that undoing its run takes one back.
 * A damaged line stops the command. Skipping it would make dream look for that project's memory in the old place.
 */
export function moves(run: Run): RecordedMove[] {
  const file = statePath(MOVES)
  const lines = linesOf(run.read(file) ?? '')
  const recorded: RecordedMove[] = []
  for (const [index, line] of lines.entries()) {
    // Trimming also removes the byte order mark that some editors add.
    const json = line.trim()
    if (!json) continue
    const move = parseMove(json)
    if (!move) throw new Error(`${file}, line ${index + 1}: this is not the record of a move. Fix or remove it.`)
    recorded.push(move)
  }
  return recorded
}

/** Returns undefined for text that is not JSON, and for JSON that lacks one of a move's four paths. */
function parseMove(json: string): RecordedMove | undefined {
  try {
    const move: RecordedMove = JSON.parse(json)
    const paths = [move.from.project, move.from.dir, move.to.project, move.to.dir]
    return paths.every((value) => typeof value === 'string') ? move : undefined
  } catch {
    return undefined
  }
}

/** Where a project is now. A folder that exists stays what it is, even if a project once moved away from it. */
export function afterMoves(run: Run, project: string): string {
  if (fs.existsSync(project)) return project
  let current = project
  for (const { from, to } of moves(run)) if (within(from.project, current)) current = to.project
  return current
}

/** A deep copy of any of dream's records, in which each `dir`, `project` and `file` has followed the move. */
export function relocated<T>(record: T, move: Move): T {
  return JSON.parse(JSON.stringify(record), (key, value) => {
    const isPath = PATH_KEYS.includes(key) && typeof value === 'string'
    return isPath ? movedPath(key, value, move) : value
  })
}

function movedPath(key: string, value: string, { from, to }: Move): string {
  // Only the project itself has moved. Another project inside its folder gets a move of its own.
  if (key === 'project') return value === from.project || value === from.dir ? to.project : value
  if (value === from.dir) return to.dir
  // If the project was the home folder, it held Claude's folder too, and that has not moved with it.
  const isInProject = within(from.project, value) && !within(claudePath(), value)
  return isInProject ? to.project + value.slice(from.project.length) : value
}
