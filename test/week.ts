// The demo's made-up week: what was typed in two projects, and the model's scripted answers.
import { note } from './home.ts'

export const SHOP = 'code/bookshop'
export const LEDGER = 'code/kakeibo'

/** Memory before the week. Nothing in the index points at the note on migrations. */
export const MEMORY = {
  'MEMORY.md': [
    '- [Package manager](feedback_package_manager.md) — Use npm to install packages.',
    '- [Prices](feedback_prices.md) — Store prices as integer cents, never as floats.',
    '- [Staging](reference_staging.md) — The staging password is in the team vault.\n',
  ].join('\n'),
  'feedback_package_manager.md': note('Package manager', 'Use npm to install packages.'),
  'feedback_prices.md': note('Prices', 'Store prices as integer cents, never as floats.'),
  'reference_staging.md': note('Staging', 'The staging password is in the team vault.', 'reference'),
}
export const UNINDEXED = {
  'feedback_migrations.md': note('Migrations', 'Never edit a migration that has been merged.'),
}

const add = (topic, title, type = 'feedback') => ({ op: 'add', type, topic, title })
const known = (file, old) => ({ op: 'known', file, old })
const prices = known('feedback_prices.md', 'Store prices as integer cents, never as floats.')

/**
 * Each day's messages. `noted` is what the model makes of one in light sleep, `op` is where it puts that,
 * and `theme` names the theme for which it cites the message in deep sleep.
 */
export const WEEK = [
  {
    diary: 'The bookshop got a search box, and the ledger began to read bank statements.',
    said: [
      { in: SHOP, text: 'Add a search box to the catalogue page.' },
      {
        in: SHOP,
        text: 'From now on, run the linter before every commit.',
        noted: 'Run the linter before every commit.',
        op: add('linter', 'Linter before every commit'),
      },
      {
        in: LEDGER,
        text: '今後、日付は必ず日本時間で表示してください。',
        noted: '日付は必ず日本時間で表示する。',
        op: add('time zone', '日付は日本時間で表示'),
      },
    ],
  },
  {
    diary: 'The bookshop changed its package manager, and the lockfile with it.',
    said: [
      {
        in: SHOP,
        text: 'We dropped npm. Always use pnpm to install packages.',
        noted: 'Use pnpm to install packages.',
        op: { op: 'supersede', file: 'feedback_package_manager.md', old: 'Use npm to install packages.' },
      },
      { in: SHOP, text: 'Write a failing test first, then fix the search bug.', theme: 'test' },
      { in: LEDGER, text: '銀行の明細 CSV を取り込めるようにして。' },
    ],
  },
  {
    diary: 'Checkout took most of the day. A summary of mine ran long.',
    said: [
      {
        in: SHOP,
        text: 'I like checkout errors shown inline better than in a toast.',
        noted: 'Show checkout errors inline, not in a toast.',
        inferred: true,
        op: add('checkout errors', 'Checkout errors inline'),
      },
      {
        in: SHOP,
        text: 'Never deploy on a Friday while the sale is on.',
        noted: 'Never deploy on a Friday while the sale is on.',
        op: add('friday deploys', 'Never deploy on a Friday'),
      },
    ],
  },
  {
    diary: 'I edited a merged migration, and was told so, not for the first time.',
    said: [
      {
        in: SHOP,
        text: 'I told you before: never edit a migration that has been merged.',
        noted: 'Do not edit a merged migration.',
        op: known('feedback_migrations.md', 'Never edit a migration that has been merged.'),
      },
      { in: SHOP, text: 'Too long. Keep the summary to three lines.', theme: 'short' },
    ],
  },
  {
    diary: 'Discounts went in, with a float where cents belonged.',
    said: [
      { in: SHOP, text: 'No floats! Prices are integer cents.', noted: 'Prices are integer cents.', op: prices },
      { in: SHOP, text: 'Before you fix the coupon bug, show me a failing test.', theme: 'test' },
    ],
  },
  {
    diary: 'The ledger learned to export a month.',
    said: [
      { in: LEDGER, text: 'まとめが長いです。summary は 3 行でお願い。', theme: 'short' },
      {
        in: LEDGER,
        text: 'CSV は Excel で開くから、BOM 付きのほうが助かる。',
        noted: 'CSV は Excel で開くので、BOM 付きで書き出す。',
        inferred: true,
        op: add('csv export', 'CSV は BOM 付き'),
      },
    ],
  },
  {
    diary:
      'I dreamed of a bookshop where every price had a long tail of decimals. Twice this week I reached for a float, ' +
      'and twice I was sent back to cents, though the rule was in front of me. The week went to search, coupons and ' +
      'refunds, and each bug began the same way: a failing test first. In the evenings the ledger learned to read ' +
      'and write CSV. In both places, and in two languages, I was asked to say less. Tomorrow I will count in cents, ' +
      'and stop after three lines.',
    said: [
      { in: SHOP, text: 'Again: integer cents for prices, refunds too.', noted: 'Use integer cents.', op: prices },
      { in: SHOP, text: 'Three lines is enough for a summary.', theme: 'short' },
      {
        in: LEDGER,
        text: '金額は必ず 3 桁区切りで表示して。',
        noted: '金額は必ず 3 桁区切りで表示する。',
        op: add('amount format', '金額は 3 桁区切り'),
      },
    ],
  },
]

/** The themes of deep sleep. One is offered once the week holds all its messages. */
const THEMES = { test: 'Write a failing test before fixing a bug.', short: 'Keep a summary to three lines.' }

/** The stand-in's script. Its functions are copied as source, so they read the week from week.json. */
export const SCRIPT = {
  light: ({ messages, fs, home }) => ({
    observations: JSON.parse(fs.readFileSync(`${home}/week.json`)).said.flatMap(({ text, noted, inferred }) =>
      messages
        .filter((message) => noted && message.text === text)
        .map(({ id }) => ({ text: noted, kind: 'preference', explicit: !inferred, evidence: [{ id, quote: text }] })),
    ),
  }),
  consolidate: ({ observations, fs, home }) => ({
    operations: observations.map(({ observation, text }) => ({
      ...JSON.parse(fs.readFileSync(`${home}/week.json`)).said.find(({ noted }) => noted === text).op,
      observations: [observation],
      relevance: 0.8,
    })),
  }),
  deep: ({ messages, fs, home }) => {
    const { said, themes, diary } = JSON.parse(fs.readFileSync(`${home}/week.json`))
    const found = Object.entries(themes).flatMap(([name, text]) => {
      const quotes = said.filter(({ theme }) => theme === name).map((one) => one.text)
      const evidence = quotes.map((quote) => ({ id: messages.find((one) => one.text === quote)?.id, quote }))
      const theme = { text, kind: 'preference', explicit: false, relevance: 0.9, known: false, evidence }
      return evidence.every(({ id }) => id) ? theme : []
    })
    return { diary, themes: found }
  },
}

export const weekJson = (diary) => JSON.stringify({ said: WEEK.flatMap(({ said }) => said), themes: THEMES, diary })
