// `why` shows where a memory came from.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { savedRules } from './given.ts'

test('why gives the quote, date, session and change after the transcript is deleted', async () => {
  const { home, transcript } = await savedRules()
  fs.rmSync(transcript)
  const { stdout } = await home.must('why FORCE-push')
  assert.match(
    stdout,
    /Said [\d-]+ [\d:]+, session session-one\n {4}“Never force-push to main”\n {2}Changed .* by night, run [\d-]+/,
  )
  assert.deepEqual(await home.json('why nonsense'), [])
})
