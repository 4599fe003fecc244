// Plays days in a scratch home, a whole night for each. In a made-up scenario, all that awaits review is then accepted.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import dayjs from 'dayjs'
import timezone from 'dayjs/plugin/timezone.js'
import utc from 'dayjs/plugin/utc.js'
import { listDir, readText } from '../../helpers/disk.ts'
import { addDays } from '../../helpers/text/days.ts'
import { hash } from '../../helpers/text/text.ts'
import { ROOT, reply, scratch, tree, typed, write } from '../home.ts'
import { ELSEWHERE, EVERYWHERE, grade, type Scenario, type Share, stepPrecision, total } from './grade.ts'

dayjs.extend(utc)
dayjs.extend(timezone)

const SCENARIOS = path.join(ROOT, 'test/eval/scenarios')
const HELPER_FOLDERS = listDir(path.join(ROOT, 'helpers')).flatMap((name) =>
  name.includes('.') ? [] : `helpers/${name}`,
)
const CODE = hash(
  ['', 'helpers', ...HELPER_FOLDERS, 'test/eval'].map((dir) => read(path.join(ROOT, dir), '.ts')),
  read(path.join(ROOT, 'prompts'), '.md'),
)

export type Home = ReturnType<typeof scratch>
/** `bytes` are those of every system prompt, schema and prompt. */
export type Progress = { played: number; calls: number; usd: number; bytes: number }
type Stop = { waiting?: string; error?: string }
export type Outcome = Partial<Progress & ReturnType<typeof grade> & { unattended: Share }> & Stop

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
export function backdate(dir: string, time: Date): void {
  for (const file of Object.keys(tree(dir)).map((name) => path.join(dir, name)))
    if (fs.statSync(file).mtime > time) fs.utimesSync(file, time, time)
}

/** The prompt that a home is waiting on. */
export const unanswered = (home: Home): string | undefined =>
  asked(home.dir)
    .find((file) => !fs.existsSync(file))
    ?.replace(/answer\.json$/, 'prompt.txt')

/** Throws if the night fails or waits for an answer. */
export async function night(home: Home, day: string, progress: Progress, checkout = ROOT): Promise<void> {
  const { stdout, stderr, code } = await home.run([
    path.relative(ROOT, path.join(checkout, 'dream.ts')),
    day,
    '--yes',
    '--json',
  ])
  if (!stdout.trim()) throw new Error(stderr.trim())
  const { calls, usd, errors } = JSON.parse(stdout)
  if (errors.length) throw new Error([...errors, ...asked(home.dir).slice(progress.calls)].join('\n'))
  if (code !== 0) throw new Error(stderr.trim())
  const bytes = home
    .read(home.path('bytes'))
    .split('\n')
    .reduce((sum, line) => sum + Number(line), 0)
  Object.assign(progress, { calls: progress.calls + calls, usd: progress.usd + usd, bytes })
}

/**
 * With EVAL_ANSWERS in `env`, the home has the same path on every run, because prompts may name it, and is copied
 * after each day. A later run starts from that copy unless the code, the input or an answer has changed.
 */
export async function playDays<T extends { days: string[] }>(
  name: string,
  input: unknown,
  env: Record<string, string>,
  steps: { start: (home: Home) => T; day: (home: Home, day: string, progress: Progress & T) => Promise<void> },
): Promise<(Progress & T & { home: Home }) | Stop> {
  const base = env.EVAL_ANSWERS && path.join(os.tmpdir(), `dream-eval-${hash(process.getuid?.(), name)}`)
  const [dir, kept] = base ? [path.join(base, 'home'), path.join(base, 'kept')] : []
  const key = (from: string): string => hash(CODE, input, env, asked(from).map(readText))
  if (dir) fs.rmSync(dir, { recursive: true, force: true })
  const caps = { DREAM_MAX_CALLS: '10000', DREAM_MAX_USD: '10000', DREAM_NETWORK_WAIT: '0' }
  const home = scratch({ ...env, ...caps, DREAM_CLAUDE: path.join(ROOT, 'test/eval/claude.js') }, dir)
  const saved = kept && JSON.parse(readText(path.join(kept, 'progress.json')) ?? 'null')
  const resumes = kept && saved?.key === key(kept)
  if (resumes) copy(kept, home.dir)
  const progress: Progress & T = resumes
    ? saved.progress
    : { played: 0, calls: 0, usd: 0, bytes: 0, ...steps.start(home) }
  for (const day of progress.days.slice(progress.played)) {
    try {
      await steps.day(home, day, progress)
    } catch (error) {
      return unanswered(home) ? { waiting: unanswered(home) } : { error: `${day}: ${(error as Error).message}` }
    }
    progress.played++
    if (!kept) continue
    copy(home.dir, kept)
    write(path.join(kept, 'progress.json'), JSON.stringify({ key: key(kept), progress }))
  }
  return { ...progress, home }
}

/** The main project's notes, dream's own rules file, and the notes of the scenario's other projects. */
function memoryOf(home: Home, { days }: Scenario): Record<string, string> {
  const files: Record<string, string> = home.notes()
  files[`${EVERYWHERE}dream.md`] = home.read(home.path('.claude/rules/dream.md'))
  for (const project of new Set(days.flatMap(({ project }) => project ?? []))) {
    const notes: Record<string, string> = home.notes(home.path('code', project))
    for (const [name, text] of Object.entries(notes)) files[`${ELSEWHERE}${project}/${name}`] = text
  }
  return files
}

export async function play(name: string, scenario: Scenario, env: Record<string, string>): Promise<Outcome> {
  const at = (day: string, time: string): Date => dayjs.tz(`${day} ${time}`, scenario.timezone).toDate()
  const result = await playDays(
    name,
    scenario,
    { ...env, ...scenario.settings, TZ: scenario.timezone, DREAM_LANG: scenario.lang },
    {
      start(home) {
        for (const [file, text] of Object.entries(scenario.files ?? {})) write(path.join(home.app, file), text)
        home.remember(scenario.memory ?? {})
        backdate(home.dir, at(addDays(scenario.days[0].day, -7), '12:00'))
        return { days: scenario.days.map(({ day }) => day), unattended: [0, 0] as Share }
      },
      async day(home, day, progress) {
        const { project, messages } = scenario.days[progress.played]
        const cwd = project ? home.path('code', project) : home.app
        fs.mkdirSync(cwd, { recursive: true })
        const rows = messages.flatMap(({ time, assistant, user }, n) =>
          [...(assistant ? [reply(assistant)] : []), typed(user)].map((row) => ({
            ...row,
            uuid: uuid(day, n, row.type),
            timestamp: at(day, time).toISOString(),
          })),
        )
        backdate(path.dirname(home.session(rows, { id: uuid(day), cwd })), at(day, '23:59'))
        const before = memoryOf(home, scenario)
        await night(home, day, progress)
        progress.unattended = total([progress.unattended, stepPrecision(scenario, before, memoryOf(home, scenario))])
        const queue: { id: string }[] = JSON.parse((await home.ok('dream.ts review --json')).stdout)
        if (queue.length) await home.ok(['promote.ts', '--accept', ...queue.map(({ id }) => id)])
        for (const dir of [home.memory(), home.memory(cwd), home.path('.claude/rules')]) backdate(dir, at(day, '23:59'))
      },
    },
  )
  if (!('home' in result)) return result
  const { home, days: _, ...progress } = result
  return { ...progress, ...grade(scenario, memoryOf(home, scenario)) }
}
