// The excerpt of the diary, for a morning report.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { writeEntry } from '../helpers/review/diary-entries.ts'
import { newRun } from '../helpers/run.ts'
import { inProcess } from './call.ts'
import { write } from './home.ts'

test('the excerpt is the latest entry, else the last three light lines, with the number awaiting review', async () => {
  const home = inProcess()
  assert.match((await home.must('excerpt')).stdout, /^## 🌙 Dream\n\nNo dream yet\.\n\n0 awaiting review\.\n$/)
  write(home.state('DREAMS.md'), '## Awaiting Review\r\n- [ ] one\r\n- [x✓] two\r\n')
  writeEntry(newRun({ date: '2026-03-01' }), 'light', ['- a', '- b'])
  writeEntry(newRun({ date: '2026-03-01' }), 'light', ['- c', '- d'])
  assert.equal(
    (await home.must('excerpt')).stdout,
    '## 🌙 Dream 2026-03-01\n\nNothing new was learned.\n\n1 awaiting review.\n\n### Dream Diary 2026-03-01\n\n- b\n- c\n- d\n',
  )
  writeEntry(newRun({ date: '2026-03-02' }), 'diary', ['Newer.'])
  writeEntry(newRun({ date: '2026-02-27' }), 'diary', ['Older.'])
  assert.deepEqual(await home.json('excerpt'), { day: '2026-03-02', text: 'Newer.', awaiting: 1, learned: [] })
  assert.doesNotMatch(home.diary(), /[^\r]\n/)
})
