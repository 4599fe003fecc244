// Measures memory quality: plays the scenarios through whole nights and grades the memory that they leave.
// Improve prompts on the `tune` scenarios only; the `held` ones show whether the gain carries over.
import fs from 'node:fs'
import path from 'node:path'
import { script, usageError } from '../../helpers/command.ts'
import { realPath } from '../../helpers/disk.ts'
import { findClaude } from '../../helpers/model/claude.ts'
import { newRun, type Run } from '../../helpers/run.ts'
import { count } from '../../helpers/text/text.ts'
import { OUTER_CWD, OUTER_ENV, ROOT } from '../home.ts'
import { type Share, total } from './grade.ts'
import { replay } from './history.ts'
import { type Outcome, play, scenarios } from './play.ts'

const USAGE = `Plays the scenarios whose name contains NAME (tune, held) in scratch homes, and grades their memory.
With --history, replays a folder of real transcripts with nobody reviewing, and has a model grade the memory.
That runs with DREAM_REMIND=auto, and also reports the reach and the cost of the reminders that dream added.
It calls your own claude, about twice for each day, unless --answers is given.
With --answers, answer each DIR/HASH.prompt.txt in DIR/HASH.answer.json and run it again, one run at a time.`
const AT_ONCE = 2
const SETS = { tune: 'Tuning', held: 'Held out' }
const SHARES = {
  recall: 'recall',
  precision: 'precision',
  unattended: 'precision before review',
  updates: 'updates right',
  dates: 'dates right',
  once: 'stated once',
}
const ON_HISTORY = {
  must: 'must lessons loaded at the end',
  inFiles: '  stated in an instruction file from the start',
  repeats: 'their repeats that came after loading',
  nice: 'nice lessons loaded at the end',
  precision: 'saved lines that are true and worth keeping',
  reach: 'repeats that came after their reminder',
  mustReach: '  of must lessons alone',
}
const FINDINGS = ['misses', 'unmatched', 'noise', 'invented']

type Result = Outcome & { name: string }
type Model = { label: string; env: Record<string, string> }

function answersIn(dir: string): Model {
  fs.mkdirSync(dir, { recursive: true })
  return { label: 'model-answered outside claude -p; model-labelled', env: { EVAL_ANSWERS: realPath(dir) } }
}

function ownClaude(): Model {
  const { CLAUDECODE: _, CLAUDE_CODE_ENTRYPOINT: __, ...env } = OUTER_ENV
  const { PATH = '', DREAM_CLAUDE = '', DREAM_MODEL = '', DREAM_TIMEOUT = '' } = env
  Object.assign(process.env, { PATH, DREAM_CLAUDE })
  const claude = findClaude(newRun())
  const label =
    realPath(claude) === realPath(path.join(ROOT, 'test/claude.js'))
      ? 'scripted answers: a check of the harness, not of quality'
      : 'answered through claude -p; model-labelled'
  return { label, env: { DREAM_MODEL, DREAM_TIMEOUT, EVAL_OUTER: JSON.stringify({ claude, env }) } }
}

/** Totals over the scenarios that finished. */
function summary(results: Result[]) {
  const done = results.filter(({ recall }) => recall)
  const sum = (value: (result: Result) => number): number => done.reduce((n, result) => n + value(result), 0)
  return {
    scenarios: results.length,
    finished: done.length,
    ...Object.fromEntries(Object.keys(SHARES).map((key) => [key, total(done.map((result) => result[key]))])),
    invented: sum(({ invented }) => invented.length),
    calls: sum(({ calls }) => calls),
    usd: sum(({ usd }) => usd),
  }
}

const percent = ([n, of]: Share): string => (of ? `${((100 * n) / of).toFixed(1)}% (${n}/${of})` : 'none')
const perSession = ([n, of]: Share): string => `${(n / (of || 1)).toFixed(2)} for each session that edits (${n}/${of})`

function printResult(run: Run, result: Result): void {
  if (result.error) return void run.say(`${result.name}: failed on ${result.error}`)
  if (result.waiting) return void run.say(`${result.name}: waiting`)
  run.say(`${result.name}: recall ${percent(result.recall)}, precision ${percent(result.precision)}`)
  for (const kind of FINDINGS) for (const line of result[kind]) run.say(`  ${kind}: ${line}`)
}

