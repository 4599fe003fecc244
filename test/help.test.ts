// The help, the version, and how a printed command is spelt.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { GROUPS } from '../helpers/help.ts'
import { commandLine, LAUNCHER, lastingCommand } from '../helpers/shell.ts'
import { clipToColumns, columnsOf } from '../helpers/text/columns.ts'
import { inProcess } from './call.ts'
import { learned } from './given.ts'
import { ROOT, scratch, write } from './home.ts'

const ENTRIES = Object.values(GROUPS).flat()

test('the help starts with the everyday commands, and lists every word in 80 columns', async () => {
  const home = scratch()
  const { stdout } = await home.ok('dream.ts --help')
  assert.match(stdout, /^dream .*\n\n.*\n\nEvery day:\n {2}dream lessons /)
  assert.doesNotMatch(stdout, /tsx|.{81}/)
  const words = home.read(path.join(ROOT, 'dream.ts')).match(/\w+(?=: \(\) => import)/g) ?? []
  const listed = new Set(ENTRIES.map(({ usage }) => usage.split(' ')[0]))
  assert.deepEqual([...listed].sort(), words.toSorted())
})

test('a script has the same help by its word and by its file name, with its examples', async () => {
  const home = scratch()
  const { stdout } = await home.ok('journal.ts --help')
  assert.equal((await home.ok('dream.ts history --help')).stdout, stdout)
  assert.match(stdout, /^dream history \[RUN\]\n[\s\S]*Examples:\n {2}dream history \d/)
})

test('each command that takes text has an example', () => {
  const withoutExample = ENTRIES.filter(({ usage, examples }) => usage.includes(' ') && !examples)
  assert.deepEqual(withoutExample, [])
})

test('no example is wrong usage', async (t) => {
  const home = inProcess()
  for (const example of ENTRIES.flatMap(({ examples }) => examples ?? [])) {
    await t.test(example, async () => {
      const words = (example.match(/'[^']*'|\S+/g) ?? []).map((word) => word.replaceAll("'", ''))
      const { code, all } = await home.call([...words, '--dry-run'])
      assert.notEqual(code, 2, all)
    })
  }
})

test('--version prints the version, and among other words it is text', async () => {
  const home = await learned('Always check node --version first')
  const { version } = JSON.parse(home.read(path.join(ROOT, 'package.json')))
  for (const line of ['dream.ts --version', 'dream.ts forget --version'])
    assert.equal((await home.ok(line)).stdout, `${version}\n`)
  for (const line of ['why node --version', 'why -- --version'])
    assert.match((await home.must(line)).stdout, /check node/)
})

test('a command starts with plain dream only if the first dream on the PATH is this one, from any folder', () => {
  const home = scratch().enter()
  for (const dir of ['bin', 'node_modules/.bin', 'code/app/bin']) {
    fs.mkdirSync(home.path(dir), { recursive: true })
    fs.symlinkSync(LAUNCHER, home.path(dir, 'dream'))
  }
  fs.chmodSync(write(home.path('another/dream'), '#!/bin/sh\n'), 0o755)
  write(home.path('text/dream'), '')
  fs.mkdirSync(home.path('folder/dream'), { recursive: true })
  const full = lastingCommand('undo')
  for (const [dirs, expected] of [
    ['~/bin', 'dream undo'],
    ['~/text:~/folder:~/bin:~/another', 'dream undo'],
    ['~/another:~/bin', full],
    ['~/node_modules/.bin', full],
    ['bin', full],
    ['', full],
  ]) {
    process.env.PATH = dirs.replaceAll('~', home.dir)
    assert.deepEqual([commandLine('undo'), lastingCommand('undo')], [expected, full], dirs)
  }
  assert.match(full, /\/dream'? undo$/)
})

test('a Japanese character or an emoji takes two columns, and is never cut in half', () => {
  assert.deepEqual(['abc', '日本語', 'ｶﾅ', 'e\u0301', '👩‍💻'].map(columnsOf), [3, 6, 2, 1, 2])
  assert.deepEqual([clipToColumns('日本語です', 6), clipToColumns('日本語', 6)], ['日本…', '日本語'])
})
