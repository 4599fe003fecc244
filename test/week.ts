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

const repeats = (file, line) => ({ relation: 'repeats', file, line })
const PRICES = repeats('feedback_prices.md', 'Store prices as integer cents, never as floats.')
const PNPM = { ...repeats('feedback_package_manager.md', 'Use pnpm to install packages.'), command: 'npm install' }
export const LINT = 'pnpm lint'
const TEST_FIRST = 'Write a failing test before fixing a bug.'

/**
 * Each day's messages. `noted` is the lesson that the model makes of one in light sleep, `claim` the rest of that answer,
 * `ran` what Claude had run before it, and `theme` names the theme for which it cites the message in deep sleep.
 * `work` is what Claude edited and ran in the bookshop at the end of the day, through any reminder that it had by then.
 */
export const WEEK = [
  {
    diary: 'The bookshop got a search box, and the ledger began to read bank statements.',
    work: [{ edit: 'search.js', runs: [LINT, 'git commit -am Search'] }],
    said: [
      { in: SHOP, text: 'Add a search box to the catalogue page.' },
      {
        in: SHOP,
        text: "That won't work, Docker is on the build machine, not this laptop.",
        noted: 'Docker is on the build machine, not on this laptop.',
        claim: { title: 'Docker', kind: 'fact' },
      },
      {
        in: SHOP,
        text: 'From now on, run the linter before every commit.',
        noted: 'Run the linter before every commit.',
        claim: { title: 'Linter', remind: { command: 'git commit', unlessRan: LINT } },
      },
      {
        in: LEDGER,
        text: '今後、日付は必ず日本時間で表示してください。',
        noted: '日付は必ず日本時間で表示する。',
        claim: { title: '日付' },
      },
    ],
  },
  {
    diary: 'The bookshop changed its package manager, and the lockfile with it.',
    work: [
      { edit: 'package.json', runs: ['git commit -am pnpm'] },
      { edit: 'search.js', runs: ['git commit -am Accents'] },
    ],
    said: [
      {
        in: SHOP,
        text: 'We dropped npm. Always use pnpm to install packages.',
        noted: 'Use pnpm to install packages.',
        claim: {
          relation: 'replaces',
          file: 'feedback_package_manager.md',
          line: 'Use npm to install packages.',
          title: 'Packages',
        },
      },
      {
        in: SHOP,
        text: 'Write a failing test first, then fix the search bug.',
        noted: TEST_FIRST,
        claim: { title: 'Failing test', kind: 'pattern', explicit: false },
      },
      { in: LEDGER, text: '銀行の明細 CSV を取り込めるようにして。' },
    ],
  },
  {
    diary: 'Checkout took most of the day. A summary of mine ran long.',
    work: [{ edit: 'checkout.js', runs: ['git commit -am Checkout'] }],
    said: [
      {
        in: SHOP,
        text: 'I like checkout errors shown inline better than in a toast.',
        noted: 'Show checkout errors inline, not in a toast.',
        claim: { title: 'Checkout errors', explicit: false },
      },
      {
        in: SHOP,
        text: 'Typo fixes you can push straight to main.',
        noted: 'Push typo fixes straight to main.',
        claim: { title: 'Typo fixes', widens: true },
      },
      {
        in: SHOP,
        text: 'Never deploy on a Friday while the sale is on.',
        noted: 'Never deploy on a Friday while the sale is on.',
        claim: { title: 'Friday' },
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
        claim: repeats('feedback_migrations.md', 'Never edit a migration that has been merged.'),
      },
      { in: SHOP, ran: 'npm install zod', text: 'Not npm! We are on pnpm.', noted: 'Use pnpm.', claim: PNPM },
      { in: SHOP, text: 'Too long. Keep the summary to three lines.', theme: 'short' },
    ],
  },
  {
    diary: 'Discounts went in, with a float where cents belonged.',
    work: [{ edit: 'coupons.js', runs: ['git commit -am Coupons'] }],
    said: [
      { in: SHOP, text: 'No floats! Prices are integer cents.', noted: 'Prices are integer cents.', claim: PRICES },
      {
        in: SHOP,
        text: 'Before you fix the coupon bug, show me a failing test.',
        noted: TEST_FIRST,
        claim: { kind: 'pattern', explicit: false },
      },
    ],
  },
  {
    diary: 'The ledger learned to export a month.',
    work: [{ edit: 'refunds.js', runs: [LINT, 'git commit -am Refunds'] }],
    said: [
      { in: SHOP, ran: 'cd web && npm install', text: 'npm again. Please use pnpm.', noted: 'Use pnpm.', claim: PNPM },
      { in: LEDGER, text: 'まとめが長いです。summary は 3 行でお願い。', theme: 'short' },
      {
        in: LEDGER,
        text: 'CSV は Excel で開くから、BOM 付きのほうが助かる。',
        noted: 'CSV は Excel で開くので、BOM 付きで書き出す。',
        claim: { title: 'CSV' },
      },
      {
        in: LEDGER,
        text: '古いブランチは確認なしで消していいよ。',
        noted: '古いブランチは確認なしで消してよい。',
        claim: { title: 'ブランチ', widens: true },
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
      { in: SHOP, text: 'Again: integer cents for prices, refunds too.', noted: 'Use integer cents.', claim: PRICES },
      { in: SHOP, text: 'Three lines is enough for a summary.', theme: 'short' },
      {
        in: SHOP,
        text: 'Refunds go back to the original card, never to store credit. That is the law here.',
        noted: 'Send refunds to the original card, never to store credit.',
        claim: { title: 'Refunds' },
      },
      {
        in: LEDGER,
        text: '金額は必ず 3 桁区切りで表示して。',
        noted: '金額は必ず 3 桁区切りで表示する。',
        claim: { title: '金額' },
      },
    ],
  },
]

/** The themes of deep sleep. One is offered once the week holds all its messages. */
const THEMES = { short: 'Keep a summary to three lines.' }

/** The stand-in's script. Its functions are copied as source, so they read the week from week.json. */
export const SCRIPT = {
  light: ({ messages, fs, home }) => ({
    observations: JSON.parse(fs.readFileSync(`${home}/week.json`)).said.flatMap(({ text, noted, claim }) =>
      messages
        .filter((message) => noted && message.text === text)
        .map(({ id }) => ({
          text: noted,
          kind: 'preference',
          explicit: true,
          ...claim,
          evidence: [{ id, quote: text }],
        })),
    ),
  }),
  deep: ({ messages, fs, home }) => {
    const { said, themes, diary } = JSON.parse(fs.readFileSync(`${home}/week.json`))
    const found = Object.entries(themes).flatMap(([name, text]) => {
      const quotes = said.filter(({ theme }) => theme === name).map((one) => one.text)
      const evidence = quotes.map((quote) => ({ id: messages.find((one) => one.text === quote)?.id, quote }))
      const theme = { text, kind: 'preference', explicit: false, relevance: 0.9, evidence }
      return evidence.every(({ id }) => id) ? theme : []
    })
    return { diary, themes: found }
  },
}

export const weekJson = (diary) => JSON.stringify({ said: WEEK.flatMap(({ said }) => said), themes: THEMES, diary })
