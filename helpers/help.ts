// What --help says: the commands in their groups, and the examples of each.
import path from 'node:path'

type Entry = {
  /** The word, and what follows it. */
  usage: string
  about: string
  /** Given only where the script is not named for the word. */
  script?: string
  /** Each is what follows `dream`, as it is typed in a shell. */
  examples?: string[]
}

const COLUMNS = 80
const NIGHT_SCRIPT = 'dream.ts'

export const GROUPS: Record<string, Entry[]> = {
  'Every day': [
    {
      usage: 'lessons',
      about: 'List lessons; --find TEXT, --status STATUS',
      examples: ["lessons --find 'pnpm'", 'lessons --status waiting'],
    },
    {
      usage: 'lessons add TEXT',
      about: 'Save a rule now; --to PLACE says where',
      examples: ["lessons add 'Use pnpm, not npm'", "lessons add 'Answer briefly' --to everywhere"],
    },
    {
      usage: 'lessons edit LESSON [TEXT]',
      about: 'Reword a lesson',
      examples: ["lessons edit 'pnpm' 'Use pnpm 10, not npm'"],
    },
    {
      usage: 'lessons move LESSON',
      about: 'Move it --to memory|everywhere|team|agents',
      examples: ["lessons move 'pnpm' --to team"],
    },
    { usage: 'why LESSON', about: 'Show your words behind a lesson', examples: ["why 'use pnpm'"] },
    { usage: 'forget LESSON', about: 'Take a lesson out and keep it out', examples: ["forget 'use pnpm'"] },
    { usage: 'undo [RUN|LESSON]', about: 'Take back a run or a lesson', examples: ['undo', 'undo 20260301-040000'] },
    { usage: 'review', about: 'Decide what waits, with one key each', examples: ['review --diff'] },
    { usage: 'page', about: 'Write the morning page', script: 'to-html.ts', examples: ['page --open'] },
    { usage: 'status', about: 'Show the last and next night, and spending' },
  ],
  'When Claude keeps getting it wrong': [
    { usage: 'failing', about: 'List the lessons that you had to repeat' },
    { usage: 'stumbles', about: 'List the commands that keep failing' },
    {
      usage: 'guard add|list|remove',
      about: 'Stop a command or an edit, or remind Claude',
      examples: [
        "guard add --command 'git push --force' --reason 'Never force-push'",
        "guard add --path 'dist/**' --reason 'These files are generated'",
        "guard add --done --unless-ran 'npm test' --reason 'Run the tests'",
      ],
    },
  ],
  'Memory and its history': [
    { usage: 'memory', about: 'Show what Claude loads, and what is wrong' },
    {
      usage: 'history [RUN]',
      about: 'List the runs that changed memory',
      script: 'journal.ts',
      examples: ['history 20260301-040000'],
    },
    { usage: 'restore FILE', about: 'Bring back what another writer removed', examples: ['restore MEMORY.md'] },
  ],
  'Setting up': [
    { usage: 'install', about: 'Add or remove the hooks and the schedule' },
    { usage: 'doctor', about: 'Check the installation' },
  ],
  'The parts of a night': [
    {
      usage: 'promote',
      about: 'Apply the lines ticked in DREAMS.md',
      examples: ['promote --accept 1a2b3c4d', "promote --to-claude-md 'use pnpm'"],
    },
    { usage: 'light [DATE]', about: 'Note the lessons in unread messages', examples: ['light 2026-03-01'] },
    { usage: 'consolidate [DATE]', about: 'Save lessons and tidy memory', examples: ['consolidate --dry-run'] },
    { usage: 'deep [DATE]', about: 'Read the week, and write the diary', examples: ['deep 2026-03-01'] },
  ],
  'For your own scripts': [
    { usage: 'excerpt', about: 'Print a section for a morning report', script: 'diary.ts' },
    { usage: 'gather [DATE]', about: 'Print what you typed', examples: ['gather 2026-03-01 --days 3'] },
    {
      usage: 'score [JSON]',
      about: 'Score a lesson on four axes',
      examples: [`score '{"relevance":1,"frequency":0.8,"recency":1,"diversity":0.5}'`],
    },
  ],
}

const ENTRIES = Object.values(GROUPS).flat()
const NIGHT_EXAMPLES = ["lessons add 'Use pnpm, not npm'", "why 'use pnpm'", '--dry-run', '--since 2026-03-01']

const wordOf = ({ usage }: Entry): string => usage.split(' ')[0]
const scriptOf = (entry: Entry): string => entry.script ?? `${wordOf(entry)}.ts`

/** A script's name as a command, and the text that goes above and below its flags. Null `columns` wraps nothing. */
export type Help = { name: string; above: string; below: string; columns: number | null }

/** `takes` is what the script declares, such as `[text..]`. It is shown for a script that has no entry here. */
export function helpOf(url: string, about: string, takes: string): Help {
  const file = decodeURIComponent(path.basename(url))
  // yargs drops the indent of a text that it wraps, so the list of commands is written to fit.
  if (file === NIGHT_SCRIPT) return { name: 'dream', above: overview(about), below: nightFooter(), columns: null }

  const entries = ENTRIES.filter((entry) => scriptOf(entry) === file)
  // The launcher runs any script by its file name.
  const name = `dream ${entries.length ? wordOf(entries[0]) : file}`
  const usages = entries.length ? entries.map(({ usage }) => `dream ${usage}`) : [`${name} ${takes}`.trim()]
  const examples = entries.flatMap((entry) => entry.examples ?? [])
  return { name, above: `${usages.join('\n')}\n\n${about}`, below: exampleList(examples), columns: COLUMNS }
}

function overview(about: string): string {
  const width = Math.max(...ENTRIES.map(({ usage }) => usage.length))
  const row = (entry: Entry): string => `  dream ${entry.usage.padEnd(width)}  ${entry.about}`
  const groups = Object.entries(GROUPS).map(([title, entries]) => [`${title}:`, ...entries.map(row)].join('\n'))
  return ['dream [COMMAND | DATE]', about, ...groups].join('\n\n')
}

function nightFooter(): string {
  const notes = 'LESSON is an id, or a few words of the lesson. Each command has its own --help.'
  return `${exampleList(NIGHT_EXAMPLES)}\n\n${notes}`
}

function exampleList(examples: string[]): string {
  return examples.length ? ['Examples:', ...examples.map((example) => `  dream ${example}`)].join('\n') : ''
}
