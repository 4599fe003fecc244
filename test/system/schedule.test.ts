import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { scratch, tree } from '../home.ts'
import { copyOf, launch, nightsRun, oddHome, scheduler, tool } from '../installed.ts'

const COPY = copyOf(oddHome().path('copy'))
const [PYTHON, ANALYZE] = ['/usr/bin/python3', '/usr/bin/systemd-analyze']
const needs = (file) => ({ skip: !fs.existsSync(file) && `${file} is not installed` })
const filesIn = (dir) => Object.keys(tree(dir)).map((name) => path.join(dir, name))

async function install(home, line = '') {
  const result = await launch(home, COPY, `install.ts --yes ${line}`.trim())
  assert.equal(result.code, 0, result.all)
  return result.stdout
}

const runBare = (home, env, argv, cwd) => home.exec('env', ['-i', ...env, ...argv], { cwd })

function assertBothRan(home) {
  const ran = nightsRun(home).map(({ words, cwd, env }) => [words, cwd, env.HOME, env.PATH, env.TZ, Boolean(env.USER)])
  const rest = [home.state(), home.dir, home.env.PATH, 'UTC', true]
  assert.deepEqual(
    ran,
    [['light'], []].map((words) => [words, ...rest]),
  )
}

test('LaunchAgents parse, run bare in an odd home, and are not kept alive', needs(PYTHON), async () => {
  const home = oddHome()
  const calls = scheduler(home, 'launchctl')
  await install(home, '--scheduler launchd')
  const files = filesIn(home.path('Library/LaunchAgents'))
  const parse = 'import sys, json, plistlib; print(json.dumps([plistlib.load(open(f, "rb")) for f in sys.argv[1:]]))'
  const agents = JSON.parse((await home.exec(PYTHON, ['-c', parse, ...files])).stdout)
  for (const [n, agent] of agents.entries()) {
    assert.deepEqual(agent.StartCalendarInterval, { Hour: 3, Minute: n * 30 })
    assert.deepEqual([agent.KeepAlive, agent.RunAtLoad], [false, false])
    assert.ok(calls().includes(`bootstrap gui/${process.getuid()} ${files[n]}`))
    const env = Object.entries(agent.EnvironmentVariables).map((pair) => pair.join('='))
    await runBare(home, env, agent.ProgramArguments, agent.WorkingDirectory)
  }
  assertBothRan(home)
  await install(home, '--uninstall')
  assert.deepEqual(
    calls().slice(-2),
    agents.map(({ Label }) => `bootout gui/${process.getuid()}/${Label}`),
  )
  assert.deepEqual(filesIn(home.path('Library')), [])
})

test('systemd units verify, run bare in an odd home, and do not restart', needs(ANALYZE), async () => {
  const home = oddHome()
  const calls = scheduler(home, 'systemctl')
  await install(home)
  const files = filesIn(home.path('.config/systemd/user'))
  const plain = scratch().dir // verify takes no path with a colon or the like.
  for (const file of files) fs.cpSync(file, path.join(plain, path.basename(file)))
  const names = files.map((file) => path.join(plain, path.basename(file)))
  const verified = await home.exec(ANALYZE, ['verify', '--man=no', ...names])
  assert.equal(verified.code, 0, verified.all)
  assert.doesNotMatch(verified.all, /claude-dream/)
  for (const [n, name] of ['light', 'night'].entries()) {
    const [service, timer] = files.slice(n * 2).map(home.read)
    assert.match(service, /^Type=oneshot\nRestart=no$/m)
    assert.match(timer, new RegExp(`^OnCalendar=\\*-\\*-\\* 03:${n * 3}0:00\nPersistent=true$`, 'm'))
    assert.ok(calls().includes(`--user enable --now claude-dream-${name}.timer`))
    // systemd's own reading: %% and $$ are the characters, and any other % or $ would be replaced.
    const values = (key) =>
      [...service.matchAll(new RegExp(`^${key}=(.*)`, 'gm'))].map((row) => row[1].replace(/%(%?)/g, '$1'))
    const words = values('ExecStart')[0]
      .replace(/\$(\$?)/g, '$1')
      .match(/"(\\.|[^"])*"/g)
    await runBare(home, values('Environment').map(JSON.parse), words.map(JSON.parse), values('WorkingDirectory')[0])
  }
  assertBothRan(home)
  await install(home, '--no-schedule')
  assert.equal(calls().at(-1), '--user disable --now claude-dream-night.timer')
  assert.deepEqual(filesIn(home.path('.config')), [])
})

test('without systemd, crontab lines are printed, and they run', async () => {
  const home = oddHome()
  const lines = [...(await install(home, '--scheduler cron')).matchAll(/^(?:0|30) 3 \* \* \* (.*)/gm)]
  for (const [, line] of lines) {
    const command = line.split(/(?<!\\)%/)[0].replaceAll('\\%', '%') // As cron reads it.
    await runBare(home, [`HOME=${home.dir}`], ['/bin/sh', '-c', command], '/')
  }
  assertBothRan(home)
  if (process.platform === 'linux') assert.match((await home.ok('install.ts --yes --schedule')).stdout, /crontab -e/)
})

test('jobs carry CLAUDE_CONFIG_DIR under a name of their own, and no key', async () => {
  const home = scratch({ ANTHROPIC_API_KEY: 'made-up-key' })
  const { stdout } = await home.ok('install.ts --dry-run --scheduler launchd', { env: { CLAUDE_CONFIG_DIR: '~/work' } })
  assert.match(stdout, /claude-dream-light-\w{6}\.plist/)
  assert.ok(stdout.includes(`<key>CLAUDE_CONFIG_DIR</key>\n  +     <string>${home.path('work')}</string>`))
  assert.doesNotMatch(stdout, /made-up-key/)
})

test('a scheduler that refuses the jobs fails the install with its words', async () => {
  const home = scratch()
  tool(home, 'launchctl', 'echo "Bootstrap failed: 5" >&2; exit 5')
  const { code, stderr } = await home.run('install.ts --yes --scheduler launchd')
  assert.equal(code, 1)
  assert.match(stderr, /hooks are installed.*Bootstrap failed: 5.*--no-schedule/)
})

test('a plain install keeps the schedule that was chosen, and --schedule turns it on', async () => {
  const home = scratch()
  for (const name of ['systemctl', 'launchctl']) scheduler(home, name)
  const jobs = () => [...filesIn(home.path('.config')), ...filesIn(home.path('Library'))]
  for (const choice of ['--scheduler cron', '--no-schedule']) {
    await install(home, choice)
    assert.match(await install(home), /No file needs to change/)
    assert.deepEqual(jobs(), [])
  }
  await install(home, '--schedule')
  assert.notDeepEqual(jobs(), [])
})

test("doctor and uninstall find the timers from a shell that lacks install's XDG_CONFIG_HOME", async () => {
  const home = scratch()
  scheduler(home, 'systemctl')
  const env = { XDG_CONFIG_HOME: home.path('settings') }
  await home.ok('install.ts --yes --scheduler systemd', { env })
  assert.equal(filesIn(env.XDG_CONFIG_HOME).length, 4)
  assert.match((await home.run('doctor.ts')).stdout, /✓ schedule/)
  await home.ok('install.ts --yes --uninstall')
  assert.deepEqual(filesIn(env.XDG_CONFIG_HOME), [])
})
