// The changes that dream can make or offer. Each is plain data, so that it can wait in review and be applied later.
// To add one: describe it in `Op`. If it reaches outside a store, list it in `OUTSIDE`.
// The compiler then names the switches that must handle it.
import * as z from 'zod/v3'
import type { Place } from './locations.ts'
import { inWords, type Phrase } from './phrases.ts'

export const KINDS = ['correction', 'preference', 'decision', 'pattern', 'fact'] as const

const text = z.string()
const texts = z.array(text)
const place = z.object({ dir: text, project: text })

export const StoredPhrase = z.custom<Phrase>(
  (value) => typeof value === 'string' || (typeof value?.key === 'string' && Array.isArray(value.parts)),
)

/** Words that the person typed, as the evidence for a lesson. */
export const Quote = z.object({
  id: text,
  /** The whole sentence. */
  quote: text,
  /** The stretch that the model cited, where that is less than the sentence. */
  part: text.optional(),
  time: text,
  session: text,
  /** How many times Claude had spoken or acted in the session by then. Logs and released versions do not say. */
  turn: z.number().optional(),
  project: text,
  cwd: text.optional(),
  /** Why these may not be the person's own, standing words. */
  doubt: text.optional(),
  /** Whether Claude had the lesson then, if the transcript says. */
  loaded: z.boolean().optional(),
  /** The whole message. It is kept for the checking call, until the lesson is decided. */
  message: z.object({ text, context: text }).optional(),
})
export type Quote = z.infer<typeof Quote>

/**
 * A guard's moment is a command with these `words`, a change to this `path`, or `done`. With no project it holds everywhere.
 * `deny` and `ask` stop the call. `remind` says the reason and lets Claude go on, and only it has `done` and conditions.
 */
const Guard = z.object({
  id: text,
  project: text.nullable(),
  words: texts.optional(),
  path: text.optional(),
  /** Claude has edited files in this turn, and is about to stop. */
  done: z.boolean().optional(),
  /** It is silent until Claude has edited a file that matches this glob. */
  edited: text.optional(),
  /** It is silent if a command with these words has run since the last edit that counts. */
  unlessRan: texts.optional(),
  /** It is silent if a file that matches this glob has changed. */
  unlessChanged: text.optional(),
  reason: text,
  mode: z.enum(['deny', 'ask', 'remind']),
  lesson: text.optional(),
  /** The lesson forbids this command or edit, so the reminder invites no retry, and a call that runs breaks the lesson. */
  forbids: z.boolean().optional(),
  /** dream added it by itself, so it is silent in scripted runs. */
  isAuto: z.boolean().optional(),
  /** The time at which a reminder was added. */
  since: text.optional(),
})
export type Guard = z.infer<typeof Guard>

/** The past calls that a guard would have stopped, and how many of them had worked. */
const Replay = z.object({
  days: z.number(),
  /** For a reminder, the times that it would have spoken. */
  calls: z.number(),
  worked: z.number(),
  examples: texts,
  /** Only a reminder has these: how often its moment came, and in how many sessions it would have spoken. */
  moments: z.number().optional(),
  sessions: z.number().optional(),
})
export type Replay = z.infer<typeof Replay>

const op = <Name extends string, Fields extends z.ZodRawShape>(name: Name, fields: Fields) =>
  z.object({ op: z.literal(name), ...fields })
const maybe = text.optional()

export const Op = z.discriminatedUnion('op', [
  // These two save a lesson in a memory store: as a new line, or in the place of the words `old`.
  op('add', { type: maybe, topic: maybe, title: maybe, why: maybe, how: maybe }),
  op('supersede', { file: text, old: text, title: maybe, day: maybe }),

  // These tidy a memory store. memory/edit.ts applies them.
  /** Joins notes into the first of them, without the lines in `drop`. */
  op('merge', { files: texts, drop: texts }),
  /** Moves whole notes to the archive, unless they have changed since `stamp`. */
  op('archive', { files: texts, stamp: text }),
  /** Moves one line to the archive. */
  op('retire', { file: text, line: text }),
  /** Moves index lines to the archive, and lists there the notes that the index has no room for. */
  op('shelve', { lines: texts, files: texts }),
  op('reword', { file: text, line: text, to: text }),
  /** Replaces words, such as a path that has moved, in a note and its pointers. */
  op('replace', { file: text, pairs: z.array(z.tuple([text, text])) }),
  /** Gives every copy of a lesson the wording that the person gave one of them. */
  op('mirror', {}),
  /** Makes a note, or a line of the index, load. */
  op('index', { file: text, line: maybe }),
  /** Moves long text out of the index into notes. */
  op('extract', {}),
  /** Shortens the index until all of it loads. */
  op('fit', {}),
  /** Removes a statement, or with `isWhole` its note. */
  op('forget', {
    file: text,
    line: text,
    isWhole: z.boolean().optional(),
    why: z.literal('undone').optional(),
    /** The statement now lives elsewhere, so what stood with it is archived. */
    hasMoved: z.boolean().optional(),
  }),

  // These reach outside a memory store, and only the person can accept them.
  /** Adds a lesson to an instruction file. `to` names its row in projects/destinations.ts. It may replace the lesson `old`. */
  op('claude-md', { file: text, to: maybe, old: maybe }),
  /** Replaces or removes the words `old` in an instruction file. With `line`, only in that line. */
  op('amend', { file: text, old: text, line: maybe, remove: z.boolean().optional() }),
  /** Takes a store along to the folder that its project has moved to. */
  op('move', { from: place, to: place }),
  op('guard', { guard: Guard, replay: Replay }),
])
export type Op = z.infer<typeof Op>
export type OpOf<Name extends Op['op']> = Extract<Op, { op: Name }>

const OUTSIDE = ['claude-md', 'amend', 'move', 'guard'] as const
/** The operations that reach outside a memory store. journal/accept.ts applies these, and memory/edit.ts the others. */
export type OutsideOp = OpOf<(typeof OUTSIDE)[number]>
export const isOutside = (op: Op): op is OutsideOp => OUTSIDE.some((name) => name === op.op)

export type Change = {
  op: Op
  /** The lesson, if the change saves one. For a chore, what the change does, in English. */
  text: string
  /** A chore's text, for any language. */
  label?: Phrase
  /** Why the person must decide. A change with no doubt is applied unattended. */
  doubt?: Phrase
  /** Tells a chore from others, where its operation does not. */
  key?: string
  /** The id of the lesson that it saves, or that it offers for CLAUDE.md or a guard. */
  lesson?: string
  kind?: (typeof KINDS)[number]
  evidence: Quote[]
  /** The id of the saved lesson that this is a fuller wording of. */
  extends?: string
  /** The saved lesson that the person took back at this time. The change lapses if they say that lesson again. */
  withdraws?: { id: string; time: string }
}

/** A change that has been put in review: for which store, under which id, and since which day. */
export type Offered = Change & Place & { id: string; day: string }

/** A change that only tidies. `label` says what it does, in review and in the report. */
export function chore(op: Op, label: Phrase, doubt?: Phrase, key?: string): Change {
  return { op, text: inWords(label), label, doubt, key, evidence: [] }
}

/** Whether a change saves a lesson in a memory store. */
export const isFact = ({ op }: Change): boolean => op.op === 'add' || op.op === 'supersede'

/** Ends a switch over a union. The compiler refuses the call while a case is missing. */
export function unknownTag(value: never): never {
  throw new Error(`This dream does not know ${JSON.stringify(value)}. Update dream.`)
}
