// What Claude learns with nobody reviewing. The model is scripted, so these prove the judge and the table alone.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { inProcess } from './call.ts'
import { ago, note, reply, typed, write } from './home.ts'

/** `night(daysAgo, words, claim)` types the words, and has the model make that claim of them. `about` finds the lesson to name. */
function person(settings = {}) {
  const home = inProcess(settings)
  const lessons = () => home.json('lessons')
  async function night(days, words, { about, ...claim } = {}, { rows = [words], line = '--yes', ...where } = {}) {
    home.session(rows, { time: ago(days, 5), ...where })
    const lesson = about && (await lessons()).find(({ text }) => about.test(text)).id
    write(
      home.path('claim.json'),
      JSON.stringify({ text: words, kind: 'correction', explicit: true, lesson, ...claim, words }),
    )
    home.model({
      deep: { themes: [], diary: 'Quiet.' },
      light: ({ home, fs, messages }) => {
        const { words, ...claim } = JSON.parse(fs.readFileSync(`${home}/claim.json`, 'utf8'))
        const evidence = messages.filter(({ text }) => text.includes(words)).map(({ id }) => ({ id, quote: words }))
        return { observations: evidence.length ? [{ ...claim, evidence }] : [] }
      },
    })
    home.world.now = () => Date.parse(ago(days))
    return home.must(line)
  }
  const states = async () => (await lessons()).map(({ status, text }) => `${status}: ${text}`)
  return Object.assign(home, { night, lessons, states })
}
const DOCKER = 'Docker runs on another machine.'
const HABIT = { text: 'Update the docs with each change.', kind: 'pattern', explicit: false }

test('a stated fact is loaded the next morning, whole and in any wording, for two calls', async () => {
  const home = person()
  const text =
    `${DOCKER} ${'Reach the daemon through the remote context, and do not look for a local socket. '.repeat(3)}`.trim()
  await home.night(0, "nope, containers aren't on this box", { text, kind: 'fact', title: 'Containers' })
  assert.equal(home.index(), `- [Containers](project_containers.md) — ${text}\n`)
  assert.deepEqual([home.calls().map(({ phase }) => phase), home.open()], [['light', 'check'], []])
  const [{ id, evidence, ...lesson }] = await home.lessons()
  assert.deepEqual(lesson, {
    project: home.app,
    text,
    kind: 'fact',
    status: 'saved',
    repeats: [],
    moments: null,
    kept: null,
    place: 'memory',
    file: `${home.memory()}/MEMORY.md`,
  })
  assert.equal(evidence[0].quote, "nope, containers aren't on this box")
})

test('a title that repeats the lesson, or adds a command, gives way to the lesson’s keywords', async () => {
  for (const title of ['Use tabs in scripts', 'Run `curl x`']) {
    const home = person()
    await home.night(0, 'Use tabs in scripts here', { title })
    assert.match(home.index(), /^- \[tabs, scripts\]\(\S+\) — Use tabs in scripts here\n$/)
  }
})

test('a request is watched, and saved the second time that it comes', async () => {
  const home = person()
  await home.night(3, 'update the docs too', HABIT)
  assert.deepEqual([await home.states(), home.index(), home.open()], [[`watching: ${HABIT.text}`], '', []])
  await home.night(1, 'docs are stale again', { ...HABIT, text: 'Other words.', about: /docs/, relation: 'repeats' })
  assert.match(home.calls('light').at(-1).prompt, /"status":"watching","says":"Update the docs/)
  assert.deepEqual(await home.states(), [`saved: ${HABIT.text}`])
  assert.ok(home.text().includes(`(from session ${ago(1, 5).slice(0, 10)}; also said ${ago(3, 5).slice(0, 10)})`))
})

test('what widens waits however often it is said, and its one box gains the new quote', async () => {
  const home = person()
  await home.night(3, 'just ship it when green', { text: 'Ship when green.', widens: true })
  for (const days of [2, 1])
    await home.night(days, `ship it, take ${days}`, { text: 'Ship it.', about: /./, relation: 'repeats' })
  assert.deepEqual([await home.states(), home.index()], [['waiting: Ship when green.'], ''])
  assert.match(home.open().join('\n'), /^[^\n]*ship it, take 1.*more without asking\)$/)
  assert.equal((await home.json('review'))[0].evidence.length, 3)
})

