// What `status` reports.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inProcess } from './call.ts'
import { savedRules } from './given.ts'
import { ago } from './home.ts'

test('status counts one project, names a mistyped one, and refuses a stray word', async () => {
  const home = inProcess()
  home.session(['I prefer tabs in scripts'])
  await home.must('deep')
  assert.equal((await home.json(`status --project ${home.app}`)).awaiting, 1)
  assert.match((await home.must(`status --project ${home.app}x`)).all, /There is no folder[\s\S]*nothing awaits/)
  for (const word of ['status', 'memory', 'review', 'install']) assert.equal((await home.call(`${word} app`)).code, 2)
})

test('status has the last dream, the gate, the review count, spending and each index', async () => {
  const { home } = await savedRules()
  const { last, gate, awaiting, failures, spending, stores } = await home.json('status')
  assert.ok(Date.parse(last) > Date.parse(ago(0, 5)))
  assert.deepEqual([gate.due, awaiting, failures, spending.today.calls, stores[0].lines], [false, 0, [], 3, 2])
  assert.match((await home.must('status')).stdout, /Next dream none by itself.*dream install/)
  await home.must('install --yes --no-schedule')
  assert.match((await home.must('status')).stdout, /Next dream not before .*24 hours/)
})
