// Splits a shell line into simple commands, and says whether a guard covers a call.
// It is JavaScript because the guard hook has no time to start tsx.
import path from 'node:path'
import { forEachChild, parse } from 'unbash'
import { ancestors, globOf } from './paths.js'
import {
  ALIASES,
  HAS_ONE_DASH_FLAGS,
  HAS_SUBCOMMANDS,
  LEAD_INS,
  RUNNERS,
  SHELLS,
  SHORT_FLAGS,
  SWITCH,
  WRAPPERS,
} from './programs.js'

// A wrapper's own words are flags, assignments such as CI=1, and durations such as 30s.
const WRAPPER_OPTION = /^-|^\w+=|^[\d.]+[smhd]?$/
// These flags of a wrapper take the next word as their value, as in `sudo -u me`.
const FLAG_WITH_VALUE = /^-[ugsICD]$/
const MESSAGE_FLAG = /^-[a-z]*m$|^--message$/
const FLAG_EQUALS_VALUE = /^(--(?!message)[\w-]+)=(.*)/s
const FLAG = /^--?[^-]/
const JOINED_FLAGS = /^-[a-zA-Z]{2,6}$/
const SHELL_LINE_FLAG = /^-[a-z]*c$/
const ASSIGNMENT = /^\w+=/

/**
 * The words of each simple command, in order. With `nested`, that includes the commands inside `$( )`.
 * @type {(line: string, nested?: boolean) => string[][]}
 */
export function simpleCommands(line, nested = true) {
  /** @type {string[][]} */
  const commands = []
  /** @param {import('unbash').SyntaxNode} node */
  function visit(node) {
    if (node.type === 'Command' && node.name) commands.push(wordsOf(node.name.value, node.args))
    if (nested || node.type !== 'Command') forEachChild(node, visit)
  }
  visit(parse(line))
  return commands
}

/**
 * A command's words without their quotes. A message becomes an empty word, and `--flag=value` becomes two words.
 * @type {(program: string, args: import('unbash').Command['args']) => string[]}
 */
function wordsOf(program, args) {
  const isGit = program === 'git' || args.some(({ text }) => text === 'git')
  const words = args.flatMap((arg, n) => {
    if (arg.type !== 'Word') return arg.text
    // `git commit -m push` has a message, but `python -m pytest` names a program.
    const followsMessageFlag = MESSAGE_FLAG.test(args[n - 1]?.text ?? '')
    const isQuoted = arg.text !== arg.value
    if (followsMessageFlag && (isGit || isQuoted)) return ''
    const flagAndValue = arg.value.match(FLAG_EQUALS_VALUE)
    return flagAndValue ? flagAndValue.slice(1) : arg.value
  })
  return [program, ...words]
}

/**
 * The command that a wrapper runs: `sudo -u me npm i` gives `npm i`.
 * @type {(words: string[]) => string[]}
 */
export function unwrapped(words) {
  const [program, firstArg] = words
  if (!WRAPPERS.includes(program)) return words
  // `command -v npm` only looks the program up.
  if (program === 'command' && (firstArg === '-v' || firstArg === '-V')) return words
  const start = words.findIndex((word, n) => n > 0 && !WRAPPER_OPTION.test(word) && !FLAG_WITH_VALUE.test(words[n - 1]))
  return start < 0 ? words : unwrapped(words.slice(start))
}

/**
 * Whether a command, or one that it runs, is the wanted one in any spelling.
 * A runner that the guard's reason names is let through: "Use uv run pytest" must not stop `uv run pytest`.
 * @type {(words: string[], wanted: string[], reason?: string) => boolean}
 */
export function holds(words, wanted, reason = '') {
  if (isSpellingOf(words, wanted)) return true
  return commandsRunBy(words, reason).some((inner) => holds(inner, wanted, reason))
}

/**
 * Whether any command of a shell line holds the wanted words. A line that lacks the program's name is not even parsed.
 * @type {(line: string, wanted: string[], reason?: string) => boolean}
 */
export const runs = (line, wanted, reason = '') =>
  line.includes(wanted[0]) && simpleCommands(line).some((words) => holds(words, wanted, reason))

/**
 * The commands that this one may run in its turn.
 * @type {(words: string[], reason: string) => string[][]}
 */
function commandsRunBy(words, reason) {
  const [program, ...args] = words
  const wrapped = unwrapped(words)
  if (wrapped !== words) return [wrapped]
  if (SHELLS.includes(program)) {
    const flagAt = args.findIndex((arg) => SHELL_LINE_FLAG.test(arg))
    return flagAt < 0 ? [] : simpleCommands(args[flagAt + 1] ?? '')
  }
  const rest = RUNNERS.map((runner) => after(runner, words)).find(Boolean)
  if (!rest || reason.split(/[^\w-]+/).includes(program)) return []
  const starts = firstOperands(rest)
  if (rest.includes('--')) starts.push(rest.indexOf('--') + 1)
  return [...new Set(starts)].map((start) => rest.slice(start))
}

/**
 * The words that follow those which a pattern finds at the start, or undefined if it finds none.
 * @type {(pattern: RegExp | undefined, words: string[]) => string[] | undefined}
 */
