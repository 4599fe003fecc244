import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { readText, saveText } from '../helpers/disk.ts'
import { configPath, logPath } from '../helpers/locations.ts'
import { newRun } from '../helpers/run.ts'
import { readSettings } from '../helpers/settings.ts'
import { FORMAT_VERSION } from '../helpers/state.ts'
import { inline } from '../helpers/text/text.ts'
import { inProcess } from './call.ts'
import { scratch, write } from './home.ts'
import { output } from './output.ts'

test('.dream-config is read as people and editors save it, and the environment overrides it', () => {
  const home = scratch().enter()
  const texts = [
    'DREAM_LANG=ja\nDREAM_LOG_DIR=~/mon café#2',
    '\uFEFF# mine\r\n\r\nDREAM_LANG=ja\r\nDREAM_LOG_DIR="~/mon café#2"\r\n',
    "  export dream_lang = JA  # Japanese\n\tDREAM_LOG_DIR='$HOME/mon café#2' \n",
    '\uFEFFDREAM_LANG=“ja”\nDREAM_MODEL= # none\nDREAM_LOG_DIR=~/mon café#2',
  ]
  for (const text of texts) {
    write(configPath(), text)
    const { DREAM_LANG, DREAM_LOG_DIR, DREAM_MODEL } = readSettings()
    assert.deepEqual([DREAM_LANG, DREAM_LOG_DIR, DREAM_MODEL], ['ja', home.path('mon café#2'), 'sonnet'])
  }
  process.env.DREAM_LANG = 'en'
  assert.equal(readSettings().DREAM_LANG, 'en')
})

test('a setting that is not understood is refused with its place and remedy', () => {
  scratch().enter()
  const cases = [
    ['\nDREAM_EXCLUDES=~/a', /line 2: "DREAM_EXCLUDES/],
    ['DREAM_LANG: ja', /not KEY=value/],
    ['DREAM_MAX_USD=1,5', /"1,5" in .*dream-config. Set it to a number/],
    ['DREAM_APPLY=yes', /auto\|review/],
    [Buffer.from('\uFEFFDREAM_LANG=ja', 'utf16le'), /Save it as UTF-8/],
  ]
  for (const [text, message] of cases) {
    write(configPath(), text)
    assert.throws(readSettings, message)
  }
})

test('saving keeps a symlink, a mode and a BOM, which reading leaves out', () => {
  const home = scratch().enter()
  fs.chmodSync(write(home.path('real'), '\uFEFFold'), 0o640)
  fs.symlinkSync('real', home.path('link'))
  saveText(home.path('link'), 'new\r\n')
  assert.equal(readText(home.path('real')), 'new\r\n')
  assert.equal(fs.readFileSync(home.path('real'), 'utf8'), '\uFEFFnew\r\n')
  assert.equal(fs.statSync(home.path('real')).mode & 0o777, 0o640)
})

test('a dry run sees its own writes and leaves the disk alone', () => {
  const home = scratch().enter()
  const { readState, saveState } = newRun({ dry: true })
  saveState('a.json', { list: [1] })
  assert.deepEqual(readState('a.json', { list: [] }).list, [1])
  assert.ok(!fs.existsSync(home.claude))
})

test('damaged state is reported and its copy is used; newer state is refused', (t) => {
  const printed = output(t)
  const home = scratch().enter()
  const { readState, saveState } = newRun()
  saveState('a.json', { list: [1] })
  for (const text of ['', '{"version":1,"li', '{"version":1,"list":{}}', 'null']) {
    write(home.state('a.json'), text)
    assert.deepEqual(readState('a.json', { list: [] }).list, [1])
    assert.match(printed(), /a\.json is damaged/)
  }
  write(home.state('a.json'), '{"version":99}')
  assert.throws(() => readState('a.json', {}), /newer dream/)
})

test('a state file opens whole when a release has added a key', (t) => {
  const printed = output(t)
  scratch().enter()
  const { readState, saveState } = newRun()
  saveState('a.json', { list: [1], retired: true })
  assert.deepEqual(readState('a.json', { list: [], added: {} }), {
    version: FORMAT_VERSION,
    list: [1],
    retired: true,
    added: {},
  })
  assert.equal(printed(), '')
})

test('the log stays bounded', () => {
  scratch().enter()
  const { log } = Object.assign(newRun(), { logs: true })
  for (let n = 0; n < 203; n++) log('x'.repeat(10_000))
  assert.ok(fs.statSync(logPath()).size + fs.statSync(`${logPath()}.1`).size < 1_020_000)
})

test('inline text opens no tag, comment, box or cell', () => {
  assert.equal(inline('<b> -->\n- [x] a|b `<i>`'), '\\<b> --\\> - \\[x\\] a\\|b `<i>`')
})

test('wrong usage exits 2 with one line and no stack trace', async () => {
  const home = inProcess()
  for (const words of ['2020-02-30', '3/4/2020', '2020-03-04 more'])
    assert.equal((await home.call(`light ${words}`)).code, 2)
  const { code, all } = await home.run('status.ts --nope')
  assert.deepEqual([code, all], [2, 'dream: Unknown argument: nope. See --help.\n'])
})
