// The places that a lesson can be put in. Each is one row of this table.
// The diff, the checks, the journal and `undo` work from the row, so a new place needs no operation of its own.

import path from 'node:path'
import { claudePath } from '../locations.ts'
import { within } from '../paths.js'
import { claudeMdOf } from './claude-md.ts'
import { globalClaudeMd } from './instructions.ts'

export type Destination = {
  /**
   * The instruction file for a lesson, from the top folder of a checkout and a file name that is the lesson's own.
   * Undefined for memory, and if the place needs a project and the lesson has none.
   */
  fileOf: (top: string | null, ownName?: string) => string | undefined
  /** Other people read the file, so a rule there must be for the whole team and name nothing personal. */
  isShared: boolean
  /** Whom a lesson there reaches. A row that has this is one that `lessons add` and `lessons move` offer. */
  reaches?: string
  /** It holds in every project. */
  isForAll?: boolean
  /** Each lesson has a file of its own, whose frontmatter can limit it to some paths. */
  hasOwnFile?: boolean
  /** The file is for other readers too. Where Claude does not load it, the lesson also stays in memory. */
  mayNotLoad?: boolean
}

/** The rules file that dream keeps for the person. Claude Code loads it in every project. */
export const everywhereFile = (): string => claudePath('rules/dream.md')

const inCheckout = (top: string | null, name: string): string | undefined => (top ? path.join(top, name) : undefined)

export const DESTINATIONS = {
  memory: { fileOf: () => undefined, isShared: false, reaches: 'you, in this project' },
  everywhere: { fileOf: everywhereFile, isShared: false, reaches: 'you, in every project', isForAll: true },
  team: {
    fileOf: (top, ownName) => inCheckout(top, `.claude/rules/${ownName}`),
    isShared: true,
    reaches: 'everyone who has the repository',
    hasOwnFile: true,
  },
  agents: {
    fileOf: (top) => inCheckout(top, 'AGENTS.md'),
    isShared: true,
    reaches: 'other coding agents too',
    mayNotLoad: true,
  },
  'claude-md': { fileOf: (top) => (top ? claudeMdOf(top) : undefined), isShared: true },
  global: { fileOf: () => globalClaudeMd(), isShared: false, isForAll: true },
} satisfies Record<string, Destination>

export type DestinationName = keyof typeof DESTINATIONS
export const destination = (name: DestinationName): Destination => DESTINATIONS[name]

/** The places that a person can name. */
export const PLACES = (Object.keys(DESTINATIONS) as DestinationName[]).filter((name) => destination(name).reaches)
export type PlaceName = Exclude<DestinationName, 'claude-md' | 'global'>

/** The place of any instruction file, by whom it reaches. So a project's CLAUDE.md counts as `team`. */
export function placeOfFile(file: string): PlaceName {
  if (file === globalClaudeMd() || within(claudePath('rules'), file)) return 'everywhere'
  const top = path.dirname(file)
  const named = PLACES.find((name) => destination(name).fileOf(top) === file)
  if (named) return named as PlaceName
  return path.basename(file) === 'CLAUDE.local.md' ? 'memory' : 'team'
}
