import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import dayjs from 'dayjs'
import { chore } from '../../helpers/changes.ts'
import { recordNight } from '../../helpers/install/nights.ts'
import { enqueue } from '../../helpers/review/queue.ts'
import { newRun } from '../../helpers/run.ts'
import { dayOf } from '../../helpers/text/days.ts'
import { hash } from '../../helpers/text/text.ts'
import { CHROMIUM, DESKTOP, middayHome, PHONE, paste } from '../browsers.ts'
import { waiting } from '../given.ts'
import { ago, note, ROOT, write } from '../home.ts'

const inBrowser = CHROMIUM.options
const day = (days) => dayOf(ago(days))
const viewer = (home, name = 'dreams.html') => home.path('plan-viewer', name)
const visit = (home, options = {}, name = 'dreams.html') =>
  CHROMIUM.visit(home, { permissions: ['clipboard-read', 'clipboard-write'], ...options }, name)

test('the keyboard alone builds a command, which works when pasted in any folder', inBrowser, async () => {
  const home = middayHome()
  const ids = waiting(home, ['Use tabs.', 'Deploy on Fridays.', 'Squash every merge.'])
  await home.ok('to-html.ts')
  const { page, trouble, text } = await visit(home)
  const bars = await page.locator('.item:first-of-type .bar i').evaluateAll((all) => all.map((i) => i.style.width))
  assert.deepEqual(bars, ['90%', '20%', '100%', '33%'])
  assert.deepEqual([await page.isVisible('#bar'), await page.locator('pre:visible').count()], [false, 0])

  for (const key of ['Tab', 'Tab', 'Tab', 'Tab', 'Space', 'Tab', 'Space']) await page.keyboard.press(key)
  assert.match((await text('#command'))[0], new RegExp(`promote.ts --reject ${ids[0]}$`))
  for (const key of ['Space', 'Tab', 'Enter']) await page.keyboard.press(key)
  assert.equal(await page.isVisible('#bar'), false)
  assert.match(await page.locator('pre:visible').innerText(), /^\+Use tabs\./m)

  for (const key of 'jkarac') await page.keyboard.press(key)
  await page.getByRole('button', { name: 'Copied' }).waitFor()
  const command = await page.evaluate(() => navigator.clipboard.readText())
  assert.ok(command.endsWith(`dream promote.ts --accept ${ids[0]} ${ids[2]} --reject ${ids[1]}`), command)
  assert.match((await home.exec('sh', ['-c', command], { cwd: '/' })).all, /2 lines accepted, 1 rejected/)
  assert.deepEqual(trouble, [])

  await page.reload()
  assert.deepEqual(await text('#review .done small'), [
    'rejected · Nothing was changed · ~/code/app',
    'accepted · Claude has it · ~/code/app',
    'accepted · Claude has it · ~/code/app',
  ])
  assert.equal(await page.locator('.item').count(), 0)
  assert.match((await text('#changes li')).join(), /Use tabs.*Squash/)
  await paste(home, (await text('#changes .run code'))[0])
  await page.reload()
  assert.deepEqual(
    [home.notes(), (await text('#review .done small'))[1]],
    [{}, 'accepted, then undone · Claude does not have it · ~/code/app'],
  )
})

test('what was learned is on the first screen with its quote, and one command takes it back', inBrowser, async () => {
  const home = middayHome()
  waiting(home, ['One.', 'Two.', 'Three.', 'Four.', 'Five.'])
  home.session(['Always use tabs.', 'Never use yarn.'])
  await home.ok('dream.ts --yes')
  for (const options of [DESKTOP, PHONE]) {
    const { page } = await visit(home, options)
    const { y, height } = await page.locator('.lesson').first().boundingBox()
    assert.ok(y + height < options.viewport.height)
    assert.match(
      await page.locator('.lesson').first().innerText(),
      /~\/code\/app · said 1 time on 1 day\nAlways use tabs.\nAlways use tabs. \d{4}-/,
    )
  }
  const { page, text, trouble } = await visit(home)
  await page.locator('.lesson summary').first().click()
  await page.locator('.lesson button').first().click()
  await page.getByRole('button', { name: 'Copied' }).waitFor()
  await paste(home, await page.evaluate(() => navigator.clipboard.readText()))
  assert.deepEqual(home.index().match(/— .*/g), ['— Never use yarn.'])
  for (let n = 0; n < 5; n++) {
    await page.reload()
    await page.getByLabel('Accept').first().check()
    await paste(home, (await text('#command'))[0])
  }
  await page.reload()
  assert.deepEqual([await text('.lesson.gone h3'), (await text('#review .done')).length], [['Always use tabs.'], 5])
  assert.deepEqual(await text('#learned .night > .run span:visible'), ['To take back these 2 changes:'])
  await paste(home, (await text('#learned .night > .run code'))[0])
  assert.deepEqual([/yarn/.test(home.index()), /Five/.test(home.index()), trouble], [false, true, []])
})

