// Splits a shell line into simple commands, and says whether a guard covers a call.
// It is JavaScript because the guard hook has no time to start tsx.
import path from 'node:path'
import { forEachChild, parse } from 'unbash'
import { ancestors, globOf } from './paths.js'

// Each of these runs the command that follows its own options.
const WRAPPERS = ['env', 'sudo', 'command', 'timeout', 'time', 'nice', 'nohup', 'xargs', 'exec']
// A wrapper's own words are flags, assignments such as CI=1, and durations such as 30s.
const WRAPPER_OPTION = /^-|^\w+=|^[\d.]+[smhd]?$/
// These flags of a wrapper take the next word as their value, as in `sudo -u me`.
const FLAG_WITH_VALUE = /^-[ugsICD]$/
const MESSAGE_FLAG = /^-[a-z]*m$|^--message$/
const FLAG_EQUALS_VALUE = /^(--(?!message)[\w-]+)=(.*)/s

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
  const words = args.flatMap((arg, n) => {
    if (arg.type !== 'Word') return arg.text
    // `git commit -m push` has a message, but `python -m pytest` names a program.
    const followsMessageFlag = MESSAGE_FLAG.test(args[n - 1]?.text ?? '')
    const isQuoted = arg.text !== arg.value
    if (followsMessageFlag && (program === 'git' || isQuoted)) return ''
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
 * Whether a command, or the one that it wraps, begins with the first wanted word and holds the others in order.
 * @type {(words: string[], wanted: string[]) => boolean}
 */
export const holds = (words, wanted) => holdsInOrder(words, wanted) || holdsInOrder(unwrapped(words), wanted)

/** @type {(words: string[], wanted: string[]) => boolean} */
function holdsInOrder([program, ...args], [wantedProgram, ...wantedArgs]) {
  if (program !== wantedProgram) return false
  let found = 0
  for (const arg of args) {
    if (arg === wantedArgs[found]) found++
  }
  return found === wantedArgs.length
}

/**
 * Whether any command of a shell line holds the wanted words. A line that lacks the program's name is not even parsed.
 * @type {(line: string, wanted: string[]) => boolean}
 */
export const runs = (line, wanted) =>
  line.includes(wanted[0]) && simpleCommands(line).some((words) => holds(words, wanted))

/**
 * Whether a glob covers a file. A relative glob starts at the folder `top`.
 * As in .gitignore, a bare name is found at any depth, and a folder covers what is in it.
 * @type {(glob: string, file: string, top: string) => boolean}
 */
export function covers(glob, file, top) {
  const trimmed = glob.replace(/\/$/, '')
  const pattern = globOf(trimmed.includes('/') ? trimmed.replace(/^\.\//, '') : `**/${trimmed}`)
  const isAbsolute = path.isAbsolute(glob)
  const name = isAbsolute ? file : path.relative(top, file)
  if (name.startsWith('../')) return false
  // `ancestors` needs an absolute path, so a relative name gets a leading slash and then loses it again.
  const fileAndFolders = ancestors(path.resolve('/', name))
  return fileAndFolders.some((candidate) => pattern.test(isAbsolute ? candidate : candidate.slice(1)))
}
