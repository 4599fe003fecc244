import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { addHooks, removeHooks } from '../../helpers/install/session-hooks.ts'
import { currentSetup } from '../../helpers/install/setup.ts'
import { allPlaces } from '../../helpers/projects/places.ts'
import { parseSettings } from '../../helpers/projects/settings-json.ts'
import { newRun } from '../../helpers/run.ts'
import { readSettings } from '../../helpers/settings.ts'
import { ROOT, scratch, tree, write } from '../home.ts'
import { copyOf, launch, settingsOf } from '../installed.ts'

const INSTALL = 'install.ts --yes --no-schedule'
const UNINSTALL = 'install.ts --yes --uninstall'
const theirs = { type: 'command', command: 'say done' }
const OTHERS = { model: 'opus', hooks: { Stop: [{ hooks: [theirs] }], PreToolUse: [{ matcher: 'x', hooks: [] }] } }
const settingsFile = (home) => home.path('.claude/settings.json')
const configFile = (home) => home.path('.claude/skills/dream/.dream-config')

test('installing twice over other hooks adds one entry, and uninstalling restores the bytes', async () => {
  const home = scratch()
  const original = JSON.stringify(OTHERS)
  fs.chmodSync(write(settingsFile(home), original), 0o600)
  home.remember({ 'MEMORY.md': '- kept\n' })
  write(home.state('DREAMS.md'), 'A diary.\n')
  assert.match((await home.ok(INSTALL)).stdout, /only queue[^\n]*\n.*dream consolidate\n$/)
  const once = tree(home.dir)
  assert.match((await home.ok(INSTALL)).stdout, /No file needs to change/)
  assert.deepEqual(tree(home.dir), once)
  const { Stop, SessionStart, PreToolUse } = settingsOf(home).hooks
  assert.deepEqual([Stop.length, SessionStart.length], [2, 1])
  assert.deepEqual([Stop[0], PreToolUse], [OTHERS.hooks.Stop[0], OTHERS.hooks.PreToolUse])
  assert.equal(home.read(home.state('settings-backup.json')), original)
  assert.equal(home.read(home.path('.claude/skills/dream/SKILL.md')), home.read(`${ROOT}/SKILL.md`))

  await home.ok(UNINSTALL)
  assert.equal(home.read(settingsFile(home)), original)
  assert.equal(fs.statSync(settingsFile(home)).mode & 0o777, 0o600)
  assert.deepEqual(fs.readdirSync(home.path('.claude/skills/dream')), ['.dream-config'])
  assert.deepEqual([home.index(), home.diary()], ['- kept\n', 'A diary.\n'])
})

test('an invalid settings.json is refused, and nothing is touched', async () => {
  const home = scratch()
  write(settingsFile(home), '{"env": {"KEY": hunter2hunter2}}')
  const before = tree(home.dir)
  const { code, stderr } = await home.run(INSTALL)
  assert.equal(code, 1)
  assert.match(stderr, /settings\.json is not valid.*Fix it/)
  assert.doesNotMatch(stderr, /hunter/)
  assert.deepEqual(tree(home.dir), before)
  for (const text of ['[]', 'null', '{"hooks": []}', '{"hooks": {"Stop": {}}}', '{"a": 1,}', '// note\n{}'])
    assert.throws(() => parseSettings(text), /is not valid/)
})

test('a settings.json that is a link stays one, and a broken link is refused', async () => {
  const home = scratch()
  fs.mkdirSync(home.claude)
  fs.symlinkSync(home.path('dotfiles.json'), settingsFile(home))
  assert.match((await home.run(INSTALL)).stderr, /links to .*dotfiles\.json, which is missing/)
  write(home.path('dotfiles.json'), '{}')
  await home.ok(INSTALL)
  assert.ok(fs.lstatSync(settingsFile(home)).isSymbolicLink())
  assert.match(home.read(home.path('dotfiles.json')), /should-dream/)
})

