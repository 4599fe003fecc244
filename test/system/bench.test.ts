import assert from 'node:assert/strict'
import { test } from 'node:test'
import { scratch } from '../home.ts'

// Speed is not tested, so a target that is missed on a busy machine is no failure here.
test('the benchmark runs a part, and sets its figure against the target', async () => {
  const home = scratch()
  const { stdout, stderr } = await home.run('test/bench.ts guard', { env: { TMPDIR: home.dir } })
  assert.match(stdout, /\d x +(ok|MISSED) \(at most \d/, stderr)
})