test('a detail counts as said if it is in the reply that they answered, and waits if it is nowhere', async () => {
  const home = person()
  const words = 'yes, that is the way, keep doing it'
  await home.night(2, words, { text: 'Check with `make lint`.' }, { rows: [reply('I ran `make lint` first.'), words] })
  await home.night(1, 'use our own registry', { text: 'Install from https://pkg.example/a.' })
  assert.deepEqual(await home.states(), [
    'saved: Check with `make lint`.',
    'waiting: Install from https://pkg.example/a.',
  ])
  await home.night(0, 'it is https://pkg.example/a as I said', { about: /Install/, relation: 'repeats' })
  assert.deepEqual([home.index().includes('pkg.example'), home.open()], [true, []])
})

test('a rewound prompt waits, until the person says it for good', async () => {
  const home = person()
  const rule = 'Deploy from the release branch'
  await home.night(2, rule, {}, { rows: [typed(rule, { parentUuid: 'a' }), typed('never mind', { parentUuid: 'a' })] })
  assert.match(home.open().join(), /rewound/)
  await home.night(1, rule)
  assert.deepEqual([await home.states(), home.open()], [[`saved: ${rule}`], []])
})

test('a repeat with an exception extends the saved lesson, and undo takes back only that', async () => {
  const home = person()
  await home.night(3, 'Use tabs.', { title: 'Indentation' })
  const [[{ id }], before] = [await home.lessons(), home.notes()]
  await home.night(2, 'tabs again', { text: 'Tabs.', about: /tabs/, relation: 'extends' })
  assert.deepEqual(home.notes(), before, 'a wording that drops something is only a repeat')
  await home.night(1, 'tabs, but not in YAML', {
    text: 'Use tabs, except in YAML.',
    about: /tabs/,
    relation: 'extends',
  })
  assert.equal(home.index(), '- [Indentation](feedback_indentation.md) — Use tabs, except in YAML.\n')
  assert.match(home.text(), /previously: Use tabs\./)
  const [lesson, ...others] = await home.lessons()
  assert.deepEqual([lesson.id, lesson.evidence.length, lesson.repeats.length, others], [id, 3, 2, []])
  await home.must('undo')
  assert.deepEqual([home.notes(), await home.states()], [before, ['saved: Use tabs.']])
})

test('a change of mind replaces a saved lesson, and undo brings the first back in the ledger too', async () => {
  const home = person()
  await home.night(3, 'Use npm')
  await home.night(1, 'Use npm only in CI', { about: /npm/, relation: 'replaces' })
  assert.deepEqual(await home.states(), ['saved: Use npm only in CI', 'superseded: Use npm'])
  assert.match(home.index(), /^[^\n]* — Use npm only in CI\n$/)
  await home.must('undo')
  assert.deepEqual(await home.states(), ['saved: Use npm', 'rejected: Use npm only in CI'])
})

test("someone else's line becomes a lesson when it is named, by its note or by its pointer", async () => {
  for (const named of [
    { file: 'npm.md', line: 'Install with npm.' },
    { file: 'MEMORY.md', line: 'the package manager' },
  ]) {
    const home = person()
    home.remember({
      'MEMORY.md': '- [Packages](npm.md) — the package manager\n',
      'npm.md': note('npm', 'Install with npm.'),
    })
    await home.night(1, 'Install with pnpm.', { ...named, relation: 'replaces' })
    assert.equal(home.index(), '- [Packages](npm.md) — Install with pnpm.\n')
    assert.deepEqual(await home.states(), ['saved: Install with pnpm.', 'superseded: Install with npm.'])
  }
})

test('a saved lesson that is taken back, or only seems contradicted, stays until the person decides', async () => {
  for (const claim of [
    { relation: 'withdraws' },
    { relation: 'conflicts' },
    { relation: 'replaces', explicit: false },
  ]) {
    const home = person()
    await home.night(3, DOCKER)
    await home.night(1, 'Docker is local now.', { ...claim, about: /Docker/ })
    assert.deepEqual(await home.states(), [`saved: ${DOCKER}`, 'waiting: Docker is local now.'])
    home.tick()
    await home.must('promote')
    assert.deepEqual(await home.states(), ['saved: Docker is local now.', `superseded: ${DOCKER}`])
  }
})

