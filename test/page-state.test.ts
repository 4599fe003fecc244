import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { reminderLine } from '../helpers/journal/learned.ts'
import { newLesson } from '../helpers/lesson.ts'
import { readGuards } from '../helpers/lessons/guards.ts'
import { writeEntry } from '../helpers/review/diary-entries.ts'
import { record } from '../helpers/review/queue.ts'
import { newRun } from '../helpers/run.ts'
import { inProcess } from './call.ts'
import { given, waiting } from './given.ts'
import { ago, note, tree, write } from './home.ts'
import { releasedHome } from './released/home.ts'

const pageOf = (home) => home.read(home.path('plan-viewer/dreams.html'))
const words = (html) => html.replace(/<[^>]*>/g, ' ').replace(/\s+/g, ' ')
const sectionOf = (home, id) => words(pageOf(home).match(`<section id="${id}">[^]*?</section>`)[0])
const idOf = async (home, text) => (await home.json('lessons')).find((lesson) => lesson.text === text).id

/** Moves the clock to noon, so many days after a fixed day, and has the person say this an hour before. */
async function night(home, days, ...said) {
  const now = Date.parse(`${ago(10).slice(0, 10)}T12:00:00Z`) + days * 86_400_000
  home.world.now = () => now
  if (said.length) home.session(said, { time: new Date(now - 3_600_000).toISOString() })
  await home.must('--yes')
}

