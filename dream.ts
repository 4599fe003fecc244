// The entry point. With no word it runs the whole night; a word is passed on to its script.
// Run: tsx dream.ts [WORD] [DATE] [--dry-run]
import type { Argv } from 'yargs'
import { type Command, isMain, SHOW_PROMPT, SINCE, script, YES } from './helpers/command.ts'
import type { Run } from './helpers/run.ts'

// Each word's line of help, and its script. The daily ones come first.
const WORDS: Record<string, [string, () => Promise<{ command: Command }>]> = {
  lessons: ['What dream has learned, and what it is watching', () => import('./lessons.ts')],
  review: ['Decide each item with one key', () => import('./review.ts')],
  page: ['Write the morning page', () => import('./to-html.ts')],
  status: ['Last and next dream, review, failures, spending', () => import('./status.ts')],
  why: ['The words behind a lesson', () => import('./why.ts')],
  forget: ['Take a lesson out and keep it out', () => import('./forget.ts')],
  undo: ['Take back a run or a lesson', () => import('./undo.ts')],
  failing: ['Lessons that you had to repeat', () => import('./failing.ts')],
  stumbles: ['Commands that keep failing, and what worked', () => import('./stumbles.ts')],
  guard: ['Stop a command or an edit before it happens', () => import('./guard.ts')],
  memory: ['What Claude loads, and what is wrong', () => import('./memory.ts')],
  excerpt: ['Print a section for a morning report', () => import('./diary.ts')],
  history: ['The runs that changed memory', () => import('./journal.ts')],
  restore: ['Bring back what another writer removed', () => import('./restore.ts')],
  install: ['Add or remove the hooks and the schedule', () => import('./install.ts')],
  doctor: ['Check the installation', () => import('./doctor.ts')],
  light: ['Note what is worth keeping in unread messages', () => import('./light.ts')],
  consolidate: ['Update and tidy memory', () => import('./consolidate.ts')],
  deep: ['Find what only the week shows, and write the diary', () => import('./deep.ts')],
  promote: ['Apply the lines ticked in DREAMS.md', () => import('./promote.ts')],
  gather: ['Print what you typed', () => import('./gather.ts')],
  score: ['Score four axes', () => import('./score.ts')],
}

// Scripts load when their turn comes, so a mistake in one stops that one alone.
async function night(run: Run): Promise<object> {
  const { allNights, recordCrash, recordNight } = await import('./helpers/nights.ts')
  const isRecorded = !run.dry && !run.project
  const isAwake = (): boolean => run.isActive || !allNights(run).length
  try {
    const { perform } = await import('./helpers/phases.ts')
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

/** For the help. A word's script parses the rest of the line itself. */
function listWords(parser: Argv): void {
  for (const [word, [about]] of Object.entries(WORDS)) parser.command(word, about)
}

const about = 'Run a night: promote, light, consolidate, deep, page'
const flags = { ...YES, ...SHOW_PROMPT, ...SINCE }
const dream = script('dream.ts', { about, takes: '[date]', flags, more: listWords }, night)

export const command: Command = async (argv, world) => {
  // A flag may come before the word, with its value.
  const isWord = (word: string): boolean => Object.hasOwn(WORDS, word) || word === 'to-html'
  const at = argv.findIndex(
    (word, n) => isWord(word) && (n === 0 || (argv[0].startsWith('-') && argv[n - 1] !== '--project')),
  )
  if (at < 0) return dream(argv, world)
  const [, load] = WORDS[argv[at]] ?? WORDS.page
  return (await load()).command(argv.toSpliced(at, 1), world)
}

if (isMain(import.meta.url)) await command(process.argv.slice(2))
