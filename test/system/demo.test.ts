import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { ROOT, scratch, tree } from '../home.ts'

test('the demo shows a week and every morning command, and leaves only its page behind', async () => {
  const home = scratch()
  const { stdout } = await home.ok('test/demo.ts', { env: { TMPDIR: home.dir } })
  for (const shown of [
    /answers.* are scripted/,
    /Saved in \S+: 日付は必ず日本時間/,
    /Superseded in \S+: Use pnpm/,
    /Saved in \S+: Docker is on the build machine/,
    /watching +Write a failing test[\s\S]*Night 5[\s\S]*Saved in \S+: Write a failing test/,
    /For review: Push typo fixes.*without asking/,
    /Failing \(not indexed\).*\n.*Make feedback_migrations.md load/,
    /Failing \(loaded and ignored\).*\n.*\n.*For review: Store prices.*for CLAUDE.md/,
    /For review: Use pnpm.*for CLAUDE.md[\s\S]*CLAUDE.md: Use pnpm[\s\S]*stops npm install.* 2 calls[\s\S]*deny: Use pnpm/,
    /kept 0 of 3[\s\S]*New reminder, before git commit[\s\S]*held[\s\S]*before: kept 1 of 4 .*since: kept 2 of 2/,
    /✓ Saved in \S+: Push typo fixes/,
    /“We dropped npm/,
    /Forgotten, and it stays out/,
    /Added to ~\/code\/bookshop\/CLAUDE.md/,
    /Undid run \S+ \(promote\)/,
    /for ~\/.claude\/rules\/dream.md, since you said it in 2 projects/,
    /## 🌙 Dream .*[\s\S]*金額は必ず.*To take it back[\s\S]*3 awaiting review[\s\S]*I dreamed/,
  ])
    assert.match(stdout, shown)
  assert.doesNotMatch(stdout, /Refused|Rejected,|Not applied/)

  const file = stdout.trim().split('\n').at(-1)
  const left = Object.keys(tree(home.dir)).filter((name) => !/^(tsx-|node-compile-cache)/.test(name))
  assert.deepEqual(left, [path.relative(home.dir, file)])
  const page = fs.readFileSync(file, 'utf8')
  assert.equal(page.match(/<article/g).length, 3)
  assert.match(page, /1 failing.*Put it in CLAUDE.md.*A guard was added · <em>not repeated since.*it loads now/s)
  assert.match(page, /Run the linter before every commit.*\n.*kept 1 of 4 \(25%\).*kept 2 of 2 \(100%\)/)
  assert.ok(!page.includes(home.dir) && !page.includes(ROOT))
})
