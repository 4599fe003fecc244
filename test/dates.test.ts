import assert from 'node:assert/strict'
import test from 'node:test'
import { absolute, relativeDates } from '../helpers/text/dates.ts'
import './home.ts'

const WEDNESDAY = '2020-03-04'
function becomes(cases) {
  assert.deepEqual(
    Object.keys(cases).map((text) => absolute(text, WEDNESDAY)),
    Object.values(cases),
  )
}

test('English dates are counted from the day they were said', () =>
  becomes({
    'Yesterday it broke; fix it tomorrow': '2020-03-03 it broke; fix it 2020-03-05',
    'It broke the day before yesterday': 'It broke 2020-03-02',
    'We moved last Wednesday': 'We moved 2020-02-26',
    'Freeze on Friday next week': 'Freeze on 2020-03-13',
    'Launch is next month': 'Launch is 2020-04',
    'Away next week': 'Away the week of 2020-03-09',
    'Switched two weeks ago, or 4 days ago': 'Switched 2020-02-19, or 2020-02-29',
    'We switched today': 'We switched 2020-03-04',
    'Ship v1.2 tomorrow.': 'Ship v1.2 2020-03-05.',
  }))

test('Japanese dates are counted from the day they were said', () =>
  becomes({
    昨日決めた: '2020-03-03決めた',
    一昨日から明後日まで: '2020-03-02から2020-03-06まで',
    来週の金曜にリリース: '2020-03-13にリリース',
    再来週は休み: '2020-03-16の週は休み',
    先月移行した: '2020-02移行した',
    '3日前に直した': '2020-03-01に直した',
    '３日前に直した': '2020-03-01に直した',
    今週月曜に決めた: '2020-03-02に決めた',
  }))

test('habits, quotes, code, file names and words that only look like dates stay', () => {
  const lines = [
    'We deploy every Thursday',
    'Never deploy on Friday',
    'She said "ship it tomorrow"',
    'Run `git log --since yesterday`',
    'See notes/yesterday.md',
    'Today the API has two versions',
    'Show the last week of data',
    'It broke yesterday (2020-01-05)',
    '> tomorrow',
    '毎週木曜にデプロイ',
    '金曜日はデプロイ禁止',
    '「明日やる」と言った',
    '説明日本語で',
    '明日香さんに聞く',
    'リリースの3日前に凍結した',
  ]
  assert.deepEqual(
    lines.flatMap((line) => relativeDates(line, WEDNESDAY)),
    [],
  )
})

test('a date with two readings is reported, and replaced only by one of them', () => {
  const line = 'The review is next Friday'
  assert.deepEqual(relativeDates(line, WEDNESDAY)[0].options, ['2020-03-06', '2020-03-13'])
  assert.deepEqual(
    [undefined, '2020-03-20', '2020-03-13'].map((chosen) => absolute(line, WEDNESDAY, chosen)),
    [line, line, 'The review is 2020-03-13'],
  )
})

test('a weekday alone may mean every week, so code never dates it by itself', () => {
  const lines = [
    'Deploys moved to Friday',
    'Timesheets are due Friday',
    'We agreed to ship on Friday',
    'メンテは金曜の午後に変わった',
    'It is on Wednesday',
  ]
  assert.deepEqual(
    lines.map((line) => absolute(line, WEDNESDAY)),
    lines,
  )
  assert.equal(absolute('締切は木曜日', WEDNESDAY, '2020-03-05'), '締切は2020-03-05')
})