function printSummary(run: Run, title: string, set: ReturnType<typeof summary>, label: string): void {
  run.say(`\n${title}: ${set.finished} of ${count(set.scenarios, 'scenario')} finished (${label})`)
  if (!set.finished) return
  const rows = Object.entries(SHARES).map(([key, name]) => [name, percent(set[key])])
  rows.push(['invented facts', `${set.invented}`], ['calls', `${set.calls}, $${set.usd.toFixed(2)}`])
  for (const [name, value] of rows) run.say(`  ${name.padEnd(25)}${value}`)
}

async function onHistory(
  run: Run,
  dir: string,
  { label, env }: Model,
  checkout?: string,
  sample?: string,
): Promise<object> {
  const result = await replay(dir, env, checkout, sample)
  if (result.error) throw new Error(result.error)
  if (result.waiting) run.say(`Awaiting an answer, in HASH.answer.json:\n${result.waiting}`)
  else
    run.say(`${count(result.nights, 'night')}, ${count(result.calls, 'call')}, ${result.bytes} bytes sent (${label})`)
  for (const [key, name] of Object.entries(ON_HISTORY))
    if (result[key]) run.say(`  ${name.padEnd(48)}${percent(result[key])}`)
  if (result.interruptions) run.say(`  ${'added turns and held calls'.padEnd(48)}${perSession(result.interruptions)}`)
  for (const kind of ['traps', 'wrong', 'misses', 'late', 'reminders', 'unreached'])
    for (const line of result[kind] ?? []) run.say(`  ${kind}: ${line}`)
  return { label, ...result }
}

// Importing home.ts left the folder that the command line's paths are relative to.
process.chdir(OUTER_CWD)

script(
  import.meta.url,
  {
    about: USAGE,
    takes: '[name..]',
    flags: {
      history: {
        type: 'string',
        requiresArg: true,
        describe: 'A folder of transcripts, or one with sessions/, lessons.jsonl and traps.jsonl',
      },
      dream: {
        type: 'string',
        requiresArg: true,
        describe: 'With --history: count the calls and bytes of this checkout',
      },
      sample: {
        type: 'string',
        requiresArg: true,
        describe: 'With --history: write some spoken reminders to this file, as a prompt for a grader',
      },
      answers: { type: 'string', requiresArg: true, describe: 'Write prompts to this folder and read answers from it' },
    },
  },
  async (run, { words, answers, history, dream, sample }) => {
    const model = (): Model => (answers ? answersIn(path.resolve(answers)) : ownClaude())
    if (history)
      return run.dry
        ? run.say(history)
        : onHistory(run, path.resolve(history), model(), dream && path.resolve(dream), sample && path.resolve(sample))
    const queue = scenarios().filter(([name]) => !words.length || words.some((word) => name.includes(word)))
    if (!queue.length) throw usageError(`No scenario's name contains "${words.join('" or "')}".`)
    if (run.dry) return void run.say(queue.map(([name]) => name).join('\n'))
    const { label, env } = model()

    const results: Result[] = []
    async function work(): Promise<void> {
      for (let next = queue.shift(); next; next = queue.shift()) {
        const result = { name: next[0], ...(await play(...next, env)) }
        results.push(result)
        printResult(run, result)
      }
    }
    await Promise.all(Array.from({ length: AT_ONCE }, work))
    results.sort((a, b) => a.name.localeCompare(b.name))

    const sets = Object.keys(SETS).map((set) => [set, summary(results.filter(({ name }) => name.startsWith(set)))])
    for (const [set, totals] of sets) if (totals.scenarios) printSummary(run, SETS[set], totals, label)
    const waiting = results.flatMap((result) => result.waiting ?? []).sort()
    if (waiting.length) run.say(`\nAwaiting answers, each in HASH.answer.json:\n${waiting.join('\n')}`)
    if (results.some(({ error }) => error)) process.exitCode = 1
    return { label, ...Object.fromEntries(sets), results, waiting }
  },
)
