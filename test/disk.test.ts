// Reading and saving a file keeps its link, mode and byte order mark.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { readText, saveText } from '../helpers/disk.ts'
import { inProcess } from './call.ts'
import { note, scratch, write } from './home.ts'
import { person } from './person.ts'

test('saving keeps a symlink, a mode and a BOM, which reading leaves out', () => {
  const home = scratch().enter()
  fs.chmodSync(write(home.path('real'), '\uFEFFold'), 0o640)
  fs.symlinkSync('real', home.path('link'))
  saveText(home.path('link'), 'new\r\n')
  assert.equal(readText(home.path('real')), 'new\r\n')
  assert.equal(fs.readFileSync(home.path('real'), 'utf8'), '\uFEFFnew\r\n')
  assert.equal(fs.statSync(home.path('real')).mode & 0o777, 0o640)
})

test('a BOM changes nothing that dream finds, and comes back with a note that is put back', async () => {
  const files = {
    'MEMORY.md': '\uFEFF<!--\n- [Title](file.md)\n-->\n- [N](n.md) — tabs\n',
    'n.md': `\uFEFF${note('n', 'Use tabs.')}`,
  }
  const home = person(files)
  await home.must('--yes')
  assert.deepEqual(home.notes(), files)
  await home.must('forget n.md')
  await home.must('undo')
  assert.deepEqual(home.notes(), files)
})

test("in a session's sandbox, a command that writes names the cause and how to run it", async (t) => {
  const home = inProcess()
  home.session(['Always use tabs.'])
  const refuse = () => {
    throw Object.assign(new Error('EROFS: read-only file system'), { code: 'EROFS' })
  }
  t.mock.method(fs, 'mkdirSync', refuse)
  for (const line of ['--yes', 'page']) {
    const { code, all } = await home.call(line)
    assert.equal(code, 1)
    assert.match(all, /EROFS.*Claude Code's sandbox.*your own terminal/, line)
  }
})