test('older entries are replaced, flat or sharing a group', () => {
  const old = { type: 'command', command: 'bash $HOME/.claude/skills/dream/should-dream.sh && claude -p dream' }
  const text = JSON.stringify({ hooks: { Stop: [old, { hooks: [theirs, old] }] } })
  const { Stop } = JSON.parse(addHooks(text, currentSetup('none'))).hooks
  assert.deepEqual(Stop.slice(0, -1), [{ hooks: [theirs] }])
  assert.match(Stop[1].hooks[0].command, /should-dream\.ts/)
})

test('a BOM in settings.json survives install and uninstall', async () => {
  const home = scratch()
  const text = `\uFEFF${JSON.stringify(OTHERS)}`
  const file = write(`${home.claude}/settings.json`, text)
  await home.ok('install.ts --yes --no-schedule')
  assert.match(home.read(file), /^\uFEFF\{.*should-dream/s)
  await home.ok('install.ts --uninstall --yes')
  assert.equal(home.read(file), text)
})

test('tabs, CRLF and later edits survive', () => {
  const saved = (value) => `${JSON.stringify(value, null, '\t')}\n`.replaceAll('\n', '\r\n')
  const added = addHooks(saved(OTHERS), currentSetup('none'))
  assert.equal(added, saved(parseSettings(added)))
  assert.equal(removeHooks(added.replace('opus', 'haiku'), saved(OTHERS)), saved({ ...OTHERS, model: 'haiku' }))
  for (const text of ['', '{"hooks":{"Stop":[]}}'])
    assert.equal(removeHooks(addHooks(text, currentSetup('none')), text), text)
})

test('a dry run, and a run with nobody to ask, show the changes and make none', async () => {
  const home = scratch()
  const [dry, unasked] = await Promise.all([home.ok('install.ts --dry-run'), home.run('install.ts')])
  for (const { stdout } of [dry, unasked]) assert.match(stdout, /Create ~\/.claude\/settings.json.*should-dream/s)
  assert.equal(unasked.code, 2)
  assert.match(unasked.stderr, /--yes/)
  assert.deepEqual(fs.readdirSync(home.dir), ['code'])
})

test('the layout is detected, and an unattended run finds that store', async () => {
  const cases = [
    ['openclaw', 'memory/2026-01-05.md', 'memory'],
    ['project-root', 'MEMORY.md', ''],
  ]
  for (const [layout, file, dir] of cases) {
    const home = scratch().enter()
    write(`${home.app}/${file}`, 'A note.\n')
    await home.ok(INSTALL)
    process.chdir(home.state())
    assert.equal(readSettings().DREAM_MEMORY_TYPE, layout)
    assert.deepEqual(allPlaces(newRun()), [{ dir: home.path('code/app', dir), project: home.app }])
  }
  const home = scratch()
  write(`${home.app}/MEMORY.md`, 'A note.\n')
  home.remember({ 'MEMORY.md': '' })
  assert.match((await home.ok('install.ts --dry-run')).stdout, /DREAM_MEMORY_TYPE=native/)
})

test('settings that exist stay, and those of the shell are saved for scheduled jobs', async () => {
  const home = scratch().enter()
  const mine = '\uFEFFexport dream_memory_type = openclaw\r\nDREAM_LANG=ja'
  write(configFile(home), mine)
  await home.ok(INSTALL, { env: { DREAM_EXCLUDE: '/a b #c' } })
  assert.ok(home.read(configFile(home)).startsWith(`${mine}\r\n`))
  const { DREAM_MEMORY_TYPE, DREAM_LANG, DREAM_EXCLUDE } = readSettings()
  assert.deepEqual([DREAM_MEMORY_TYPE, DREAM_LANG, DREAM_EXCLUDE], ['openclaw', 'ja', '/a b #c'])
})

test('a folder at skills/dream is left whole, and another copy will not replace it', async () => {
  const home = scratch()
  const folder = copyOf(home.path('.claude/skills/dream'))
  assert.match((await home.run(INSTALL)).stderr, /SKILL\.md belongs to another copy/)
  const names = fs.readdirSync(folder)
  for (const line of [INSTALL, UNINSTALL]) assert.equal((await launch(home, folder, line)).code, 0)
  assert.deepEqual(fs.readdirSync(folder), ['.dream-config', ...names])
  assert.ok(!fs.existsSync(settingsFile(home)))
})
