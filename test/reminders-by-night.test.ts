import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { inProcess } from './call.ts'
import { answers, day } from './given.ts'
import { ago, ran, write } from './home.ts'

const LOG = 'Always update CHANGELOG.md when you commit.'
const AT_COMMIT = { command: 'git commit', unlessChanged: 'CHANGELOG.md' }
const REUSE = 'Always reuse an existing helper.'
const AGAIN = { relation: 'repeats' }

/** `night(daysAgo, rows, claim)` types a session at noon of that day, and runs that day's night with this claim of the model's. */
function person(settings = {}) {
  const home = inProcess({ DREAM_REMIND: 'auto', ...settings })
  const edit = (name: string) => ran(path.join(home.app, name))
  async function night(days: number, rows: unknown[], claim = {}, { flags = '--yes', cwd = home.app } = {}) {
    home.session(rows.flat(), { time: `${day(days)}T12:00:00Z`, cwd })
    answers(home, [claim])
    return home.must(`${day(days)} ${flags}`)
  }
  const guards = () => home.json('guard list')
  const moments = async () => (await guards()).map(({ command, path, done }) => command ?? path ?? (done && 'done'))
  const commit = (...names: string[]) => ['Go on', ...names.flatMap(edit), ...ran('git commit -m x')]
  const lesson = async () => (await home.json('lessons')).find(({ status }) => status === 'saved')
  return Object.assign(home, { night, edit, guards, moments, commit, lesson })
}

/** A home with the reminder of the changelog, added five days ago. */
async function reminded(settings = {}) {
  const home = person(settings)
  await home.night(5, [home.commit('a.js'), LOG], { remind: AT_COMMIT })
  return home
}

test('a reminder with a condition is added with its lesson, and every morning report names the command that removes it', async () => {
  const home = await reminded()
  const [{ id, ...guard }] = await home.guards()
  const { id: lesson } = await home.lesson()
  assert.deepEqual(guard, { ...guard, ...AT_COMMIT, mode: 'remind', project: home.app, reason: LOG, lesson })
  assert.match(home.read(path.join(home.claude, 'settings.json')), /remind-hook/)
  const reports = [home.state('notice'), home.path('plan-viewer/dreams.html')].map(home.read)
  for (const report of [...reports, home.diary(), (await home.must('excerpt')).stdout])
    assert.match(report, new RegExp(`guard remove ${id}`))
})

test('a reminder without a condition waits until its lesson is repeated', async () => {
  const home = person()
  await home.night(5, [REUSE], { remind: { done: true } })
  assert.deepEqual(await home.moments(), [])
  await home.night(4, ['I said always reuse helpers.'], { ...AGAIN, lesson: 'reuse' })
  assert.deepEqual(await home.moments(), ['done'])
})

test('a command or a path is kept only if the person, an instruction file or the history shows it', async () => {
  const remind = { done: true, edited: 'src/**', unlessRan: 'make check', unlessChanged: 'NEWS.md' }
  async function kept(words: string, rules = '', work: (home) => unknown[] = () => []) {
    const home = person()
    write(path.join(home.app, 'CLAUDE.md'), rules)
    await home.night(2, ['Go', ...work(home), words], { remind })
    const [guard] = await home.guards()
    return guard && [guard.edited, guard.unlessRan, guard.unlessChanged]
  }
  assert.equal(await kept('Always make checklists of your work.'), undefined)
  assert.deepEqual(await kept('Always run `make check` after changing src/.'), ['src/**', 'make check', null])
  assert.deepEqual(await kept('Always finish up.', '- The news is in NEWS.md.\n'), [null, null, 'NEWS.md'])
  const work = (home) => [home.edit('src/a.js'), ran('cd . && make check')]
  assert.deepEqual(await kept('Always finish up.', '', work), ['src/**', 'make check', null])
})

test('a moment that nothing shows gives no reminder, and calls after the night’s day show nothing', async () => {
  const home = person()
  home.session(['Later', ...ran('jj describe')], { time: ago(1) })
  await home.night(5, [LOG], { remind: { ...AT_COMMIT, command: 'jj describe' } })
  assert.deepEqual(await home.moments(), [])
  await home.night(1, ['Carry on'])
  assert.deepEqual(await home.moments(), ['jj describe'])
})

test('Claude is never sent back at the end of a turn to a step that it should ask about', async () => {
  const done = { done: true, unlessRan: 'make ship' }
  const claims = [
    { remind: done, needsGoAhead: true },
    { remind: done, widens: true },
    { remind: { done: true, unlessRan: 'git push' } },
  ]
  for (const claim of claims) {
    const home = person()
    await home.night(3, ['Always end with make ship and git push.'], claim)
    home.tick()
    await home.night(2, ['Carry on'])
    assert.ok(await home.lesson())
    assert.deepEqual(await home.moments(), [])
  }
})

