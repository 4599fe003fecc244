// The hook of all reminders. Claude Code waits for it, so it runs without tsx. Any error lets Claude go on.
// Run: node remind-hook.js GUARDS_FILE CONFIG_FILE < the hook's input
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { guardOn } from './helpers/lessons/guard-line.js'
import { fileIn, realPath, signsIn } from './helpers/lessons/hook-input.js'
import { wordsFor } from './helpers/lessons/reminder-words.js'
import { EDITED, logEntry, SESSIONS } from './helpers/lessons/session-log.js'
import { saidOf, showsStep } from './helpers/moments.js'
import { checkoutOf, topOf } from './helpers/paths.js'

const GIT_MS = 1500
const SETTING = /^\s*(?:export\s+)?DREAM_REMIND\s*=\W*(\w+)/gim

/** @typedef {import('./helpers/changes.ts').Guard} Guard */
/** @typedef {import('./helpers/moments.js').Event} Event */

const [guardsFile, configFile] = process.argv.slice(2)
/** @type {import('./helpers/lessons/hook-input.js').HookInput} */
const input = JSON.parse(fs.readFileSync(0, 'utf8'))
const session = path.join(path.dirname(guardsFile), SESSIONS, path.basename(input.session_id))
remind()

function remind() {
  const event = eventOf()
  if (event.kind === 'stop') fs.rmSync(session + EDITED, { force: true })
  // A turn that a Stop hook has added gets no further one.
  if (input.stop_hook_active || input.is_interrupt || isOff()) return

  const guards = fs
    .readFileSync(guardsFile, 'utf8')
    .split('\n')
    .flatMap((line) => guardOn(line) ?? [])
  const reminders = guards.filter(({ mode }) => mode === 'remind')
  // A guard that denies or asks wins. Claude Code would let a hold overrule its question.
  const stoppers = event.kind === 'try' ? guards.filter(({ mode }) => mode !== 'remind') : []
  if (stoppers.some((guard) => signsIn(guard, input, event).includes('moment'))) return
  const signs = signsById(reminders, event)
  if (!Object.keys(signs).length) return

  const eventId = `${event.kind} ${input.tool_use_id ?? `${Date.now()} ${process.pid}`}`
  const entry = { event: eventId, pid: process.pid, agent: input.agent_id, turn: input.prompt_id, signs }
  const due = logEntry(`${session}.log`, entry, reminders)
  if (reminders.some(({ id, done }) => done && signs[id]?.includes('edit'))) fs.writeFileSync(session + EDITED, '')
  if (due.length) answer(due)
}

/** @returns {Event} */
function eventOf() {
  const name = input.hook_event_name
  const isScripted = process.env.CLAUDE_CODE_ENTRYPOINT === 'sdk-cli'
  const command = input.tool_input?.command
  if (name === 'Stop') return { kind: 'stop', isScripted }
  if (name === 'SessionStart') return { kind: 'compact', isScripted }
  if (name === 'PreToolUse') return { kind: 'try', command, isScripted }
  if (fileIn(input)) return { kind: 'edit', isScripted }
  return { kind: 'ran', command, hasWorked: name === 'PostToolUse', isScripted }
}

/** The setting holds at once, though the hooks leave settings.json only when dream next runs. */
function isOff() {
  const config = fs.existsSync(configFile) ? fs.readFileSync(configFile, 'utf8') : ''
  const value = process.env.DREAM_REMIND || [...config.matchAll(SETTING)].at(-1)?.[1]
  return value?.toLowerCase() === 'off'
}

/** @type {(reminders: Guard[], event: Event) => Record<string, import('./helpers/moments.js').Sign[]>} */
function signsById(reminders, event) {
  const concerned = reminders.map((one) => ({ ...one, signs: signsIn(one, input, event) }))
  const cwd = realPath(input.cwd)
  const waitingForChange = concerned.filter((one) => {
    const isHere = !one.project || topOf(one.project, cwd)
    return one.unlessChanged && isHere && (one.signs.includes('moment') || one.signs.includes('stop'))
  })
  const top = waitingForChange.length ? checkoutOf(cwd) : undefined
  if (top) {
    const changed = changedFiles(top)
    for (const one of waitingForChange) {
      if (changed.some((file) => showsStep(one, file, top) && isFromThisSession(file))) one.signs.push('change')
    }
  }
  return Object.fromEntries(concerned.filter(({ signs }) => signs.length).map(({ id, signs }) => [id, signs]))
}

/**
 * No hook hears of a file that a command or the person has changed, so git is asked for those that are not committed.
 * @type {(top: string) => string[]}
 */
function changedFiles(top) {
  // The module is loaded only here, as most events do not need it.
  const { spawnSync } = createRequire(import.meta.url)('node:child_process')
  const args = ['--no-optional-locks', 'status', '--porcelain', '-z', '--no-renames', '--untracked-files=all']
  /** @type {string} */
  const listed = spawnSync('git', args, { cwd: top, encoding: 'utf8', timeout: GIT_MS }).stdout ?? ''
  const lines = listed.split('\0').filter(Boolean)
  return lines.map((line) => path.join(top, line.slice('XY '.length)))
}

/** @type {(file: string) => boolean} */
function isFromThisSession(file) {
  const startedAt = fs.statSync(input.transcript_path ?? '', { throwIfNoEntry: false })?.birthtimeMs
  const changedAt = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs
  return Boolean(startedAt && changedAt && changedAt >= startedAt)
}

/**
 * Only a denial is read before a call runs. The answer is never `allow`, which would skip the person's permission.
 * @type {(due: Guard[]) => void}
 */
function answer(due) {
  const words = wordsFor(saidOf(due))
  const hookEventName = input.hook_event_name
  const hookSpecificOutput =
    hookEventName === 'PreToolUse'
      ? { hookEventName, permissionDecision: 'deny', permissionDecisionReason: words }
      : { hookEventName, additionalContext: words }
  fs.writeSync(1, JSON.stringify({ hookSpecificOutput }))
}
