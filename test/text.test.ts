// Escaping text for Markdown.
import assert from 'node:assert/strict'
import test from 'node:test'
import { inline } from '../helpers/text/text.ts'

test('inline text opens no tag, comment, box or cell', () => {
  assert.equal(inline('<b> -->\n- [x] a|b `<i>`'), '\\<b> --\\> - \\[x\\] a\\|b `<i>`')
})
