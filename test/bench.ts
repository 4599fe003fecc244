// Measures dream against its targets and baselines, start-up included, on generated data that it then deletes.
// Run: npm run bench [-- hook guard remind start gather night scale ledger]. Exits 1 if a target is missed.
// BASELINE may name an installed checkout of an earlier dream, to compare start-up and a quiet night with.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { benchHook, benchIdleReply } from './bench-hook.ts'
import { inProcess } from './call.ts'
import { lived, oldProjects, transcripts } from './generate.ts'
import { waiting } from './given.ts'
import { OUTER_ENV, ROOT, scratch, TSX, write } from './home.ts'
import { hookCommand } from './installed.ts'

const ROUNDS = 5
const LAUNCHER = path.join(ROOT, 'dream')
const FREE_BYTES = 1.5e9
const READLINE = `for (const file of process.argv.slice(1))
  for await (const line of readline.createInterface({ input: fs.createReadStream(file) })) JSON.parse(line)`
const KEYWORDS = [
  "actually|no,|wrong|incorrect|not right|stop doing|don't do|I said|I meant|that's not|correction",
  'I prefer|always use|never use|I like|I want|from now on|going forward|remember that|keep in mind|default to',
  "let's go with|I decided|we're using|the plan is|switch to|move to|chosen|picked|decision|we agreed",
  'again|every time|keep forgetting|as usual|same as before|like last time|we always|the usual',
]
const PEAK = "data:text/javascript,process.on('exit', () => console.error('peak', process.resourceUsage().maxRSS))"

const script = (file, ...args) => [process.execPath, '--import', TSX, path.resolve(ROOT, file), ...args]
const peakOf = (stderr) => (Math.max(...stderr.match(/(?<=^peak )\d+/gm)) * 1024) / 1e6
const row = (name, value, rest = '') => console.log(`  ${name.padEnd(52)}${value.padStart(10)}  ${rest}`.trimEnd())

function target(name, value, unit, { min = 0, max = Infinity }) {
  const met = value >= min && value <= max
  row(
    name,
    `${Number(value.toFixed(1))} ${unit}`,
    `${met ? 'ok' : 'MISSED'} (${min ? `at least ${min}` : `at most ${max}`})`,
  )
  if (!met) process.exitCode = 1
}

function run(home, [command, ...args], stdout = 'pipe') {
  const env = { ...home.env, LANG: 'C.UTF-8' }
  const stdio = ['ignore', stdout, 'pipe']
  const result = spawnSync(command, args, { cwd: home.app, env, stdio, maxBuffer: Infinity, encoding: 'utf8' })
  assert.equal(result.status, 0, result.stderr)
  return result
}

/** Seconds for each job. The jobs take turns, so that a busy moment cannot favour one, and the fastest round counts. */
function race(jobs) {
  const best = Object.values(jobs).map(() => Infinity)
  for (let round = 0; round < ROUNDS; round++)
    for (const [n, job] of Object.values(jobs).entries()) {
      const start = performance.now()
      job()
      best[n] = Math.min(best[n], (performance.now() - start) / 1000)
    }
  for (const [n, name] of Object.keys(jobs).entries()) row(name, `${best[n].toFixed(2)} s`)
  return best
}

function start() {
  const home = scratch()
  const help = (folder) => () => run(home, [process.execPath, path.join(folder, 'dream'), '--help'])
  const [, now, before] = race({
    'bare node': () => run(home, [process.execPath, '-e', '']),
    'dream --help': help(ROOT),
    ...(OUTER_ENV.BASELINE && { 'dream --help of BASELINE': help(OUTER_ENV.BASELINE) }),
  })
  if (before) target('--help against BASELINE', (100 * now) / before, '%', { max: 110 })
}

