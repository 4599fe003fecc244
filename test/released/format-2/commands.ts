// The commands whose exit code and JSON are recorded in home.json. Each runs in the shop, in an untouched home.
// Together they use every word and every flag in the help of release 0dd50c4, which make.ts checks.

/** `varies` names the JSON fields whose value may change, because it is wording or follows the clock. Their type may not. */
export type Command = { line: string; varies?: string[] }

const NIGHT = ['day', 'messages', 'kept', 'rejected', 'changes', 'queued', 'calls', 'usd', 'run']
const REVIEW = ['text', 'doubt', 'diff', 'score', 'recency']
const STATUS = ['gate', 'today', 'weeks']
const GATE = ['due', 'reason', 'next']
const COMMON = '--dry-run --project . --json'

export const COMMANDS: Command[] = [
  // Each word
  { line: 'lessons --json' },
  { line: 'review --json', varies: REVIEW },
  { line: 'status --json', varies: STATUS },
  { line: 'memory --json' },
  { line: 'failing --json', varies: ['next'] },
  { line: 'stumbles --json' },
  { line: 'guard list --json' },
  { line: 'guard remove {decided.guard} --json' },
  { line: 'why linter --json' },
  { line: 'history --json' },
  { line: 'excerpt --json', varies: ['text'] },
  { line: 'page {days.last} --json' },
  { line: 'gather {days.last} --json' },
  { line: 'forget linter --json', varies: ['run'] },
  { line: 'undo {runs.latest.id} --json' },
  { line: 'restore reference_vault.md --json', varies: ['diff'] },
  { line: 'promote --accept {ids.lesson} --reject {ids.conflict} --json' },
  { line: 'light --json', varies: NIGHT },
  { line: 'consolidate --json', varies: NIGHT },
  { line: 'deep --json', varies: NIGHT },
  { line: 'score {"relevance":0.9,"frequency":0.8,"recency":0.7,"diversity":0.5} --json' },
  { line: 'install --uninstall --yes --json' },
  // The released hook works, and doctor adds a note that install would renew it. The exit code shows that nothing is wrong.
  { line: 'doctor --json', varies: ['text', 'level'] },

  // Each script, with all its flags
  { line: `dream.ts --yes --since all ${COMMON}`, varies: NIGHT },
  { line: 'dream.ts {days.first} -y --show-prompt' },
  { line: `light.ts --since {days.first} --show-prompt ${COMMON}`, varies: NIGHT },
  { line: `consolidate.ts --yes --since all ${COMMON}`, varies: NIGHT },
  { line: 'consolidate.ts {days.first} -y --show-prompt' },
  { line: `deep.ts {days.last} --show-prompt ${COMMON}`, varies: NIGHT },
  { line: `lessons.ts ${COMMON}` },
  { line: `review.ts --diff {ids.lesson} ${COMMON}`, varies: REVIEW },
  { line: `status.ts ${COMMON}`, varies: STATUS },
  { line: `memory.ts --strict ${COMMON}` },
  { line: `failing.ts ${COMMON}`, varies: ['next'] },
  { line: `stumbles.ts --days 60 ${COMMON}` },
  { line: `guard.ts add --path dist --reason Generated. --ask --yes ${COMMON}` },
  { line: 'guard.ts add --command python --reason Missing. --global -y --json' },
  { line: `why.ts pnpm ${COMMON}` },
  { line: `journal.ts {runs.forget.id} ${COMMON}` },
  { line: `diary.ts ${COMMON}`, varies: ['day', 'text'] },
  { line: `to-html.ts {days.last} --open ${COMMON}` },
  { line: `gather.ts {days.last} --days 3 ${COMMON}` },
  { line: `forget.ts reference_staging.md ${COMMON}`, varies: ['run'] },
  { line: `undo.ts {decided.saved} ${COMMON}`, varies: ['run'] },
  { line: `restore.ts reference_vault.md ${COMMON}`, varies: ['diff'] },
  { line: `promote.ts --accept {ids.lesson} {ids.conflict} --reject {ids.offer} ${COMMON}` },
  { line: 'promote.ts --to-claude-md linter --yes --json' },
  { line: 'promote.ts --to-claude-md linter --global -y --json' },
  { line: `score.ts [{"relevance":1,"frequency":0,"recency":1,"diversity":0}] ${COMMON}` },
  { line: `install.ts --yes --schedule --scheduler cron ${COMMON}` },
  { line: 'install.ts -y --no-schedule' },
  { line: 'install.ts --uninstall --dry-run' },
  { line: `doctor.ts --job ${COMMON}`, varies: ['text'] },
  { line: `should-dream.ts --check ${COMMON}`, varies: GATE },
  { line: 'to-html --help' },
  { line: 'apply.ts {ids.archive}' },

  // Failures and wrong usage
  { line: 'undo no-such-run' },
  { line: 'forget zeppelin' },
  { line: 'restore never_there.md' },
  { line: 'guard remove 00000000' },
  { line: 'promote --accept 00000000' },
  { line: 'no-such-word' },
  { line: 'status --no-such-flag' },
  { line: 'why' },
  { line: 'guard add' },
  { line: 'stumbles --days 0' },
  { line: 'light {days.first} --since all' },
  { line: 'queue.ts' },
]

/** The words of a line. One such as `{ids.lesson}` stands for that fact of the fixture. */
export function wordsOf(line: string, facts: object): string[] {
  return line.split(' ').map((word) => {
    const keys = word.match(/^\{([\w.]+)\}$/)?.[1].split('.')
    return keys ? keys.reduce((fact, key) => fact[key], facts) : word
  })
}

/** What a command printed as data, or null if it was not asked for any. */
export function jsonIn(line: string, stdout: string): unknown {
  if (!line.includes('--json')) return null
  if (!line.startsWith('gather')) return JSON.parse(stdout)
  const rows = stdout.split('\n').filter(Boolean)
  return rows.map((row) => JSON.parse(row))
}
