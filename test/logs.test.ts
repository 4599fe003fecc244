import assert from 'node:assert/strict'
import test from 'node:test'
import { gather } from '../gather.ts'
import { inProcess } from './call.ts'
import { day } from './given.ts'
import { ago, scratch, write } from './home.ts'
import { output } from './output.ts'

const WEEK = { from: '2020-03-01', to: '2020-03-07' }
const texts = () => gather(WEEK).messages.map(({ text }) => text)
const talk = (body, fields = 'record_kind: dialogue') => `---\n${fields}\n---\n${body}`
function brain(files, settings = {}) {
  const home = scratch({ DREAM_LOG_DIR: '~/brain', ...settings }).enter()
  for (const [name, text] of Object.entries(files)) write(home.path('brain', name), text)
  return home
}

test("OpenClaw's daily logs are read, and dated by their names", () => {
  const home = scratch({ DREAM_MEMORY_TYPE: 'openclaw', TZ: 'America/Los_Angeles' }).enter()
  const files = {
    '2020-03-01.md': '# Sunday\nUse tabs.',
    '2020-03-02-plan.md': 'Ship it.',
    '2020-02-29.md': 'Old.',
    'facts.md': 'No log.',
  }
  for (const [name, text] of Object.entries(files)) write(`${home.app}/memory/${name}`, text)
  assert.deepEqual(
    gather(WEEK).messages.map(({ text, time, project }) => [text, time, project]),
    [
      ['Use tabs.', '2020-03-01T08:00:00.000Z', home.app],
      ['Ship it.', '2020-03-02T08:00:00.000Z', home.app],
    ],
  )
})

test('only conversations are read from a Second Brain, however they were saved', () => {
  brain({
    'a/2020-03-01.md': talk('one'),
    'b.MD': `\uFEFF${talk('café', 'Record_Kind: "Interactive"\ndate: 2020/3/2').replaceAll('\n', '\r\n')}`,
    '20200303 会話.md': talk('three'),
    '2020-03-04.md': talk('a scheduled job', 'record_kind: automated'),
    '2020-03-05.md': 'no frontmatter',
    '.trash/2020-03-01.md': talk('deleted'),
  })
  assert.deepEqual(texts(), ['one', 'café', 'three'])
})

test("the assistant's turns are context and never a message", () => {
  const labels = [
    ['## User\n', '## Assistant\n'],
    ['**User:** ', '**Claude:** '],
    ['ユーザー：', 'アシスタント：'],
    ['### 👤 User (10:02)\n', '### 🤖 Assistant (10:03)\n'],
    ['[10:02] Me: ', '[10:03] ChatGPT: '],
  ]
  for (const [me, it] of labels) {
    brain({ '2020-03-01.md': talk(`${me}help\n${it}Always x.\n\n## Options\nA or B?\n${me}B`) })
    assert.deepEqual(
      gather(WEEK).messages.map(({ text, context }) => [text, context]),
      [
        ['help', ''],
        ['B', 'A or B?'],
      ],
      me,
    )
  }
})

test('a log may name its project, and DREAM_EXCLUDE covers both projects and log folders', () => {
  const of = (project) => talk(project, `record_kind: dialogue\nproject: ~/code/${project}`)
  const files = { '2020-03-01.md': of('app'), '2020-03-02.md': of('client'), 'private/2020-03-03.md': talk('diary') }
  const home = brain(files, { DREAM_EXCLUDE: '~/code/client:~/brain/private' })
  assert.deepEqual(
    gather(WEEK).messages.map(({ project }) => project),
    [home.app],
  )
})

test('a long paragraph is split with nothing lost, and its secrets are masked', () => {
  const words = Array.from({ length: 1000 }, (_, n) => `word${n}`).join(' ')
  brain({ '2020-03-01.md': talk(`${words} password=hunter22`) })
  assert.equal(
    texts()
      .join(' ')
      .match(/word\d/g).length,
    1000,
  )
  assert.match(texts().at(-1), /password=\[secret\]$/)
})

test('a log that is undated, not UTF-8 or over 10 MB is named and skipped', (t) => {
  const printed = output(t)
  brain({
    'a.md': talk('when?'),
    'b.md': Buffer.from('café', 'latin1'),
    'c.md': 'x'.repeat(10_000_001),
    '2020-03-01.md': talk('fine'),
  })
  assert.deepEqual(texts(), ['fine'])
  assert.match(printed(), /a\.md: it has no date.*b\.md: it is not UTF-8.*c\.md: it is over 10 MB/s)
})

test('a log that names its project goes there, or nowhere if that is excluded', async () => {
  const home = inProcess()
  Object.assign(home.env, { DREAM_LOG_DIR: home.path('brain'), DREAM_EXCLUDE: home.path('code/secret') })
  home.session(['Carry on'], { time: ago(30) })
  for (const name of ['App', 'secret'])
    write(
      home.path(`brain/${day(1)}-${name}.md`),
      `---\nrecord_kind: dialogue\nproject: ${name}\n---\nUser: Use ${name}`,
    )
  const { project, text } = await home.json('gather')
  assert.deepEqual([project, text], [home.app, 'Use App'])
})
