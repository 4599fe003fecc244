import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { setTimeout } from 'node:timers/promises'
import { dayOf } from '../../helpers/text/days.ts'
import { waiting } from '../given.ts'
import { scratch, tree, write } from '../home.ts'

const viewer = (home, name = 'dreams.html') => home.path('plan-viewer', name)

test('a night writes a private page, a copy as the latest, and one index entry a day', async () => {
  const home = scratch()
  await home.ok('dream.ts')
  await home.ok('dream.ts page')
  const files = tree(home.path('plan-viewer'))
  assert.deepEqual(Object.keys(files), [`dreams-${dayOf(Date.now())}.html`, 'dreams.html', 'index.html'])
  assert.equal(files['dreams.html'], files[`dreams-${dayOf(Date.now())}.html`])
  assert.match(files['dreams.html'], /Nothing to decide.*No dream yet/s)
  assert.equal(files['index.html'].match(/🌙/g).length, 1)
  for (const name of Object.keys(files)) assert.equal(fs.statSync(viewer(home, name)).mode & 0o777, 0o600)
})

test("an index keeps its bytes and mode, lists days newest first, and the person's old pages stay", async () => {
  for (const before of [
    '\uFEFF<BODY>\r\n<ul><li><a href="plan.html">$& 計画</a></li></ul>\r\n</BODY>\r\n',
    '<h1>Plans',
  ]) {
    const home = scratch()
    fs.chmodSync(write(viewer(home, 'index.html'), before), 0o644)
    write(viewer(home, 'dreams-2001-01-01.html'), 'old')
    for (const day of ['02', '04', '01', '03', '02']) await home.ok(`to-html.ts 2025-03-${day}`)
    const index = home.read(viewer(home, 'index.html'))
    assert.equal(index.replace(/<ul class="dreams">.*?<\/ul>\r?\n/s, ''), before)
    assert.deepEqual(index.match(/(?<=🌙 2025-03-)\d+/g), ['04', '03', '02', '01'])
    assert.equal(fs.statSync(viewer(home, 'index.html')).mode & 0o777, 0o644)
    assert.equal(home.read(viewer(home, 'dreams-2001-01-01.html')), 'old')
    assert.match(home.read(viewer(home)), /<title>🌙 Dream 2025-03-04/)
  }
})

test('an index that is not UTF-8, or a store that cannot be read, is reported and the page is still written', async () => {
  const home = scratch()
  const bytes = Buffer.from([0x8c, 0x76, 0x89, 0xe6])
  write(viewer(home, 'index.html'), bytes)
  write(path.join(home.memory(home.path('bad')), 'MEMORY.md'), bytes)
  home.session(['hello there'])
  home.remember({ 'MEMORY.md': '- line\n'.repeat(210) })
  const { stderr } = await home.ok('to-html.ts')
  assert.match(stderr, /MEMORY.md: it is not UTF-8.*index.html: it is not UTF-8/s)
  assert.deepEqual(fs.readFileSync(viewer(home, 'index.html')), bytes)
  assert.match(home.read(viewer(home)), /~\/code\/app.*105%.*10 lines not loaded/)
})

test('--dry-run writes nothing, --json names the files, and --project narrows the page', async () => {
  const home = scratch({ DREAM_VIEWER_DIR: '~/pages' })
  waiting(home, ['Use tabs in the app.'])
  waiting(home, ['Use spaces in the site.'], home.path('site'))
  const before = tree(home.dir)
  const { files, awaiting } = JSON.parse((await home.ok('to-html.ts --dry-run --json --open')).stdout)
  assert.deepEqual([files[1], awaiting], [home.path('pages/dreams.html'), 2])
  assert.deepEqual(tree(home.dir), before)
  await home.ok('to-html.ts --project .')
  assert.deepEqual(
    home
      .read(files[1])
      .match(/Use \w+ in the \w+/g)
      .filter((text) => /site/.test(text)),
    [],
  )
  assert.match(home.read(files[1]), /<h3[^>]*>Use tabs/)
})

test('a wrong date, a folder that cannot be made and a missing opener are each named', async () => {
  const home = scratch()
  assert.equal((await home.run('to-html.ts 2025-02-30')).code, 2)
  const blocked = await home.run('to-html.ts', { env: { DREAM_VIEWER_DIR: `${write(home.path('file'), '')}/pages` } })
  assert.deepEqual([blocked.code, /set DREAM_VIEWER_DIR/.test(blocked.stderr)], [1, true])
  assert.match((await home.run('to-html.ts --open')).stderr, /Cannot run (xdg-)?open.* in a browser/)
})

test('--open hands the page to the opener', { timeout: 60_000 }, async ({ signal }) => {
  const home = scratch()
  for (const name of ['open', 'xdg-open'])
    fs.chmodSync(write(home.path('bin', name), '#!/bin/sh\necho "$1" > "$HOME/opened"\n'), 0o755)
  await home.ok('to-html.ts 2025-03-01 --open', { env: { PATH: home.path('bin') } })
  while (!home.read(home.path('opened'))) await setTimeout(20, null, { signal })
  assert.equal(home.read(home.path('opened')), `${viewer(home, 'dreams-2025-03-01.html')}\n`)
})

test('a long queue is listed whole, and past the first diffs each item names the command for its own', async () => {
  const home = scratch()
  const ports = (site) => [1, 2, 3, 4, 5].map((n) => `Port ${site}${n} is taken.`)
  const ids = [1, 2, 3, 4, 5].flatMap((site) => waiting(home, ports(site), home.path(`site${site}`)))
  await home.ok('to-html.ts')
  const page = home.read(viewer(home))
  assert.deepEqual([page.match(/<article/g).length, page.match(/<pre><span/g).length], [25, 20])
  assert.ok(page.includes(`dream review --diff ${ids[24]}`))
})
