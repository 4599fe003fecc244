import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { inProcess, manyNotes } from '../call.ts'
import { ROOT, TSX, tree, write } from '../home.ts'

// The kernel writes what fits under the limit and refuses the rest, as on a disk that fills.
const PRLIMIT = '/usr/bin/prlimit'
const skip = !fs.existsSync(PRLIMIT) && 'there is no prlimit'
const squeezed = (home, bytes, ...words) =>
  home.exec(PRLIMIT, [`--fsize=${bytes}`, process.execPath, '--import', TSX, path.join(ROOT, 'dream.ts'), ...words], {
    env: { TSX_DISABLE_CACHE: '1' },
  })
const drafts = (home) => Object.keys(tree(home.dir)).filter((name) => /\.\d{10}$/.test(name))

test('a short write leaves DREAMS.md as it was, and the failure names it', { skip }, async () => {
  const home = inProcess()
  const diary = `## Awaiting Review\n\n- [x] Always use pnpm\n\n## Mine\n\n${'A line of my own.\n'.repeat(1500)}`
  write(home.state('DREAMS.md'), diary)
  const { code, all } = await squeezed(home, 4096, 'promote')
  assert.equal(code, 1, all)
  assert.match(all, /Cannot write .*DREAMS\.md/)
  assert.equal(home.diary(), diary)
  assert.deepEqual(drafts(home), [])

  await home.must('promote')
  assert.equal(home.index().match(/^- .*Always use pnpm/gm).length, 1)
})

test('a night on a full disk cuts no file, and the next night does its work', { skip }, async () => {
  const home = inProcess()
  home.remember(manyNotes(150))
  await home.must('consolidate --yes')
  home.session(['Always use pnpm in this project'])
  const before = home.notes()
  const { code, all } = await squeezed(home, 4096)
  assert.equal(code, 1, all)
  assert.match(all, /Cannot write \//)
  assert.deepEqual(home.notes(), before)
  assert.deepEqual(drafts(home), [])
  for (const [name, text] of Object.entries(tree(home.state()))) if (/\.json(\.bak)?$/.test(name)) JSON.parse(text)

  await home.must('')
  assert.ok(home.index().startsWith(before['MEMORY.md']))
  assert.match(home.index(), /Always use pnpm/)
})
