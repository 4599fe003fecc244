// Splits a shell line into simple commands, and says whether a guard covers a call. JavaScript, like paths.js.
import path from 'node:path'
import { forEachChild, parse } from 'unbash'
import { ancestors, globOf } from './paths.js'

// Each of these runs the command that follows its own options.
const WRAPPERS = ['env', 'sudo', 'command', 'timeout', 'time', 'nice', 'nohup', 'xargs', 'exec']
const OWN_OPTION = /^-|^\w+=|^[\d.]+[smhd]?$/
const TAKES_NAME = /^-[ugsICD]$/
const MESSAGE = /^-[a-z]*m$|^--message$/

/** The words of each simple command, in order. `nested` ones are in `$( )`. @type {(line: string, nested?: boolean) => string[][]} */
export function simpleCommands(line, nested = true) {
  /** @type {string[][]} */
  const found = []
  /** @param {import('unbash').SyntaxNode} node */
  function visit(node) {
    if (node.type === 'Command' && node.name) {
      const { value: name } = node.name
      const words = node.args.flatMap((arg, n) => {
        if (arg.type !== 'Word') return arg.text
        // `python -m pytest` names a program, and `git commit -m push` does not.
        const before = node.args[n - 1]?.text ?? ''
        if (MESSAGE.test(before) && (name === 'git' || arg.text !== arg.value)) return ''
        return arg.value.match(/^(--(?!message)[\w-]+)=(.*)/s)?.slice(1) ?? arg.value
      })
      found.push([name, ...words])
    }
    if (nested || node.type !== 'Command') forEachChild(node, visit)
  }
  visit(parse(line))
  return found
}

/** `sudo -u me npm i` is `npm i`. @type {(words: string[]) => string[]} */
export function unwrapped(words) {
  if (!WRAPPERS.includes(words[0]) || /^command -[vV]$/.test(`${words[0]} ${words[1]}`)) return words
  const at = words.findIndex((word, n) => n > 0 && !OWN_OPTION.test(word) && !TAKES_NAME.test(words[n - 1]))
  return at < 0 ? words : unwrapped(words.slice(at))
}

/** Whether a command begins with the first word and holds the others in order. @type {(words: string[], wanted: string[]) => boolean} */
export function holds(words, [first, ...rest]) {
  return [words, unwrapped(words)].some(
    ([name, ...args]) => name === first && args.reduce((n, arg) => n + Number(arg === rest[n]), 0) === rest.length,
  )
}

/** @type {(line: string, wanted: string[]) => boolean} */
export const runs = (line, wanted) =>
  line.includes(wanted[0]) && simpleCommands(line).some((words) => holds(words, wanted))

/** As in .gitignore: a bare name is found at any depth, and a folder covers what is in it. @type {(glob: string, file: string, top: string) => boolean} */
export function covers(glob, file, top) {
  const name = glob.replace(/\/$/, '')
  const pattern = globOf(name.includes('/') ? name.replace(/^\.\//, '') : `**/${name}`)
  const own = path.isAbsolute(glob) ? file : path.relative(top, file)
  if (own.startsWith('../')) return false
  return ancestors(path.resolve('/', own)).some((one) => pattern.test(path.isAbsolute(glob) ? one : one.slice(1)))
}
