import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { gate } from '../helpers/install/gate.ts'
import { readNights } from '../helpers/install/nights.ts'
import { newRun } from '../helpers/run.ts'
import { ago, scratch, tree, write } from './home.ts'

const backdate = (file, days) => fs.utimesSync(file, new Date(ago(days)), new Date(ago(days)))
const sessions = (home, n) => Array.from({ length: n }, () => home.session(['hello']))
const lastNight = (home, days, ok = true) =>
  write(home.state('nights.json'), JSON.stringify({ version: 1, nights: [{ time: ago(days), ok, errors: [] }] }))

test('the gate opens after 24 hours and 5 sessions, and says why it is shut', () => {
  const home = scratch().enter()
  for (const file of sessions(home, 3)) backdate(file, 3)
  sessions(home, 4)
  home.session(['a subagent'], { id: 'agent-1' })
  lastNight(home, 0.5)
  assert.match(gate(newRun()).reason, /less than 24 hours/)
  assert.equal(Date.parse(gate(newRun()).next), Date.parse(readNights(newRun())[0].time) + 86_400_000)
  lastNight(home, 2)
  assert.deepEqual(gate(newRun()), {
    due: false,
    reason: '4 of 5 sessions have been active since the last dream',
    next: null,
  })
  sessions(home, 1)
  assert.equal(gate(newRun()).due, true)
  lastNight(home, 0.01, false)
  assert.match(gate(newRun()).reason, /backing off/)
  lastNight(home, 0.1, false)
  assert.equal(gate(newRun()).due, true)
})

test('--check answers with its exit code and writes nothing', async () => {
  const home = scratch()
  assert.equal((await home.run('should-dream.ts --check')).code, 1)
  sessions(home, 5)
  const before = tree(home.dir)
  assert.equal((await home.run('should-dream.ts --check')).code, 0)
  assert.deepEqual(tree(home.dir), before)
})
