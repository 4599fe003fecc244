// The only writer of memory. A change is recorded before it is applied, so it can be finished after a kill, or undone.
// Run: tsx journal.ts [RUN] (lists the runs, or prints one's diff)
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import { createTwoFilesPatch } from 'diff'
import {
  color,
  count,
  hash,
  listDir,
  mode,
  readState,
  readText,
  save,
  saveState,
  say,
  script,
  statePath,
  tilde,
  timeOf,
  warn,
} from './helpers.ts'
import { nameOf, type Place, projectOf } from './projects.ts'
import { rebase } from './rebase.ts'

const KEEP_RUNS = 200
export const OTHERS = 'other writers'

/** `file` is relative to the step's folder. Null is a file that does not exist. */
export type Edit = { file: string; before: string | null; after: string | null }
/** What a run did in one folder. `outside` marks a folder that is not a memory store: that of a CLAUDE.md. */
export type Step = Place & { notes: string[]; edits: Edit[]; outside?: boolean; done?: boolean; undone?: string }
export type Run = { id: string; time: string; label: string; steps: Step[]; undone?: string }
/** A store as dream last left it. `seen` has the hash of each file as the model last saw it. */
export type Snapshot = { files: Record<string, string>; seen: Record<string, string>; tidied?: string; backup?: string }

let current: Run
let others: Run | undefined

export const thisRun = (): Run => current
export const saveRun = (run: Run): void => saveState(`journal/${run.id}.json`, run.steps.length ? run : null)
export const snapshotOf = (dir: string): Snapshot => readState(`stores/${hash(dir)}.json`, { files: {}, seen: {} })
export const updateSnapshot = (dir: string, fields: Partial<Snapshot>): void =>
  saveState(`stores/${hash(dir)}.json`, { ...snapshotOf(dir), dir, ...fields })

const runIds = (): string[] =>
  listDir(statePath('journal')).flatMap((name) => name.match(/^([\d-]+)\.json$/)?.[1] ?? [])
const readRun = (id: string): Run => readState(`journal/${id}.json`, { id, time: '', label: '', steps: [] })
/** Newest first. */
export const history = (limit = KEEP_RUNS): Run[] =>
  runIds()
    .reverse()
    .slice(0, limit)
    .map(readRun)
    .filter(({ time }) => time)

export function findRun(id: string): Run {
  if (!runIds().includes(id)) throw new Error(`There is no run "${id}". \`dream.ts history\` lists them.`)
  return readRun(id)
}

/** Ids are UTC times, raised if need be so that they sort in the order of the runs. */
function newRun(label: string): Run {
  const last = [runIds().at(-1) ?? '', current?.id ?? ''].sort()[1]
  const next = Date.parse(last.replace(/(....)(..)(..)-(..)(..)(..)/, '$1-$2-$3T$4:$5:$6Z')) + 1000 || 0
  const id = new Date(Math.max(Date.now(), next))
    .toISOString()
    .replace(/[-:]|\..*/g, '')
    .replace('T', '-')
  return { id, time: new Date().toISOString(), label, steps: [] }
}

/** Call with the lock held: finishes what a killed run left half done, then starts a run. */
export function begin(label: string): void {
  const { open } = readState('journal/open.json', { open: [] as string[] })
  for (const run of mode.dryRun ? [] : open.map(readRun))
    for (const step of run.steps.filter(({ done }) => !done)) {
      warn(`Finishing run ${run.id}, which was interrupted in ${step.dir}.`)
      for (const { file } of step.edits) removeDrafts(path.join(step.dir, file), Date.parse(run.time))
      finish(run, step)
    }
  if (open.length) saveState('journal/open.json', null)
  for (const id of runIds().slice(0, -KEEP_RUNS)) saveState(`journal/${id}.json`, null)
  current = newRun(label)
  others = undefined
}

/** Records what other writers did. One record covers every store, so that they do not crowd out dream's own runs. */
export function recordOthers(step: Step): void {
  others ??= newRun(OTHERS)
  others.steps.push(step)
  saveRun(others)
}

/** A write that was killed leaves FILE.123456789. One from before the run is the person's own copy. */
export function removeDrafts(file: string, since: number): void {
  for (const name of listDir(path.dirname(file))) {
    const draft = path.join(path.dirname(file), name)
    const isDraft = draft.replace(/\.\d+$/, '/') === `${file}/` && !/\.20\d{6}$/.test(name)
    if (isDraft && fs.statSync(draft).mtimeMs > since - 1000) save(draft, null)
  }
}

