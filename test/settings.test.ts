// Reading settings from .dream-config and the environment.
import assert from 'node:assert/strict'
import test from 'node:test'
import { configPath } from '../helpers/locations.ts'
import { readSettings } from '../helpers/settings.ts'
import { scratch, write } from './home.ts'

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
