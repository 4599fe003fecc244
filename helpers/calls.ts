// Reads what Claude ran and edited, and how each call ended. None of it is ever sent to the model.
import path from 'node:path'
import type { Guard, Replay } from './lessons.ts'
import { covers, runs } from './match.js'
import { checkoutOf } from './paths.js'
import { isExcluded, projectOf, sessionFiles, transcriptsIn } from './projects.ts'
import { redact } from './redact.ts'
import { eachRow, newChunk, rowOf } from './rows.ts'
import type { Run } from './run.ts'
import { claudePath, tilde } from './state.ts'
import { addDays, byTime, clip, copy, dayOf, oneLine } from './text.ts'
import { blocksOf, textIn } from './typed.ts'

export const DAYS = 30
const EXAMPLES = 3
const COMMAND_CHARS = 8000
const RESULT_BYTES = 256 << 10
const OUTPUT_CHARS = 4000
// An error that a pipe has hidden is short.
const HIDDEN_BYTES = 5000
const SHORT_CHARS = 500
const HERE_DOCUMENT = /(<<-?\s*['"]?(\w+).*\n)[\s\S]*?^(?=\t*\2$)/gm
const IS_OTHER = /"(?:type": ?"(?:progress"|file-history-|api-request)|attachment": ?\{)/
const [CALL, RESULT, FLAG] = ['_use"', '_use_id"', '_error"'].map((text) => Buffer.from(text))
// After one of these the line exits 0, whatever became of the command before it.
const HIDES_EXIT = /\|&?\s*(tail|head|tee|grep|cat|sed|true)\b|(;|\|\|)\s*echo\b/
const ERROR =
  /\b(error|fatal|bug)\b|not found|no such|cannot|could not|can't|refus|denied|unknown|unrecognized|illegal|invalid|missing/i
/** The command itself is wrong, which is a failure whatever the exit code. */
const MISUSE = /command not found|missing script|(unrecognized|unknown|illegal|invalid) (option|(sub)?command)/i
// A line of source, a test file or a count of failed tests: the command ran, and the work is not done yet.
const WORK =
  /\w\.[a-z]{1,6}(:\d+|\(\d+,\d+\)| format\b)|^\W*FAIL|\b[1-9]\d* (\w+ )?(fail(ed|ing|ures?)?|errors?|problems?|issues?)\b|[._](test|spec)\.\w|would reformat|AssertionError/m

/**
 * A Bash call has `command`, and an edit `file`. One that was refused, interrupted or never finished has no `outcome`.
 * `error` is the line that names the cause, unless that lies in the code. A call that hides its exit code may have one and have worked.
 */
export type Call = Record<'time' | 'session' | 'project' | 'cwd', string> & {
  command?: string
  file?: string
  outcome?: 'worked' | 'failed'
  error?: string
}

type Where = Pick<Call, 'project' | 'cwd'>

/** The calls of the last `days`, each once, oldest first. */
export function callsOf(run: Run, days = DAYS): Call[] {
  const [from, only] = [addDays(run.day, 1 - days), run.project && projectOf(run, run.project)]
  const calls = new Map<string, Call>()
  const places = new Map<string, Where | null>()
  const chunk = newChunk()

  function read(file: string, folder: string): void {
    const open = new Map<string | undefined, Call>()
    eachRow(file, chunk, (head, bytes) => {
      if (IS_OTHER.test(head)) return
      const start = bytes(RESULT_BYTES)
      const at = start.indexOf(RESULT)
      if (at >= 0) return finish(open, start, at, bytes)
      const row = start.includes(CALL) ? rowOf(bytes()) : undefined
      const { cwd, timestamp: time = '', sessionId: session = path.basename(file, '.jsonl') } = row ?? {}
      if (!cwd || !Date.parse(time)) return
      if (!places.has(folder + cwd)) {
        const project = projectOf(run, cwd, folder)
        const isOut = isExcluded(run, project) || isExcluded(run, cwd) || (only && project !== only)
        places.set(folder + cwd, isOut ? null : { project, cwd })
      }
      const place = places.get(folder + cwd)
      for (const { id, name, input } of place ? blocksOf(row).filter((block) => block?.type === 'tool_use') : []) {
        const what = name === 'Bash' ? input?.command : /Edit$|^Write$/.test(name ?? '') && input?.file_path
        // A forked session copies its parent's rows.
        const key = `${row?.uuid ?? time} ${id}`
        if (typeof what !== 'string' || !place || calls.has(key)) continue
        const call = newCall(time, session, place, name === 'Bash' ? kept(what) : undefined, what)
        calls.set(key, call)
        if (!input?.run_in_background) open.set(id, call)
      }
    })
  }

  for (const session of sessionFiles(run, ({ mtimeMs }) => dayOf(mtimeMs) >= from))
    try {
      for (const file of [session, ...transcriptsIn(session.replace(/\.jsonl$/, '/subagents'))])
        read(file, path.relative(claudePath('projects'), session).split('/')[0])
    } catch (error) {
      run.warn(`Skipped ${session}: ${(error as Error).message}`)
    }
  const [start, end] = [from, addDays(run.day, 1)].map((day) => new Date(`${day}T00:00`).toISOString())
  return [...calls.values()].filter(({ time }) => time >= start && time < end).sort(byTime)
}

// Every call has the same fields, which keeps a hundred thousand of them small and quick.
const newCall = (
  time: string,
  session: string,
  { project, cwd }: Where,
  command: string | undefined,
  file: string,
): Call => ({
  time,
  session,
  project,
  cwd,
  command,
  file: command === undefined ? file : undefined,
  outcome: undefined,
  error: undefined,
})

const kept = (text: string): string =>
  text.length < 200 ? text : copy(text.replace(HERE_DOCUMENT, '$1').slice(0, COMMAND_CHARS))

/** Most results are long and say only that the call worked, so they are not decoded. */
function finish(open: Map<string | undefined, Call>, start: Buffer, at: number, bytes: () => Buffer): void {
  const id = start.toString('latin1', at, at + 120).match(/": ?"([^"]*)"/)?.[1]
  const call = open.get(id)
  open.delete(id)
  const flag = start.indexOf(FLAG)
  const isClean = flag < 0 || !/^_error": ?true/.test(start.toString('latin1', flag, flag + 14))
  if (call && isClean && (start.length > HIDDEN_BYTES || !HIDES_EXIT.test(call.command ?? '')))
    return void Object.assign(call, { outcome: 'worked' })
  const result = call && blocksOf(rowOf(bytes())).find(({ tool_use_id }) => tool_use_id === id)
  if (result) Object.assign(call, ending(call, Boolean(result.is_error), textIn(result.content, false)))
}

function ending({ command }: Call, isError: boolean, text: string): Pick<Call, 'outcome' | 'error'> {
  if (!command) return { outcome: isError ? undefined : 'worked' }
  if (isError && (!/^(Error: )?Exit code \d/.test(text) || text.includes('[Request interrupted'))) return {}
  const body = text.replace(/^(Error: )?Exit code \d+/, '')
  const output = body.length > 2 * OUTPUT_CHARS ? `${body.slice(0, OUTPUT_CHARS)}\n${body.slice(-OUTPUT_CHARS)}` : body
  // A long output that exits 0 may speak of errors without being one.
  if (!isError && output.length > SHORT_CHARS && !MISUSE.test(output.slice(0, SHORT_CHARS)))
    return { outcome: 'worked' }
  const lines = WORK.test(output) ? [] : output.split('\n').filter((line) => /\p{L}/u.test(line))
  const named = lines.filter((one) => ERROR.test(one))
  const line = named.find((one) => MISUSE.test(one)) ?? named[0] ?? lines.at(-1)
  const error = line && copy(shown(line.slice(0, OUTPUT_CHARS), 160))
  return { outcome: isError || MISUSE.test(line ?? '') ? 'failed' : 'worked', error }
}

/** Tool text as a person may see it. */
export const shown = (text: string, max: number): string => clip(oneLine(redact(text)), max)

/** What a guard would have stopped. */
export function replay(guard: Guard, calls: Call[]): Replay {
  const { project, words, path: glob } = guard
  const stopped = calls.filter(({ command, file, cwd, project: own }) => {
    if (project && own !== project) return false
    if (!glob) return command && words && runs(command, words)
    // A worktree that is gone was where the call was made.
    return file && [checkoutOf(file), own, cwd].some((top) => top && covers(glob, file, top))
  })
  const worked = stopped.filter(({ outcome }) => outcome === 'worked')
  // A call that worked is the one to look at before approving.
  const examples = [...stopped, ...worked].reverse().map(({ command, file = '' }) => command ?? tilde(file))
  return {
    ...{ days: DAYS, calls: stopped.length, worked: worked.length },
    examples: [...new Set(examples)].slice(0, EXAMPLES).map((text) => shown(text, 80)),
  }
}
