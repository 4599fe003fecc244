// What a check of `doctor` answers, and how it tries a program.

import type { Setup } from '../install/setup.ts'
import type { Run } from '../run.ts'
import { commandLine, shell } from '../shell.ts'
import { redact } from '../text/redact.ts'
import { clip, oneLine } from '../text/text.ts'

export type Outcome = { level: 'ok' | 'note' | 'problem'; text: string }
export type Finding = Outcome & { check: string }
/** `setup` is undefined if dream is not installed. An error that a check throws is reported as a problem. */
export type Check = (run: Run, setup?: Setup) => Outcome | Promise<Outcome>
/** `said` is the program's output, masked and short enough for a message. */
export type Probed = { ok: boolean; stdout: string; said: string }

export const ok = (text: string): Outcome => ({ level: 'ok', text })
export const note = (text: string): Outcome => ({ level: 'note', text })
/** The text says what is wrong, and then how to repair it. */
export const problem = (text: string): Outcome => ({ level: 'problem', text })

export const reinstall = (): string => `Run \`${commandLine('install')}\`.`

export function probe(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv,
  options: { cwd?: string; seconds?: number } = {},
): Probed {
  const quietEnv = { ...env, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' }
  const result = shell({ ...options, env: quietEnv })`${program} ${args}`
  const said = clip(oneLine(redact(result.stderr || result.stdout)), 400)
  return { ok: result.ok, stdout: result.stdout, said }
}