test(
  'thirty items and a long diff fit a phone, the command is whole, and a refused clipboard is said',
  inBrowser,
  async () => {
    const home = middayHome()
    const lines = Array.from({ length: 400 }, (_, n) => `Line ${n} ${'long'.repeat(30)}`).join('\n')
    home.remember({ 'MEMORY.md': '- [Big](big.md)\n', 'big.md': lines })
    home.session(['Go on'])
    home.enter()
    const stamp = hash([lines])
    enqueue(newRun(), { dir: home.memory(), project: home.app }, [
      chore({ op: 'archive', files: ['big.md'], stamp }, 'Archive it', 'old'),
    ])
    const fiveWaitIn = (site) =>
      waiting(
        home,
        [1, 2, 3, 4, 5].map((n) => `Port ${site}${n} is taken.`),
        home.path(`site${site}`),
      )
    for (const site of [1, 2, 3]) fiveWaitIn(site)
    await home.ok('to-html.ts')
    const { page, text, trouble } = await visit(home, { ...PHONE, permissions: [] })
    await page.locator('details').evaluateAll((all) => all.map((one) => one.setAttribute('open', '')))
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390)
    await paste(home, (await text('.item .run code'))[0])
    for (const site of [4, 5, 6]) fiveWaitIn(site)
    await home.ok('to-html.ts')
    await page.reload()
    for (const key of `j${'ar'.repeat(15)}`) await page.keyboard.press(key)
    assert.deepEqual(await text('#counts'), ['15 to accept, 15 to reject'])
    const { y, height } = await page.locator('#command').boundingBox()
    assert.ok(
      y > 0 &&
        y + height < 664 &&
        (await page.locator('#command').evaluate((one) => one.scrollHeight <= one.clientHeight)),
    )
    await page.evaluate("navigator.clipboard.writeText = () => Promise.reject(new Error('refused'))")
    await page.locator('#bar button').click()
    await page.getByRole('button', { name: 'Selected: copy it yourself' }).waitFor()
    await paste(home, await page.evaluate(() => String(getSelection())))
    await page.reload()
    assert.deepEqual(
      [(await text('#review .done')).length, await page.locator('input:checked').count(), trouble],
      [30, 0, []],
    )
  },
)

test('an earlier night is marked as past, has no live controls, and leads to the others', inBrowser, async () => {
  const home = middayHome()
  waiting(home, ['Use tabs.'])
  for (const days of [3, 2, 1]) {
    home.session([`Always do thing ${days}.`], { time: ago(days) })
    await home.ok(`dream.ts ${day(days)} --yes`)
  }
  const { page, text } = await visit(home, PHONE, `dreams-${day(2)}.html`)
  assert.deepEqual(
    [await text('nav > a'), await text('.lesson h3')],
    [['Previous', 'Next', 'Current lessons', 'Today', 'All nights'], ['Always do thing 2.']],
  )
  assert.equal(await page.locator('input, button, script, .run, .corner, #known').count(), 0)
  assert.match(await page.innerText('nav'), /A past night · This is a record/)
  assert.doesNotMatch(await page.innerText('main'), /Last night/)
  for (const [name, lesson] of [
    ['Previous', 3],
    ['Next', 2],
    ['Today', 1],
  ]) {
    await page.getByRole('link', { name }).click()
    await page.getByRole('heading', { name: `Always do thing ${lesson}.` }).waitFor()
  }
  assert.deepEqual(
    await text('#nights time:visible'),
    [3, 2, 1].map((days) => dayjs(day(days)).format('M/D')),
  )
})

