// Guards: moments at which Claude is stopped or reminded, with your reason. Each is replayed on your history before you approve it.
// Run: tsx guard.ts add (--command WORDS | --path GLOB | --done) --reason TEXT [--ask | --remind] [--global] [--yes] | list | remove ID
import fs from 'node:fs'
import { approves } from './helpers/approval.ts'
import type { Guard } from './helpers/changes.ts'
import { script, usageError } from './helpers/command.ts'
import { hookGuards, inForce } from './helpers/install/guard-hooks.ts'
import { hooksOff } from './helpers/install/hook-health.ts'
import { commitGuards } from './helpers/journal/commit.ts'
import {
  flawOf,
  isReminder,
  newGuard,
  readGuards,
  replayed,
  type Stop,
  stops,
  targetOf,
} from './helpers/lessons/guards.ts'
import { replayReminder } from './helpers/lessons/replay.ts'
import { storedGlob, storedWords, whenItSpeaks } from './helpers/lessons/targets.ts'
import { tilde } from './helpers/locations.ts'
import { locked } from './helpers/night/frame.ts'
import { inWords } from './helpers/phrases.ts'
import { isNoProject, projectOf } from './helpers/projects/projects.ts'
import type { Run } from './helpers/run.ts'
import { commandLine } from './helpers/shell.ts'
import { activityOf, callsOf, replay } from './helpers/sources/calls.ts'
import { color, count } from './helpers/text/text.ts'

type Wanted = {
  command?: string
  path?: string
  done?: boolean
  edited?: string
  unlessRan?: string
  unlessChanged?: string
  reason?: string
  ask?: boolean
  remind?: boolean
  global?: boolean
}

async function add(run: Run, wanted: Wanted): Promise<object> {
  checkFlags(run, wanted)
  const guard = guardOf(wanted.global ? null : projectToGuard(run), wanted)
  const flaw = flawOf(guard)
  if (flaw) throw usageError(`That cannot be a guard: ${flaw}.`)

  const past = isReminder(guard) ? replayReminder(guard, activityOf(run)) : replay(guard, callsOf(run))
  const subject = isReminder(guard)
    ? `reminder ${color.bold(inWords(whenItSpeaks(guard)))},`
    : `guard on ${color.bold(targetOf(guard))}`
  run.say(`A ${subject} in ${scopeOf(guard)}: ${inWords(replayed(past))}.`)
  for (const example of past.examples) run.say(`  ${example}`)
  const added = await approves(run, 'Add it? [y/N] ')
  if (added) await locked(run, 'guard', () => save(run, guard))
  return { ...asJson(guard, stops(run)), added, replay: past }
}

function checkFlags(run: Run, wanted: Wanted): void {
  const moments = [wanted.command?.trim(), wanted.path?.trim(), wanted.done].filter(Boolean)
  if (moments.length !== 1) throw usageError('Give either --command or --path, or --done.')
  if (!wanted.reason?.trim()) throw usageError('Give the --reason that Claude is to be told.')
  if (wanted.global && run.project) throw usageError('Give either --project or --global.')
  const reminds = wanted.remind || wanted.done
  if (reminds && wanted.ask) throw usageError('A reminder asks nobody. Give either --ask, or --remind or --done.')
  const conditions = [wanted.edited, wanted.unlessRan, wanted.unlessChanged].filter((value) => value !== undefined)
  if (conditions.some((value) => !value.trim())) throw usageError('A condition cannot be empty.')
  if (conditions.length && !reminds)
    throw usageError('Only a reminder takes --edited, --unless-ran or --unless-changed. Add --remind.')
}

function save(run: Run, guard: Guard): void {
  // The hook is written first, so that no guard is listed if settings.json cannot be written.
  const others = readGuards(run).filter(({ id }) => id !== guard.id)
  hookGuards(run, [...others, guard])
  const since = isReminder(guard) ? new Date(run.now()).toISOString() : undefined
  commitGuards(run, [{ ...guard, since }])
  const noun = isReminder(guard) ? 'reminder' : 'guard'
  run.say(`Added ${noun} ${guard.id}. To take it back: ${commandLine('guard', 'remove', guard.id)}`)
  const off = hooksOff(guard.project ?? projectOf(run, '.'))
  if (off) run.warn(off)
  if (!inForce([guard]).length) run.warn('DREAM_REMIND is off, so it stays silent until you change that setting.')
}

/** A folder such as the home folder counts as a project only if the person names it. */
function projectToGuard(run: Run): string {
  const project = projectOf(run, run.project ?? '.')
  const isProject = fs.existsSync(project) && (run.project || !isNoProject(project))
  if (!isProject) throw usageError(`${tilde(project)} is not a project. Give --project PATH, or --global for all.`)
  return project
}

