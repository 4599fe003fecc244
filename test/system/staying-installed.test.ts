// When something that dream depends on breaks, dream works all the same, or the next session is told how to mend it.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { ago, ROOT, scratch, write } from '../home.ts'
import { copyOf, launch, scheduler, settingsOf, tool, until } from '../installed.ts'
import { machine } from '../machine.ts'
import * as released from '../released/drive.ts'
import { format2Home } from '../released/format-2/home.ts'
import { read, releasedHome } from '../released/home.ts'

const GUARD = ['guard', 'add', '--command', 'npm publish', '--reason', 'I publish.', '--global', '--yes']
const REMINDER = ['guard', 'add', '--command', 'git push', '--remind', '--reason', 'Lint first.', '--global', '--yes']

/** Some shells compare the dates of files only to the second, so a change is dated well after the last check. */
const dateAhead = (file: string): void => fs.utimesSync(file, new Date(ago(0, -5)), new Date(ago(0, -5)))

test('with node upgraded, guards, reminders and the Stop hook go on, and pass over a node that is too old', async () => {
  const home = await machine(ROOT, { DREAM_MIN_SESSIONS: '1' })
  for (const words of [GUARD, REMINDER]) await home.dream(...words)
  home.addNode('v22')
  home.removeNode('v20')
  tool(home, 'node', 'exit 1')
  assert.match(await home.tryCommand('npm publish'), /I publish/)
  assert.match(await home.tryCommand('git push'), /Lint first/)
  home.session(['Always use tabs.'])
  await home.fire('Stop')
  await until(() => home.nights().length && !fs.existsSync(home.state('lock')))
  assert.deepEqual(home.nights()[0].errors, [])
})

test('with no node at all, each session and each guard says so, until there is one again', async () => {
  const home = await machine(ROOT)
  await home.dream(...GUARD)
  home.removeNode('v20')
  assert.equal((await home.job()).code, 1)
  assert.equal(await home.fire('Stop'), '')
  assert.match(await home.told(), /v20\/bin\/node is gone.*Install Node\.js.*dream.? install --scheduler cron/)
  assert.deepEqual(Object.keys(JSON.parse(await home.tryCommand('npm publish'))), ['systemMessage'])
  home.addNode('v24')
  assert.equal(await home.told(), '')
})

test('a session is told of a missing claude, and of a setting that stops every night', async () => {
  const home = await machine(ROOT)
  fs.rmSync(path.join(home.binOf('v20'), 'stand-in-claude'))
  home.session(['Always use tabs.'])
  await home.job()
  assert.match(await home.told(), /1 night failed.*Cannot find.*npm install -g/)
  dateAhead(write(home.path('.claude/skills/dream/.dream-config'), 'DREAM_CLAUDE=gone\nDREAM_MIN_HOURS=soon\n'))
  await home.fire('Stop')
  assert.match(await home.told(), /DREAM_MIN_HOURS is "soon".*Set it to a number/)
})

test('a session is told of each part of dream that is gone or half updated', async () => {
  const home = await machine()
  const inDream = (name: string): string => path.join(home.folder, name)
  const modules = inDream('node_modules')
  fs.rmSync(modules)
  fs.mkdirSync(modules)
  for (const name of fs.readdirSync(path.join(ROOT, 'node_modules')).filter((one) => one !== '.cache'))
    fs.symlinkSync(path.join(ROOT, 'node_modules', name), path.join(modules, name))

  const losses: [string, RegExp][] = [
    [inDream('node_modules/unbash'), /does not start.*npm ci/],
    [inDream('helpers'), /does not start.*check\.log/],
    [home.folder, /dream is gone.*dream install/],
    [home.path('.claude/skills/dream'), /SKILL\.md, which is missing.*install --scheduler cron/],
    [home.state('run.sh'), /run\.sh is missing.*install --scheduler cron/],
    [home.state(), /hook script is missing.*dream install/],
  ]
  for (const [file, notice] of losses) {
    assert.equal(await home.told(), '', file)
    fs.renameSync(file, `${file}.away`)
    dateAhead(path.dirname(file))
    assert.match(await home.told(), notice)
    assert.equal(await home.fire('Stop'), '')
    fs.renameSync(`${file}.away`, file)
  }
})

