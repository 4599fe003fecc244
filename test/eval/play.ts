// Plays a scenario in a scratch home: each day's transcript, a whole night, then a yes to all that awaits review.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import dayjs from 'dayjs'
import timezone from 'dayjs/plugin/timezone.js'
import utc from 'dayjs/plugin/utc.js'
import { listDir, readText } from '../../helpers/state.ts'
import { addDays, hash } from '../../helpers/text.ts'
import { ROOT, reply, scratch, tree, typed, write } from '../home.ts'
import { grade, type Scenario, type Share, stepPrecision, total } from './grade.ts'

dayjs.extend(utc)
dayjs.extend(timezone)

const SCENARIOS = path.join(ROOT, 'test/eval/scenarios')
const CODE = hash(
  ['', 'helpers', 'test/eval'].map((dir) => read(path.join(ROOT, dir), '.ts')),
  read(path.join(ROOT, 'prompts'), '.md'),
)

type Home = ReturnType<typeof scratch>
type Progress = { days: number; calls: number; usd: number; unattended: Share }
export type Outcome = Partial<Progress & ReturnType<typeof grade>> & { waiting?: string; error?: string }

function read(dir: string, extension: string): [string, string][] {
  const names = listDir(dir).filter((name) => name.endsWith(extension))
  return names.map((name) => [path.basename(name, extension), fs.readFileSync(path.join(dir, name), 'utf8')])
}

export const scenarios = (): [string, Scenario][] =>
  read(SCENARIOS, '.json').map(([name, text]) => [name, JSON.parse(text)])

/** The answer files that a home has asked for. */
const asked = (dir: string): string[] => readText(path.join(dir, 'asked'))?.match(/.+/g) ?? []
const uuid = (...parts: unknown[]): string => `${hash(parts).slice(0, 8)}-0000-4000-8000-${hash(...parts)}`

function copy(from: string, to: string): void {
  fs.rmSync(to, { recursive: true, force: true })
  fs.cpSync(from, to, { recursive: true, preserveTimestamps: true })
}

/** Dates what was written after `time` back to it, so that the real clock reaches no prompt. */
function backdate(dir: string, time: Date): void {
  for (const file of Object.keys(tree(dir)).map((name) => path.join(dir, name)))
    if (fs.statSync(file).mtime > time) fs.utimesSync(file, time, time)
}

async function playDay(home: Home, scenario: Scenario, progress: Progress): Promise<Outcome | undefined> {
  const { day, messages } = scenario.days[progress.days]
  const at = (time: string): Date => dayjs.tz(`${day} ${time}`, scenario.timezone).toDate()
  const rows = messages.flatMap(({ time, assistant, user }, n) =>
    [...(assistant ? [reply(assistant)] : []), typed(user)].map((row) => ({
      ...row,
      uuid: uuid(day, n, row.type),
      timestamp: at(time).toISOString(),
    })),
  )
  backdate(path.dirname(home.session(rows, { id: uuid(day) })), at('23:59'))

  const before = home.notes()
  const night = await home.run(['dream.ts', day, '--yes', '--json'])
  if (!night.stdout.trim()) throw new Error(night.stderr.trim())
  const { calls, usd, errors } = JSON.parse(night.stdout)
  const faults = errors.filter((error: string) => !error.includes('awaiting an answer'))
  if (faults.length) throw new Error([...faults, ...asked(home.dir).slice(progress.calls)].join('\n'))
  const unanswered = asked(home.dir).find((file) => !fs.existsSync(file))
  if (unanswered) return { waiting: unanswered.replace(/answer\.json$/, 'prompt.txt') }
  if (night.code !== 0 || errors.length) throw new Error(night.stderr.trim())

  progress.unattended = total([progress.unattended, stepPrecision(scenario, before, home.notes())])
  const queue: { id: string }[] = JSON.parse((await home.ok('dream.ts review --json')).stdout)
  if (queue.length) await home.ok(['promote.ts', '--accept', ...queue.map(({ id }) => id)])
  backdate(home.memory(), at('23:59'))
  Object.assign(progress, { days: progress.days + 1, calls: progress.calls + calls, usd: progress.usd + usd })
}

/**
 * With EVAL_ANSWERS in `env`, the home has the same path on every run, because prompts may name it, and is copied
 * after each day. A later run starts from that copy unless the code, the scenario or an answer has changed.
 */
export async function play(name: string, scenario: Scenario, env: Record<string, string>): Promise<Outcome> {
  const base = env.EVAL_ANSWERS && path.join(os.tmpdir(), `dream-eval-${hash(process.getuid?.(), name)}`)
  const [dir, kept] = base ? [path.join(base, 'home'), path.join(base, 'kept')] : []
  const key = (from: string): string => hash(CODE, scenario, env, asked(from).map(readText))
  if (dir) fs.rmSync(dir, { recursive: true, force: true })
  const settings = { TZ: scenario.timezone, DREAM_LANG: scenario.lang }
  const home = scratch({ ...env, ...settings, DREAM_CLAUDE: path.join(ROOT, 'test/eval/claude.js') }, dir)

  const saved = kept && JSON.parse(readText(path.join(kept, 'progress.json')) ?? 'null')
  const resumes = kept && saved?.key === key(kept)
  const progress: Progress = resumes ? saved.progress : { days: 0, calls: 0, usd: 0, unattended: [0, 0] }
  if (resumes) copy(kept, home.dir)
  else {
    for (const [file, text] of Object.entries(scenario.files ?? {})) write(path.join(home.app, file), text)
    home.remember(scenario.memory ?? {})
    backdate(home.dir, dayjs.tz(`${addDays(scenario.days[0].day, -7)} 12:00`, scenario.timezone).toDate())
  }

  try {
    while (progress.days < scenario.days.length) {
      const stop = await playDay(home, scenario, progress)
      if (stop) return stop
      if (!kept) continue
      copy(home.dir, kept)
      write(path.join(kept, 'progress.json'), JSON.stringify({ key: key(kept), progress }))
    }
  } catch (error) {
    return { error: `${scenario.days[progress.days].day}: ${(error as Error).message}` }
  }
  return { ...progress, ...grade(scenario, home.notes()) }
}
