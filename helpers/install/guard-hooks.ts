// The PreToolUse hooks in settings.json that make Claude Code run each guard.
import path from 'node:path'
import type { Guard } from '../changes.ts'
import { guardsPath, readGuards } from '../lessons/guards.ts'
import { namesOf } from '../match.js'
import {
  formatSettings,
  type Hook,
  isGuardHook,
  MARK,
  parseSettings,
  readClaudeSettings,
  settingsPath,
  withoutHooks,
} from '../projects/settings-json.ts'
import type { Run } from '../run.ts'
import { LAUNCHER, quote } from '../shell.ts'
import { currentSetup, readSetup, type Setup } from './setup.ts'

const TIMEOUT_SECONDS = 5
// A word with any other character might be quoted in the real command, or mean something in a rule.
const PLAIN_WORD = /^[\w./:@+-]+$/

/** Makes settings.json follow the list of guards. */
export function hookGuards(run: Run): void {
  const text = readClaudeSettings()
  const guards = readGuards(run)
  const setup = readSetup(run) ?? currentSetup('none')
  if (text === null && !guards.length) return
  const next = withGuards(text, { ...setup, launcher: LAUNCHER }, guards)
  if (next !== text) run.save(settingsPath(), next)
}

/** The text of settings.json with a hook for each of these guards, and for no other. */
export function withGuards(text: string | null, setup: Setup, guards: Guard[]): string {
  const rest = withoutHooks(parseSettings(text), isGuardHook)
  if (!guards.length) return formatSettings(rest, text)
  const theirs = rest.hooks?.PreToolUse ?? []
  const ours = guards.map((guard) => groupFor(guard, setup))
  const hooks = { ...rest.hooks, PreToolUse: [...theirs, ...ours] }
  return formatSettings({ ...rest, hooks }, text)
}

/** Each hook's `if` rule keeps unrelated calls from starting a process. A rule may match too much: guard-hook.js decides. */
function groupFor(guard: Guard, { node, launcher }: Setup): Hook {
  const argv = [node, path.join(path.dirname(launcher), 'guard-hook.js'), guardsPath(), guard.id]
  const command = `${argv.map(quote).join(' ')} 2>/dev/null; exit 0 ${MARK}`
  const hookIf = (rule: string): Hook => ({ type: 'command', if: rule, command, timeout: TIMEOUT_SECONDS })

  const [program, ...args] = guard.words ?? []
  if (program) return { matcher: 'Bash', hooks: [hookIf(`Bash(${commandPattern(program, args)})`)] }
  const files = pathPattern(guard.path ?? '')
  return { matcher: 'Edit|Write', hooks: [hookIf(`Edit(${files})`), hookIf(`Write(${files})`)] }
}

/**
 * For example, `git push --force` gives `*git *push*`. Another program may come first, and a flag or a subcommand
 * with an alias has several spellings, so the pattern names only what every spelling has.
 */
function commandPattern(program: string, args: string[]): string {
  if (!args.length) return `*${program}*`
  const [first] = args
  const isFixed = PLAIN_WORD.test(first) && !first.startsWith('-') && namesOf(program, first).length === 1
  return isFixed ? `*${program} *${first}*` : `*${program} *`
}

/** In a rule, a path from the root begins with two slashes. A relative glob may match in any folder. */
function pathPattern(glob: string): string {
  const trimmed = glob.replace(/^\.\//, '').replace(/\/$/, '')
  // A parenthesis would end the rule, and a letter outside ASCII may be composed or decomposed in a file's name.
  const pattern = trimmed.normalize().replace(/\*?(?:(?:[()]|\P{ASCII})\*?)+/gu, '*')
  return path.isAbsolute(pattern) ? `/${pattern}` : `//**/${pattern}`
}