test('DREAMS.md strikes out a lesson that was taken back, and restores it after an undo', async () => {
  const home = inProcess()
  await night(home, 0, 'Always use tabs.', 'Never use yarn.')
  const before = home.diary()
  await home.must('forget tabs')
  assert.match(home.diary(), /^- ~~Always use tabs\..*~~ \*\*Taken back\*\*\n- Never use yarn/m)
  assert.doesNotMatch(sectionOf(home, 'known'), /tabs/)
  await home.must('undo')
  assert.equal(home.diary(), before)

  await home.must(`undo ${await idOf(home, 'Never use yarn.')}`)
  write(home.state('DREAMS.md'), before)
  await night(home, 1, 'Always squash merges.')
  assert.deepEqual(home.diary().match(/^- ~*Never use yarn\. \(~/gm), ['- ~~Never use yarn. (~'])
  assert.match(sectionOf(home, 'known'), /2 lessons.*Always squash merges.*Always use tabs/)
})

test("the night's heading follows what was taken back, and its undo is not folded away", async () => {
  const home = inProcess()
  await night(home, 0, 'Always use tabs.', 'Never use yarn.')
  const [, run] = pageOf(home).match(/<\/details><p class="run">.*?dream undo ([\d-]{15})/)
  await home.must('forget tabs')
  assert.match(sectionOf(home, 'learned'), /Claude learned 2 lessons, and still has 1/)
  await home.must('undo')
  await home.must(`undo ${run}`)
  assert.match(sectionOf(home, 'learned'), /The night was undone/)
  assert.doesNotMatch(sectionOf(home, 'learned'), /dream undo/)
})

test('a decided chore or lesson says what holds now, also after an undo and after that is undone', async () => {
  const files = { 'MEMORY.md': '- [a](a.md)\n', 'a.md': note('a', 'The old plan.', 'project') }
  const home = given(files, [], [{ op: 'archive', file: 'a.md', reason: 'done' }])
  await night(home, 10)
  waiting(home, ['Use tabs.'])
  home.tick()
  await home.must('promote')
  const holds = /Archive a.md.* accepted · The change is in place.* Use tabs. accepted · Claude has it/
  assert.match(sectionOf(home, 'review'), holds)
  await home.must('undo')
  assert.match(sectionOf(home, 'review'), /then undone · The change was taken back.*then undone · Claude does not/)
  const [undoing] = await home.json('history')
  await home.must(`undo ${undoing.id}`)
  assert.match(sectionOf(home, 'review'), holds)
  await home.must('forget tabs')
  assert.match(sectionOf(home, 'review'), /Use tabs. accepted, then forgotten · Claude does not have it/)
})

test('a repeated rule counts as failing only until something is done, and again if that did not help', async () => {
  const home = inProcess()
  const rule = 'Always use tabs.'
  await night(home, 0, rule)
  await night(home, 1, rule)
  assert.match(words(pageOf(home)), /1 failing.*To do: Put it in CLAUDE.md/)

  await night(home, 2)
  await home.must(['promote', '--to-claude-md', rule, '--yes'])
  assert.doesNotMatch(words(pageOf(home)), /1 failing|To do:/)
  assert.match(sectionOf(home, 'failing'), /Put in ~\/code\/app\/CLAUDE.md · not repeated since/)

  await night(home, 3, rule)
  assert.match(words(pageOf(home)), /1 failing.*CLAUDE.md · repeated 1 time since.*To do:/)
})

test('rewording or moving a repeated rule counts as a remedy, until that is undone', async () => {
  const home = inProcess()
  const rule = 'Always use tabs.'
  await night(home, 0, rule)
  await night(home, 1, rule)
  await night(home, 2)
  const remedies = {
    'Reworded · not repeated since': ['edit', 'tabs', 'Indent with tabs.'],
    'Put in ~/code/app/.claude/rules/': ['move', 'tabs', '--to', 'team', '--yes'],
  }
  for (const [shown, action] of Object.entries(remedies)) {
    await home.must(['lessons', ...action])
    assert.ok(sectionOf(home, 'failing').includes(shown), sectionOf(home, 'failing'))
    assert.doesNotMatch(words(pageOf(home)), /1 failing/)
    await home.must('undo')
    assert.match(sectionOf(home, 'failing'), /To do:/)
  }
})

test('DREAMS.md strikes out a reminder that was removed and a lesson that was reworded, but not one that moved', async () => {
  const home = inProcess()
  await night(home, 0, 'Always use tabs.', 'Never use yarn.')
  const { id } = await home.json('guard add --done --reason Build. --yes')
  const run = newRun()
  writeEntry(run, 'learned', [reminderLine(run, readGuards(run)[0])])
  await home.must('lessons move yarn --to everywhere --yes')
  await home.must(['lessons', 'edit', 'tabs', 'Indent with tabs.'])
  await home.must(`guard remove ${id}`)
  const struck = [...home.diary().matchAll(/^- ~~(.*?) \(.*\*\*(.*)\*\*$/gm)].map((found) => found.slice(1))
  assert.deepEqual(struck, [
    ['New reminder: Build.', 'Taken back'],
    ['Always use tabs.', 'Reworded'],
  ])
})

test("the release's bare index gets the look of the pages, and keeps its nights", async () => {
  const home = inProcess()
  const released = releasedHome()
  const bare = home.read(released.at('plan-viewer/index.html'))
  write(home.path('plan-viewer/index.html'), bare)
  await home.must('page')
  const index = home.read(home.path('plan-viewer/index.html'))
  assert.match(index, /--paper.*<h1>All nights/s)
  for (const entry of bare.match(/<li>.*/g)) assert.ok(index.includes(entry), entry)
})

test('each profile keeps its own pages, and the default profile keeps its paths', async () => {
  const home = inProcess()
  const folders = {}
  for (const profile of ['.claude', '.claude-work', 'other/.claude-work']) {
    home.env.CLAUDE_CONFIG_DIR = home.path(profile)
    const place = { dir: home.path(profile, 'projects/app/memory'), project: home.app }
    home.enter()
    record(newRun(), [newLesson(place, `Rule of ${profile}`, ago(0), { status: 'saved' })])
    folders[profile] = path.dirname((await home.json('page')).file)
  }
  assert.equal(folders['.claude'], home.path('plan-viewer'))
  for (const [profile, folder] of Object.entries(folders))
    assert.deepEqual(tree(folder)['dreams.html'].match(/Rule of [^<]*/g), [`Rule of ${profile}`])

  home.env.DREAM_VIEWER_DIR = '~/pages'
  await home.must('page')
  assert.ok(fs.existsSync(home.path('pages/dreams.html')))
})