test('a session starts no node while nothing has changed, even after a night', async () => {
  const home = await machine(ROOT)
  await home.job()
  const node = path.join(home.binOf('v20'), 'node')
  write(node, '#!/bin/sh\necho >> "$HOME/started"\n')
  fs.utimesSync(node, 1, 1)
  // Another test may write in dream's folder meanwhile, which rightly counts as a change.
  dateAhead(home.state('checked'))
  assert.deepEqual([await home.told(), home.read(home.path('started'))], ['', ''])
})

test('dropped hooks are told and a job puts them back, but not after uninstall', async () => {
  const home = await machine(ROOT)
  for (const words of [GUARD, REMINDER]) await home.dream(...words)
  const file = home.path('.claude/settings.json')
  const { hooks } = settingsOf(home)
  dateAhead(write(file, JSON.stringify({ hooks: { ...hooks, Stop: [] } })))
  assert.match(await home.told(), /Stop hook is missing.*install --scheduler cron/)
  write(file, '{"model": "opus"}')
  await home.job()
  assert.deepEqual([settingsOf(home), await home.told()], [{ model: 'opus', hooks }, ''])

  await home.dream('install', '--uninstall', '--yes')
  await home.job()
  await home.exec(path.join(ROOT, 'dream'), [], { cwd: home.state() })
  assert.deepEqual(settingsOf(home), { model: 'opus' })
})

test('a job leaves a gate that the person wrote, and a settings.json that is not valid', async () => {
  const home = await machine(ROOT)
  const file = home.path('.claude/settings.json')
  const Stop = [{ hooks: [{ type: 'command', command: 'tsx should-dream.ts --check && say due' }] }]
  write(file, JSON.stringify({ hooks: { Stop } }))
  await home.job()
  assert.deepEqual([settingsOf(home).hooks.Stop, settingsOf(home).hooks.SessionStart.length], [Stop, 1])
  write(file, '{"half":')
  await home.job()
  assert.equal(home.read(file), '{"half":')
})

test('jobs that have stopped are told once nights have run without them', async () => {
  const home = await machine(ROOT)
  await home.job()
  fs.utimesSync(home.state('job-started'), new Date(ago(5)), new Date(ago(5)))
  await home.dream()
  assert.match(await home.told(), /cron has not started the nightly jobs since.*install/)
  await home.job()
  assert.equal(await home.told(), '')
})

test('one settings.json works in two homes, and a night keeps the hooks of the other', async () => {
  const [first, second] = [await machine(ROOT), await machine(ROOT)]
  for (const home of [first, second]) {
    for (const words of [GUARD, REMINDER]) await home.dream(...words)
  }
  const settings = (home): string => home.read(home.path('.claude/settings.json'))
  assert.equal(settings(first), settings(second))
  await first.dream('guard', 'add', '--command', 'make clean', '--reason', 'Slow.', '--yes')
  write(second.path('.claude/settings.json'), settings(first))
  await second.job()
  assert.equal(settings(second), settings(first))
  assert.match(await second.tryCommand('npm publish'), /I publish/)

  const third = scratch()
  write(third.path('.claude/settings.json'), settings(first))
  const [start] = settingsOf(third).hooks.SessionStart[0].hooks
  assert.match((await third.exec('/bin/sh', ['-c', start.command])).stdout, /systemMessage.*dream install/)
})

