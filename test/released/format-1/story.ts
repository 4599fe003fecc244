// What the person in the fixture had in memory, and what they typed.

/** In the shop's memory before dream came. */
export const HAD = {
  npm: 'Use npm to install packages.',
  prices: 'Never store prices as floats.',
  staging: 'The staging server is in Dublin.',
  vault: 'The payment keys are in the team vault.',
}

/** Each lesson, named for what became of it. */
export const TEXT = {
  saved: 'Always run the linter before a commit.',
  superseding: 'Always use pnpm to install packages.',
  rejected: 'Never show checkout errors in a toast.',
  forgotten: 'Never deploy on a Friday.',
  undone: 'Always squash branches when merging.',
  latest: 'Always mention refunds in the changelog.',
  waiting: 'Keep a summary to three lines.',
  replacing: 'The staging server is in Frankfurt.',
  unagreed: 'Always give images alt text.',
}

/** The words behind a lesson, where they differ from it. */
export const QUOTE = {
  saved: 'CI went red again. Always run the linter before a commit.',
  waiting: 'Too long. Keep the summary to three lines.',
  replacing: 'I think the staging server is in Frankfurt now.',
}
