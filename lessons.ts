// Lists every lesson in the ledger, and lets the person add one, reword one, or move one to another place.
// Run: tsx lessons.ts [--find TEXT] [--status STATUS] | add TEXT | edit LESSON [TEXT] | move LESSON --to PLACE
import { type Command, isMain, script, usageError } from './helpers/command.ts'
import { asJson, byStoreAndStatus, hasStatus, listing, STATUSES } from './helpers/lessons/listing.ts'
import { lessonsInScope, lessonsWith } from './helpers/lessons/named.ts'
import { checkedGlob, textFromEditor } from './helpers/lessons/own-words.ts'
import { addLesson, editLesson, moveLesson } from './helpers/night/own-lessons.ts'
import { type DestinationName, destination, PLACES } from './helpers/projects/destinations.ts'
import { isInteractive, type Run } from './helpers/run.ts'
import { commandLine } from './helpers/shell.ts'

// Each action is a command of its own, so that it has its own flags and help.
const NAME = 'lessons.ts'
const LESSON = 'LESSON is an id, the start of one, or words that match one lesson.'
const REACH = PLACES.map((name) => `${name} (${destination(name).reaches})`).join(', ')
const TAKES_VALUE = /^--(find|status|to|paths|project)$/
const FLAG = /^(-y|--[\w-]+(=.*)?)$/s

const to = { type: 'string', choices: PLACES, requiresArg: true, describe: REACH } as const
const paths = { type: 'string', requiresArg: true, describe: 'With --to team: only for files of this glob' } as const
const yes = { type: 'boolean', alias: 'y', describe: 'Approve the diff' } as const

function list(run: Run, find?: string, status?: string): object[] {
  const found = find ? lessonsWith(run, find) : lessonsInScope(run)
  const sorted = found.filter((lesson) => !status || hasStatus(lesson, status)).sort(byStoreAndStatus)
  if (run.json) return sorted.map((lesson) => asJson(run, lesson))
  if (sorted.length) run.say(listing(run, sorted))
  else if (find || status) run.say('No lesson matches.')
  else run.say(`No lessons yet. To add one: ${commandLine('lessons', 'add', 'Use pnpm, not npm.')}`)
  return []
}

function globFor(place: DestinationName | undefined, given?: string): string | undefined {
  if (given === undefined) return undefined
  if (!place || !destination(place).hasOwnFile) throw usageError('--paths goes with --to team.')
  return checkedGlob(given)
}

function editorOf(run: Run): (text: string) => string {
  const editor = process.env.EDITOR || process.env.VISUAL || (isInteractive(run) && 'vi')
  if (!editor) throw usageError('Give the new text, or set EDITOR.')
  return (text) => textFromEditor(editor, text)
}

const listCommand = script(
  NAME,
  {
    about: `Lists what dream has learned, what waits for review, and what it is only watching.
The actions add, edit and move change a lesson. Each has its own --help.
For example: dream lessons --find pnpm --status saved`,
    flags: {
      find: { type: 'string', requiresArg: true, describe: 'Only the lessons with these words, or this id' },
      status: { type: 'string', choices: STATUSES, requiresArg: true, describe: 'Only the lessons with this status' },
    },
  },
  (run, { find, status }) => list(run, find, status),
)

const addCommand = script(
  NAME,
  {
    about: `add TEXT saves a lesson at once, in your exact words. It goes to memory unless --to names another place.
For example: dream lessons add 'Answer briefly.' --to everywhere`,
    takes: '[words..]',
    flags: { to, paths, yes: { ...yes, hidden: true } },
  },
  (run, args) => {
    const [text, extra] = args.words
    if (text === undefined) throw usageError('Give the text of the lesson. If it starts with a dash, put -- before it.')
    // Without quotes, the shell or a flag such as -y may have taken some of the words already.
    if (extra !== undefined) throw usageError("Put the text in quotes, as in 'Use pnpm, not npm.'")
    return addLesson(run, text, args.to, globFor(args.to, args.paths))
  },
)

const editCommand = script(
  NAME,
  {
    about: `edit LESSON [TEXT] rewords a lesson, wherever it is. With no TEXT, it opens $EDITOR.
${LESSON}
For example: dream lessons edit 'use pnpm' 'Use pnpm 10, not npm.'`,
    takes: '[words..]',
    flags: { yes: { ...yes, hidden: true } },
  },
  (run, { words: [lesson, text, extra] }) => {
    if (!lesson?.trim()) throw usageError('Give the id of a lesson, or a few of its words.')
    if (extra !== undefined) throw usageError('Put LESSON and TEXT each in quotes.')
    return editLesson(run, lesson, text ?? editorOf(run))
  },
)

const moveCommand = script(
  NAME,
  {
    about: `move LESSON --to PLACE shows the diff, and then moves the lesson, so that Claude loads one copy of it.
${LESSON}
For example: dream lessons move 'real database' --to team --paths 'test/**'`,
    takes: '[words..]',
    flags: { to, paths, yes },
  },
  (run, args) => {
    const lesson = args.words.join(' ').trim()
    if (!lesson) throw usageError('Give the id of a lesson, or a few of its words.')
    if (!args.to) throw usageError(`Give --to, with one of ${PLACES.join(', ')}.`)
    return moveLesson(run, lesson, args.to, globFor(args.to, args.paths))
  },
)

const ACTIONS = new Map(Object.entries({ add: addCommand, edit: editCommand, move: moveCommand }))

/** Tells flags from words, so that a text such as "--force is never safe" or "help" is not read as a flag. */
function sortedOut(argv: string[]): { flags: string[]; words: string[] } {
  const rest = [...argv]
  const flags: string[] = []
  const words: string[] = []
  while (rest.length) {
    const word = rest.shift() as string
    if (word === '--') words.push(...rest.splice(0))
    else if (TAKES_VALUE.test(word) && rest.length) flags.push(`${word}=${rest.shift()}`)
    else if (FLAG.test(word)) flags.push(word)
    else words.push(word)
  }
  return { flags, words }
}

export const command: Command = (argv, world) => {
  const { flags, words } = sortedOut(argv)
  const action = ACTIONS.get(words[0])
  return action ? action([...flags, '--', ...words.slice(1)], world) : listCommand([...flags, ...words], world)
}

if (isMain(import.meta.url)) await command(process.argv.slice(2))
