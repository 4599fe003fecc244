// Turns a function into a script's command line: flags, help, JSON and exit codes.
import fs from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Argv, InferredOptionTypes, Options as YargsOptions } from 'yargs'
import { newRun, type Run, type World } from './run.ts'
import { expand, realPath } from './state.ts'
import { dayOf, EPOCH } from './text.ts'

const COMMON = {
  'dry-run': { type: 'boolean', describe: 'Change nothing' },
  json: { type: 'boolean', describe: 'Print data alone on stdout' },
  project: { type: 'string', requiresArg: true, describe: 'Only the project at this path' },
} as const

export const YES = {
  yes: { type: 'boolean', alias: 'y', describe: 'Agree to unattended changes: for --project, else for all projects' },
} as const
export const SHOW_PROMPT = {
  'show-prompt': { type: 'boolean', describe: 'Print each exact prompt, and make no call' },
} as const

export const SINCE = {
  since: { type: 'string', requiresArg: true, describe: 'Catch up on older sessions: from YYYY-MM-DD, or all' },
} as const

export const daysFlag = (days: number) =>
  ({
    days: {
      type: 'number',
      default: days,
      describe: 'How many days',
      coerce(given: number): number {
        if (Number.isInteger(given) && given >= 1 && given <= 36_500) return given
        throw new Error('--days takes a whole number from 1 to 36500')
      },
    },
  }) as const

type Flags = Record<string, YargsOptions>
/** `words` holds the positional, and whatever follows `--`. */
type Args<F extends Flags> = InferredOptionTypes<F & typeof COMMON> & { words: string[] }
export type Command = (argv: string[], world?: Partial<World>) => Promise<void>
/** `takes` is a yargs positional, such as `[date]`. `more` adds to the parser. */
type Usage<F> = {
  about: string
  takes?: string
  flags?: F
  more?: (parser: Argv) => void
}

// A reader such as `head` may close the pipe; the work goes on.
process.stdout.on('error', () => {})

export const usageError = (message: string): Error =>
  Object.assign(new Error(`${message} See --help.`), { exitCode: 2 })

function checked(
  date?: string,
  what = /^\d/.test(date ?? '') ? 'a date: write YYYY-MM-DD' : 'a word that dream knows',
): string | undefined {
  if (date === undefined || (/^\d{4}-\d\d-\d\d$/.test(date) && dayOf(date) === date)) return date
  throw usageError(`"${date}" is not ${what}.`)
}

const flagOf = (word: string): string =>
  word === '-y'
    ? 'yes'
    : (word.match(/^--(?:no-)?([\w-]+)(=|$)/)?.[1] ?? '').replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)

/** yargs would take `--dry-run=1` for false, and a second `--project` for a list. */
function checkFlags(argv: string[], known: Flags): void {
  const given = argv.slice(0, argv.includes('--') ? argv.indexOf('--') : undefined)
  for (const [n, word] of given.entries()) {
    const [flag, { type, array } = {} as YargsOptions] = [flagOf(word), known[flagOf(word)]]
    if (type === 'boolean' && /=(?!(true|false)$)/.test(word)) throw usageError(`--${flag} takes no value.`)
    if (type && type !== 'boolean' && !array && given.slice(0, n).some((other) => flagOf(other) === flag))
      throw usageError(`--${flag} is given twice. Run the command once for each.`)
  }
}

/** Words to look for may be `help`, or begin like a flag. They go after `--`, where yargs leaves them alone. */
function asText(argv: string[], known: Flags): string[] {
  if (argv.includes('--') || 'accept' in known) return argv
  const isFlag = (word: string, n: number): boolean => flagOf(word) in known || argv[n - 1] === '--project'
  return [...argv.filter(isFlag), '--', ...argv.filter((word, n) => !isFlag(word, n))]
}

/** Defines a script's command, and runs it if the script is the main module. `--json` prints what `main` returns. */
export function script<const F extends Flags = Record<never, never>>(
  url: string,
  { about, takes = '', flags, more }: Usage<F>,
  main: (run: Run, args: Args<F>) => unknown,
): Command {
  const name = takes.replace(/\W/g, '')
  async function command(argv: string[], world?: Partial<World>): Promise<void> {
    let run = newRun({}, world)
    async function handle(args: Args<F & typeof YES & typeof SHOW_PROMPT> & Record<string, unknown>): Promise<void> {
      const words = [args[name] ?? [], args._].flat() as string[]
      const extra = takes.includes('..') ? undefined : words[takes ? 1 : 0]
      if (extra !== undefined) throw usageError(`Unexpected "${extra}".`)
      const {
        json,
        project,
        yes,
        'dry-run': dry,
        'show-prompt': showPrompt,
      } = args as Args<typeof YES & typeof SHOW_PROMPT>
      const date = name === 'date' ? checked(words[0]) : undefined
      const from = (args.since as string | undefined)?.toLowerCase()
      const since = from === 'all' ? EPOCH : from && checked(from, 'a date: write YYYY-MM-DD, or all')
      if (since && date) throw usageError('Give either DATE or --since.')
      run = newRun({ dry: dry || showPrompt, json, project, yes, showPrompt, date, since }, world)
      if (project && !fs.existsSync(expand(project))) run.warn(`There is no folder ${project}.`)
      const data = await main(run, { ...args, words } as Args<F>)
      if (json && data !== undefined) run.print(JSON.stringify(data, null, 2))
    }
    try {
      const known: Flags = { help: { type: 'boolean' }, ...flags, ...COMMON }
      checkFlags(argv, known)
      const { default: yargs } = await import('yargs')
      const parser = yargs(takes === '[text..]' ? asText(argv, known) : argv)
        .scriptName(`tsx ${decodeURIComponent(path.basename(url))}`)
        .version(false)
        .locale('en')
        .wrap(null)
      const define = (own: Argv): unknown =>
        (name ? own.positional(name, { type: 'string' }) : own).options({ ...flags, ...COMMON }).strictOptions()
      parser.command(`$0 ${takes}`.trim(), about, define as never, handle as never)
      more?.(parser)
      await parser
        .parserConfiguration({ 'parse-positional-numbers': false })
        .exitProcess(false)
        .fail((message, error) => {
          throw message ? usageError(`${message}.`) : error
        })
        .parseAsync()
    } catch (error) {
      run.warn(`dream: ${(error as Error).message}`)
      process.exitCode = (error as { exitCode?: number }).exitCode === 2 ? 2 : 1
    }
  }
  // The script's own constants load first.
  if (isMain(url)) setImmediate(command, process.argv.slice(2))
  return command
}

/** Compares real paths, since the folder is often a symlink. */
export const isMain = (url: string): boolean =>
  url.startsWith('file:') && Boolean(process.argv[1]) && realPath(process.argv[1]) === realPath(fileURLToPath(url))
