// The entry point. With no word it runs the whole night; a word is passed on to its script.
// Run: tsx dream.ts [WORD] [DATE] [--dry-run]
import { findClaude } from './ask.ts'
import { consolidate, gatherPhase, YES } from './consolidate.ts'
import { deep } from './deep.ts'
import { dateArg, isMain, mode, script, usageError, warn } from './helpers.ts'
import { recordCrash, recordNight } from './nights.ts'
import { promote } from './promote.ts'
import { type Night, perform } from './run.ts'
import { page } from './to-html.ts'

// Each word, the script that it runs, and its line of help.
const WORDS: Record<string, [string, string]> = {
  light: ['light', 'Note what is worth keeping in unread messages'],
  deep: ['deep', "Find the week's themes, write the diary, fill the review queue"],
  consolidate: ['consolidate', 'Update and tidy memory'],
  review: ['review', 'Decide each item with one key'],
  promote: ['promote', 'Apply the lines ticked in DREAMS.md'],
  page: ['to-html', 'Write the morning page'],
  excerpt: ['diary', 'Print a section for a morning report'],
  status: ['status', 'Last and next dream, review, failures, spending'],
  memory: ['memory', 'What Claude loads, and what is wrong'],
  failing: ['failing', 'Memories that you had to repeat'],
  why: ['why', 'The words behind a memory'],
  forget: ['forget', 'Take a memory out and keep it out'],
  history: ['journal', 'The runs that changed memory'],
  undo: ['undo', 'Take back a run'],
  restore: ['restore', 'Bring back what another writer removed'],
  gather: ['gather', 'Print what you typed'],
  score: ['score', 'Score four axes'],
  install: ['install', 'Add or remove the hooks and the schedule'],
  doctor: ['doctor', 'Check the installation'],
}

function record(night: Night): void {
  // A night with nothing to ask has not looked for claude, and a new user should hear that it is missing.
  try {
    if (!night.errors.length) findClaude()
  } catch (error) {
    warn((error as Error).message)
  }
  if (!mode.dryRun && !night.project) recordNight(night)
}

const usage = Object.entries(WORDS).map(([word, [, help]]) => `  ${word.padEnd(13)}${help}`)
const night = script(
  '',
  `tsx dream.ts [DATE]\ntsx dream.ts WORD [--help]\n\nWith no word, runs a night: promote, light, consolidate, deep, page.\n\n${usage.join('\n')}`,
  YES,
  ({ words, project, yes }) => {
    if (/^\D/.test(words[0] ?? '')) throw usageError(`"${words[0]}" is not a word that dream knows.`)
    const phases = [promote, gatherPhase, consolidate, deep, page, record]
    return perform({ date: dateArg(words), project, yes }, phases, 'night').catch((error) => {
      try {
        if (!mode.dryRun && !project) recordCrash(error.message)
      } catch {
        // The first error is the one to report; a full disk fails both.
      }
      throw error
    })
  },
)

export async function command(argv: string[]): Promise<void> {
  const at = argv.findIndex((word, n) => !word.startsWith('-') && argv[n - 1] !== '--project')
  const word = argv[at] === 'to-html' ? 'page' : argv[at]
  if (!Object.hasOwn(WORDS, word)) return night(argv)
  return (await import(`./${WORDS[word][0]}.ts`)).command(argv.toSpliced(at, 1))
}

if (isMain(import.meta.url)) await command(process.argv.slice(2))
