import assert from 'node:assert/strict'
import test from 'node:test'
import { bare, gist } from '../helpers/text/compare.ts'

test("case, width, spacing, markup and dream's annotations make no difference", () => {
  const lines = [
    'use  `ＰＮＰＭ`',
    '- [2020-03-01] Use **pnpm**. (source: session, confidence: high)\r',
    '1. Use pnpm (from session 2020-03-01) (Updated 2020-03-02, previously: Use npm (old))',
  ]
  for (const line of lines) assert.equal(gist(line), gist('Use pnpm.'))
  assert.equal(bare(lines[1]), 'Use **pnpm**.')
  assert.equal(gist('cafe\u0301'), gist('Café'))
})

test('facts that differ by one word or sign are kept apart', () => {
  const pairs = [
    ['インデントはタブを使う', 'インデントはスペースを使う'],
    ['本番では使う', '本番では使わない'],
    ['Use Node 2.0', 'Use Node 20'],
    ['Write it in C', 'Write it in C++'],
    ['Edit env', 'Edit .env'],
  ]
  for (const [a, b] of pairs) assert.notEqual(gist(a), gist(b))
})
