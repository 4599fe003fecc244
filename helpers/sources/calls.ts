// Reads what Claude ran and edited, and how each call ended. None of it is ever sent to the model.
import path from 'node:path'
import type { Guard, Replay } from '../changes.ts'
import { claudePath, tilde } from '../locations.ts'
import { type Event, signsOf } from '../moments.js'
import { checkoutOf, within } from '../paths.js'
import { isExcluded } from '../projects/exclusions.ts'
import { projectOf } from '../projects/projects.ts'
import { sessionFiles, transcriptsIn } from '../projects/transcript-files.ts'
import type { Run } from '../run.ts'
import { addDays, byTime, dayOf } from '../text/days.ts'
import { anyOf } from '../text/patterns.ts'
import { redact } from '../text/redact.ts'
import { clip, copy, oneLine } from '../text/text.ts'
import { eachRow, newChunk, rowOf } from './rows.ts'
import { type Block, blocksOf, type Row, textIn } from './typed.ts'

export const DAYS = 30
const EXAMPLES = 3
const EXAMPLE_CHARS = 80
const ERROR_CHARS = 160
const SHORT_COMMAND_CHARS = 200
const COMMAND_CHARS = 8000
const SEARCHED_BYTES = 256 << 10
// This much is kept from each end of a long output.
const OUTPUT_CHARS = 4000
// An error that a pipe has hidden is short, both as a row and as text.
const HIDDEN_ERROR_BYTES = 5000
const HIDDEN_ERROR_CHARS = 500

// Rows are told apart by these ends of "tool_use", "tool_use_id" and "is_error", without being decoded.
const CALL = Buffer.from('_use"')
const RESULT_ID = Buffer.from('_use_id"')
const ERROR_FLAG = Buffer.from('_error"')
const USER_ROW = [Buffer.from('"type":"user"'), Buffer.from('"type": "user"')]
const USELESS_ROW = /"(?:type": ?"(?:progress"|file-history-|api-request)|attachment": ?\{)/

