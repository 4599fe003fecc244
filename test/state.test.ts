// The state files and the log that dream keeps for itself.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { logPath } from '../helpers/locations.ts'
import { newRun } from '../helpers/run.ts'
import { FORMAT_VERSION } from '../helpers/state.ts'
import { given } from './given.ts'
import { ago, scratch, write } from './home.ts'
import { output } from './output.ts'

test('a dry run sees its own writes and leaves the disk alone', () => {
  const home = scratch().enter()
  const { readState, saveState } = newRun({ dry: true })
  saveState('a.json', { list: [1] })
  assert.deepEqual(readState('a.json', { list: [] }).list, [1])
  assert.ok(!fs.existsSync(home.claude))
})

test('damaged state is reported and its copy is used; newer state is refused', (t) => {
  const printed = output(t)
  const home = scratch().enter()
  const { readState, saveState } = newRun()
  saveState('a.json', { list: [1] })
  for (const text of ['', '{"version":1,"li', '{"version":1,"list":{}}', 'null']) {
    write(home.state('a.json'), text)
    assert.deepEqual(readState('a.json', { list: [] }).list, [1])
    assert.match(printed(), /a\.json is damaged/)
  }
  write(home.state('a.json'), '{"version":99}')
  assert.throws(() => readState('a.json', {}), /newer dream/)
})

test('a state file opens whole when a release has added a key', (t) => {
  const printed = output(t)
  scratch().enter()
  const { readState, saveState } = newRun()
  saveState('a.json', { list: [1], retired: true })
  assert.deepEqual(readState('a.json', { list: [], added: {} }), {
    version: FORMAT_VERSION,
    list: [1],
    retired: true,
    added: {},
  })
  assert.equal(printed(), '')
})

test('the log stays bounded', () => {
  scratch().enter()
  const { log } = Object.assign(newRun(), { logs: true })
  for (let n = 0; n < 203; n++) log('x'.repeat(10_000))
  assert.ok(fs.statSync(logPath()).size + fs.statSync(`${logPath()}.1`).size < 1_020_000)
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
