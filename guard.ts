// Guards: a command or a path that Claude is stopped at, with your reason. Each is replayed on your history before you approve it.
// Run: tsx guard.ts add (--command WORDS | --path GLOB) --reason TEXT [--ask] [--global] [--yes] | list | remove ID
import fs from 'node:fs'
import path from 'node:path'
import { approves } from './helpers/approval.ts'
import { callsOf, replay } from './helpers/calls.ts'
import type { Guard } from './helpers/changes.ts'
import { script, usageError } from './helpers/command.ts'
import { commitGuards } from './helpers/commit.ts'
import { locked } from './helpers/frame.ts'
import { flawOf, guardOffer, newGuard, readGuards, replayed, stops, targetOf } from './helpers/guards.ts'
import { ledger } from './helpers/ledger.ts'
import { repeatsOf } from './helpers/lessons.ts'
import { expand, tilde } from './helpers/locations.ts'
import { simpleCommands } from './helpers/match.js'
import { within } from './helpers/paths.js'
import { inWords } from './helpers/phrases.ts'
import { isNoProject, projectOf } from './helpers/projects.ts'
import { enqueue, record } from './helpers/queue.ts'
import type { Run } from './helpers/run.ts'
import { commandLine } from './helpers/shell.ts'
import { color, count } from './helpers/text.ts'
import { forReview } from './helpers/waiting.ts'

type Wanted = { command?: string; path?: string; reason?: string; ask?: boolean; global?: boolean }

const listed = (run: Run, guards: Guard[]): object[] => {
  const all = stops(run)
  return guards.map(({ id, project, words, path = null, reason, mode }) => {
    const stopped = all.filter((one) => one.id === id).length
    return { id, project, command: words?.join(' ') ?? null, path, reason, mode, stopped }
  })
}

function guardOf(project: string | null, { command, path: glob, reason = '', ask }: Wanted, lesson?: string): Guard {
  const [words, ...more] = command ? simpleCommands(command) : []
  // A path in the project is kept relative, so that it holds in every worktree. As in .gitignore, /name is at its root.
  const full = !command && glob ? expand(glob.trim()) : undefined
  const inside = full && project && within(project, full) ? `./${path.relative(project, full) || '**'}` : full
  const anchored = inside?.startsWith('/') && !fs.existsSync(`/${inside.split('/')[1]}`) ? `.${inside}` : inside
  const own = anchored?.replace(/^\.\/(?=.*\/.)/, '')
  return newGuard({ project, words: more.length ? [] : words, path: own, reason, mode: ask ? 'ask' : 'deny', lesson })
}

async function add(run: Run, wanted: Wanted): Promise<object> {
  if (!wanted.command?.trim() === !wanted.path?.trim()) throw usageError('Give either --command or --path.')
  if (!wanted.reason?.trim()) throw usageError('Give the --reason that Claude is to be told.')
  if (wanted.global && run.project) throw usageError('Give either --project or --global.')
  const project = wanted.global ? null : projectOf(run, run.project ?? '.')
  if (project && (!fs.existsSync(project) || (!run.project && isNoProject(project))))
    throw usageError(`${tilde(project)} is not a project. Give --project PATH, or --global for all.`)
  const guard = guardOf(project, wanted)
  const flaw = flawOf(guard)
  if (flaw) throw usageError(`That cannot be a guard: ${flaw}.`)
  const past = replay(guard, callsOf(run))
  run.say(
    `A guard on ${color.bold(targetOf(guard))} in ${project ? tilde(project) : 'all projects'}: ${inWords(replayed(past))}.`,
  )
  for (const example of past.examples) run.say(`  ${example}`)
  const added = await approves(run, 'Add it? [y/N] ')
  if (added)
    await locked(run, 'guard', () => {
      commitGuards(run, [guard])
      run.say(`Added guard ${guard.id}. To take it back: ${commandLine('guard', 'remove', guard.id)}`)
    })
  return { ...listed(run, [guard])[0], added, replay: past }
}

function list(run: Run): object[] {
  const guards = readGuards(run).filter(
    ({ project }) => !run.project || !project || project === projectOf(run, run.project),
  )
  const all = stops(run)
  const lines = guards.map((guard) => {
    const { id, project, mode, reason } = guard
    const calls = count(all.filter((one) => one.id === id).length, 'call')
    const where = `${project ? tilde(project) : 'all projects'}, ${mode === 'ask' ? 'asked about' : 'stopped'} ${calls}`
    return `${color.dim(id)} ${mode.padEnd(4)} ${color.bold(targetOf(guard))} ${color.dim(`(${where})`)}\n  ${reason}`
  })
  run.say(lines.join('\n') || 'No guards.')
  return listed(run, guards)
}

function remove(run: Run, id: string): object {
  const guard = readGuards(run).find((one) => one.id === id.toLowerCase())
  if (!guard) throw new Error(`There is no guard "${id}". \`${commandLine('guard', 'list')}\` lists them.`)
  const [note] = commitGuards(run, [], [guard])
  run.say(
    run.dry
      ? 'Dry run: nothing was changed.'
      : `${inWords(note)}. To take it back: ${commandLine('undo', run.entry.id)}`,
  )
  return listed(run, [guard])[0]
}

/** The phase of a night that offers a guard for a rule that was loaded and ignored, and that CLAUDE.md did not cure. */
export function offerGuards(run: Run): void {
  const only = run.project && projectOf(run, run.project)
  const ready = ledger(run).filter(
    (one) => one.needsGuard && one.stop && one.status === 'saved' && (!only || one.project === only),
  )
  const guarded = new Set(readGuards(run).map(({ id }) => id))
  const offers = ready.flatMap((lesson) => {
    const project = lesson.project ?? repeatsOf(lesson)[0].project
    const guard = guardOf(project, { ...lesson.stop, reason: lesson.text }, lesson.id)
    return flawOf(guard) || guarded.has(guard.id) ? [] : { lesson, guard }
  })
  const calls = offers.length ? callsOf(run) : []
  for (const { lesson, guard } of offers) {
    const past = replay(guard, calls)
    // The model named the command. Only the history shows that Claude has run it.
    for (const item of past.calls ? enqueue(run, lesson, [guardOffer(lesson, guard, past, repeatsOf(lesson))]) : [])
      run.say(forReview(item))
  }
  record(
    run,
    ready.map((lesson) => ({ ...lesson, stop: undefined })),
  )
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
  const extra = action === 'remove' ? more[0] : id
  if (extra) throw usageError(`Unexpected "${extra}". Put several words in quotes.`)
  if (action === 'add') return add(run, args)
  if (action === 'list') return list(run)
  if (action === 'remove' && id) return locked(run, 'guard', () => remove(run, id))
  throw usageError('Give add, list, or remove with an id.')
})
