// The one call to `claude -p`: a prompt and a schema in, a validated answer out. Keeps the daily caps.
import { spawn } from 'node:child_process'
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import { realPath } from '../disk.ts'
import { SKILL_DIR, statePath } from '../locations.ts'
import { withoutProject } from '../projects/environment.ts'
import type { Exit, Run } from '../run.ts'
import { lastingCommand } from '../shell.ts'
import { redact } from '../text/redact.ts'
import { clip, oneLine } from '../text/text.ts'
import { jsonSchemaOf, parseAnswer } from './answer-schema.ts'
import { type Outage, outageOf } from './outages.ts'
import { spend, spending } from './spending.ts'

// These are emptied, so that what the person prefers in their own sessions does not change dream's calls.
const PREFERENCES = ['CLAUDE_CODE_EFFORT_LEVEL', 'CLAUDE_CODE_RETRY_WATCHDOG', 'MAX_THINKING_TOKENS']
// These would tell claude that it runs inside another session.
const SESSION_VARIABLES = ['CLAUDECODE', 'CLAUDE_CODE_ENTRYPOINT']
const CHILD_ENV = {
  CLAUDE_CODE_DISABLE_ATTACHMENTS: '1',
  CLAUDE_CODE_MAX_RETRIES: '2',
  // This bounds the price of an answer that runs away.
  CLAUDE_CODE_MAX_OUTPUT_TOKENS: '16000',
  // No later call would read the cache, and writing it doubles the price of the prompt.
  DISABLE_PROMPT_CACHING: '1',
  DREAM_CHILD: '1',
}
const SETTINGS = {
  verbose: false,
  disableAllHooks: true,
  language: '',
  outputStyle: 'default',
  sandbox: { enabled: false },
  env: { ...Object.fromEntries(PREFERENCES.map((key) => [key, ''])), ...CHILD_ENV },
}
// The call has no tools, hooks, MCP servers, CLAUDE.md, memory or transcript. `--bare` would also lose a subscription login.
const FLAGS = [
  ['-p'],
  ['--safe-mode'],
  ['--no-session-persistence'],
  ['--strict-mcp-config'],
  ['--disable-slash-commands'],
  ['--max-turns', '3'],
  ['--tools', ''],
  ['--effort', 'medium'],
  ['--permission-mode', 'default'],
  ['--settings', JSON.stringify(SETTINGS)],
  ['--output-format', 'json'],
].flat()
const ASKS_AGAIN = 'Nothing was changed; the next run asks again.'
// A very long delay would overflow setTimeout, which then fires at once.
const MAX_TIMEOUT_SECONDS = 86_400
const LINE_THAT_OPENS_JSON = /^[[{]/gm
const MAX_JSON_STARTS = 100
const FIRST_PAUSE_SECONDS = 2
const LONGEST_PAUSE_SECONDS = 30

export type Question<T> = { label: string; system: string; prompt: string; schema: z.ZodType<T> }

/** Why a call gave no answer. */
export type FailureKind =
  /** Every later call would fail too, as with no login or a usage limit, so the run makes no more. */
  | 'outage'
  /** The model declined this prompt. */
  | 'refusal'
  /** claude failed for a reason that dream does not know. */
  | 'crash'
  /** claude ended well, but its output is not an answer that fits the schema. */
  | 'bad-answer'

/** A failed call. Its kind is in `cause`. */
export class ClaudeFailure extends Error {
  declare readonly cause: FailureKind

  constructor(kind: FailureKind, message: string) {
    super(message, { cause: kind })
  }
}

/** The fields that dream reads from `claude --output-format json`. */
type Result = {
  result?: string
  structured_output?: unknown
  total_cost_usd?: number
  stop_reason?: string
  is_error?: boolean
  errors?: string[]
  api_error?: string
  api_error_type?: string
  api_error_status?: number
}

/** The model's answer, or undefined if there is none: then `run` says why, and the work waits for another run. */
export async function ask<T>(run: Run, question: Question<T>): Promise<T | undefined> {
  if (run.stopped) return undefined
  if (isCapReached(run)) {
    const { DREAM_MAX_CALLS, DREAM_MAX_USD } = run.settings
    run.stopped = `Today's cap is reached (DREAM_MAX_CALLS=${DREAM_MAX_CALLS}, DREAM_MAX_USD=${DREAM_MAX_USD}).`
    run.say(`${run.stopped} The rest waits for tomorrow.`)
    return undefined
  }
  try {
    return await call(run, question)
  } catch (error) {
    run.errors.push(`${question.label}: ${(error as Error).message}`)
    if (error instanceof ClaudeFailure && error.cause === 'outage') run.stopped = error.message
    return undefined
  }
}

/** What a dry run prints in place of a call. */
export function preview(run: Run, { label, system, prompt }: Question<unknown>, what: string): void {
  run.say(`${label}: ${what}, a prompt of ${Buffer.byteLength(prompt)} bytes (dry run: not sent)`)
  if (run.showPrompt) run.say(`--- system prompt ---\n${system}\n--- prompt ---\n${prompt}`)
}

function isCapReached(run: Run): boolean {
  const { DREAM_MAX_CALLS, DREAM_MAX_USD } = run.settings
  const today = spending(run)[run.today()] ?? { calls: 0, usd: 0 }
  return today.calls >= DREAM_MAX_CALLS || today.usd >= DREAM_MAX_USD
}

async function call<T>(run: Run, { label, system, prompt, schema }: Question<T>): Promise<T> {
  const model = run.model ?? realModel(run)
  const jsonSchema = jsonSchemaOf(schema)
  const args = [...FLAGS, '--model', run.settings.DREAM_MODEL, '--system-prompt', system, '--json-schema', jsonSchema]
  // The call is counted before it is made, so that it counts even if the run is killed.
  spend(run, { calls: 1, usd: 0 })
  const exit = await withSpinner(run, label, () => onceOnline(run, () => model(args, prompt)))
  const result = findResult(exit.stdout)
  spend(run, { calls: 0, usd: Number(result?.total_cost_usd) || 0 })
  run.log(`${label}: ${Buffer.byteLength(prompt)} bytes, $${result?.total_cost_usd ?? 0}`)
  return answerOf(run, exit, result, schema)
}

/** A job that starts on waking may run before the network is up, so a night that nobody watches waits for it. */
async function onceOnline(run: Run, attempt: () => Promise<Exit>): Promise<Exit> {
  const isUnattended = run.entry.label === 'night' && !process.stderr.isTTY
  let secondsLeft = isUnattended ? run.settings.DREAM_NETWORK_WAIT : 0
  let pause = FIRST_PAUSE_SECONDS
  let exit = await attempt()
  while (secondsLeft > 0 && outageIn(exit)?.isOffline) {
    const seconds = Math.min(pause, secondsLeft)
    run.say(`There is no connection. Trying again in ${seconds} s.`)
    await sleep(seconds * 1000)
    secondsLeft -= seconds
    pause = Math.min(pause * 2, LONGEST_PAUSE_SECONDS)
    exit = await attempt()
  }
  return exit
}

function realModel(run: Run): NonNullable<Run['model']> {
  const claude = findClaude(run)
  const seconds = Math.min(run.settings.DREAM_TIMEOUT, MAX_TIMEOUT_SECONDS)
  return (args, prompt) => spawnClaude(claude, seconds, args, prompt)
}

/** The person's own `claude`. Under `npm start`, PATH begins with this folder's copy, which is for tests and is skipped. */
export function findClaude(run: Run): string {
  const name = run.settings.DREAM_CLAUDE
  const ours = realPath(path.join(SKILL_DIR, 'node_modules/.bin'))
  const dirs = (process.env.PATH ?? '').split(':').filter((dir) => realPath(dir) !== ours)
  const { which } = createRequire(import.meta.url)('zx/core') as typeof import('zx')
  const found = which.sync(name, { path: dirs.join(':') || '/usr/bin', nothrow: true })
  if (found) return path.resolve(found)
  const remedy =
    'Install Claude Code (npm install -g @anthropic-ai/claude-code) and log in, or set DREAM_CLAUDE to its path.'
  // A night searches the PATH that install recorded.
  const mayHaveMoved = !name.includes('/') && fs.existsSync(statePath('install.json'))
  const ifMoved = mayHaveMoved ? ` If your shell finds it, run \`${lastingCommand('install')}\` there instead.` : ''
  throw new ClaudeFailure('outage', `Cannot find the executable "${name}". ${remedy}${ifMoved}`)
}

export function warnIfMissing(run: Run): void {
  try {
    findClaude(run)
  } catch (error) {
    run.warn((error as Error).message)
  }
}

async function withSpinner(run: Run, label: string, work: () => Promise<Exit>): Promise<Exit> {
  if (!process.stderr.isTTY || run.json) return work()
  const { spinner } = await import('zx')
  return spinner(label, work)
}

// This does not use zx's `$`, whose time-out needs bash and ps, which a scheduled job may lack.
// zx can also split a multi-byte character between two chunks of output.
async function spawnClaude(claude: string, seconds: number, args: string[], prompt: string): Promise<Exit> {
  // claude runs in a folder of dream's own, so that no project's settings apply.
  fs.mkdirSync(statePath(), { recursive: true, mode: 0o700 })
  // Being detached, it leads a process group, so that it can be ended with all that it has started.
  const child = spawn(claude, args, { cwd: statePath(), env: childEnvironment(), detached: true })
  // However dream ends, even by SIGKILL, this shell's input closes and it ends claude.
  const watchdog = spawn('/bin/sh', ['-c', `read _ || kill -s KILL -- -${child.pid}`], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  })
  const exit: Exit = { stdout: '', stderr: '', code: null, timedOut: false }
  const timer = setTimeout(() => {
    exit.timedOut = true
    killGroup(child.pid)
  }, seconds * 1000)

  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text: string) => {
      exit[name] += text
    })
  }
  // claude may end before it has read the prompt. Its exit code and output then say why.
  child.stdin.on('error', () => {})
  child.stdin.end(prompt)
  try {
    exit.code = await new Promise<number | null>((resolve, reject) => {
      child.on('close', resolve)
      child.on('error', reject)
    })
    return exit
  } catch (error) {
    const remedy = 'Check that it runs, or set DREAM_CLAUDE.'
    throw new ClaudeFailure('outage', `Cannot start ${claude}: ${(error as Error).message}. ${remedy}`)
  } finally {
    clearTimeout(timer)
    watchdog.kill()
  }
}