test('a reminder at the end of a turn goes once its lesson turns out to need a go-ahead', async () => {
  const home = person()
  await home.night(3, ['Always end with make ship.'], { remind: { done: true, unlessRan: 'make ship' } })
  assert.deepEqual(await home.moments(), ['done'])
  await home.night(2, ['Always end with make ship, I said.'], { ...AGAIN, lesson: 'ship', needsGoAhead: true })
  assert.deepEqual(await home.moments(), [])
})

test('a line of CLAUDE.md gets a reminder, which goes and comes back with the line', async () => {
  const home = person()
  const file = write(path.join(home.app, 'CLAUDE.md'), `- ${REUSE}\n`)
  const claim = { ...AGAIN, file: '~/code/app/CLAUDE.md', line: REUSE, remind: { done: true } }
  await home.night(3, ['Never copy a helper.'], claim)
  assert.deepEqual(await home.moments(), ['done'])
  write(file, '# Rules\n')
  await home.must('')
  assert.deepEqual(await home.moments(), [])
  write(file, `- ${REUSE}\n`)
  await home.must('')
  assert.deepEqual(await home.moments(), ['done'])
})

test('by default a reminder is offered once, and holds from when it is accepted', async () => {
  const home = await reminded({ DREAM_REMIND: '' })
  await home.night(4, [home.commit('b.js')])
  assert.deepEqual([await home.moments(), home.open().length], [[], 1])
  assert.match(home.open()[0], /for a reminder before git commit, unless CHANGELOG.md changed; .* spoken 1 time/)
  home.tick()
  await home.must('promote')
  const [{ since }] = (await home.json('status')).reminders
  assert.ok(since > ago(0, 5))
  assert.doesNotMatch(home.read(home.state('guards.jsonl')), /isAuto/)
})

test('with DREAM_REMIND=off there is neither reminder nor offer, and the lesson is still counted', async () => {
  const home = await reminded({ DREAM_REMIND: 'off' })
  await home.night(4, [home.commit('b.js')])
  assert.deepEqual([await home.moments(), home.open(), (await home.lesson()).moments], [[], [], 1])
})

test('DREAM_APPLY=review and a project without consent get only an offer, which a quiet night adds once it may', async () => {
  for (const [settings, flags] of [
    [{ DREAM_APPLY: 'review' }, '--yes'],
    [{}, ''],
  ] as const) {
    const home = person(settings)
    await home.night(5, [home.commit('a.js'), LOG], { remind: AT_COMMIT }, { flags })
    home.tick()
    await home.must(flags)
    assert.deepEqual([await home.moments(), home.open().length], [[], 1])
    home.env.DREAM_APPLY = 'auto'
    await home.must('--yes')
    assert.deepEqual([await home.moments(), home.open()], [['git commit'], []])
  }
})

test('a reminder that was removed, undone or rejected does not come back, even at another moment', async () => {
  const removed = await reminded()
  await removed.must(`guard remove ${(await removed.guards())[0].id}`)

  const undone = await reminded({ DREAM_REMIND: 'off' })
  undone.env.DREAM_REMIND = 'auto'
  await undone.must('')
  assert.deepEqual(await undone.moments(), ['git commit'])
  await undone.must('undo')

  const rejected = await reminded({ DREAM_REMIND: 'review' })
  rejected.tick(/reminder/, '-')
  rejected.env.DREAM_REMIND = 'auto'

  for (const home of [removed, undone, rejected]) {
    await home.night(3, [home.commit('b.js')])
    await home.night(2, ['Always the changelog!'], { ...AGAIN, lesson: 'CHANGELOG', remind: { done: true } })
    assert.equal((await home.lesson()).repeats.length, 1)
    assert.deepEqual([await home.moments(), home.open().filter((line) => /reminder/.test(line))], [[], []])
  }
})

test('a reminder takes a fuller wording and a hand edit, and keeps its id', async () => {
  for (const DREAM_REMIND of ['auto', 'review']) {
    const home = await reminded({ DREAM_REMIND })
    home.tick()
    await home.must('promote')
    const [{ id }] = await home.guards()
    const wording = async () => (await home.guards()).map((guard) => [guard.id, guard.reason])
    const fuller = 'Always update CHANGELOG.md when you commit, in the past tense.'
    await home.night(3, [fuller], { relation: 'extends', lesson: 'CHANGELOG' })
    assert.deepEqual(await wording(), [[id, fuller]])
    write(path.join(home.memory(), 'MEMORY.md'), home.index().replace('past', 'present'))
    await home.must('')
    assert.deepEqual(await wording(), [[id, fuller.replace('past', 'present')]])
  }
})

test('a reminder goes with a lesson that is superseded, forgotten or undone, and undoing that brings it back', async () => {
  const endings = [
    (home) => home.night(3, ['Never touch the changelog.'], { relation: 'replaces', lesson: 'CHANGELOG' }),
    async (home) => home.must(`forget ${(await home.lesson()).id}`),
    async (home) => home.must(`undo ${(await home.lesson()).id}`),
  ]
  for (const end of endings) {
    const home = await reminded()
    await end(home)
    assert.deepEqual(await home.moments(), [])
    const [latest] = await home.json('history')
    await home.must(`undo ${latest.id}`)
    assert.deepEqual(await home.moments(), ['git commit'])
  }
})

