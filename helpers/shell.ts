// Runs a program, and writes commands that a person can paste.
import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { createInterface } from 'node:readline/promises'
import type { Shell, $ as Zx } from 'zx'
import { realPath } from './disk.ts'
import { claudePath, SKILL_DIR, tilde } from './locations.ts'
import { oneLine } from './text.ts'

type Limits = { cwd?: string; env?: NodeJS.ProcessEnv; input?: string; seconds?: number }

export const LAUNCHER = path.join(SKILL_DIR, 'dream')

/** One word in sh, whatever it holds. */
export const quote = (word: string): string => (/^[\w/.:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)
export const assignments = (env: Record<string, string>): string[] =>
  Object.entries(env).map(([key, value]) => `${key}=${quote(value)}`)

/** A command that works in any folder with no global tsx. The skill's path is preferred: it survives a move of the checkout. */
export function commandLine(...words: string[]): string {
  const short = (file: string): string => (tilde(file) === file ? quote(file) : `~/${quote(tilde(file).slice(2))}`)
  const skill = claudePath('skills/dream/dream')
  const env = process.env.CLAUDE_CONFIG_DIR ? [`CLAUDE_CONFIG_DIR=${quote(claudePath())}`] : []
  return [...env, short(realPath(skill) === LAUNCHER ? skill : LAUNCHER), ...words.map(quote)].join(' ')
}

/** zx's `$`, waited for, silent and limited in time. It needs no bash, and loads on first use: the hook seldom needs it. */
export function shell({ seconds = 30, ...options }: Limits = {}): Shell<true> {
  const { $ } = createRequire(import.meta.url)('zx/core') as { $: Zx }
  const limits = { timeout: seconds * 1000, maxBuffer: 1 << 26 }
  const limited = (file: string, args: string[], more: object): unknown => spawnSync(file, args, { ...more, ...limits })
  const sh = { cwd: '/', shell: '/bin/sh', prefix: 'exec ', postfix: '', quote, spawnSync: limited as typeof spawnSync }
  return $.sync({ ...sh, ...options, nothrow: true, quiet: true })
}

/** A line that the person types. Ctrl-C and Ctrl-D give an empty one. */
export async function typedAnswer(
  question: string,
  draft = '',
  output = process.stdout as NodeJS.WriteStream,
): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output })
  const answer = Promise.race([terminal.question(question), once(terminal, 'close').then(() => '')]).catch(() => '')
  terminal.write(draft)
  return oneLine(await answer.finally(() => terminal.close()))
}

export const isYes = (answer: string): boolean => /^y(es)?$/i.test(answer)

const GIT_SECONDS = 5

/** Undefined when git cannot tell. */
export type Git = (args: string[], input?: string) => string[] | undefined

export const gitIn =
  (cwd: string): Git =>
  (args, input) => {
    if (!fs.existsSync(path.join(cwd, '.git'))) return
    const { exitCode, stdout } = shell({ cwd, input, seconds: GIT_SECONDS })`git -c core.quotePath=false ${args}`
    return exitCode === 0 || exitCode === 1 ? stdout.split('\n').filter(Boolean) : undefined
  }