function guardOf(project: string | null, wanted: Wanted): Guard {
  const globOf = (typed?: string): string | undefined => (typed?.trim() ? storedGlob(typed, project) : undefined)
  const wordsOf = (typed?: string): string[] | undefined => (typed?.trim() ? storedWords(typed) : undefined)
  const words = wordsOf(wanted.command)
  return newGuard({
    project,
    words,
    path: words ? undefined : globOf(wanted.path),
    done: wanted.done || undefined,
    edited: globOf(wanted.edited),
    unlessRan: wordsOf(wanted.unlessRan),
    unlessChanged: globOf(wanted.unlessChanged),
    reason: wanted.reason ?? '',
    mode: modeOf(wanted),
  })
}

function modeOf({ ask, remind, done }: Wanted): Guard['mode'] {
  if (remind || done) return 'remind'
  return ask ? 'ask' : 'deny'
}

function list(run: Run): object[] {
  const isInScope = ({ project }: Guard): boolean => !run.project || !project || project === projectOf(run, run.project)
  const guards = readGuards(run).filter(isInScope)
  const allStops = stops(run)
  run.say(guards.map((guard) => show(guard, allStops)).join('\n') || 'No guards.')
  return guards.map((guard) => asJson(guard, allStops))
}

function remove(run: Run, id: string): object {
  const guard = readGuards(run).find((candidate) => candidate.id === id.toLowerCase())
  if (!guard) throw new Error(`There is no guard "${id}". \`${commandLine('guard', 'list')}\` lists them.`)
  const [note] = commitGuards(run, [], [guard])
  if (run.dry) run.say('Dry run: nothing was changed.')
  else run.say(`${inWords(note)}. To take it back: ${commandLine('undo', run.entry.id)}`)
  return asJson(guard, stops(run))
}

const scopeOf = ({ project }: Guard): string => (project ? tilde(project) : 'all projects')
const timesStopped = (guard: Guard, allStops: Stop[]): number => allStops.filter(({ id }) => id === guard.id).length

function show(guard: Guard, allStops: Stop[]): string {
  if (isReminder(guard)) {
    const details = color.dim(`(${scopeOf(guard)}${guard.isAuto ? ', added by dream' : ''})`)
    return `${color.dim(guard.id)} remind ${color.bold(inWords(whenItSpeaks(guard)))} ${details}\n  ${guard.reason}`
  }
  const verb = guard.mode === 'ask' ? 'asked about' : 'stopped'
  const details = color.dim(`(${scopeOf(guard)}, ${verb} ${count(timesStopped(guard, allStops), 'call')})`)
  return `${color.dim(guard.id)} ${guard.mode.padEnd(4)} ${color.bold(targetOf(guard))} ${details}\n  ${guard.reason}`
}

function asJson(guard: Guard, allStops: Stop[]): object {
  return {
    id: guard.id,
    project: guard.project,
    command: guard.words?.join(' ') ?? null,
    path: guard.path ?? null,
    done: guard.done ?? false,
    edited: guard.edited ?? null,
    unlessRan: guard.unlessRan?.join(' ') ?? null,
    unlessChanged: guard.unlessChanged ?? null,
    reason: guard.reason,
    mode: guard.mode,
    lesson: guard.lesson ?? null,
    stopped: timesStopped(guard, allStops),
  }
}

const about = 'add, list or remove ID. A guard stops a command or an edit and tells Claude why, or only reminds it.'
const flags = {
  command: { type: 'string', requiresArg: true, describe: 'A program, then words that its command holds, in order' },
  path: { type: 'string', requiresArg: true, describe: "A glob for Edit and Write, from the project's root" },
  done: { type: 'boolean', describe: 'Remind when Claude has edited files and is about to stop' },
  reason: { type: 'string', requiresArg: true, describe: 'What Claude is told' },
  ask: { type: 'boolean', describe: 'Ask you, instead of refusing' },
  remind: { type: 'boolean', describe: 'Tell Claude once and let it go on, instead of refusing' },
  edited: { type: 'string', requiresArg: true, describe: 'Remind only once Claude has edited a file of this glob' },
  'unless-ran': { type: 'string', requiresArg: true, describe: 'Stay silent if this command ran after the last edit' },
  'unless-changed': { type: 'string', requiresArg: true, describe: 'Stay silent if a file of this glob has changed' },
  global: { type: 'boolean', describe: 'In all projects, not only this one' },
  yes: { type: 'boolean', alias: 'y', describe: 'Approve it' },
} as const
export const command = script(import.meta.url, { about, takes: '[action..]', flags }, (run, args) => {
  const [action = 'list', id, ...more] = args.words
  // Only `remove` takes a second word.
  const extra = action === 'remove' ? more[0] : id
  if (extra) throw usageError(`Unexpected "${extra}". Put several words in quotes.`)
  if (action === 'add')
    return add(run, { ...args, unlessRan: args['unless-ran'], unlessChanged: args['unless-changed'] })
  if (action === 'list') return list(run)
  if (action === 'remove' && id) return locked(run, 'guard', () => remove(run, id))
  throw usageError('Give add, list, or remove with an id.')
})
