// Turns a function into a script's command line: flags, help, JSON and exit codes.
import fs from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Argv, InferredOptionTypes, Options as YargsOptions } from 'yargs'
import { realPath, sandboxRemedy } from './disk.ts'
import { helpOf } from './help.ts'
import { expand, SKILL_DIR } from './locations.ts'
import { newRun, type Options, type Run, type World } from './run.ts'
import { dayOf, EPOCH } from './text/days.ts'

const COMMON = {
  'dry-run': { type: 'boolean', describe: 'Change nothing' },
  json: { type: 'boolean', describe: 'Print data alone on stdout' },
  project: { type: 'string', requiresArg: true, describe: 'Only the project at this path' },
} as const

export const YES = {
  yes: { type: 'boolean', alias: 'y', describe: 'Agree to unattended changes in --project, or else in all' },
} as const
export const SHOW_PROMPT = {
  'show-prompt': { type: 'boolean', describe: 'Print each exact prompt, and make no call' },
} as const

export const SINCE = {
  since: { type: 'string', requiresArg: true, describe: 'Catch up on older sessions: from YYYY-MM-DD, or all' },
} as const

const MAX_DAYS = 36_500
const DATE = /^\d{4}-\d\d-\d\d$/
// This matches `--name`, `--no-name` and `--name=value`.
const LONG_FLAG = /^--(?:no-)?([\w-]+)(=|$)/
const VALUE_THAT_IS_NOT_BOOLEAN = /=(?!(true|false)$)/

export const daysFlag = (days: number) =>
  ({ days: { type: 'number', default: days, describe: 'How many days', coerce: checkedDays } }) as const

type Flags = Record<string, YargsOptions>
/** `words` holds the positional, and whatever follows `--`. */
type Args<F extends Flags> = InferredOptionTypes<F & typeof COMMON> & { words: string[] }
/** What yargs parsed. The flags that become options of the run are typed, though a script need not have them all. */
type Parsed = Args<typeof YES & typeof SHOW_PROMPT & typeof SINCE> & Record<string, unknown>
export type Command = (argv: string[], world?: Partial<World>) => Promise<void>
type Usage<F> = {
  about: string
  /** A yargs positional, such as `[date]` for one optional word, or `[text..]` for any number. */
  takes?: string
  flags?: F
  /** Adds to the parser. */
  more?: (parser: Argv) => void
}

// A reader such as `head` may close the pipe, and the work must go on.
process.stdout.on('error', () => {})

/** An error in how the command was written. The script exits 2 for it, and 1 for any other. */
export const usageError = (message: string): Error =>
  Object.assign(new Error(`${message} See --help.`), { exitCode: 2 })

/** Defines a script's command, and runs it if the script is the main module. `--json` prints what `main` returns. */
export function script<const F extends Flags = Record<never, never>>(
  url: string,
  usage: Usage<F>,
  main: (run: Run, args: Args<F>) => unknown,
): Command {
  async function command(argv: string[], world?: Partial<World>): Promise<void> {
    // This run only reports an error in the command line. The real one replaces it once the flags are known.
    let run = newRun({}, world)
    try {
      await parse(url, usage, argv, async (parsed) => {
        const words = wordsOf(parsed, usage.takes)
        const dateWord = positionalName(usage.takes ?? '') === 'date' ? words[0] : undefined
        run = newRun(optionsOf(parsed, dateWord), world)
        if (run.project && !fs.existsSync(expand(run.project))) run.warn(`There is no folder ${run.project}.`)
        const data = await main(run, { ...parsed, words } as Args<F>)
        if (parsed.json && data !== undefined) run.print(JSON.stringify(data, null, 2))
      })
    } catch (error) {
      const remedy = sandboxRemedy(error)
      run.warn(`dream: ${(error as Error).message}${remedy ? `. ${remedy}` : ''}`)
      process.exitCode = (error as { exitCode?: number }).exitCode === 2 ? 2 : 1
    }
  }
  // The command waits until the script's module has finished loading, so that all its constants exist.
  if (isMain(url)) setImmediate(command, process.argv.slice(2))
  return command
}

/** Whether node was started with this module. It compares real paths, since the folder is often a symlink. */
export function isMain(url: string): boolean {
  if (!url.startsWith('file:') || !process.argv[1]) return false
  return realPath(process.argv[1]) === realPath(fileURLToPath(url))
}

