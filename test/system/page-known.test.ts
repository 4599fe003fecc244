import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { CHROMIUM, DESKTOP, FIREFOX, middayHome, PHONE, paste } from '../browsers.ts'
import { waiting } from '../given.ts'

const MAX_CHARS_A_LESSON = 450
const FINGER_PX = 44
const ODD_WORDS = `-x it's "$(touch ran)" \`touch ran\` <b> \\n! ; &`

/** A night that saved three lessons, with a guard, and three items that wait. */
async function smallHome() {
  const home = middayHome()
  home.session(['Always use tabs.', 'Never use yarn.', 'Always squash merges.'])
  await home.must('--yes')
  waiting(home, ['Deploy on Mondays.', 'Name branches by ticket.', 'Keep summaries short.'])
  await home.must(['guard', 'add', '--command', 'git push --force', '--reason', 'It loses work.', '--yes'])
  await home.must('page')
  return home
}

/** Fifty lessons in each of six projects. */
async function largeHome() {
  const home = middayHome()
  const ids = [1, 2, 3, 4, 5, 6].flatMap((site) => {
    const texts = Array.from({ length: 50 }, (_, n) => `Service ${site}x${n} keeps its settings in a file of its own.`)
    return waiting(home, texts, fs.mkdirSync(home.path(`site${site}`), { recursive: true }))
  })
  await home.must(['promote', '--accept', ...ids])
  await home.must('page')
  return home
}

const small = await smallHome()
const large = await largeHome()

const isWiderThanScreen = (page) =>
  page.evaluate(() => document.documentElement.scrollWidth > document.documentElement.clientWidth)

/** The markup of each visible control that is too small for a finger. */
const smallTargets = (page) =>
  page.locator('a, button, summary, select, textarea, #find, .choice label').evaluateAll((all, least) => {
    const visible = all.filter((one) => one.checkVisibility())
    return visible.filter((one) => Math.min(one.offsetWidth, one.offsetHeight) < least).map((one) => one.outerHTML)
  }, FINGER_PX)

/** Opens a row, and waits until the editor is in it. */
async function edit(page, words) {
  await page.locator('.entry > summary', { hasText: words }).click()
  await page.locator('.entry', { hasText: words }).locator('#editor').waitFor()
}

test('the list of 300 lessons is small', () => {
  const [list] = large.read(large.path('plan-viewer/dreams.html')).match(/<section id="known">.*?<\/section>/s)
  assert.ok(list.length < 300 * MAX_CHARS_A_LESSON, `${list.length} characters`)
})

for (const { name, options, visit } of [CHROMIUM, FIREFOX]) {
  test(`${name} shows what changed and all that waits on the first screen, and lists 3 lessons`, options, async () => {
    const { page, text, trouble } = await visit(small)
    for (const { viewport } of [DESKTOP, PHONE]) {
      await page.setViewportSize(viewport)
      const bottoms = await page
        .locator('#waiting li, .lesson h3')
        .evaluateAll((all) => all.map((one) => one.getBoundingClientRect().bottom + scrollY))
      assert.equal(bottoms.filter((bottom) => bottom < viewport.height).length, 6, String(bottoms))
      assert.equal(await isWiderThanScreen(page), false)
    }
    assert.deepEqual(await text('.entry:visible small'), [
      ...Array(3).fill('memory · said 1 time on 1 day'),
      'guard · stops git push --force, 0 times so far',
    ])
    await edit(page, 'Always use tabs.')
    await page.fill('#wording', ODD_WORDS)
    await page.selectOption('#place', 'team')
    assert.match((await text('#move'))[0], /dream lessons move \w{8} --to team --project '~\/code\/app'$/)
    assert.deepEqual([await smallTargets(page), await isWiderThanScreen(page), trouble], [[], false, []])

    await page.getByLabel('Accept').nth(1).check()
    const [command] = await text('#command')
    await page.getByRole('link', { name: 'All nights' }).click()
    await page.getByRole('heading', { name: 'All nights' }).waitFor()
    assert.deepEqual(await smallTargets(page), [])
    await page.getByRole('link', { name: 'Today' }).click()
    await page.locator('#bar').waitFor()
    assert.deepEqual(await text('#command'), [command])
    await page.close()
  })

  test(`${name} folds 300 lessons by project, and filters them`, options, async () => {
    const { page, text, trouble } = await visit(large)
    const shown = () => page.locator('.group[open]:not([hidden]) .entry:not([hidden])').count()
    for (const { viewport } of [DESKTOP, PHONE]) {
      await page.setViewportSize(viewport)
      assert.deepEqual([await page.locator('.entry').count(), await shown()], [300, 0])
      await page.fill('#find', 'SITE2 memory')
      assert.deepEqual([await shown(), await isWiderThanScreen(page)], [50, false])
      await page.fill('#find', '3x17 service')
      assert.deepEqual(await text('.group:not([hidden]) > summary'), ['~/site3 1 / 50'])
      await page.selectOption('#kind', 'guard')
      assert.deepEqual([await shown(), await page.isVisible('#none')], [0, true])
      await page.selectOption('#kind', 'entry')
      await page.fill('#find', '')
    }
    assert.deepEqual([await smallTargets(page), trouble], [[], []])
    await page.close()
  })
}

