// What the person in the fixture had in memory, what they typed, and which project is which.

/** In memory before dream came. The last three are the blog's, and the others the shop's. */
export const HAD = {
  npm: 'Use npm to install packages.',
  prices: 'Never store prices as floats.',
  staging: 'The staging server is in Dublin.',
  vault: 'The payment keys are in the team vault.',
  redesign: 'The redesign kept the old addresses.',
  covers: 'The covers of posts are 600 pixels wide.',
  thumbnails: 'A thumbnail is a third of its cover.',
}

/** In the shop's CLAUDE.md before dream came. */
export const RULES = {
  tabs: 'Indent with tabs.',
  force: 'Never run git push --force.',
}

/** Each lesson, named for what became of it. */
export const TEXT = {
  saved: 'Always run the linter before a commit.',
  japanese: '日付は必ず日本時間で表示する。',
  guarded: 'Always use pnpm to install packages.',
  ending: 'Hold the banner as it is until',
  promoted: 'Always mention refunds in the changelog.',
  amending: 'Always indent with two spaces.',
  watched: 'Keep a summary to three lines.',
  waiting: 'Push typo fixes straight to main.',
  conflicting: 'The staging server is in Frankfurt.',
  rejected: 'Always merge green branches unasked.',
  forgotten: 'Never deploy on a Friday.',
  undone: 'Always squash branches when merging.',
  unagreed: 'Always give images alt text.',
  moved: 'Always link a new page from the contents.',
  moving: 'Always date a recipe.',
  everywhere: 'Always write in British English.',
  latest: 'Always show the stock count beside a title.',
}

/** The words behind the saved lesson. */
export const QUOTE = `CI went red again. ${TEXT.saved}`

/** A command that failed in three sessions, and the one that worked in its place. */
export const STUMBLE = { command: 'python seed.py', fix: 'python3 seed.py' }

/** The guard that was added by hand. */
export const PATH_GUARD = { path: 'src/generated', reason: 'Edit the schema, then run codegen.' }

export const DIARY = 'I dreamed of a shop that counted in cents.'

/** The wiki's move was accepted. The move of the recipes waits for review. */
export const MOVES = {
  wiki: { from: 'code/wiki', to: 'code/handbook' },
  recipes: { from: 'code/recipes', to: 'code/cookbook' },
}