/** Calls `handle` with the parsed command line, or prints the help if that was asked for. */
async function parse(
  url: string,
  { about, takes = '', flags, more }: Usage<Flags>,
  argv: string[],
  handle: (parsed: Parsed) => Promise<void>,
): Promise<void> {
  // Loading yargs takes a fifth of the time of `dream status`, and a line without flags has nothing to parse.
  const isOnlyWords = takes === '[text..]' ? !argv.some((word) => word.startsWith('-')) : argv.length === 0
  if (isOnlyWords) {
    const defaults = Object.entries(flags ?? {}).map(([name, flag]) => [name, flag.default])
    return handle({ ...Object.fromEntries(defaults), _: argv })
  }

  const options: Flags = { ...flags, ...COMMON }
  const known: Flags = { help: { type: 'boolean' }, ...options }
  checkFlags(argv, known)

  function defineArguments(builder: Argv): void {
    const positional = positionalName(takes)
    // The first line of the help names the positional already.
    if (positional) builder.positional(positional, { type: 'string' }).hide(positional)
    builder.options(options).strictOptions()
  }
  const help = helpOf(url, about, takes)
  // yargs is slow to load, and the Stop hook imports this module without parsing anything.
  const { default: yargs } = await import('yargs')
  const parser = yargs(takes === '[text..]' ? textAfterDashes(argv, known) : argv)
    .scriptName(help.name)
    .usage(help.above)
    .version(version())
    .locale('en')
    .wrap(help.columns)
    .command(`$0 ${takes}`.trim(), false, defineArguments, (parsed) => handle(parsed as unknown as Parsed))
  // @ts-expect-error The published types of yargs lack this method.
  parser.usageConfiguration({ 'hide-types': true })
  if (help.below) parser.epilogue(help.below)
  more?.(parser)
  await parser
    .parserConfiguration({ 'parse-positional-numbers': false })
    .exitProcess(false)
    .fail((message, error) => {
      throw message ? usageError(`${message}.`) : error
    })
    .parseAsync()
}

const version = (): string => JSON.parse(fs.readFileSync(path.join(SKILL_DIR, 'package.json'), 'utf8')).version

/** For example, `[text..]` gives `text`. */
const positionalName = (takes: string): string => takes.replace(/\W/g, '')

/** yargs would take `--dry-run=1` for false, and a second `--project` for a list, so both are refused here. */
function checkFlags(argv: string[], known: Flags): void {
  const seen = new Set<string>()
  for (const word of argv) {
    if (word === '--') return
    const flag = flagOf(word)
    const { type, array } = known[flag] ?? {}
    if (type === 'boolean' && VALUE_THAT_IS_NOT_BOOLEAN.test(word)) throw usageError(`--${flag} takes no value.`)
    const takesOneValue = type !== undefined && type !== 'boolean' && !array
    if (takesOneValue && seen.has(flag)) throw usageError(`--${flag} is given twice. Run the command once for each.`)
    seen.add(flag)
  }
}

/** The flag that a word names, such as `dry-run` for `--dryRun=1`. Empty if the word is no flag. */
function flagOf(word: string): string {
  if (word === '-y') return 'yes'
  const name = word.match(LONG_FLAG)?.[1] ?? ''
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)
}

/** Text to look for may be `help`, or begin like a flag. So it is moved after `--`, where yargs leaves it alone. */
function textAfterDashes(argv: string[], known: Flags): string[] {
  // The words after --accept are its values, and cannot be told from text.
  if (argv.includes('--') || 'accept' in known) return argv
  // Among other words it is text, as in `why node --version`.
  if (argv.length === 1 && argv[0] === '--version') return argv
  const flags: string[] = []
  const text: string[] = []
  for (const [n, word] of argv.entries()) {
    if (flagOf(word) in known || awaitsValue(argv[n - 1] ?? '', known)) flags.push(word)
    else text.push(word)
  }
  return [...flags, '--', ...text]
}

/** Whether the next word is this flag's value, as after `--project`, but not after `--json` or `--project=app`. */
function awaitsValue(word: string, known: Flags): boolean {
  const flag = known[flagOf(word)]
  return flag !== undefined && flag.type !== 'boolean' && !word.includes('=')
}

/** The words that are not flags. Throws if there are more than the script takes. */
function wordsOf(parsed: Parsed, takes = ''): string[] {
  const words = [parsed[positionalName(takes)] ?? [], parsed._].flat() as string[]
  const limit = takes ? 1 : 0
  if (!takes.includes('..') && words.length > limit) throw usageError(`Unexpected "${words[limit]}".`)
  return words
}

function optionsOf(parsed: Parsed, dateWord: string | undefined): Options {
  const date = dateWord === undefined ? undefined : checkedDate(dateWord)
  const since = parsed.since && checkedSince(parsed.since.toLowerCase())
  if (since && date) throw usageError('Give either DATE or --since.')
  const showPrompt = parsed['show-prompt']
  const dry = parsed['dry-run'] || showPrompt
  return { dry, json: parsed.json, project: parsed.project, yes: parsed.yes, showPrompt, date, since }
}

/** February 30 has the right form, but dayOf gives another day for it. */
const isDate = (word: string): boolean => DATE.test(word) && dayOf(word) === word

function checkedDate(word: string): string {
  if (isDate(word)) return word
  const expected = /^\d/.test(word) ? 'a date: write YYYY-MM-DD' : 'a word that dream knows'
  throw usageError(`"${word}" is not ${expected}.`)
}

function checkedSince(word: string): string {
  if (word === 'all') return EPOCH
  if (isDate(word)) return word
  throw usageError(`"${word}" is not a date: write YYYY-MM-DD, or all.`)
}

function checkedDays(days: number): number {
  if (Number.isInteger(days) && days >= 1 && days <= MAX_DAYS) return days
  throw new Error(`--days takes a whole number from 1 to ${MAX_DAYS}`)
}