test('the commands that reword, move and take back a lesson run in any folder', CHROMIUM.options, async () => {
  const home = await smallHome()
  const { page, text } = await CHROMIUM.visit(home)
  await edit(page, 'Always use tabs.')
  await page.fill('#wording', `${ODD_WORDS}\nend`)
  await paste(home, (await text('#reword'))[0])
  await edit(page, 'Never use yarn.')
  await page.selectOption('#place', 'everywhere')
  await paste(home, `${await text('#move')} --yes`)
  await edit(page, 'Always squash merges.')
  await paste(home, (await text('#remove'))[0])

  await page.reload()
  assert.deepEqual(await text('.entry span'), ['Never use yarn.', `${ODD_WORDS} end`, 'It loses work.'])
  assert.deepEqual(await text('.lesson small b'), ['Reworded', 'Moved', 'Taken back'])
  await edit(page, 'Never use yarn.')
  await page.selectOption('#place', 'team')
  await paste(home, `${await text('#move')} --yes`)
  await page.reload()
  assert.match((await text('.entry:has-text("Never use yarn.") small'))[0], /^team/)
  assert.equal(fs.readdirSync(home.path('code/app/.claude/rules')).length, 1)
})

test('a guard and a reminder can be reworded and taken back from the page', CHROMIUM.options, async () => {
  const home = await smallHome()
  await home.must('guard add --done --edited src/** --unless-ran make --reason Build. --global --yes')
  const guards = async () => (await home.json('guard list')).map(({ id: _, ...guard }) => guard)
  const before = await guards()
  const { page, text } = await CHROMIUM.visit(home)
  for (const { reason } of before) {
    await edit(page, reason)
    await page.fill('#wording', ODD_WORDS)
    await paste(home, (await text('#reword'))[0].replace(' --reason', ' --yes --reason'))
  }
  assert.deepEqual(
    await guards(),
    before.map((guard) => ({ ...guard, reason: ODD_WORDS })),
  )
  await page.reload()
  await edit(page, 'git push --force')
  await paste(home, (await text('#remove'))[0])
  assert.deepEqual(
    (await guards()).map(({ mode }) => mode),
    ['remind'],
  )
})

test(
  '"Copied" goes when its command changes, typing ticks nothing, and ticks outlast Back',
  CHROMIUM.options,
  async () => {
    const { page } = await CHROMIUM.visit(small, { permissions: ['clipboard-write'] })
    const copied = page.getByRole('button', { name: 'Copied' })
    await edit(page, 'Always use tabs.')
    await page.locator('#move + button').click()
    await copied.waitFor()
    await page.selectOption('#place', 'agents')
    assert.equal(await copied.count(), 0)

    await page.locator('#wording').pressSequentially('jar')
    assert.equal(await page.isVisible('#bar'), false)
    await page.getByLabel('Reject').last().check()
    await page.locator('#bar button').click()
    await copied.waitFor()
    await page.getByLabel('Accept').first().check()
    assert.equal(await copied.count(), 0)

    await page.getByRole('link', { name: 'All nights' }).click()
    await page.getByRole('heading', { name: 'All nights' }).waitFor()
    await page.goBack()
    await page.locator('#bar').waitFor()
    assert.equal(await page.innerText('#counts'), '1 to accept, 1 to reject')
  },
)
