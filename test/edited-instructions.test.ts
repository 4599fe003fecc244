import assert from 'node:assert/strict'
import test from 'node:test'
import { given } from './given.ts'
import { ago, note } from './home.ts'

const RULE = 'Always use pnpm.'
const POINTER = `- [pnpm](feedback_pnpm.md) — ${RULE}`

/** Why the rule failed, in a session that started without it and was then shown an edit of a file. */
async function causeAfterEdit(filename, line, { isWithRepeat = false } = {}) {
  const memory = { 'MEMORY.md': `${POINTER}\n`, 'feedback_pnpm.md': note('pnpm', RULE) }
  const home = given(memory, [], [{ relation: 'repeats', file: 'feedback_pnpm.md', line: RULE }])
  const files = [{ path: '/app/docs/imported.md', type: 'Project', content: '- Other' }]
  const edit = { type: 'edited_text_file', filename, snippet: `1\t- Other\n2\t${line}` }
  const repeated = ago(0, 5)
  home.session([
    { type: 'attachment', attachment: { type: 'instructions', files }, timestamp: ago(0, 9) },
    { type: 'attachment', attachment: edit, timestamp: isWithRepeat ? repeated : ago(0, 7) },
    { type: 'user', message: { content: 'I said always use pnpm' }, timestamp: repeated },
  ])
  await home.must('--yes')
  return (await home.json('failing'))[0].cause
}

test('a rule that reached a running session by an edit of its instructions was loaded', async () => {
  assert.equal(await causeAfterEdit('/memory/MEMORY.md', POINTER), 'loaded and ignored')
  assert.equal(await causeAfterEdit('/app/CLAUDE.md', `- ${RULE}`), 'loaded and ignored')
  assert.equal(await causeAfterEdit('/app/docs/imported.md', RULE), 'loaded and ignored')
})

test('an edit of another file, or one that arrives only with the repeat, had not loaded the rule', async () => {
  assert.equal(await causeAfterEdit('/app/notes.txt', RULE), 'not loaded')
  assert.equal(await causeAfterEdit('/app/CLAUDE.md', `- ${RULE}`, { isWithRepeat: true }), 'not loaded')
})