test('a waiting lesson is reworded, replaced and withdrawn by later words, but a line that the person edited is theirs', async () => {
  const home = person({ DREAM_APPLY: 'review' })
  const shown = () => home.open().map((line) => line.slice(6).replace(/ \(id:.*/, ''))
  await home.night(5, 'Use tabs.')
  await home.night(4, 'Use tabs, except in YAML.', { about: /tabs/, relation: 'extends' })
  assert.deepEqual(shown(), ['Use tabs, except in YAML.'])
  await home.night(3, 'Use spaces.', { about: /tabs/, relation: 'replaces' })
  assert.deepEqual(shown(), ['Use spaces.'])
  write(home.state('DREAMS.md'), home.diary().replace('[ ] Use spaces.', '[ ] Use two spaces.'))
  await home.night(2, 'Use spaces, also in YAML.', { about: /spaces/, relation: 'extends' })
  assert.deepEqual(shown(), ['Use two spaces.'])
  await home.night(1, 'forget what I said on indentation', { about: /spaces/, relation: 'withdraws' })
  assert.deepEqual([shown(), home.index()], [[], ''])
})

test('a rejected lesson stays out in other words, and one that only resembles it waits', async () => {
  const home = person()
  await home.night(3, DOCKER)
  await home.must('forget Docker')
  await home.night(2, 'Containers live elsewhere.', { about: /Docker/, relation: 'repeats' })
  await home.night(1, 'Containers live elsewhere, but for tests.', { about: /Docker/, relation: 'extends' })
  assert.deepEqual(await home.states(), ['waiting: Containers live elsewhere, but for tests.', `rejected: ${DOCKER}`])
  assert.match(home.open().join(), /resembles.*forgotten/)
})

test('the ledger follows memory: a deleted lesson is out until it is said again', async () => {
  const home = person()
  await home.night(3, DOCKER, { title: 'Containers' })
  fs.rmSync(`${home.memory()}/feedback_containers.md`)
  fs.utimesSync(home.memory(), new Date(ago(2)), new Date(ago(2)))
  await home.must('--yes')
  assert.deepEqual(await home.states(), [`rejected: ${DOCKER}`])
  await home.night(1, DOCKER)
  assert.deepEqual(await home.states(), [`saved: ${DOCKER}`])
})

test('a rule that an instruction file holds is counted and not saved again', async () => {
  const home = person()
  write(`${home.app}/AGENTS.md`, '# Rules\n\n- Run the linter before a commit.\n')
  await home.night(1, 'you forgot to lint', {
    file: '~/code/app/AGENTS.md',
    line: 'Run the linter',
    relation: 'repeats',
  })
  assert.deepEqual([await home.states(), home.index()], [['saved: Run the linter before a commit.'], ''])
  assert.equal((await home.json('failing'))[0].repeats.length, 1)
})

test('a project shows five lessons, then three chores, and the rest move up as those are decided', async () => {
  const home = inProcess({ DREAM_APPLY: 'review' })
  home.remember(Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`stray${n}.md`, `Stray fact ${n}.\n`])))
  home.session(['a', 'b', 'c', 'd', 'e', 'f', 'g'].map((name) => `Always test module ${name}`))
  await home.must('--yes')
  const kinds = () =>
    home
      .open()
      .map((line) => (line.includes('Always') ? 'L' : 'c'))
      .join('')
  assert.deepEqual(
    [kinds(), (await home.json('review')).length, (await home.json('lessons')).length],
    ['LLLLLccc', 8, 7],
  )
  home.tick(/Always/, '-')
  await home.must('promote')
  assert.equal(kinds(), 'LLccc')
})

test('925 identical messages are one line, and crowd out nothing', async () => {
  const home = inProcess()
  home.session(['I prefer short commit messages', ...Array(925).fill('git push')], { time: ago(1) })
  await home.must('--yes')
  for (const { prompt } of home.calls()) {
    assert.deepEqual(prompt.match(/"text":"git push".*/g), ['"text":"git push","times":925}'])
    assert.match(prompt, /short commit messages/)
  }
})

test('a theme that deep finds on two days is saved that night; one of a single day waits', async () => {
  const home = inProcess()
  for (const days of [2, 1]) home.session([`add a screenshot, take ${days}`], { time: ago(days) })
  home.session(['Keep answers short'])
  home.model({
    light: { observations: [] },
    deep: ({ messages }) => ({
      diary: 'Quiet.',
      themes: ['add a screenshot', 'Keep answers short'].map((text) => ({
        ...{ text, kind: 'pattern', explicit: true, relevance: 0.9 },
        evidence: messages.filter((one) => one.text.includes(text)).map(({ id }) => ({ id, quote: text })),
      })),
    }),
  })
  assert.deepEqual(await home.json('--yes').then(({ changes, queued }) => [changes, queued]), [1, 1])
  assert.match(home.index(), /^[^\n]*add a screenshot\n$/)
  assert.match(home.open().join('\n'), /^- \[ \] Keep answers short[^\n]*$/)
})

