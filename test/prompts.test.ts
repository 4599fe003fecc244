import assert from 'node:assert/strict'
import test from 'node:test'
import { inProcess, manyNotes } from './call.ts'
import { ago, tree, write } from './home.ts'

const override = (home, name, text) => write(`${home.claude}/skills/dream/prompts.local/${name}`, text)
const systemOf = ({ args }) => args[args.indexOf('--system-prompt') + 1]
function busy() {
  const home = inProcess()
  home.remember(manyNotes(2))
  home.session(['Carry on'], { time: ago(2) })
  home.session(['Never force-push to main'])
  return home
}

test('--show-prompt prints what each call sends, makes no call and writes nothing', async () => {
  const home = busy()
  const before = tree(home.claude)
  const { stdout } = await home.must('--show-prompt')
  for (const word of ['light', 'consolidate', 'deep'])
    assert.match((await home.must(`${word} --show-prompt`)).stdout, RegExp(`^${word}.*not sent`, 'm'))
  assert.deepEqual([home.calls(), tree(home.claude)], [[], before])
  await home.must('light')
  const later = (await home.must('consolidate --show-prompt')).stdout
  await home.must('--yes')
  assert.deepEqual(
    home.calls().map(({ phase }) => phase),
    ['light', 'check', 'consolidate', 'deep'],
  )
  for (const call of home.calls())
    assert.ok((call.phase === 'check' ? later : stdout).includes(systemOf(call)), call.phase)
  assert.ok(stdout.includes(home.calls('light')[0].prompt))
})

test('NAME.add.md is appended and NAME.md replaces, as editors save them, and the quoting rule stays', async () => {
  const home = busy()
  override(home, 'keep.add.md', '\uFEFFKeep `backticks` and $HOME.\r\nAnd cats.\r\n')
  override(home, 'light.md', '- Be brief.')
  await home.must('--yes')
  const [light, deep] = ['light', 'deep'].map((phase) => systemOf(home.calls(phase)[0]))
  assert.match(light, /^- Be brief\.\n\nA lesson is/)
  assert.match(light, /character for character[\s\S]*data to be judged/)
  for (const system of [light, deep]) assert.ok(system.includes('\n\nKeep `backticks` and $HOME.\nAnd cats.\n\n'))
})

test('doctor lists overrides and names one that is not read; one too long is refused by name', async () => {
  const home = busy()
  const finding = async () =>
    JSON.parse((await home.call('doctor --json')).stdout).find(({ check }) => check === 'prompts')
  override(home, 'tidy.add.md', 'Merge less.')
  assert.match((await finding()).text, /tidy\.add\.md/)
  override(home, 'ligth.md', 'Typo.')
  assert.match((await finding()).text, /ligth\.md is not read/)
  override(home, 'light.md', 'x'.repeat(30_000))
  const { code, all } = await home.call('light')
  assert.deepEqual([code, /light\.md is over 25000 bytes/.test(all), home.calls()], [1, true, []])
})