function gather() {
  const { bavail, bsize } = fs.statfsSync(os.tmpdir())
  assert.ok(
    bavail * bsize > FREE_BYTES,
    `${os.tmpdir()} needs ${FREE_BYTES / 1e9} GB free. Set TMPDIR to a larger disk.`,
  )
  const [small, large] = [1e8, 1e9].map((bytes) => {
    const home = scratch()
    return { home, ...transcripts(home, bytes) }
  })
  const { home, files } = large
  const [node, ...args] = script('gather.ts', '--json')
  const [smallTime, largeTime, stumbling, readline, grep] = race({
    'gather.ts, 100 MB': () => run(small.home, [node, ...args]),
    'gather.ts, 1 GB': () => run(home, [node, ...args]),
    'stumbles.ts, 1 GB': () => run(home, script('stumbles.ts')),
    'readline and JSON.parse, 1 GB': () => run(home, [node, '-e', `(async () => { ${READLINE} })()`, ...files]),
    // Counted, because grep stops at the first match when its output is thrown away.
    'four grep -i passes, 1 GB': () =>
      KEYWORDS.map((words) => run(home, ['sh', '-c', 'grep -ciE "$@"; [ $? -lt 2 ]', '-', words, ...files])),
    'cat, 1 GB (the limit)': () => run(home, ['cat', ...files], 'ignore'),
  })
  target('speed against readline', readline / largeTime, 'x', { min: 5 })
  target('speed against grep', grep / largeTime, 'x', { min: 5 })
  target('time at 1 GB against 100 MB', largeTime / smallTime, 'x', { max: 10 })
  target('stumbles against readline', (100 * stumbling) / readline, '%', { max: 50 })
  const found = run(home, [node, '--import', PEAK, ...script('stumbles.ts', '--json').slice(1)])
  assert.equal(JSON.parse(found.stdout)[0].command, 'wrap bun')
  target('peak memory of stumbles', peakOf(found.stderr), 'MB', { max: 250 })
  for (const { home, bytes, prompts } of [small, large]) {
    const { stdout, stderr } = run(home, [node, '--import', PEAK, ...args])
    assert.equal(stdout.trim().split('\n').length, prompts)
    target(`peak memory, ${Math.round(bytes / 1e6)} MB with ${prompts} prompts`, peakOf(stderr), 'MB', { max: 200 })
    fs.rmSync(home.dir, { recursive: true })
  }
}

function night() {
  const folders = [ROOT, ...(OUTER_ENV.BASELINE ? [OUTER_ENV.BASELINE] : [])]
  const jobs = folders.map((folder, n) => {
    const home = scratch({ DREAM_MAX_CALLS: '1000' })
    oldProjects(home, 50, 5000)
    const calls = () =>
      JSON.parse(run(home, [process.execPath, path.join(folder, 'dream'), '--yes', '--json']).stdout).calls
    // The first night shows the model some of the stores that dream has never seen.
    calls()
    return [
      n ? 'the same night of BASELINE' : 'a quiet night: 50 projects, 5,000 old transcripts',
      () => assert.equal(calls(), 0),
    ]
  })
  const [quiet, before] = race(Object.fromEntries(jobs))
  if (before) target('quiet night against BASELINE', quiet / before, 'x', { max: 1 })
}

/** A usual home, and four that each have ten times as much of one thing. */
async function scale() {
  const usual = { projects: 5, notes: 30, lessons: 50, nights: 20 }
  const homes = {
    usual,
    ...Object.fromEntries(Object.keys(usual).map((key) => [key, { ...usual, [key]: 10 * usual[key] }])),
  }
  const costs = {}
  for (const [name, size] of Object.entries(homes)) {
    const home = await lived(size)
    const night = (n) => {
      home.session([`Always do new thing ${n}.`])
      return []
    }
    const jobs = {
      night,
      status: () => ['status'],
      why: () => ['why', 'rule', '7'],
      page: () => ['page'],
      memory: () => ['memory'],
    }
    costs[name] = Object.entries(jobs).map(([job, words]) => {
      const tries = [1, 2, 3].map((n) => {
        const [args, start] = [words(n), performance.now()]
        const { stderr } = run(home, [process.execPath, '--import', PEAK, LAUNCHER, ...args])
        return [(performance.now() - start) / 1000, peakOf(stderr)]
      })
      return [job, ...[0, 1].map((n) => Math.min(...tries.map((one) => one[n])))]
    })
    row(
      name === 'usual' ? JSON.stringify(usual) : `10 times the ${name}`,
      '',
      costs[name].map(([job, s, mb]) => `${job} ${s.toFixed(2)} s ${Math.round(mb)} MB`).join(', '),
    )
    if (name !== 'usual') continue
    const launch =
      (...words) =>
      () =>
        run(home, [process.execPath, ...words])
    const [bare, ...times] = race({
      'bare node': launch('-e', ''),
      status: launch(LAUNCHER, 'status'),
      why: launch(LAUNCHER, 'why', 'rule', '7'),
    })
    for (const [n, job] of ['status', 'why'].entries())
      target(`${job} against bare node`, times[n] / bare, 'x', { max: 6 })
  }
  for (const [n, what] of ['time', 'memory'].entries()) {
    const growth = Object.values(costs).flatMap((jobs) => jobs.map((job, at) => job[n + 1] / costs.usual[at][n + 1]))
    target(`largest growth in ${what}`, Math.max(...growth), 'x', { max: 10 })
  }
}

