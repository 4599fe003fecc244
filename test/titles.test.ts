import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import type { Change } from '../helpers/changes.ts'
import { slugOf } from '../helpers/memory/notes.ts'
import { titleFor } from '../helpers/memory/pointers.ts'
import { given } from './given.ts'

const titled = (text: string, title?: string): string =>
  titleFor({ text, op: { op: 'add', title }, evidence: [] } as unknown as Change)

test('a lesson with no title is named by its own words, which never add up to its opposite', () => {
  const titles = {
    'Always use pnpm to install packages.': 'pnpm, install, packages',
    'Use pnpm, not npm.': 'pnpm',
    'Never skip tests.': 'tests',
    'Never make tests optional.': 'tests',
    'Reviews aren’t ever optional.': 'Reviews',
    "Don't commit with --no-verify.": '--no-verify',
    '日付は必ず日本時間で表示する。': '日付・日本時間・表示',
    'テストを省略しない。': 'テスト',
    ていねいに: 'ていねいに',
  }
  for (const [text, title] of Object.entries(titles)) assert.equal(titled(text), title)
})

test('the model’s title is refused if it adds to what the lesson says', () => {
  assert.equal(titled('Always run the tests before a commit', 'Tests optional'), 'tests, commit')
  assert.equal(titled('コミットの前にテストを実行する', 'テスト不要'), 'コミット・テスト・実行')
  assert.equal(titled('日付は必ず日本時間で表示する。', '日付の表示'), '日付の表示')
})

test('a file name is short, plain and the same from either Unicode form', () => {
  for (const text of ['デプロイは../(本番) #1 から', '배포'.repeat(60), 'Всегда пиши: "тесты"', 'Café a/b\\c']) {
    const slug = slugOf(text)
    assert.match(slug, /^[\p{L}\p{N}_]+$/u)
    assert.equal(slugOf(text.normalize('NFD')), slug)
    assert.ok(Buffer.byteLength(slug.normalize('NFD')) <= 120)
  }
})

test('a Japanese note is named for its subject, and is still found once its name is decomposed', async () => {
  const home = given({}, ['デプロイは必ず金曜日に行う。'], [{ explicit: true }])
  await home.must('consolidate --yes')
  const file = 'feedback_デプロイ_金曜日.md'
  const index = `- [デプロイ・金曜日](${file}) — デプロイは必ず金曜日に行う。\n`
  assert.equal(home.index(), index)

  fs.renameSync(path.join(home.memory(), file), path.join(home.memory(), file.normalize('NFD')))
  await home.must('consolidate --yes')
  assert.equal(home.index(), index)
  assert.match((await home.must('lessons --json')).stdout, /"status": *"saved"/)
  await home.must('forget デプロイ')
  assert.doesNotMatch(home.text(), /金曜日/)
})