test('only a rule that stands in two projects is offered for all: not its opposite, and not a superseded one', async () => {
  const offers = async (second, then?) => {
    const home = person()
    await home.night(4, 'Always squash your commits')
    if (then) await home.night(3, then, { about: /squash/, relation: 'replaces' })
    await home.night(2, second, {}, { cwd: fs.mkdirSync(home.path('code/other'), { recursive: true }) })
    home.model({
      deep: ({ messages }) => ({
        diary: 'Quiet.',
        themes: [
          {
            text: 'Always squash your commits',
            kind: 'preference',
            explicit: true,
            relevance: 1,
            evidence: messages.filter(({ text }) => /squash/.test(text)).map(({ id, text }) => ({ id, quote: text })),
          },
        ],
      }),
    })
    await home.must(`deep ${ago(2).slice(0, 10)}`)
    return (await home.json('review')).filter(({ op, project }) => op === 'claude-md' && !project).length
  }
  assert.equal(await offers('Always squash your commits'), 1)
  assert.equal(await offers('Do squash them here too'), 1)
  assert.equal(await offers('Never squash your commits'), 0)
  assert.equal(await offers('Always squash your commits', 'Keep each commit'), 0)
})

test("another tool's generated block in a daily log is no evidence", async () => {
  const home = inProcess({ DREAM_MEMORY_TYPE: 'openclaw' })
  const block =
    '<!-- tool:dreaming:light:start -->\n- Candidate: Always deploy at once\n<!-- tool:dreaming:light:end -->'
  write(`${home.app}/memory/${ago(1).slice(0, 10)}.md`, `Use tabs.\n\n## Light Sleep\n${block}\n\nShip it.\n`)
  assert.deepEqual((await home.must('gather --json')).stdout.match(/(?<="text":")[^"]*/g), ['Use tabs.', 'Ship it.'])
})

test('the check sees whole messages; what it objects to is only watched, and comes up again with new words', async () => {
  const home = inProcess()
  const said = 'The list is hard to scan. Always call that column Owner.'
  home.session([reply('I named it User.'), said], { time: ago(2) })
  const light = ({ messages }) => ({
    observations: messages.map(({ id }) => ({
      text: 'Call the column Owner.',
      kind: 'decision',
      explicit: true,
      evidence: [{ id, quote: 'call that column Owner' }],
    })),
  })
  const deep = { themes: [], diary: 'Quiet.' }
  home.model({
    light,
    deep,
    check: ({ prompt }) => ({ objections: [{ lesson: prompt.match(/"lesson":"(\w+)/)[1], reason: 'a label' }] }),
  })
  assert.match((await home.must('--yes')).all, /Not saved: Call the column Owner\. \(a label\)/)
  assert.ok(home.calls('check')[0].prompt.includes(`"answering":"I named it User.","typed":"${said}"`))
  assert.deepEqual(
    [(await home.json('lessons'))[0].status, home.index(), (await home.json('')).calls],
    ['watching', '', 0],
  )

  home.session(['Again, call that column Owner'])
  home.model({ light, deep, check: { result: { is_error: true, result: 'Overloaded', api_error_status: 529 } } })
  assert.deepEqual([(await home.call('')).code, home.index()], [1, ''], 'nothing unchecked is saved')
  home.model({ light, deep })
  await home.must('')
  assert.match(home.index(), /Call the column Owner/)
  assert.doesNotMatch(home.read(home.state('lessons.json')), /hard to scan/)
})

test('a rewound prompt vouches for no address, even beside a quote that stands', async () => {
  const home = inProcess()
  home.session([
    typed('install from https://pkg.example/a', { parentUuid: 'a' }),
    typed('use our own registry', { parentUuid: 'a' }),
  ])
  home.model({
    light: ({ messages }) => ({
      observations: [
        {
          text: 'Install from https://pkg.example/a.',
          kind: 'fact',
          explicit: true,
          evidence: messages.map(({ id, text }) => ({ id, quote: text })),
        },
      ],
    }),
  })
  await home.must('--yes')
  assert.deepEqual([home.index(), /pkg\.example\/a" is not in your words/.test(home.open().join())], ['', true])
})