/** Costs that must not grow with the ledger. The fastest of three tries counts. */
async function ledger() {
  function timed(name, make, words) {
    const tries = [1, 2, 3].map(() => {
      const home = make()
      const args = words(home)
      const start = performance.now()
      run(home, [process.execPath, LAUNCHER, ...args])
      return (performance.now() - start) / 1000
    })
    row(name, `${Math.min(...tries).toFixed(2)} s`)
    return Math.min(...tries)
  }
  function inReview() {
    const home = inProcess()
    home.session(['Carry on.'])
    home.ids = waiting(
      home,
      Array.from({ length: 200 }, (_, n) => `Follow rule ${n} in every build.`),
    )
    return home
  }
  const [one, all] = [1, 200].map((n) =>
    timed(`accept ${n} of 200 items`, inReview, (home) => ['promote', '--accept', ...home.ids.slice(0, n)]),
  )
  target('accepting 200 against one', all / one, 'x', { max: 5 })

  const nights = []
  for (const lessons of [100, 4000]) {
    const home = await lived({ projects: 1, notes: 0, lessons, nights: 20 })
    const withMessage = () => {
      home.session([`Always do new thing ${Math.random()}.`])
      return home
    }
    nights.push(timed(`a night with one message, at ${lessons} lessons`, withMessage, () => []))
  }
  target('4,000 lessons against 100', nights[1] / nights[0], 'x', { max: 5 })
}

async function hook() {
  const medians = Object.entries(await benchHook())
  for (const [name, ms] of medians) row(name, `${ms.toFixed(2)} ms`, '(median)')
  const [baseline, ...hooks] = medians.map(([, ms]) => ms).reverse()
  target('slowest hook against bash', (Math.max(...hooks) / baseline) * 100, '%', { max: 70 })
}

async function guard() {
  const home = scratch()
  await home.ok(['guard.ts', 'add', '--command', 'npm install', '--reason', 'Use pnpm.', '--yes'])
  const input = JSON.stringify({ cwd: home.app, tool_input: { command: 'cd web && npm install 2>&1 | tail' } })
  const twenty = (command, answer) => () => {
    for (let n = 0; n < 20; n++)
      assert.match(String(spawnSync('/bin/sh', ['-c', command], { env: home.env, input }).stdout), answer)
  }
  const [bare, guarded] = race({
    'bare node, 20 times': twenty("node -e ''; exit 0", /^$/),
    'a guard denies, 20 times': twenty(hookCommand(home, 'PreToolUse'), /"deny"/),
  })
  target('guard against bare node', guarded / bare, 'x', { max: 5 })
}

async function remind() {
  const [plain, withReminders] = await benchIdleReply()
  row('Stop hooks, with no reminders', `${plain.toFixed(2)} ms`, '(median)')
  row('Stop hooks, a reply with no edits', `${withReminders.toFixed(2)} ms`, '(median)')
  target('a reply with no edits against the idle hook', (withReminders / plain) * 100, '%', { max: 120 })

  const home = scratch()
  run(home, ['git', 'init', '-q'])
  const condition = ['--unless-changed', 'CHANGELOG.md']
  await home.ok([
    'guard.ts',
    'add',
    '--command',
    'git commit',
    '--remind',
    ...condition,
    '--reason',
    'Log it.',
    '--yes',
  ])
  const transcript = home.session(Array.from({ length: 1000 }, () => 'x'.repeat(100_000)))
  const [{ id }] = JSON.parse((await home.ok('guard.ts list --json')).stdout)
  // A session of that length has made many edits, and each has left a line in its log.
  const edits = Array.from({ length: 2000 }, (_, n) =>
    JSON.stringify({ event: `edit ${n}`, signs: { [id]: ['edit'] } }),
  )
  const log = edits.join('\n')
  const input = JSON.stringify({
    hook_event_name: 'PreToolUse',
    session_id: 'long',
    transcript_path: transcript,
    cwd: home.app,
    tool_input: { command: 'git add . && git commit -m work' },
  })
  const twenty = (command, answer) => () => {
    for (let n = 0; n < 20; n++) {
      write(home.state('reminders/long.log'), log)
      assert.match(String(spawnSync('/bin/sh', ['-c', command], { env: home.env, input }).stdout), answer)
    }
  }
  const [bare, reminded] = race({
    'bare node, 20 times': twenty("node -e ''; exit 0", /^$/),
    'a reminder speaks, 100 MB transcript, 20 times': twenty(hookCommand(home, 'PreToolUse'), /Log it/),
  })
  target('reminder against bare node', reminded / bare, 'x', { max: 3 })
}

// The hooks go first: the larger this process has grown, the more each fork costs, on both sides of the ratio.
const PARTS = { hook, guard, remind, start, gather, night, scale, ledger }
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)
// A signal would otherwise end the process without removing the scratch folder.
process.on('SIGINT', () => process.exit(130))
console.log(`${os.cpus()[0].model}, ${os.availableParallelism()} cores, ${os.type()}, Node ${process.version}.`)
console.log(`Wall time, the fastest of ${ROUNDS} rounds, files in the page cache.`)
for (const name of chosen) {
  assert.ok(name in PARTS, `"${name}" is not one of ${Object.keys(PARTS).join(', ')}.`)
  console.log(`\n${name}`)
  await PARTS[name]()
}
