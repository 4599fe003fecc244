// How flags and words are parsed, and the commands that dream prints as hints.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { inProcess } from './call.ts'
import { given } from './given.ts'
import { note, tree } from './home.ts'
import { source } from './keys.ts'

test('wrong usage exits 2 with one line and no stack trace', async () => {
  const home = inProcess()
  for (const words of ['2020-02-30', '3/4/2020', '2020-03-04 more'])
    assert.equal((await home.call(`light ${words}`)).code, 2)
  const { code, all } = await home.run('status.ts --nope')
  assert.deepEqual([code, all], [2, 'dream: Unknown argument: nope. See --help.\n'])
})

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
