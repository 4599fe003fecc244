// What `install` tells the person. system/install.test.ts checks what it writes.
import assert from 'node:assert/strict'
import test from 'node:test'
import { given } from './given.ts'

test('install says truly what nights will do', async () => {
  const home = given({})
  assert.match((await home.must('install --yes --no-schedule')).stdout, /only queue/)
  await home.must('--yes')
  assert.match((await home.must('install --yes --no-schedule')).stdout, /save lessons unattended, in all projects/)
})
