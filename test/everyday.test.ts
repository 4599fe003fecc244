import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { inProcess } from './call.ts'
import { day, given, NPM, REPLACES } from './given.ts'
import { ago, note, ROOT, tree, write } from './home.ts'
import { source } from './keys.ts'

test('a flag with a value that it does not take, or given twice, is wrong usage and changes nothing', async () => {
  const home = given({}, ['Always use tabs.'])
  const before = tree(home.dir)
  for (const line of ['--yes --dry-run=1', '--yes --dryRun=yes', 'light --show-prompt=on', 'forget tabs --dry-run='])
    assert.match((await home.call(line)).all, /takes no value/, line)
  const { code, all } = await home.call('status --project . --project ..')
  assert.deepEqual([code, /--project is given twice/.test(all), tree(home.dir)], [2, true, before])
})

test('words may look like a flag or be "help", and a flag may come before the command', async () => {
  const home = given({}, ['Never use --force here.', 'Always ask for help.'])
  await home.must('--yes')
  assert.match((await home.must('why --force')).stdout, /“Never use --force here.”/)
  assert.match((await home.must('why help')).stdout, /“Always ask for help.”/)
  assert.match((await home.must('--days 3 gather')).stdout, /3 messages/)
  await home.must('forget --force --dry-run')
  assert.match(home.index(), /--force/)
})

test('no hint names a command that would not run as printed', async () => {
  assert.doesNotMatch(source, /`dream(\.ts)? [a-z]/)
  const home = given({ 'MEMORY.md': '- [A](a.md) — its own hook\n', 'a.md': note('a', 'Alpha holds. '.repeat(30)) })
  await home.must('--yes')
  for (const name of ['a.md', 'MEMORY.md']) fs.rmSync(path.join(home.memory(), name))
  const [, command] = (await home.must('')).all.match(/a.md was deleted. `(.*)` brings it back/)
  assert.equal((await home.exec('sh', ['-c', command], { cwd: '/' })).code, 0)
  assert.equal(home.index(), '- [A](a.md) — its own hook\n', 'and restore brings the index line back as it was')
})

test('a superseded line takes the new date as its source', async () => {
  const old = note('npm', 'Install packages with npm. (from session 2020-01-02)')
  const home = given({ ...NPM, 'feedback_npm.md': old }, ['Always install packages with pnpm.'], [REPLACES])
  await home.must('--yes')
  assert.match(home.notes()['feedback_npm.md'], new RegExp(`with pnpm.*\\(from session ${day(1)}\\)`))
})

test('an over-long diary is cut between characters', async () => {
  const home = given({})
  home.model({ deep: { themes: [], diary: `a${'😀'.repeat(2000)}` } })
  await home.must('deep')
  assert.deepEqual([home.diary().includes('\uFFFD'), home.diary().includes('😀…')], [false, true])
})

test('install says truly what nights will do', async () => {
  const home = given({})
  assert.match((await home.must('install --yes --no-schedule')).stdout, /only queue/)
  await home.must('--yes')
  assert.match((await home.must('install --yes --no-schedule')).stdout, /save lessons unattended, in all projects/)
})

test('an outage costs one call for all projects, and names its cause', async () => {
  for (const [result, cause] of [
    [{ api_error: 'connection_failed', result: 'API Error: Connection refused' }, /API is not available/],
    [{ api_error_status: 402, result: 'Payment required' }, /spend limit, or needs payment/],
    [{ api_error_status: 400, result: 'You have reached your specified API usage limits.' }, /spend limit/],
    [{ api_error_status: 404, result: 'There is an issue with the selected model' }, /Check DREAM_MODEL/],
  ]) {
    const home = inProcess()
    for (const name of ['one', 'two']) home.session(['Always use tabs.'], { cwd: home.path(name) })
    home.model({ all: { result: { is_error: true, ...result } } })
    const { code, all } = await home.call('--yes')
    assert.deepEqual([code, home.calls().length, cause.test(all)], [1, 1, true], all)
    home.model({})
    assert.equal((await home.json('')).changes, 2)
  }
})

test('a result is found at the end of a list, and between the lines of a wrapper', async () => {
  const result = { type: 'result', is_error: false, structured_output: { observations: [] } }
  const [list, line] = [JSON.stringify([{ type: 'system' }, result], null, 1), JSON.stringify(result)]
  for (const stdout of [list, `[wrapper] ready\n${line}\nbye`, `{"level":"info"}\n${list}`]) {
    const home = given({})
    home.model({ light: { stdout } })
    assert.equal((await home.json('light')).messages, 1)
  }
})

test('a forget that is killed midway is finished by the next run', async () => {
  for (const KILL_AT of ['MEMORY.md', 'feedback_never_use_yarn.md', 'lessons.json']) {
    const home = given({}, ['Never use yarn.'])
    await home.must('--yes')
    const env = { KILL_AT, NODE_OPTIONS: `--import ${path.join(ROOT, 'test/crash.js')}` }
    assert.equal((await home.run('forget.ts yarn', { env })).signal, 'SIGKILL')
    home.session(['Never use yarn.'], { time: ago(0, 1) })
    await home.must('')
    assert.deepEqual(
      [/yarn/.test(home.text()), (await home.json('lessons')).map(({ why }) => why)],
      [false, ['forgotten']],
    )
  }
})

test('a deleted state file is stood in for by its twin', async () => {
  const home = given({}, ['Never use yarn.', 'Always push straight to main.'])
  await home.must('--yes')
  await home.must('forget yarn')
  for (const name of ['lessons.json', 'queue.json']) fs.rmSync(home.state(name))
  home.session(['Never use yarn.'], { time: ago(0, 1) })
  assert.match((await home.must('')).all, /lessons.json is damaged or missing; using its copy/)
  assert.deepEqual([/yarn/.test(home.text()), home.open().length], [false, 1])
})

test('one byte that is not UTF-8 in a CLAUDE.md is named, and the night goes on', async () => {
  const home = given({ 'MEMORY.md': '- Always use tabs.\n' }, ['Always use tabs.', 'Never use yarn.'])
  write(path.join(home.app, 'CLAUDE.md'), Buffer.from('Caf\xe9\n', 'latin1'))
  assert.match((await home.must('--yes')).all, /CLAUDE.md: it is not UTF-8/)
  assert.match(home.index(), /yarn/)
})

test('engines allows only what every dependency does', () => {
  const { packages } = JSON.parse(fs.readFileSync(path.join(ROOT, 'package-lock.json'), 'utf8'))
  assert.equal(
    JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'))).engines.node,
    packages['node_modules/yargs'].engines.node,
  )
})