function childEnvironment(): NodeJS.ProcessEnv {
  const env = withoutProject()
  for (const key of [...SESSION_VARIABLES, ...PREFERENCES]) delete env[key]
  return { ...env, ...CHILD_ENV }
}

function killGroup(pid: number | undefined): void {
  try {
    if (pid) process.kill(-pid, 'SIGKILL')
  } catch {
    // It has ended by itself.
  }
}

/** A wrapper around claude may print other text before or after the result, so each line that opens JSON is tried. */
function findResult(stdout: string): Result | undefined {
  const starts = [...stdout.matchAll(LINE_THAT_OPENS_JSON)].slice(0, MAX_JSON_STARTS)
  for (const { index } of starts) {
    const rest = stdout.slice(index)
    const [firstLine] = rest.split('\n', 1)
    const result = parseResult(rest) ?? parseResult(firstLine)
    if (result) return result
  }
  return undefined
}

function parseResult(text: string): Result | undefined {
  try {
    const parsed = JSON.parse(text)
    // With `verbose` on, the output is a list of messages, and the result is the last.
    const last = Array.isArray(parsed) ? parsed.at(-1) : parsed
    const isResult = last.type === 'result' || 'is_error' in last || 'structured_output' in last
    return isResult ? last : undefined
  } catch {
    return undefined
  }
}