test("a release's job renews its hooks and its own command, and keeps the person's edits", async () => {
  for (const home of [releasedHome(), format2Home()]) {
    const unit = home.at('.config/systemd/user/claude-dream-night.service')
    fs.appendFileSync(unit, 'Nice=10\n')
    await released.runSystemdJob(home, 'night')
    assert.match(read(unit), /run\.sh" "job"\nNice=10\n$/)
    assert.ok(!read(released.settingsPath(home)).includes(home.dir))
    assert.equal(released.hooks(home, 'Stop')[0], 'true')
    await released.runSystemdJob(home, 'night')
    const findings = await released.json(home, ['doctor'])
    const levels = findings.filter(({ check }) => /hooks|guards|schedule/.test(check)).map(({ level }) => level)
    assert.deepEqual(levels, ['ok', 'ok', 'ok'])
  }
})

test("a release's LaunchAgent is pointed at run.sh", async () => {
  const home = format2Home()
  const record = home.at('.claude/dream/install.json')
  write(record, read(record).replace('systemd', 'launchd'))
  const plist = write(home.at('Library/LaunchAgents/claude-dream-light.plist'), home.jobs.launchd.light)
  await released.runLaunchdJob(home, read(plist))
  assert.match(read(plist), /run\.sh<\/string>\s+<string>job<\/string>\s+<string>light</)
  await released.runLaunchdJob(home, read(plist))
})

test('settings and prompts that move with the folder still hold, and install brings them back', async () => {
  const home = scratch()
  const skill = copyOf(home.path('.claude/skills/dream'), null)
  await launch(home, skill, 'install --yes --no-schedule')
  fs.appendFileSync(path.join(skill, '.dream-config'), 'DREAM_EXCLUDE=~/code/client\n')
  write(path.join(skill, 'prompts.local/keep.add.md'), 'Keep the names of my plants.\n')
  home.session(['Always bill the client weekly.'], { cwd: home.path('code/client') })
  home.session(['Always use tabs.'])
  const otherProfile = await launch(home, skill, 'install --dry-run', { env: { CLAUDE_CONFIG_DIR: '~/work' } })
  assert.doesNotMatch(otherProfile.all, /DREAM_EXCLUDE|plants/)

  const moved = home.path('moved')
  fs.renameSync(skill, moved)
  async function assertBothHold(): Promise<void> {
    const { stdout } = await launch(home, moved, 'light --show-prompt')
    assert.match(stdout, /my plants.*use tabs/s)
    assert.doesNotMatch(stdout, /bill the client/)
  }
  await assertBothHold()
  assert.equal((await launch(home, moved, 'install --yes --no-schedule')).stderr, '')
  await assertBothHold()
  assert.ok(!fs.existsSync(path.join(moved, '.dream-config')))

  write(path.join(moved, '.dream-config'), 'DREAM_APPLY=review\n')
  assert.match((await launch(home, moved, 'doctor')).stdout, /! settings ~\/moved\/\.dream-config is not read/)
})

test('a session is told that the settings are gone', async () => {
  const home = await machine(ROOT)
  fs.rmSync(home.path('.claude/skills/dream/.dream-config'))
  assert.match(await home.told(), /\.dream-config is gone.*excluded/)
})

test('each session with a provider that the jobs lack is told, and no other', async () => {
  const home = await machine(ROOT)
  assert.equal(await home.told(), '')
  home.env.CLAUDE_CODE_USE_BEDROCK = '1'
  const gap = /jobs will not have this shell's CLAUDE_CODE_USE_BEDROCK.*install --no-schedule/
  assert.match(await home.told(), gap)
  assert.match(await home.dream('status'), gap)
  await home.job()
  assert.match(await home.told(), gap)
  delete home.env.CLAUDE_CODE_USE_BEDROCK
  assert.equal(await home.told(), '')
})

test("the gate, or a command that writes, renews a release's scripts and jobs before any night", async () => {
  const ways = [
    [releasedHome(), (home) => released.run(home, ['should-dream.ts'])],
    [format2Home(), (home) => released.run(home, ['should-dream.ts'])],
    [format2Home(), (home) => released.run(home, ['light'])],
  ]
  for (const [home, act] of ways) {
    fs.appendFileSync(home.at('.claude/skills/dream/.dream-config'), 'DREAM_TRIGGER=next-session\n')
    await act(home)
    assert.match(read(home.at('.claude/dream/hook.sh')), /run\.sh/)
    assert.match(released.hooks(home, 'SessionStart').join(), /hook\.sh/)
    assert.match(read(home.at('.config/systemd/user/claude-dream-night.service')), /run\.sh/)
  }
})

test('a dream that npm installed has no lock file, so it is mended with npm install', async () => {
  const folder = copyOf(undefined, null)
  fs.rmSync(path.join(folder, 'package-lock.json'))
  const home = await machine(folder)
  fs.rmSync(path.join(folder, 'node_modules'))
  assert.match(await home.told(), /&& npm install --omit=dev`/)
  assert.match((await launch(home, folder, 'status')).stderr, /`npm install --omit=dev`/)
})

test("a release's crontab line whose node is gone is told at once, with the lines to put in its place", async () => {
  const home = await machine(ROOT)
  const program = `${home.binOf('v20')}/node ${path.join(ROOT, 'dream')}`
  write(home.path('crontab'), `30 3 * * * cd ${home.state()} && HOME=${home.dir} ${program} >/dev/null\n`)
  const useCrontab = () => tool(home, 'crontab', 'cat "$HOME/crontab"')
  useCrontab()
  assert.doesNotMatch(await home.dream('status'), /Broken/)
  home.addNode('v22')
  home.removeNode('v20')
  useCrontab()
  const told = await home.told()
  assert.match(told, /crontab runs .*v20\/bin\/node, which is gone.*crontab -e/)
  const { stdout } = await home.exec(path.join(ROOT, 'dream'), ['doctor', '--live'])
  assert.match(stdout, /✗ schedule Your crontab.*! live +No call/s)
  write(home.path('crontab'), told.match(/^\d+ 3 .*/gm).join('\n'))
  assert.equal(await home.told(), '')
})

test('timers that were refused or deleted are told in the next session', async () => {
  const home = await machine(ROOT)
  const install = () => home.exec(path.join(ROOT, 'dream'), ['install', '--yes', '--scheduler', 'systemd'])
  tool(home, 'systemctl', 'echo "No bus" >&2; exit 1')
  assert.equal((await install()).code, 1)
  assert.match(await home.told(), /not loaded.*No bus.*install --scheduler systemd/)
  scheduler(home, 'systemctl')
  await install()
  assert.equal(await home.told(), '')
  fs.rmSync(home.path('.config/systemd/user/claude-dream-night.timer'))
  assert.match(await home.told(), /night\.timer, which is missing.*install --scheduler systemd/)
  assert.match(await home.dream('status'), /Broken.*night\.timer/)
})

test('a failed night is told with its whole remedy, and with the command that ends the notice', async () => {
  const home = await machine(ROOT)
  const claude = path.join(home.binOf('v20'), 'stand-in-claude')
  fs.renameSync(claude, home.path('stand-in-claude'))
  home.session(['Always use tabs.'])
  await home.job()
  assert.match(await home.told(), /to its path\. If your shell finds it, run `\S+dream install`.*\/dream catches up/)
  home.env.PATH += `:${home.dir}`
  await home.dream('install', '--yes')
  assert.match(await home.dream('doctor', '--live'), /! nights.*run `\S+dream` to catch up.*✓ live/s)
  await home.dream()
  assert.doesNotMatch(await home.told(), /failed/)
})

test('once its folder has moved, doctor says so in plain words, and a session hears how to remove the jobs', async () => {
  const home = await machine()
  fs.renameSync(home.folder, home.path('moved'))
  assert.match(await home.told(), /nightly jobs for good, add --uninstall/)
  const { stdout } = await launch(home, home.path('moved'), 'doctor')
  assert.match(stdout, /The jobs do not start: \S+dream is gone/)
  assert.doesNotMatch(stdout, /systemMessage|"}/)
})