test('when a lesson moves to all projects and back, only a reminder that names no command or path moves with it', async () => {
  for (const [remind, moves] of [
    [{ done: true }, true],
    [{ done: true, unlessRan: 'make reuse' }, false],
  ] as const) {
    const home = person()
    await home.night(5, ['Go', ran('make reuse'), REUSE], { remind })
    await home.night(4, ['I said always reuse helpers.'], { ...AGAIN, lesson: 'reuse' })
    const [{ id, lesson }] = await home.guards()
    const places = async () => (await home.guards()).map((guard) => [guard.id, guard.project, guard.lesson])
    await home.night(3, ['Always reuse helpers, in every project.'], { ...AGAIN, lesson: 'reuse', scope: 'everywhere' })
    const forAll = await home.lesson()
    assert.equal(forAll.project, null)
    assert.deepEqual(await places(), [[id, moves ? null : home.app, forAll.id]])
    await home.must(`undo ${forAll.id}`)
    assert.deepEqual(await places(), [[id, home.app, lesson]])
  }
})

test('a removed reminder does not come back when its lesson moves to all projects', async () => {
  const home = await reminded()
  await home.must(`guard remove ${(await home.guards())[0].id}`)
  await home.night(3, ['Always do so in every project.'], { ...AGAIN, lesson: 'CHANGELOG', scope: 'everywhere' })
  assert.deepEqual([(await home.lesson()).project, await home.moments()], [null, []])
})

test('breaches earn a prohibition its reminder, and never make the lesson failing', async () => {
  const home = person()
  await home.night(5, ['Go', ran('git commit --amend'), 'Never amend a commit.'], { command: 'git commit --amend' })
  assert.deepEqual([await home.moments(), (await home.lesson()).moments], [[], 0])
  await home.night(4, ['Go', ran('git commit --amend --no-edit'), ran('git commit -m x')])
  assert.deepEqual(await home.moments(), ['git commit --amend'])
  assert.match(home.read(home.state('guards.jsonl')), /"forbids":true/)
  await home.night(3, ['Go', ran('git commit --amend', 'Held', true), ran('git commit -m y')])
  const { moments, kept } = await home.lesson()
  assert.deepEqual([moments, kept, await home.json('failing')], [2, 1, []])
})

test('status and the page show the rate before and since a reminder, also once the transcripts are gone', async () => {
  const home = await reminded()
  const held = [...home.edit('b.js'), ...ran('git commit -m x', 'Held', true)]
  await home.night(4, ['Go', held, home.edit('CHANGELOG.md'), ran('git commit -m x')])
  await home.night(3, [home.commit('c.js')])
  const transcripts = path.dirname(home.memory())
  for (const name of fs.readdirSync(transcripts)) if (name.endsWith('.jsonl')) fs.rmSync(path.join(transcripts, name))
  await home.night(2, [home.commit('d.js', 'CHANGELOG.md')])

  const [{ before, after }] = (await home.json('status')).reminders
  assert.deepEqual(
    [before, after],
    [
      { moments: 1, kept: 0 },
      { moments: 3, kept: 2 },
    ],
  )
  const { moments, kept } = await home.lesson()
  assert.deepEqual({ moments, kept }, after)
  assert.match((await home.must('status')).stdout, /before: kept 0 of 1 \(0%\); since: kept 2 of 3 \(67%\)/)
  assert.match(home.read(home.path('plan-viewer/dreams.html')), /kept 0 of 1 \(0%\).*kept 2 of 3 \(67%\)/)
})

test('a reminder that the person added has its rate too, unless tool calls cannot show it', async () => {
  const home = person()
  const add = ['guard', 'add', '--remind', '--yes', '--command', 'git commit', '--reason']
  await home.must([...add, LOG, '--unless-changed', 'CHANGELOG.md'])
  await home.must([...add, 'Write a short subject.'])
  await home.night(1, [home.commit('a.js')])
  const rates = (await home.json('status')).reminders.map(({ reason, before }) => [reason, before])
  assert.deepEqual(Object.fromEntries(rates), { [LOG]: { moments: 1, kept: 0 }, 'Write a short subject.': null })
})

test('a quiet night, status and lessons read no tool calls', async () => {
  const home = await reminded()
  await home.must('')
  fs.rmSync(home.state('kept.json'))
  fs.rmSync(home.state('kept.json.bak'))
  for (const line of ['', 'status', 'lessons']) await home.must(line)
  assert.equal(fs.existsSync(home.state('kept.json')), false)
  await home.night(1, ['Carry on'])
  assert.equal(fs.existsSync(home.state('kept.json')), true)
})
