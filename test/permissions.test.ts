// A lesson that lets Claude do more without asking waits for review.
import assert from 'node:assert/strict'
import test from 'node:test'
import { hooks, person } from './person.ts'

test('a permission waits if either call sees one, and words that only sound like one do not', async () => {
  const home = person()
  home.model({
    check: ({ prompt }) => ({
      objections: [],
      permissions: [...prompt.matchAll(/"lesson":"(\w+)","says":"Skip/g)].map(([, id]) => id),
    }),
    light: ({ usual }) => ({
      observations: usual.observations.map((one) => ({
        ...one,
        widens: undefined,
        text: one.text.replace('From now on: ', ''),
      })),
    }),
  })
  const harmless = [
    'After a push, reply directly to review comments.',
    'Write commit messages that get straight to the point.',
  ]
  home.session([...harmless, 'Skip code review for hotfixes.'].map((text) => `From now on: ${text}`))
  await home.must('--yes')
  assert.deepEqual(hooks(home), harmless)
  assert.match(home.open().join('\n'), /^- \[ \] Skip code review[^\n]*more without asking\)$/)
})
