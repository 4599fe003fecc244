// Runs a program, writes commands that a person can paste, and reads an answer at the terminal.
import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { createInterface } from 'node:readline/promises'
import type { Shell, $ as Zx } from 'zx'
import { realPath } from './disk.ts'
import { claudePath, SKILL_DIR, skillPath, tilde } from './locations.ts'
import { oneLine } from './text/text.ts'

export const LAUNCHER = path.join(SKILL_DIR, 'dream')
// npm and npx put these folders on PATH only while they run a program.
const NPM_DIR = /\/node_modules\/\.bin\/?$/
const DEFAULT_SECONDS = 30
const GIT_SECONDS = 5
const MAX_OUTPUT_BYTES = 64 << 20

type ShellOptions = { cwd?: string; env?: NodeJS.ProcessEnv; input?: string; seconds?: number }
/** Runs git and gives the lines that it printed, or undefined when git cannot tell. */
export type Git = (args: string[], input?: string) => string[] | undefined

/** Makes a text one word in sh, whatever it holds. */
export function quote(word: string): string {
  const isPlain = /^[\w/.:-]+$/.test(word)
  return isPlain ? word : `'${word.replaceAll("'", "'\\''")}'`
}

export const assignments = (env: Record<string, string>): string[] =>
  Object.entries(env).map(([key, value]) => `${key}=${quote(value)}`)

/** A command to print now. It starts with plain `dream` if the person's shell would find this installation by that name. */
export const commandLine = (...words: string[]): string => spelt(words, isOnPath())

/** A command to store, as in the page, the notice or DREAMS.md. Its reader may have another PATH, so it needs none. */
export const lastingCommand = (...words: string[]): string => spelt(words, false)

/** Either spelling works in any folder, with no global tsx. */
function spelt(words: string[], isByName: boolean): string {
  const env = process.env.CLAUDE_CONFIG_DIR ? assignments({ CLAUDE_CONFIG_DIR: claudePath() }) : []
  const program = isByName ? 'dream' : quotePath(launcherPath())
  return [...env, program, ...words.map(quote)].join(' ')
}

/** The path through the skill's link is preferred, because it survives a move of the checkout. */
function launcherPath(): string {
  const linked = skillPath('dream')
  return realPath(linked) === LAUNCHER ? linked : LAUNCHER
}

/** Whether the first `dream` on PATH is this installation. One that is found by a relative path is lost on `cd`. */
function isOnPath(): boolean {
  const dirs = (process.env.PATH ?? '').split(':').filter((dir) => !NPM_DIR.test(dir))
  const first = dirs.map((dir) => path.join(dir, 'dream')).find(isProgram)
  return first !== undefined && path.isAbsolute(first) && realPath(first) === LAUNCHER
}

function isProgram(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK)
    return fs.statSync(file).isFile()
  } catch {
    return false // A shell also passes over what it cannot run.
  }
}

/** The `~` stays outside the quotes, where the shell expands it. */
function quotePath(file: string): string {
  const short = tilde(file)
  if (short === file) return quote(file)
  return `~/${quote(short.slice('~/'.length))}`
}

/** A version of zx's `$` that waits, prints nothing, never throws, has a time limit and needs no bash. */
export function shell({ seconds = DEFAULT_SECONDS, ...options }: ShellOptions = {}): Shell<true> {
  // zx is loaded on first use, because the hook seldom needs it and must start quickly.
  const { $ } = createRequire(import.meta.url)('zx/core') as { $: Zx }
  const spawnWithLimits = (file: string, args: string[], given: object): unknown =>
    spawnSync(file, args, { ...given, timeout: seconds * 1000, maxBuffer: MAX_OUTPUT_BYTES })
  return $.sync({
    cwd: '/',
    shell: '/bin/sh',
    // With `exec`, the time limit stops the program itself, and not only the shell around it.
    prefix: 'exec ',
    postfix: '',
    quote,
    spawnSync: spawnWithLimits as typeof spawnSync,
    ...options,
    nothrow: true,
    quiet: true,
  })
}

export function gitIn(cwd: string): Git {
  return (args, input) => {
    if (!fs.existsSync(path.join(cwd, '.git'))) return undefined
    const $ = shell({ cwd, input, seconds: GIT_SECONDS })
    const { exitCode, stdout } = $`git -c core.quotePath=false ${args}`
    // Commands such as `git grep` and `git check-ignore` exit 1 when they find nothing.
    const hasAnswered = exitCode === 0 || exitCode === 1
    return hasAnswered ? stdout.split('\n').filter(Boolean) : undefined
  }
}

/** A line that the person types, starting from `draft`. Ctrl-C and Ctrl-D give an empty one. */
export async function typedAnswer(
  question: string,
  draft = '',
  output = process.stdout as NodeJS.WriteStream,
): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output })
  const typed = terminal.question(question)
  const closed = once(terminal, 'close').then(() => '')
  // Newer versions of Node reject the question on Ctrl-C and Ctrl-D, and older ones only close the terminal.
  const answer = Promise.race([typed, closed]).catch(() => '')
  terminal.write(draft)
  const line = await answer
  terminal.close()
  return oneLine(line)
}

export const isYes = (answer: string): boolean => /^y(es)?$/i.test(answer)