function after(pattern, words) {
  // A space inside a quoted word must not count as the end of that word.
  const text = words.map((word) => word.replace(/\s/g, '_') || '_').join(' ')
  const found = pattern?.exec(text)?.[0]
  return found ? words.slice(found.split(' ').length) : undefined
}

/**
 * Where the first word that is no option may be. In `--prefix web install`, that is `web` or `install`.
 * @type {(args: string[]) => number[]}
 */
function firstOperands(args) {
  const places = []
  for (const [n, arg] of args.entries()) {
    if (FLAG.test(arg) || ASSIGNMENT.test(arg)) continue
    places.push(n)
    const previous = args[n - 1] ?? ''
    const mayBeValue = FLAG.test(previous) && !SWITCH.test(previous)
    if (!mayBeValue) break
  }
  return places
}

/**
 * Whether a command has the wanted program, subcommand and arguments.
 * @type {(words: string[], wanted: string[]) => boolean}
 */
function isSpellingOf([program, ...args], [wantedProgram, ...wantedArgs]) {
  if (program !== wantedProgram) return false
  const [subcommand, ...wantedRest] = wantedArgs
  const namesSubcommand = HAS_SUBCOMMANDS.includes(program) && subcommand && !FLAG.test(subcommand)
  if (!namesSubcommand) return hasArgs(program, args[firstOperands(args).at(-1) ?? 0], args, wantedArgs)

  const names = namesOf(program, subcommand)
  return firstOperands(args).some((at) => {
    // Git's own flags come before the subcommand and are not the subcommand's. `npm -g install` is `npm install -g`.
    const leading = program === 'git' ? [] : args.slice(0, at)
    const plain = args.slice(at)
    const forms = [plain, after(LEAD_INS.get(program), plain) ?? []]
    return forms.some(
      ([name, ...rest]) => names.includes(name) && hasArgs(program, subcommand, [...leading, ...rest], wantedRest),
    )
  })
}

/**
 * Every name of a subcommand, such as `install`, `i` and `add` for npm.
 * @type {(program: string, subcommand: string) => string[]}
 */
export function namesOf(program, subcommand) {
  const groups = Object.entries(ALIASES.get(program) ?? {}).map(([name, others]) => [name, ...others])
  return groups.find((names) => names.includes(subcommand)) ?? [subcommand]
}

/**
 * Whether the arguments hold the wanted flags and their values in any order, and the other wanted words in order.
 * @type {(program: string, subcommand: string, args: string[], wanted: string[]) => boolean}
 */
function hasArgs(program, subcommand, args, wanted) {
  const longFlags = SHORT_FLAGS.get(`${program} ${subcommand}`) ?? SHORT_FLAGS.get(program) ?? {}
  /** @type {(words: string[]) => string[]} */
  const flagsIn = (words) =>
    words
      .filter((word) => FLAG.test(word))
      .flatMap((flag) => separateFlags(program, flag))
      .flatMap((flag) => longFlags[flag]?.split(' ') ?? flag)
  const flags = flagsIn(args)
  if (!flagsIn(wanted).every((flag) => flags.includes(flag))) return false

  const inOrder = []
  for (const [n, word] of wanted.entries()) {
    if (FLAG.test(word)) continue
    const mayBeValue = /^--\w/.test(wanted[n - 1] ?? '')
    if (!mayBeValue) inOrder.push(word)
    else if (!args.includes(word)) return false
  }
  return holdsInOrder([program, ...args], [program, ...inOrder])
}

/**
 * `-rf` gives `-r` and `-f`.
 * @type {(program: string, flag: string) => string[]}
 */
function separateFlags(program, flag) {
  if (!JOINED_FLAGS.test(flag) || HAS_ONE_DASH_FLAGS.includes(program)) return [flag]
  // In `git commit -mfix`, the letters after the `m` are the message.
  const letters = program === 'git' ? flag.replace(/m.*/, 'm') : flag
  return [...letters.slice(1)].map((letter) => `-${letter}`)
}

/**
 * Whether a command begins with the first wanted word and holds the others in order, exactly as they are written.
 * @type {(words: string[], wanted: string[]) => boolean}
 */
export function holdsInOrder([program, ...args], [wantedProgram, ...wantedArgs]) {
  if (program !== wantedProgram) return false
  let found = 0
  for (const arg of args) {
    if (arg === wantedArgs[found]) found++
  }
  return found === wantedArgs.length
}

/**
 * Whether a glob covers a file. A relative glob starts at the folder `top`.
 * As in .gitignore, a bare name is found at any depth, and a folder covers what is in it.
 * @type {(glob: string, file: string, top: string) => boolean}
 */
export function covers(glob, file, top) {
  // A letter with an accent has two forms in Unicode, and a file's name may come in either.
  const trimmed = glob.normalize().replace(/\/$/, '')
  const pattern = globOf(trimmed.includes('/') ? trimmed.replace(/^\.\//, '') : `**/${trimmed}`)
  const isAbsolute = path.isAbsolute(glob)
  const name = isAbsolute ? file.normalize() : path.relative(top.normalize(), file.normalize())
  if (name.startsWith('../')) return false
  // `ancestors` needs an absolute path, so a relative name gets a leading slash and then loses it again.
  const fileAndFolders = ancestors(path.resolve('/', name))
  return fileAndFolders.some((candidate) => pattern.test(isAbsolute ? candidate : candidate.slice(1)))
}
