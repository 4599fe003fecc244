import assert from 'node:assert/strict'
import test from 'node:test'
import { frontmatter } from '../helpers/text/markdown.ts'

test('fields are read from invalid YAML, nested, quoted or folded', () => {
  const text = `---\nName : "say \\"hi\\""\ndescription: a: b\nwhy: >-\n  two\n  lines\nmetadata:\n  type: 'it''s'\n---\nBody\n`
  const fields = { name: 'say "hi"', description: 'a: b', why: 'two lines', metadata: '', type: "it's" }
  for (const saved of [text, text.replaceAll('\n', '\r\n')]) {
    const found = frontmatter(saved)
    assert.deepEqual(found.fields, fields)
    assert.equal(found.body.trim(), 'Body')
    assert.equal(found.head + found.body, saved)
  }
})

test('only a closed block at the very top is frontmatter', () => {
  for (const text of ['', 'a\n---\nb: c\n---\n', '---\nb: c\n'])
    assert.deepEqual(frontmatter(text), { fields: {}, head: '', body: text })
  assert.equal(frontmatter('---\n---\nb: c\n---\n').body, 'b: c\n---\n')
})
