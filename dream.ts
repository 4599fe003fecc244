// The entry point. With no word it runs the whole night; a word is passed on to its script.
// Run: tsx dream.ts [WORD] [DATE] [--dry-run]
import type { Argv } from 'yargs'
import { type Command, isMain, SHOW_PROMPT, SINCE, script, YES } from './helpers/command.ts'
import type { Run, World } from './helpers/run.ts'

// Each word's line of help, the daily ones first, and its script where that has another name.
const WORDS: Record<string, string[]> = {
  lessons: ['What dream has learned, and what it is watching'],
  review: ['Decide each item with one key'],
  page: ['Write the morning page', 'to-html'],
  status: ['Last and next dream, review, failures, spending'],
  why: ['The words behind a memory'],
  forget: ['Take a memory out and keep it out'],
  undo: ['Take back a run or a lesson'],
  failing: ['Memories that you had to repeat'],
  stumbles: ['Commands that keep failing, and what worked'],
  guard: ['Stop a command or an edit before it happens'],
  memory: ['What Claude loads, and what is wrong'],
  excerpt: ['Print a section for a morning report', 'diary'],
  history: ['The runs that changed memory', 'journal'],
  restore: ['Bring back what another writer removed'],
  install: ['Add or remove the hooks and the schedule'],
  doctor: ['Check the installation'],
  light: ['Note what is worth keeping in unread messages'],
  consolidate: ['Update and tidy memory'],
  deep: ["Find the week's themes, write the diary, fill the review queue"],
  promote: ['Apply the lines ticked in DREAMS.md'],
  gather: ['Print what you typed'],
  score: ['Score four axes'],
}

// Scripts load when their turn comes, so a mistake in one stops that one alone.
async function night(run: Run): Promise<object> {
  const { allNights, recordCrash, recordNight } = await import('./helpers/nights.ts')
  const isRecorded = !run.dry && !run.project
  const isAwake = (): boolean => run.isActive || !allNights(run).length
  try {
    const { perform } = await import('./helpers/frame.ts')
    return await perform(run, 'night', {
      promote: async () => (await import('./promote.ts')).promote(run),
      light: async () => (await import('./light.ts')).light(run, true),
      // Before consolidate, so that the costliest stumble finds room in review.
      stumbles: async () => isAwake() && (await import('./stumbles.ts')).offerStumbles(run),
      consolidate: async () => (await import('./consolidate.ts')).consolidate(run),
      deep: async () => (await import('./deep.ts')).deep(run),
      // What deep has counted for the second time is loaded tomorrow too.
      themes: async () => (await import('./consolidate.ts')).consolidate(run, true),
      guards: async () => isAwake() && (await import('./guard.ts')).offerGuards(run),
      page: async () => (await import('./to-html.ts')).page(run),
      async record() {
        // A night with nothing to ask has not looked for claude, and a new user should hear that it is missing.
        if (!run.errors.length) (await import('./helpers/claude.ts')).warnIfMissing(run)
        if (isRecorded) recordNight(run)
      },
    })
  } catch (error) {
    try {
      if (isRecorded) recordCrash(run, (error as Error).message)
    } catch {
      // The first error is the one to report; a full disk fails both.
    }
    throw error
  }
}

/** A word's script parses the rest of the line itself. */
function addWords(parser: Argv, [, ...rest]: string[], world?: Partial<World>): void {
  for (const [word, [about, name = word]] of Object.entries(WORDS))
    parser.command(
      word === 'page' ? [word, name] : word,
      about,
      (own) => own.help(false),
      async () => (await import(`./${name}.ts`)).command(rest, world),
    )
}

/** A flag may come before the word. */
function wordFirst(argv: string[]): string[] {
  const at = argv.findIndex(
    (word, n) => !word.startsWith('-') && !['--project', '--since', '--days'].includes(argv[n - 1]),
  )
  return at > 0 ? [argv[at], ...argv.toSpliced(at, 1)] : argv
}

const about = 'Run a night: promote, light, consolidate, deep, page'
const dream = script(
  'dream.ts',
  { about, takes: '[date]', flags: { ...YES, ...SHOW_PROMPT, ...SINCE }, more: addWords },
  night,
)
export const command: Command = (argv, world) => dream(wordFirst(argv), world)

if (isMain(import.meta.url)) await command(process.argv.slice(2))
