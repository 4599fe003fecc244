// Guards: a command or a path that Claude is stopped at, with your reason. Each is replayed on your history before you approve it.
// Run: tsx guard.ts add (--command WORDS | --path GLOB) --reason TEXT [--ask] [--global] [--yes] | list | remove ID
import fs from 'node:fs'
import { approves } from './helpers/approval.ts'
import type { Guard } from './helpers/changes.ts'
import { script, usageError } from './helpers/command.ts'
import { commitGuards } from './helpers/journal/commit.ts'
import { flawOf, newGuard, readGuards, replayed, type Stop, stops, targetOf } from './helpers/lessons/guards.ts'
import { storedGlob } from './helpers/lessons/targets.ts'
import { tilde } from './helpers/locations.ts'
import { simpleCommands } from './helpers/match.js'
import { locked } from './helpers/night/frame.ts'
import { inWords } from './helpers/phrases.ts'
import { isNoProject, projectOf } from './helpers/projects/projects.ts'
import type { Run } from './helpers/run.ts'
import { commandLine } from './helpers/shell.ts'
import { callsOf, replay } from './helpers/sources/calls.ts'
import { color, count } from './helpers/text/text.ts'

type Wanted = { command?: string; path?: string; reason?: string; ask?: boolean; global?: boolean }

async function add(run: Run, wanted: Wanted): Promise<object> {
  const hasCommand = Boolean(wanted.command?.trim())
  const hasPath = Boolean(wanted.path?.trim())
  if (hasCommand === hasPath) throw usageError('Give either --command or --path.')
  if (!wanted.reason?.trim()) throw usageError('Give the --reason that Claude is to be told.')
  if (wanted.global && run.project) throw usageError('Give either --project or --global.')
  const guard = guardOf(wanted.global ? null : projectToGuard(run), wanted)
  const flaw = flawOf(guard)
  if (flaw) throw usageError(`That cannot be a guard: ${flaw}.`)

  const past = replay(guard, callsOf(run))
  run.say(`A guard on ${color.bold(targetOf(guard))} in ${scopeOf(guard)}: ${inWords(replayed(past))}.`)
  for (const example of past.examples) run.say(`  ${example}`)
  const added = await approves(run, 'Add it? [y/N] ')
  if (added) {
    await locked(run, 'guard', () => {
      commitGuards(run, [guard])
      run.say(`Added guard ${guard.id}. To take it back: ${commandLine('guard', 'remove', guard.id)}`)
    })
  }
  return { ...asJson(guard, stops(run)), added, replay: past }
}

/** A folder such as the home folder counts as a project only if the person names it. */
function projectToGuard(run: Run): string {
  const project = projectOf(run, run.project ?? '.')
  const isProject = fs.existsSync(project) && (run.project || !isNoProject(project))
  if (!isProject) throw usageError(`${tilde(project)} is not a project. Give --project PATH, or --global for all.`)
  return project
}

function guardOf(project: string | null, wanted: Wanted, lesson?: string): Guard {
  const commands = wanted.command ? simpleCommands(wanted.command) : []
  // A line of several commands gets no words, for which `flawOf` then refuses it.
  const words = commands.length > 1 ? [] : commands[0]
  const glob = wanted.path && !wanted.command ? storedGlob(wanted.path, project) : undefined
  const mode = wanted.ask ? 'ask' : 'deny'
  return newGuard({ project, words, path: glob, reason: wanted.reason ?? '', mode, lesson })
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
  const verb = guard.mode === 'ask' ? 'asked about' : 'stopped'
  const details = color.dim(`(${scopeOf(guard)}, ${verb} ${count(timesStopped(guard, allStops), 'call')})`)
  return `${color.dim(guard.id)} ${guard.mode.padEnd(4)} ${color.bold(targetOf(guard))} ${details}\n  ${guard.reason}`
}

function asJson(guard: Guard, allStops: Stop[]): object {
  const { id, project, words, path = null, reason, mode } = guard
  const command = words?.join(' ') ?? null
  return { id, project, command, path, reason, mode, stopped: timesStopped(guard, allStops) }
}

const about = 'add, list or remove ID. A guard stops a command or an edit before it happens, and tells Claude why.'
const flags = {
  command: { type: 'string', requiresArg: true, describe: 'A program, then words that its command holds, in order' },
  path: { type: 'string', requiresArg: true, describe: "A glob for Edit and Write, from the project's root" },
  reason: { type: 'string', requiresArg: true, describe: 'What Claude is told' },
  ask: { type: 'boolean', describe: 'Ask you, instead of refusing' },
  global: { type: 'boolean', describe: 'In all projects, not only this one' },
  yes: { type: 'boolean', alias: 'y', describe: 'Approve it' },
} as const
export const command = script(import.meta.url, { about, takes: '[action..]', flags }, (run, args) => {
  const [action = 'list', id, ...more] = args.words
  // Only `remove` takes a second word.
  const extra = action === 'remove' ? more[0] : id
  if (extra) throw usageError(`Unexpected "${extra}". Put several words in quotes.`)
  if (action === 'add') return add(run, args)
  if (action === 'list') return list(run)
  if (action === 'remove' && id) return locked(run, 'guard', () => remove(run, id))
  throw usageError('Give add, list, or remove with an id.')
})
