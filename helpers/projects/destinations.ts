// The files outside memory that a lesson can be put in. Each is one row of this table.
// The diff, the checks, the journal and `undo` work from the row, so a new destination needs no operation of its own.

import path from 'node:path'
import { claudePath } from '../locations.ts'
import { within } from '../paths.js'
import { claudeMdOf } from './claude-md.ts'
import { globalClaudeMd } from './instructions.ts'

export type Destination = {
  /** The file for a lesson of this project. Undefined if the destination needs a project, and the lesson has none. */
  fileOf: (project: string | null) => string | undefined
  /** Other people read the file, so a rule there must be for the whole team and name nothing personal. */
  isShared: boolean
}

/** The rules file that dream keeps for the person. Claude Code loads it in every project. */
export const everywhereFile = (): string => claudePath('rules/dream.md')

export const DESTINATIONS = {
  everywhere: { fileOf: everywhereFile, isShared: false },
  'claude-md': { fileOf: (project) => (project ? claudeMdOf(project) : undefined), isShared: true },
  global: { fileOf: () => globalClaudeMd(), isShared: false },
} satisfies Record<string, Destination>

export type DestinationName = keyof typeof DESTINATIONS

/** The places that a person can name. */
export const PLACES = ['memory', 'everywhere', 'team', 'agents'] as const
export type PlaceName = (typeof PLACES)[number]

/** The place of any instruction file, by whom it reaches. So a project's CLAUDE.md counts as `team`. */
export function placeOfFile(file: string): PlaceName {
  if (file === globalClaudeMd() || within(claudePath('rules'), file)) return 'everywhere'
  if (path.basename(file) === 'AGENTS.md') return 'agents'
  return path.basename(file) === 'CLAUDE.local.md' ? 'memory' : 'team'
}
