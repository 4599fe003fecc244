import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { realCli } from '../api.ts'
import { inProcess, manyNotes } from '../call.ts'
import { ROOT, scratch, tree } from '../home.ts'
import { copyOf, launch } from '../installed.ts'

test('every script runs alone with --help and --version, and writes nothing', async () => {
  const home = inProcess()
  const scripts = fs.readdirSync(ROOT).filter((name) => name.endsWith('.ts'))
  const { version } = JSON.parse(home.read(`${ROOT}/package.json`))
  const worker = async () => {
    for (let name = scripts.pop(); name; name = scripts.pop()) {
      const { stdout } = await home.ok(`${name} --help`)
      assert.match(stdout, /^dream /, name)
      assert.doesNotMatch(stdout, /tsx|.{81}/, name)
      assert.equal((await home.ok(`${name} --version`)).stdout, `${version}\n`, name)
    }
  }
  await Promise.all([worker(), worker()])
  assert.deepEqual(tree(home.dir), {})
})

test('through the real CLI, a promoted pointer reaches the next session even from a full index', async (t) => {
  const home = inProcess()
  const api = await realCli(t, home)
  home.remember(manyNotes(200))
  home.session(['I prefer 短いコミットメッセージ'])
  await home.ok('dream.ts deep')
  home.tick()
  for (const line of ['promote.ts', 'dream.ts consolidate --yes']) await home.ok(line)
  assert.equal((await home.exec(home.env.DREAM_CLAUDE, ['-p', 'hello'])).code, 0)
  const request = api.requests.findLast((body) => body.includes('MEMORY.md'))
  for (const line of home.index().split('\n')) assert.ok(request.includes(line), line)
  assert.match(request, /Dreams Promoted.*短いコミットメッセージ/)
})

test('a syntax error breaks one command alone, and its file and line are named', async () => {
  const [home, copy] = [scratch(), copyOf(undefined, '')]
  const line = home.read(`${copy}/deep.ts`).split('\n').length
  fs.appendFileSync(`${copy}/deep.ts`, 'const = 1\n')
  for (const words of ['deep', 'deep.ts']) {
    const { code, stderr } = await launch(home, copy, words)
    assert.deepEqual([code, stderr.includes(`deep.ts:${line}:`), /npm ci/.test(stderr)], [1, true, false], stderr)
  }
  for (const words of ['--help', 'undo']) assert.equal((await launch(home, copy, words)).code, 0)
  home.session(['Never force-push to main'])
  assert.equal((await launch(home, copy, '--yes')).code, 1)
  assert.match(home.index(), /force-push/)
})

test('the launcher answers the name of a former script with the command to use', async () => {
  const { code, stderr } = await launch(scratch(), ROOT, 'stale.ts')
  assert.equal(code, 2)
  assert.match(stderr, /Use `.*dream memory`/)
})
