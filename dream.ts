// The entry point. With no word it runs the whole night; a word is passed on to its script.
// Run: tsx dream.ts [WORD] [DATE] [--dry-run]
import { type Command, isMain, SHOW_PROMPT, SINCE, script, YES } from './helpers/command.ts'
import type { Run } from './helpers/run.ts'

/** Loads a word's script. */
type Word = () => Promise<{ command: Command }>

// helpers/help.ts has each word's line of help and its examples.
const WORDS: Record<string, Word> = {
  lessons: () => import('./lessons.ts'),
  review: () => import('./review.ts'),
  page: () => import('./to-html.ts'),
  status: () => import('./status.ts'),
  why: () => import('./why.ts'),
  forget: () => import('./forget.ts'),
  undo: () => import('./undo.ts'),
  failing: () => import('./failing.ts'),
  stumbles: () => import('./stumbles.ts'),
  guard: () => import('./guard.ts'),
  memory: () => import('./memory.ts'),
  excerpt: () => import('./diary.ts'),
  history: () => import('./journal.ts'),
  restore: () => import('./restore.ts'),
  install: () => import('./install.ts'),
  doctor: () => import('./doctor.ts'),
  light: () => import('./light.ts'),
  consolidate: () => import('./consolidate.ts'),
  deep: () => import('./deep.ts'),
  promote: () => import('./promote.ts'),
  gather: () => import('./gather.ts'),
  score: () => import('./score.ts'),
}
// These words work too, but the help does not list them.
const ALIASES: Record<string, Word> = { 'to-html': WORDS.page }

// Each script loads when its turn comes, so a mistake in one stops that phase alone. The phases run in this order.
function phasesOf(run: Run): Record<string, () => Promise<void>> {
  return {
    async promote() {
      const { promote } = await import('./promote.ts')
      await promote(run)
    },
    async light() {
      const { light } = await import('./light.ts')
      await light(run, true)
    },
    // This comes before consolidate, so that the costliest stumble finds room in review.
    async stumbles() {
      if (!(await mayHaveNewCalls(run))) return
      const { offerStumbles } = await import('./stumbles.ts')
      await offerStumbles(run)
    },
    async consolidate() {
      const { consolidate } = await import('./consolidate.ts')
      await consolidate(run)
    },
    async deep() {
      const { deep } = await import('./deep.ts')
      await deep(run)
    },
    // A theme that deep has just counted for the second time is saved now, so that Claude loads it tomorrow.
    async themes() {
      const { consolidate } = await import('./consolidate.ts')
      await consolidate(run, true)
    },
    async reminders() {
      const { tendReminders } = await import('./helpers/night/reminders.ts')
      tendReminders(run, await mayHaveNewCalls(run))
    },
    async guards() {
      if (!(await mayHaveNewCalls(run))) return
      const { offerGuards } = await import('./helpers/night/offer-guards.ts')
      offerGuards(run)
    },
    async page() {
      const { page } = await import('./to-html.ts')
      await page(run)
    },
    async record() {
      // A night with nothing to ask has not looked for claude, and a new user should hear that it is missing.
      if (!run.errors.length) {
        const { warnIfMissing } = await import('./helpers/model/claude.ts')
        warnIfMissing(run)
      }
      const { recordNight } = await import('./helpers/install/nights.ts')
      if (isRealNight(run)) recordNight(run)
    },
  }
}

/** Reading Claude's tool calls is slow, so it is done only on the first night and after a transcript has changed. */
async function mayHaveNewCalls(run: Run): Promise<boolean> {
  const { allNights } = await import('./helpers/install/nights.ts')
  return run.isActive || !allNights(run).length
}

/** A dry run, or a run for one project, does not go into the record of nights that the schedule and `status` read. */
const isRealNight = (run: Run): boolean => !run.dry && !run.project

async function night(run: Run): Promise<object> {
  const { recordCrash } = await import('./helpers/install/nights.ts')
  try {
    const { perform } = await import('./helpers/night/phases.ts')
    return await perform(run, 'night', phasesOf(run))
  } catch (error) {
    try {
      if (isRealNight(run)) recordCrash(run, (error as Error).message)
    } catch {
      // A full disk fails both the night and its record, and the first error is the one to report.
    }
    throw error
  }
}

/** Finds the word on a command line, and the arguments for its script. Flags may come first, as in `--json status`. */
function findWord(argv: string[]): { word: Word; rest: string[] } | undefined {
  const words = new Map([...Object.entries(WORDS), ...Object.entries(ALIASES)])
  const candidates = argv[0]?.startsWith('-') ? argv : argv.slice(0, 1)
  for (const [n, name] of candidates.entries()) {
    const word = words.get(name)
    // In `--project memory`, "memory" is a folder.
    if (word && argv[n - 1] !== '--project') return { word, rest: argv.toSpliced(n, 1) }
  }
  return undefined
}

const about = 'With no command, runs a night: reads what you told Claude, and updates memory.'
const flags = { ...YES, ...SHOW_PROMPT, ...SINCE }
const nightCommand = script('dream.ts', { about, takes: '[date]', flags }, night)

export const command: Command = async (argv, world) => {
  const found = findWord(argv)
  if (!found) return nightCommand(argv, world)
  const loaded = await found.word()
  return loaded.command(found.rest, world)
}

if (isMain(import.meta.url)) await command(process.argv.slice(2))
