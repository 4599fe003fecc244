import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import test from 'node:test'
import { inProcess } from './call.ts'
import { ago, write } from './home.ts'

const BRIEF = 'Always answer me briefly.'

/** A home with several projects. `say` is a session in one of them, and then a night whose model makes this claim. */
function traveller(settings = { DREAM_REMIND: 'auto' }) {
  const home = inProcess(settings)
  const project = (name) => write(home.path(`code/${name}/README`), '').replace('/README', '')
  let days = 6
  function say(name, typed, claim = { scope: 'person' }) {
    home.session([typed], { cwd: project(name), time: ago(days--, 1) })
    write(home.path('claim.json'), JSON.stringify(claim))
    home.model({
      deep: { themes: [], diary: 'Quiet.' },
      light: ({ home, fs, messages: [{ id, text }], lessons }) => {
        const { about, ...claim } = JSON.parse(fs.readFileSync(`${home}/claim.json`))
        const lesson = about && lessons.find(({ says }) => says.includes(about)).lesson
        return {
          observations: [
            { text, kind: 'preference', explicit: true, evidence: [{ id, quote: text }], lesson, ...claim },
          ],
        }
      },
    })
    home.world.now = () => Date.parse(ago(days + 1))
    return home.must('--yes')
  }
  const file = `${home.claude}/rules/dream.md`
  const everywhere = () => home.read(file).match(/(?<=^- ).*/gm) ?? []
  const inProjects = () => ['shop', 'blog'].flatMap((name) => home.index(project(name)).match(/(?<= — ).*/g) ?? [])
  const idOf = async () => (await home.json('lessons')).find((one) => !one.project && one.status === 'saved').id
  async function inBoth(text = BRIEF, claim) {
    await say('shop', text, claim)
    return say('blog', text, claim)
  }
  return Object.assign(home, { project, say, inBoth, file, everywhere, inProjects, idOf })
}

test('a personal lesson that comes up in a second project, in other words, moves to all projects', async () => {
  const home = traveller()
  await home.say('shop', BRIEF)
  assert.deepEqual([home.everywhere(), home.inProjects()], [[], [BRIEF]])
  await home.say('blog', 'Less talk, please.', { about: 'briefly', relation: 'repeats', explicit: false })
  assert.deepEqual([home.everywhere(), home.inProjects(), home.open()], [[BRIEF], [], []])
  assert.match(home.calls('check').at(-1).prompt, /"forAllProjects":true/)
  assert.match((await home.must('why briefly')).stdout, /answer me briefly\.”[\s\S]*Less talk, please/)
  await home.must('undo')
  assert.deepEqual([home.everywhere(), home.inProjects()], [[], [BRIEF]])
})

test('a lesson that the person gives for all their projects goes there at once', async () => {
  const home = traveller()
  await home.say('shop', 'In every project, answer in English.', { scope: 'everywhere' })
  assert.deepEqual([home.everywhere(), home.inProjects()], [['In every project, answer in English.'], []])
})

test("a lesson for all projects that replaces one project's rule takes that rule out", async () => {
  const home = traveller()
  await home.say('shop', 'Always answer in French.', {})
  const claim = { scope: 'everywhere', about: 'French', relation: 'replaces' }
  await home.say('shop', 'In every project, answer in English.', claim)
  assert.deepEqual([home.everywhere(), home.inProjects()], [['In every project, answer in English.'], []])
})

test('without the agreement it is only offered, and accepting it leaves one copy', async () => {
  const home = traveller({})
  await home.inBoth()
  assert.deepEqual([home.everywhere(), home.inProjects()], [[], [BRIEF, BRIEF]])
  home.tick(/briefly.*for ~\/.claude\/rules\/dream.md, since you said it in 2 projects/)
  await home.must('promote')
  assert.deepEqual([home.everywhere(), home.inProjects()], [[BRIEF], []])
})

test('turning the offer down says nothing against the lesson in its projects', async () => {
  const home = traveller({})
  await home.inBoth()
  await home.must(`promote --reject ${(await home.json('review'))[0].id}`)
  await home.say('wiki', BRIEF)
  assert.deepEqual([home.index(home.project('wiki')).includes(BRIEF), home.open()], [true, []])
})