/** Applies a step as part of this run. If a file is not as it was read, nothing is written. */
export function commit(step: Step): void {
  const moved = step.edits.find(({ file, before }) => readText(path.join(step.dir, file)) !== before)
  if (moved)
    throw new Error(
      `${path.join(step.dir, moved.file)} changed while dream was working. The change waits for the next run.`,
    )
  if (!step.edits.length) return
  // Text arrives in its new place before it leaves the old one.
  const growth = ({ before, after }: Edit): number =>
    before === null ? 1e9 : after === null ? -1e9 : after.length - before.length
  step.edits.sort((a, b) => growth(b) - growth(a))
  if (!current.steps.length) current.id = newRun('').id
  saveState('journal/open.json', { open: [...readState('journal/open.json', { open: [] }).open, current.id] })
  saveRun({ ...current, steps: [...current.steps, step] })
  current.steps.push(step)
  finish(current, step)
  if (current.steps.every(({ done }) => done)) saveState('journal/open.json', null)
}

/** Goes forward, or if a file cannot be written, back. */
function finish(run: Run, step: Step): void {
  const put = ({ file, before, after }: Edit): void => {
    const now = readText(path.join(step.dir, file))
    const { text, collided } = rebase(before, after, now)
    if (collided) warn(`${path.join(step.dir, file)} was also edited by someone else; their version is kept.`)
    if (text !== now) save(path.join(step.dir, file), text)
  }
  let written = 0
  try {
    for (; written < step.edits.length; written++) put(step.edits[written])
  } catch (error) {
    for (const edit of step.edits.slice(0, written).reverse()) put({ ...edit, before: edit.after, after: edit.before })
    run.steps = run.steps.filter((other) => other !== step)
    saveRun(run)
    throw error
  }
  if (!step.outside) {
    const { files, seen } = snapshotOf(step.dir)
    for (const { file, before, after } of step.edits) {
      if (before === null || seen[file] === hash(before)) seen[file] = hash(after)
      if (after === null) for (const record of [files, seen]) delete record[file]
      else files[file] = after
    }
    updateSnapshot(step.dir, { files, seen })
  }
  step.done = true
  saveRun(run)
}

/** A full copy of a store, once, before dream first writes to it. */
export function backUp({ dir, inRepo, original }: Place & { inRepo: boolean; original: Map<string, string> }): void {
  if (mode.dryRun || snapshotOf(dir).backup !== undefined) return
  const home = !inRepo && path.basename(dir) === 'memory' ? path.dirname(dir) : statePath('backups', hash(dir))
  const backup = original.size ? path.join(home, `memory-backup-${dayjs().format('YYYYMMDD')}`) : ''
  if (inRepo) for (const [name, text] of original) save(path.join(backup, name), text)
  else if (backup)
    fs.cpSync(fs.realpathSync(dir), backup, {
      recursive: true,
      preserveTimestamps: true,
      force: false,
      filter: isCopyable,
    })
  if (backup) say(`Backed up to ${tilde(backup)}`)
  updateSnapshot(dir, { backup })
}

// A linked note is copied as its text, by the snapshot, and never through the link.
const isCopyable = (file: string): boolean => !fs.lstatSync(file).isSymbolicLink()

/** A unified diff. */
export function patch(edits: Edit[]): string {
  const one = ({ file, before, after }: Edit): string => {
    const [from, to] = [before, after].map((text) => (text === null ? '/dev/null' : file))
    const text = createTwoFilesPatch(from, to, before ?? '', after ?? '', undefined, undefined, { context: 2 })
    return text.slice(text.indexOf('---')).replace(/[^\P{Cc}\n\t]/gu, '')
  }
  return edits.map(one).join('')
}

export const colored = (diff: string): string =>
  diff
    .trimEnd()
    .replace(/^(?:(--- |\+\+\+ |@@)|(\+)|-).*/gm, (line, head, plus) =>
      (head ? color.dim : plus ? color.green : color.red)(line),
    )

export const command = script(
  import.meta.url,
  'tsx journal.ts [RUN]\n\nLists the runs that changed memory, newest first, or prints the diff of one.',
  {},
  ({ words: [id], project }) => {
    const inScope = (step: Step): boolean => !project || step.project === projectOf(project)
    const runs = (id ? [findRun(id)] : history()).filter(({ steps }) => steps.some(inScope))
    if (!runs.length) say('No run has changed memory yet.')
    for (const run of runs) {
      const files = count(run.steps.flatMap(({ edits }) => edits).length, 'file')
      say(`${color.bold(run.id)}  ${timeOf(run.time)}  ${run.label}, ${files}${run.undone ? ' (undone)' : ''}`)
      for (const { dir, project, notes, edits, undone } of run.steps.filter(inScope))
        say(
          [
            color.dim(`  ${nameOf({ project, dir })}${undone && !run.undone ? ' (undone)' : ''}`),
            ...notes.map((note) => `    ${note}`),
            ...(id ? [colored(patch(edits))] : []),
          ].join('\n'),
        )
    }
    return runs
  },
)
