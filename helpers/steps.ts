// The records of the journal. A run's entry is a list of steps, and a step is what the run did in one folder.

import type { Offered } from './changes.ts'
import type { Transition } from './lesson.ts'
import type { Place } from './locations.ts'
import type { Phrase } from './phrases.ts'

export type Edit = {
  /** Relative to the step's folder. */
  file: string
  /** Null is a file that does not exist. */
  before: string | null
  after: string | null
  /** The file starts with a byte order mark, which it gets again if it is removed and then put back. */
  bom?: boolean
}

/** A file that is moved as it is, by full paths. A `link` has what the symlink points at, in each place. */
export type Carried = { from: string; to: string; link?: { from: string; to: string } }

export type Step = Place & {
  /** What was done, a line each. */
  notes: Phrase[]
  edits: Edit[]
  carried?: Carried[]
  lessons?: Transition[]
  /** The review items that the person accepted, so that undoing a night can put them back in review. */
  ticked?: Offered[]
  /** The folder is not a memory store: it holds a CLAUDE.md, or the guards. */
  outside?: boolean
  /** It is one of the steps that change a lesson as the person asked. `undo` takes back all of them or none. */
  isTied?: boolean
  done?: boolean
  /** The run that took this step back. */
  undone?: string
}

export type JournalEntry = { id: string; time: string; day?: string; label: string; steps: Step[]; undone?: string }