for (const [text, claim] of [
  ['Always bill Acme by the hour.', {}],
  ['Always use the database at db.acme.internal.', { scope: 'person' }],
  ['Always keep my notes in ~/acme/notes.', { scope: 'everywhere' }],
  ['Always ask before you change the shop.', { scope: 'person' }],
  ['Always merge when the tests pass.', { scope: 'person', widens: true }],
])
  test(`"${text}" never leaves its projects unattended`, async () => {
    const home = traveller()
    await home.inBoth(text, claim)
    assert.deepEqual(home.everywhere(), [])
  })

test('clones of one repository are one project', async () => {
  const home = traveller()
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], { env: home.env })
  const shop = home.project('shop')
  git('init', '-q', shop)
  git('-C', shop, 'commit', '-q', '--allow-empty', '-m', 'First')
  git('clone', '-q', shop, home.path('code/blog'))
  await home.inBoth()
  assert.deepEqual([home.everywhere(), home.inProjects(), home.open()], [[], [BRIEF, BRIEF], []])
})

test('an excluded project contributes nothing, and a line that came from it alone is not sent', async () => {
  const home = traveller()
  await home.say('shop', BRIEF)
  await home.say('shop', 'In every project, call me Captain.', { scope: 'everywhere' })
  home.env.DREAM_EXCLUDE = home.project('shop')
  const earlier = home.calls().length
  await home.say('blog', 'Never use tables.')
  assert.doesNotMatch(
    home
      .calls()
      .slice(earlier)
      .map(({ prompt }) => prompt)
      .join(),
    /briefly|Captain/,
  )
  await home.say('blog', BRIEF)
  assert.ok(!home.everywhere().includes(BRIEF))
})

test('a third project repeats it, and makes no copy', async () => {
  const home = traveller()
  await home.inBoth()
  await home.say('wiki', BRIEF)
  assert.equal(home.index(home.project('wiki')), '')
  assert.deepEqual(
    (await home.json('failing')).map(({ text }) => text),
    [BRIEF],
  )
  assert.equal(
    home
      .calls('light')
      .at(-1)
      .prompt.match(/"says":"Always answer|- Always answer/g).length,
    1,
  )
})

test('a personal change of mind changes it for all, and undoing that lesson brings back the old one', async () => {
  const home = traveller()
  await home.inBoth()
  await home.say('wiki', 'Always answer me in full.', { scope: 'person', about: 'briefly', relation: 'replaces' })
  assert.deepEqual(home.everywhere(), ['Always answer me in full.'])
  await home.must(`undo ${await home.idOf()}`)
  assert.deepEqual(home.everywhere(), [BRIEF])
})

test("one project's exception leaves it as it is", async () => {
  const home = traveller()
  await home.inBoth()
  await home.say('wiki', 'Always answer in full here.', { about: 'briefly', relation: 'replaces' })
  assert.deepEqual([home.everywhere(), /in full here/.test(home.index(home.project('wiki')))], [[BRIEF], true])
})

test('forgetting it takes it out everywhere, and keeps it out', async () => {
  const home = traveller()
  await home.inBoth()
  await home.must('forget briefly')
  await home.say('shop', BRIEF)
  assert.deepEqual([home.everywhere(), home.inProjects(), home.open()], [[], [], []])
})

test('undoing the lesson gives it back to the project that had it', async () => {
  const home = traveller()
  await home.inBoth()
  await home.must(`undo ${await home.idOf()}`)
  await home.must('')
  assert.deepEqual([home.everywhere(), home.inProjects(), home.open()], [[], [BRIEF], []])
})

test('its line follows a hand edit, and stays out once it is deleted', async () => {
  const home = traveller()
  await home.inBoth()
  const id = await home.idOf()
  const state = async () => (await home.json('lessons')).find((one) => one.id === id)
  write(home.file, home.read(home.file).replace('briefly', 'very briefly'))
  await home.must('')
  assert.equal((await state()).text, 'Always answer me very briefly.')
  write(home.file, '')
  await home.must('')
  assert.deepEqual([(await state()).why, home.everywhere()], ['deleted', []])
})