const hasFailed = (exit: Exit, result: Result | undefined): boolean => exit.code !== 0 || Boolean(result?.is_error)

/** What claude said, short and without secrets. */
function saidIn(exit: Exit, result: Result | undefined): string {
  const output = result?.result ?? result?.errors?.[0] ?? (exit.stderr || exit.stdout)
  return clip(oneLine(redact(String(output))), 200)
}

function outageIn(exit: Exit): Outage | undefined {
  const result = findResult(exit.stdout)
  if (!hasFailed(exit, result) || result?.stop_reason === 'refusal') return undefined
  return outageOf([result?.api_error_status, result?.api_error, result?.api_error_type, saidIn(exit, result)].join(' '))
}

/** The validated answer. Throws a ClaudeFailure if there is none. */
function answerOf<T>(run: Run, exit: Exit, result: Result | undefined, schema: z.ZodType<T>): T {
  if (exit.timedOut) {
    const remedy = 'Raise DREAM_TIMEOUT if it is only slow.'
    throw new ClaudeFailure('outage', `claude timed out after ${run.settings.DREAM_TIMEOUT} s and was ended. ${remedy}`)
  }
  const said = saidIn(exit, result)
  const failure = (kind: FailureKind, message: string): ClaudeFailure =>
    new ClaudeFailure(kind, `${message} (claude said: ${said || 'nothing'})`)

  if (hasFailed(exit, result)) {
    const outage = outageIn(exit)
    if (outage) throw failure('outage', outage.message)
    if (result?.stop_reason === 'refusal')
      throw failure('refusal', 'The model refused. Try another DREAM_MODEL, or put the project in DREAM_EXCLUDE.')
    throw failure('crash', `claude failed with exit code ${exit.code}. ${ASKS_AGAIN}`)
  }
  if (!result) throw failure('bad-answer', `claude's output is not complete JSON. ${ASKS_AGAIN}`)
  if (result.structured_output === undefined)
    throw failure('bad-answer', `The model answered in prose, with no structured output. ${ASKS_AGAIN}`)

  const answer = parseAnswer(schema, result.structured_output)
  if (answer.success) return answer.data
  const mismatch = clip(oneLine(z.prettifyError(answer.error)), 200)
  throw new ClaudeFailure('bad-answer', `The model's answer does not fit the schema: ${mismatch}. ${ASKS_AGAIN}`)
}