const EDIT_TOOL = /Edit$|^Write$/
const HERE_DOCUMENT = /(?<opening><<-?\s*['"]?(?<delimiter>\w+).*\n)[\s\S]*?^(?=\t*\k<delimiter>$)/gm
// After one of these the line exits 0, whatever became of the command before it.
const HIDES_EXIT = anyOf([/\|&?\s*(?:tail|head|tee|grep|cat|sed|true)\b/, /(?:;|\|\|)\s*echo\b/])
const EXIT_CODE = /^(?:Error: )?Exit code \d+/
const NAMES_ERROR = anyOf(
  [
    /\b(?:error|fatal|bug)\b/,
    /not found|no such|missing/,
    /cannot|could not|can't|refus|denied/,
    /unknown|unrecognized|illegal|invalid/,
  ],
  'i',
)
// The command itself is wrong, which is a failure whatever the exit code.
const MISUSE = /command not found|missing script|(unrecognized|unknown|illegal|invalid) (option|(sub)?command)/i
// These say that the command ran, and that the fault is in the code that Claude is working on.
const FAULT_IN_CODE = anyOf(
  [
    /\w\.[a-z]{1,6}(?::\d+|\(\d+,\d+\)| format\b)/, // A place in a source file
    /[._](?:test|spec)\.\w/, // A test file
    /\b[1-9]\d* (?:\w+ )?(?:fail(?:ed|ing|ures?)?|errors?|problems?|issues?)\b/, // "2 tests failed"
    /^\W*FAIL|would reformat|AssertionError/,
  ],
  'm',
)

export type Call = {
  time: string
  session: string
  project: string
  cwd: string
  /** A Bash call has a command, and an edit has a file. */
  command?: string
  file?: string
  /** A call that was refused, interrupted or never finished has no outcome. */
  outcome?: 'worked' | 'failed'
  /** The line that names the cause, unless that lies in the code. A call that hides its exit code may have one and have worked. */
  error?: string
  /** It was started in the background, so its outcome is not known. */
  isInBackground?: boolean
  /** The subagent that made it. The main agent's calls have none. */
  agent?: string
  /** The session was started by `claude -p`. */
  isScripted?: boolean
}
/** What comes between calls: a prompt starts a turn, an interruption ends one, and a compaction drops what hooks have said. */
export type Mark = Pick<Call, 'time' | 'session' | 'agent'> & { mark: 'prompt' | 'interrupt' | 'compact' }
export type Activity = Call | Mark
export const isCall = (one: Activity): one is Call => !('mark' in one)

type Place = Pick<Call, 'project' | 'cwd'>
type Ending = Pick<Call, 'outcome' | 'error'>
/** `placeOf` gives undefined for a folder that is not to be read. `folder` is the transcript's, under `projects`. */
type Search = {
  calls: Map<string, Activity>
  wantsMarks: boolean
  chunk: Buffer
  placeOf: (cwd: string, folder: string) => Place | undefined
}
/** The calls of one transcript that wait for their results, by id. */
type Unfinished = Map<string | undefined, Call>

/** The calls of the last `days`, each once, oldest first. */
export const callsOf = (run: Run, days = DAYS): Call[] => readActivity(run, days, false).filter(isCall)

/** The same calls, with the marks between them that a reminder needs. */
export const activityOf = (run: Run, days = DAYS): Activity[] => readActivity(run, days, true)

function readActivity(run: Run, days: number, wantsMarks: boolean): Activity[] {
  const firstDay = addDays(run.day, 1 - days)
  const search: Search = { calls: new Map(), wantsMarks, chunk: newChunk(), placeOf: placeFinder(run) }
  for (const session of sessionFiles(run, ({ mtimeMs }) => dayOf(mtimeMs) >= firstDay)) {
    const [folder] = path.relative(claudePath('projects'), session).split('/')
    try {
      const subagents = transcriptsIn(session.replace(/\.jsonl$/, '/subagents'))
      for (const file of [session, ...subagents]) readCalls(search, file, folder)
    } catch (error) {
      run.warn(`Skipped ${session}: ${(error as Error).message}`)
    }
  }
  const start = startOfDay(firstDay)
  const end = startOfDay(addDays(run.day, 1))
  return [...search.calls.values()].filter(({ time }) => time >= start && time < end).sort(byTime)
}

const startOfDay = (day: string): string => new Date(`${day}T00:00`).toISOString()

/** Finding a folder's project reads the disk, so each answer is remembered. */
function placeFinder(run: Run): Search['placeOf'] {
  const onlyProject = run.project && projectOf(run, run.project)
  const places = new Map<string, Place | undefined>()
  return (cwd, folder) => {
    const key = folder + cwd
    if (!places.has(key)) {
      const project = projectOf(run, cwd, folder)
      const isLeftOut = isExcluded(run, project) || isExcluded(run, cwd) || (onlyProject && project !== onlyProject)
      places.set(key, isLeftOut ? undefined : { project, cwd })
    }
    return places.get(key)
  }
}

function readCalls({ calls, wantsMarks, chunk, placeOf }: Search, file: string, folder: string): void {
  const unfinished: Unfinished = new Map()
  eachRow(file, chunk, (head, bytes) => {
    if (USELESS_ROW.test(head)) return
    const start = bytes(SEARCHED_BYTES)
    const idAt = start.indexOf(RESULT_ID)
    if (idAt >= 0) {
      finishCall(unfinished, start, idAt, bytes)
      return
    }
    const mayBeMark = wantsMarks && USER_ROW.some((type) => start.includes(type))
    const row = mayBeMark || start.includes(CALL) ? rowOf(bytes()) : undefined
    if (!row?.cwd || !Date.parse(row.timestamp ?? '')) return
    const place = placeOf(row.cwd, folder)
    if (!place) return
    const mark = mayBeMark && markIn(row, file)
    if (mark) calls.set(row.uuid ?? `${mark.time} ${mark.session}`, mark)
    for (const block of blocksOf(row)) {
      const call = callIn(block, row, place, file)
      if (!call) continue
      // A forked session copies its parent's rows.
      const key = `${row.uuid ?? call.time} ${block.id}`
      if (calls.has(key)) continue
      calls.set(key, call)
      if (!call.isInBackground) unfinished.set(block.id, call)
    }
  })
}

const sessionOf = (row: Row, transcript: string): string => row.sessionId ?? path.basename(transcript, '.jsonl')

function agentOf(row: Row, transcript: string): string | undefined {
  return row.isSidechain || transcript.includes('/subagents/') ? transcript : undefined
}

function markIn(row: Row, transcript: string): Mark | undefined {
  if (row.type !== 'user') return undefined
  const where = { time: row.timestamp ?? '', session: sessionOf(row, transcript), agent: agentOf(row, transcript) }
  if (row.isCompactSummary) return { ...where, mark: 'compact' }
  if (row.isMeta || where.agent) return undefined
  const isInterruption = textIn(row.message?.content, false).startsWith('[Request interrupted')
  return { ...where, mark: isInterruption ? 'interrupt' : 'prompt' }
}

function callIn(block: Block, row: Row, { project, cwd }: Place, transcript: string): Call | undefined {
  if (block?.type !== 'tool_use') return undefined
  const isBash = block.name === 'Bash'
  if (!isBash && !EDIT_TOOL.test(block.name ?? '')) return undefined
  const target = isBash ? block.input?.command : (block.input?.file_path ?? block.input?.notebook_path)
  if (typeof target !== 'string') return undefined
  // Every call has the same fields from the start, which keeps a hundred thousand of them small and quick.
  return {
    time: row.timestamp ?? '',
    session: sessionOf(row, transcript),
    project,
    cwd,
    command: isBash ? shortened(target) : undefined,
    file: isBash ? undefined : target,
    outcome: undefined,
    error: undefined,
    isInBackground: Boolean(block.input?.run_in_background),
    agent: agentOf(row, transcript),
    isScripted: row.entrypoint === 'sdk-cli',
  }
}

/** A here-document can be a whole file, and says nothing of which command ran. */
function shortened(command: string): string {
  if (command.length < SHORT_COMMAND_CHARS) return command
  return copy(command.replace(HERE_DOCUMENT, '$<opening>').slice(0, COMMAND_CHARS))
}

/** Notes how a call ended. Most results are long and say only that the call worked, so those are not decoded. */
function finishCall(unfinished: Unfinished, start: Buffer, idAt: number, wholeRow: () => Buffer): void {
  const id = start.toString('latin1', idAt, idAt + 120).match(/": ?"([^"]*)"/)?.[1]
  const call = unfinished.get(id)
  if (!call) return
  unfinished.delete(id)
  const mayHideError = start.length <= HIDDEN_ERROR_BYTES && HIDES_EXIT.test(call.command ?? '')
  if (!mayHideError && !isFlaggedAsError(start)) {
    call.outcome = 'worked'
    return
  }
  const result = blocksOf(rowOf(wholeRow())).find((block) => block.tool_use_id === id)
  if (result) Object.assign(call, endingOf(call, Boolean(result.is_error), textIn(result.content, false)))
}

function isFlaggedAsError(row: Buffer): boolean {
  const at = row.indexOf(ERROR_FLAG)
  return at >= 0 && /^_error": ?true/.test(row.toString('latin1', at, at + '_error": true'.length))
}

function endingOf({ command }: Call, isError: boolean, text: string): Ending {
  if (!command) return isError ? {} : { outcome: 'worked' }
  // An error with no exit code is a refusal, by the person or by a hook.
  if (isError && (!EXIT_CODE.test(text) || text.includes('[Request interrupted'))) return {}
  const output = bothEnds(text.replace(EXIT_CODE, ''))
  // A long output that exits 0 may speak of errors without being one.
  if (!isError && output.length > HIDDEN_ERROR_CHARS && !MISUSE.test(output.slice(0, HIDDEN_ERROR_CHARS)))
    return { outcome: 'worked' }
  const cause = causeIn(output)
  const hasFailed = isError || MISUSE.test(cause ?? '')
  const error = cause && copy(shown(cause.slice(0, OUTPUT_CHARS), ERROR_CHARS))
  return { outcome: hasFailed ? 'failed' : 'worked', error }
}

function bothEnds(output: string): string {
  if (output.length <= 2 * OUTPUT_CHARS) return output
  return `${output.slice(0, OUTPUT_CHARS)}\n${output.slice(-OUTPUT_CHARS)}`
}

/** The line of an output that best says what went wrong. */
function causeIn(output: string): string | undefined {
  if (FAULT_IN_CODE.test(output)) return undefined
  // The output is masked whole, because a secret's label may be on the line above it.
  const lines = redact(output)
    .split('\n')
    .filter((line) => /\p{L}/u.test(line))
  const errors = lines.filter((line) => NAMES_ERROR.test(line))
  return errors.find((line) => MISUSE.test(line)) ?? errors[0] ?? lines.at(-1)
}

/** A tool's text as a person may see it: masked, on one line and short. */
export const shown = (text: string, max: number): string => clip(oneLine(redact(text)), max)

/** What a guard would have stopped among these calls. */
export function replay(guard: Guard, calls: Call[]): Replay {
  const stopped = calls.filter((call) => wouldStop(guard, call))
  const worked = stopped.filter(({ outcome }) => outcome === 'worked')
  // Calls that worked come first, newest first: they are the ones to look at before approving.
  const ranked = [...stopped, ...worked].reverse()
  const targets = new Set(ranked.map(({ command, file = '' }) => command ?? tilde(file)))
  const examples = [...targets].slice(0, EXAMPLES).map((target) => shown(target, EXAMPLE_CHARS))
  return { days: DAYS, calls: stopped.length, worked: worked.length, examples }
}

function wouldStop(guard: Guard, call: Call): boolean {
  // This spares the look at the disk that an edit's event takes.
  const isOtherKind = Boolean(guard.path) !== Boolean(call.file)
  return !isOtherKind && signsOf(guard, eventOf(call)).includes('moment')
}

// Making an edit's event reads the disk, and a night plays the same calls to every reminder.
const EVENTS = new WeakMap<Call, Event>()

/** A past call, as a hook would have heard of it. */
export function eventOf(call: Call): Event {
  const event = EVENTS.get(call) ?? newEvent(call)
  EVENTS.set(call, event)
  return event
}

function newEvent({ project, cwd, command, file, isScripted }: Call): Event {
  if (!file) return { kind: 'try', project, command, isScripted }
  // If the call was made in a worktree that is gone, its folder stands for the checkout.
  const sessionTops = [checkoutOf(cwd) ?? cwd, project, cwd]
  const isElsewhere = !sessionTops.some((top) => within(top, file))
  const tops = [...new Set([checkoutOf(file) ?? project, project, cwd])]
  return { kind: 'edit', project, file, tops, isElsewhere, isScripted }
}
