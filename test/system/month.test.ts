// A month on a person's machine, through the hooks and job commands that install wrote.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { listDir } from '../../helpers/disk.ts'
import { ROOT, write } from '../home.ts'
import { copyOf, until } from '../installed.ts'
import { type Machine, machine } from '../machine.ts'

const HOUR = 3_600_000
const DAY = 24 * HOUR
const DAYS = 30
// The month starts at a midnight in the past, so the hour at which the test runs makes no difference.
const START = (Math.floor(Date.now() / DAY) - DAYS - 2) * DAY
const SETTINGS = { DREAM_MIN_SESSIONS: '2', DREAM_NETWORK_WAIT: '0.1' }
const BREAK = /failed|gone|missing|does not start|has not started/

const isWorkday = (day: number): boolean => day % 7 !== 6 && day % 7 !== 0

/** The stand-in fails while a file in the home says so, and otherwise logs each message that light has read. */
function model({ home, fs, messages, usual }) {
  if (fs.existsSync(`${home}/offline`)) {
    fs.rmSync(`${home}/offline`)
    return { result: { is_error: true, api_error: 'connection_failed', result: 'Unable to connect to API' } }
  }
  if (fs.existsSync(`${home}/expired`))
    return { result: { is_error: true, result: 'Failed to authenticate: OAuth session expired' } }
  if (usual.observations) fs.appendFileSync(`${home}/read`, messages.map(({ text }) => `${text}\n`).join(''))
  return usual
}

/** Each event comes before that day's night. */
const EVENTS: Record<number, (home: Machine) => unknown> = {
  3: (home) => write(home.path('offline'), ''),
  9: (home) => write(home.path('expired'), ''),
  12: (home) => fs.rmSync(home.path('expired')),
  16(home) {
    home.addNode('v22')
    home.removeNode('v20')
  },
  18: (home) => write(home.path('.claude/settings.json'), '{"model": "opus"}'),
  // A pull brings new scripts, and its `npm ci` is cut short.
  23(home) {
    for (const name of ['hook.sh', 'run.sh']) fs.appendFileSync(path.join(home.folder, name), '# The next release\n')
    fs.appendFileSync(path.join(home.folder, 'dream.ts'), '// The next release\n')
    fs.rmSync(path.join(home.folder, 'node_modules'))
  },
  24: (home) => fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(home.folder, 'node_modules')),
}
// The laptop is shut on these nights, so the Stop hook has to start one.
const NO_JOB = [26, 27, 28, 29]

test('in a month of breaks, each is repaired or told, and every message is read once', async () => {
  const home = await machine(copyOf(undefined, null), SETTINGS)
  home.model({ all: model })
  home.setClock(START)
  await home.dream('consolidate', '--yes')
  await home.dream('guard', 'add', '--command', 'npm publish', '--reason', 'I publish.', '--global', '--yes')
  const said: string[] = []
  const breaks: Record<number, string> = {}
  const unguarded: number[] = []

  async function work(day: number): Promise<void> {
    const noon = START + day * DAY + 12 * HOUR
    home.setClock(noon + HOUR)
    const notice = await home.told()
    if (BREAK.test(notice)) breaks[day] = notice
    if (!(await home.tryCommand('npm publish')).includes('"deny"')) unguarded.push(day)
    said.push(day % 4 === 0 ? `Always keep widget${day} in the shed.` : `Look at ticket ${day}, please.`)
    const transcript = home.session(said.slice(-1), { time: new Date(noon).toISOString() })
    fs.utimesSync(transcript, noon / 1000, noon / 1000)
    await reply(noon)
  }

  /** Fires the Stop hook, and waits for the night that it may start. */
  async function reply(time: number): Promise<void> {
    const starts = (): string => listDir(home.state('starts')).join()
    const startsBefore = starts()
    const nightsBefore = home.nights().length
    assert.equal(await home.fire('Stop'), '')
    if (starts() === startsBefore) return
    await until(() => home.nights().length > nightsBefore && !fs.existsSync(home.state('lock')))
    // A night that fails leaves this file, which has the real date and not the month's.
    const pending = home.path('.claude/.dream-pending')
    if (fs.existsSync(pending)) fs.utimesSync(pending, time / 1000, time / 1000)
  }

  for (let day = 1; day <= DAYS; day++) {
    EVENTS[day]?.(home)
    home.setClock(START + day * DAY + 3.5 * HOUR)
    if (day % 7 === 2 && !NO_JOB.includes(day)) await home.job('light')
    if (!NO_JOB.includes(day)) await home.job('night')
    if (isWorkday(day) && day < DAYS) await work(day)
  }

  assert.deepEqual(home.read(home.path('read')).trim().split('\n'), said)
  for (const rule of said.filter((text) => text.startsWith('Always'))) assert.ok(home.index().includes(rule), rule)
  assert.deepEqual(Object.keys(breaks), ['9', '10', '11', '23'], JSON.stringify(breaks))
  assert.match(breaks[11], /nights failed.*\/login/)
  assert.match(breaks[23], /npm ci/)
  assert.deepEqual(unguarded, [23])

  const dayOf = (night): number => Math.floor((Date.parse(night.time) - START) / DAY)
  const nights = home.nights()
  assert.deepEqual([...new Set(nights.filter((night) => !night.ok).map(dayOf))], [9, 10, 11])
  assert.deepEqual(nights.map(dayOf).slice(-3), [25, 26, 30])
  assert.ok(!fs.existsSync(home.path('offline')))
  assert.match(home.read(home.path('.claude/settings.json')), /opus/)
  for (const name of ['hook.sh', 'run.sh']) assert.match(home.read(home.state(name)), /v22.*The next release/s)
  assert.doesNotMatch(await home.told(), BREAK)
  assert.doesNotMatch(await home.dream('doctor'), /✗/)
})
