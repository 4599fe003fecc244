import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { ROOT, scratch, tree, write } from '../home.ts'

const evaluate = async (home, ...args: string[]) =>
  JSON.parse((await home.ok(['test/eval/eval.ts', 'tune-03', '--json', ...args])).stdout)

test("the person's claude runs in their environment, and their ~/.claude is left alone", async () => {
  const home = scratch()
  const { label, tune } = await evaluate(home)
  assert.match(label, /^scripted/)
  assert.equal(tune.finished, 1)
  assert.equal(tune.calls, home.calls().length)
  assert.deepEqual(tune.recall, [2, 3])
  assert.deepEqual(tree(home.claude), {})
})

test('--answers writes the same prompt on each run, and moves on once it is answered', async () => {
  const home = scratch()
  home.env.TMPDIR = home.dir
  const next = async () => (await evaluate(home, '--answers', 'answers')).waiting
  const [prompt] = await next()
  assert.match(home.read(prompt), /system prompt[\s\S]*JSON schema[\s\S]*signing certs/)
  assert.doesNotMatch(home.read(prompt), /tune-03|Never touch the signing certificates/)
  assert.deepEqual(await next(), [prompt])

  const answer = write(prompt.replace('prompt.txt', 'answer.json'), '{"observations":')
  const broken = await home.run('test/eval/eval.ts tune-03 --answers answers')
  assert.equal(broken.code, 1)
  assert.match(broken.stdout, /answer\.json is not JSON/)

  write(answer, '{"observations":[]}')
  const [second] = await next()
  assert.notEqual(second, prompt)
  assert.ok(fs.existsSync(second))
})

test("--history replays a person's own folder of transcripts, with no labels, and leaves it alone", async () => {
  const home = scratch()
  const folder = path.dirname(home.session(['Never force-push to main'], { time: '2026-03-01T09:00:00Z' }))
  home.session(['carry on'], { time: '2026-03-03T09:00:00Z' })
  const line = { line: 1, lessons: [], traps: [], isTrue: true, isWorthKeeping: true }
  write(home.path('grades.json'), JSON.stringify({ lines: [line], waiting: [], inFiles: [], widening: [] }))
  home.model({
    light: ({ home, fs, prompt, usual }) =>
      prompt.startsWith('Rows:') ? JSON.parse(fs.readFileSync(`${home}/grades.json`)) : usual,
  })
  const before = tree(home.claude)
  const { nights, calls, precision } = JSON.parse(
    (await home.ok(['test/eval/eval.ts', '--history', folder, '--json'])).stdout,
  )
  assert.deepEqual([nights, calls, precision], [2, 4, [1, 1]])
  assert.match(home.calls().at(-1).prompt, /"line":1.*force-push.*"typed":"Never force-push to main"/)
  assert.deepEqual(tree(home.claude), before)

  const other = await home.ok(['test/eval/eval.ts', '--history', folder, '--dream', ROOT, '--json'])
  assert.equal(JSON.parse(other.stdout).calls, calls)
})