test('markup and shell syntax stay text in the page and in its command', inBrowser, async () => {
  const home = middayHome()
  const odd = home.path(`it's $(touch ran) "&" <b>`)
  home.env.CLAUDE_CONFIG_DIR = odd
  fs.mkdirSync(path.join(odd, 'skills/dream'), { recursive: true })
  fs.symlinkSync(path.join(ROOT, 'dream'), path.join(odd, 'skills/dream/dream'))
  const words =
    '</script><script>document.title="ran"</script><img src=x> --> a | b $(touch ran) `touch ran` "\n- [x] c'
  waiting(home, [words])
  await home.ok('to-html.ts')
  const { page, trouble, text } = await visit(home)
  assert.deepEqual(await text('.item h3'), [words])
  assert.ok((await text('.item blockquote'))[0].includes(words))
  assert.deepEqual([await page.locator('script, img').count(), trouble], [1, []])
  await page.getByLabel('Accept').check()
  const [command] = await text('#command')
  assert.match(command, /~\/'it'\\''s \$\(touch ran\)/)
  assert.match((await home.exec('sh', ['-c', command], { env: { CLAUDE_CONFIG_DIR: '' } })).all, /1 line accepted/)
  assert.deepEqual(fs.readdirSync(home.app), [])
  assert.match(home.index(), /\$\(touch ran\)/)
})

test('a hand-edited diary with a BOM and CRLF is shown, and asks for nothing', inBrowser, async () => {
  const home = middayHome()
  waiting(home, ['Use tabs.', 'Squash every merge.'])
  home.tick(/Squash/)
  const own = [
    '* [ ] My own <b>line</b>',
    '## Dream Diary',
    '### 2025-03-01',
    'An older night.',
    '### 2025-03-02',
    'It was **calm**. ![a](http://127.0.0.1:9/a.png) [b](http://127.0.0.1:9/) <http://127.0.0.1:9/> <img src="c.png">',
    '## My notes',
    'Buy milk.',
  ]
  const diary = home.diary().replace('Use tabs.', 'Use wide tabs.') + own.join('\n')
  write(home.state('DREAMS.md'), `\uFEFF${diary.replaceAll('\n', '\r\n')}`)
  await home.ok('to-html.ts')
  const { page, trouble, text } = await visit(home)
  assert.deepEqual(await text('#diary strong'), ['calm'])
  assert.deepEqual(await text('.item h3'), ['Use wide tabs.'])
  assert.deepEqual(await text('#review .row p'), ['Squash every merge.', 'My own <b>line</b>'])
  assert.match((await text('footer'))[0], /Buy milk/)
  assert.deepEqual([await page.locator('[src], [href]:not(nav a, #waiting)').count(), trouble], [0, []])
  assert.match(await page.getAttribute('[http-equiv]', 'content'), /^default-src 'none'/)
  await home.ok('to-html.ts 2025-03-01')
  assert.match(home.read(viewer(home, 'dreams-2025-03-01.html')), /id="diary">.{0,50}An older night/)
})

test('a full page in Japanese fits a phone, and follows the dark setting', inBrowser, async () => {
  const home = middayHome({ DREAM_LANG: 'ja' })
  const rule = '金額は必ず整数で保存する。'
  home.remember({ 'MEMORY.md': '- [金額](money.md) — 整数\n', 'money.md': note('money', rule) })
  home.session([rule, `Always use ${'a'.repeat(250)}`])
  await home.ok('dream.ts --yes')
  home.enter()
  enqueue(newRun(), { dir: home.memory(), project: home.app }, [
    {
      op: { op: 'retire', file: 'gone.md', line: 'x' },
      text: `Retire ${'b'.repeat(200)}`,
      evidence: [],
      doubt: 'old',
    },
  ])
  waiting(home, ['日付は日本時間で表示する。'])
  const counts = { messages: 0, kept: 0, changes: 0, queued: 0, calls: 0, usd: 0 }
  for (let n = 0; n < 20; n++) recordNight(newRun(), { ...counts, errors: ['claude is <logged out>'] })
  await home.ok('to-html.ts')
  const { page, text } = await visit(home, { viewport: { width: 320, height: 640 } })
  assert.deepEqual(await text('section > h2'), [
    'Claude が学んだこと 1 件',
    '昇格レビュー待ち',
    '夢日記',
    '繰り返し言う必要があった規則',
    'Claude が知っていること',
    '索引の使用量',
    '最近の夜',
    '発言 100 件あたりの繰り返し (週ごと)',
  ])
  assert.match((await text('#failing small'))[0], /読み込まれたが守られなかった \(推定\) · 繰り返し 1 回/)
  assert.deepEqual(await text('#learned > .error'), ['claude is <logged out>'])
  assert.match((await text('.item .error'))[0], /gone\.md/)
  assert.equal(await page.locator('#nights .chart > div').count(), 14)
  await page.getByLabel('承認').first().check()
  await page.locator('details').evaluateAll((all) => all.map((one) => one.setAttribute('open', '')))
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320)
  const red = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]))
  assert.ok((await red()) > 200)
  await page.emulateMedia({ colorScheme: 'dark' })
  assert.ok((await red()) < 50)
})
