// The only writer of memory, with its lessons. A change is recorded before it is applied, so it can be finished after a kill, or undone.
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import { createTwoFilesPatch } from 'diff'
import { type Applied, type Plan, plan, replaced } from './edit.ts'
import { guardStep, guardsPath, targetOf } from './guards.ts'
import { ruleStep, says } from './instructions.ts'
import { type Item, ledger, saveLessons } from './ledger.ts'
import {
  type Guard,
  isFact,
  isLive,
  isOpen,
  joined,
  type Lesson,
  moved,
  newLesson,
  quotesAlone,
  saysSame,
  type Transition,
} from './lessons.ts'
import { isPointer } from './markdown.ts'
import { moveSteps } from './moves.ts'
import { inWords, many, type Phrase, part, phrase, reasonOf } from './phrases.ts'
import { moves, oneName, relocated } from './projects.ts'
import { allItems, idOf, record, refresh, settle } from './queue.ts'
import { MAX_TEXT_CHARS } from './quotes.ts'
import { rebase } from './rebase.ts'
import { redact } from './redact.ts'
import { type Edit, type JournalEntry, type Run, type Step, unlessUnreadable } from './run.ts'
import { parseSettings, readClaudeSettings } from './settings-json.ts'
import { commandLine } from './shell.ts'
import { listDir, type Place, statePath, tilde } from './state.ts'
import { factsIn, INDEX, isArchive, readStore, type Store } from './store.ts'
import { bare, color, EPOCH, gist, hash, linesOf } from './text.ts'

const KEEP_RUNS = 200
export const OTHERS = 'other writers'

/** A store as dream last left it. `seen` has the hash of each file as the model last saw it, and `until` its next deadline. */
type Snapshot = {
  files: Record<string, string>
  seen: Record<string, string>
  tidied?: string
  until?: string
  backup?: string
}

export const saveEntry = (run: Run, entry: JournalEntry): void =>
  run.saveState(`journal/${entry.id}.json`, entry.steps.length ? entry : null)
// Beside the journal, since it holds memory unmasked. Format 1 kept it in stores/.
const snapshotFiles = (dir: string): string[] => [`journal/stores/${hash(dir)}.json`, `stores/${hash(dir)}.json`]

export function snapshotOf(run: Run, dir: string): Snapshot {
  const [own, old] = snapshotFiles(dir)
  const snapshot = run.readState<Snapshot & { version?: number }>(own, { files: {}, seen: {} })
  return snapshot.version ? snapshot : run.readState(old, snapshot)
}

export function updateSnapshot(run: Run, dir: string, fields: Partial<Snapshot>): void {
  const [own, old] = snapshotFiles(dir)
  run.saveState(own, { ...snapshotOf(run, dir), dir, ...fields })
  run.saveState(old, null)
}

const entryIds = (): string[] =>
  listDir(statePath('journal')).flatMap((name) => name.match(/^([\d-]+)\.json$/)?.[1] ?? [])

/** A run from before a project moved is read as if it had happened in the new place. */
function readEntry(run: Run, id: string): JournalEntry {
  const entry = run.readState<JournalEntry>(`journal/${id}.json`, { id, time: '', label: '', steps: [] })
  return moves(run).reduce((now, move) => (now.id < move.run ? relocated(now, move) : now), entry)
}

/** Newest first, and none from before the day `since`. */
export const history = (run: Run, limit = KEEP_RUNS, since = EPOCH): JournalEntry[] =>
  entryIds()
    .filter((id) => id >= since.replaceAll('-', ''))
    .reverse()
    .slice(0, limit)
    .map((id) => readEntry(run, id))
    .filter(({ time }) => time)

export function findEntry(run: Run, id: string): JournalEntry {
  if (!entryIds().includes(id)) throw new Error(`There is no run "${id}". \`${commandLine('history')}\` lists them.`)
  return readEntry(run, id)
}

/** What a step did to the ledger. One of format 1 lists no lessons, but they name their run. */
export const transitionsOf = (run: Run, id: string, { dir, lessons }: Step): Transition[] =>
  lessons ?? ledger(run).flatMap((after) => (after.run === id && after.dir === dir ? { after } : []))

/** Ids are UTC times, raised if need be so that they sort in the order of the runs. */
function newEntry(run: Run, label: string): JournalEntry {
  const last = [entryIds().at(-1) ?? '', run.entry.id].sort()[1]
  const next = Date.parse(last.replace(/(....)(..)(..)-(..)(..)(..)/, '$1-$2-$3T$4:$5:$6Z')) + 1000 || 0
  const id = new Date(Math.max(run.now(), next))
    .toISOString()
    .replace(/[-:]|\..*/g, '')
    .replace('T', '-')
  return { id, time: run.time(), day: run.day, label, steps: [] }
}

/** Call with the lock held: finishes what a killed run left half done, then starts a run. */
export function begin(run: Run, label: string): void {
  const { open } = run.readState('journal/open.json', { open: [] as string[] })
  for (const entry of run.dry ? [] : open.map((id) => readEntry(run, id)))
    for (const step of entry.steps.filter(({ done }) => !done)) {
      run.warn(`Finishing run ${entry.id}, which was interrupted in ${step.dir}.`)
      for (const { file } of step.edits) removeDrafts(run, path.join(step.dir, file), Date.parse(entry.time))
      finish(run, entry, step)
    }
  if (open.length) run.saveState('journal/open.json', null)
  for (const id of entryIds().slice(0, -KEEP_RUNS)) run.saveState(`journal/${id}.json`, null)
  run.entry = newEntry(run, label)
  run.others = undefined
}

/** Records what other writers did. One record covers every store, so that they do not crowd out dream's own runs. */
function recordOthers(run: Run, step: Step): void {
  run.others ??= newEntry(run, OTHERS)
  run.others.steps.push(step)
  saveEntry(run, run.others)
}

/** A write that was killed leaves FILE.123456789. One from before the run is the person's own copy. */
export function removeDrafts(run: Run, file: string, since: number): void {
  for (const name of listDir(path.dirname(file))) {
    const draft = path.join(path.dirname(file), name)
    const isDraft = draft.replace(/\.\d+$/, '/') === `${file}/` && !/\.20\d{6}$/.test(name)
    if (isDraft && fs.statSync(draft).mtimeMs > since - 1000) run.save(draft, null)
  }
}

/** Applies a step as part of this run. If a file is not as it was read, nothing is written. */
export function commit(run: Run, step: Step): void {
  const moved = step.edits.find(({ file, before }) => run.read(path.join(step.dir, file)) !== before)
  if (moved)
    throw new Error(
      `${path.join(step.dir, moved.file)} changed while dream was working. The change waits for the next run.`,
    )
  if (!step.edits.length) return void record(run, step.lessons?.map(({ after }) => after) ?? [])
  // Text arrives in its new place before it leaves the old one.
  const growth = ({ before, after }: Edit): number =>
    before === null ? 1e9 : after === null ? -1e9 : after.length - before.length
  step.edits.sort((a, b) => growth(b) - growth(a))
  if (!run.entry.steps.length) run.entry.id = newEntry(run, '').id
  run.saveState('journal/open.json', { open: [...run.readState('journal/open.json', { open: [] }).open, run.entry.id] })
  saveEntry(run, { ...run.entry, steps: [...run.entry.steps, step] })
  run.entry.steps.push(step)
  const before = allItems(run)
  finish(run, run.entry, step)
  if (run.entry.steps.every(({ done }) => done)) run.saveState('journal/open.json', null)
  if (step.lessons?.length) refresh(run, before)
}

/** Goes forward, or if a file cannot be written, back. */
function finish(run: Run, entry: JournalEntry, step: Step): void {
  const put = ({ file, before, after }: Edit): void => {
    const now = run.read(path.join(step.dir, file))
    const { text, collided } = rebase(before, after, now)
    if (collided) run.warn(`${path.join(step.dir, file)} was also edited by someone else; their version is kept.`)
    if (text !== now) run.save(path.join(step.dir, file), text)
  }
  let written = 0
  try {
    for (; written < step.edits.length; written++) put(step.edits[written])
  } catch (error) {
    for (const edit of step.edits.slice(0, written).reverse()) put({ ...edit, before: edit.after, after: edit.before })
    entry.steps = entry.steps.filter((other) => other !== step)
    saveEntry(run, entry)
    throw error
  }
  if (!step.outside) {
    const { files, seen } = snapshotOf(run, step.dir)
    for (const { file, before, after } of step.edits) {
      if (before === null || seen[file] === hash(before)) seen[file] = hash(after)
      if (after === null) for (const record of [files, seen]) delete record[file]
      else files[file] = after
    }
    updateSnapshot(run, step.dir, { files, seen })
  }
  saveLessons(run, step.lessons?.map(({ after }) => ({ ...after, run: entry.id })) ?? [])
  step.done = true
  saveEntry(run, entry)
}

/** Returns what was done. The frame then brings the hooks up to date. */
export function commitGuards(run: Run, added: Guard[], removed: Guard[] = []): Phrase[] {
  if (added.length) parseSettings(readClaudeSettings()) // A guard that could get no hook is refused.
  // Undo takes lines out of a file, but a file that its run made only whole.
  if (run.read(guardsPath()) === null) run.save(guardsPath(), '')
  const step = guardStep(run, added, removed)
  commit(run, step)
  return step.notes
}

/** A full copy of a store, once, before dream first writes to it. */
export function backUp(
  run: Run,
  { dir, inRepo, original }: Place & { inRepo: boolean; original: Map<string, string> },
): void {
  if (run.dry || snapshotOf(run, dir).backup !== undefined) return
  const home = !inRepo && path.basename(dir) === 'memory' ? path.dirname(dir) : statePath('backups', hash(dir))
  const backup = original.size ? path.join(home, `memory-backup-${dayjs(run.now()).format('YYYYMMDD')}`) : ''
  if (inRepo) for (const [name, text] of original) run.save(path.join(backup, name), text)
  else if (backup)
    fs.cpSync(fs.realpathSync(dir), backup, {
      recursive: true,
      preserveTimestamps: true,
      force: false,
      filter: isCopyable,
    })
  if (backup) run.say(`Backed up to ${tilde(backup)}`)
  updateSnapshot(run, dir, { backup })
}

// A linked note is copied as its text, by the snapshot, and never through the link.
const isCopyable = (file: string): boolean => !fs.lstatSync(file).isSymbolicLink()

/** A unified diff. Secrets are masked first, since a hunk may show a value without its label. */
export function patch(edits: Edit[]): string {
  const one = ({ file, before, after }: Edit): string => {
    const [from, to] = [before, after].map((text) => (text === null ? '/dev/null' : file))
    const text = createTwoFilesPatch(from, to, redact(before ?? ''), redact(after ?? ''), undefined, undefined, {
      context: 2,
    })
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

/** Returns what was done, a line each. */
export function write(run: Run, { store, applied, edits, moved: fitted }: Plan): Phrase[] {
  const { dir, project } = store
  const notes = edits.length ? [...applied.map(({ note }) => note).filter(Boolean), ...fitted] : []
  if (edits.length) {
    notice(run, store)
    backUp(run, store)
  }
  commit(run, { dir, project, notes, edits, lessons: transitions(run, store, applied) })
  settle(
    run,
    applied.flatMap(({ change }) => (change.lesson ? [] : ((change as Item).id ?? idOf(dir, change)))),
  )
  return notes
}

/** What a plan does to the ledger: its lessons are saved, and those that memory no longer holds are superseded. */
function transitions(run: Run, store: Store, applied: Applied[]): Transition[] {
  const all = applied.length ? ledger(run).filter(({ dir }) => dir === store.dir) : []
  const time = run.time()
  const saved = new Date(Math.min(run.now(), dayjs(run.day).endOf('day').valueOf())).toISOString()
  const changed = new Map<string, Lesson>()
  const isHeld = holding(run, store)
  const ops = applied.map(({ change }) => change.op)

  for (const one of all.filter(({ status }) => status === 'saved')) {
    const text = replaced(
      one.text,
      ops.flatMap((op) => (op.op === 'replace' && op.file === one.file ? op.pairs : [])),
    )
    if (text !== one.text && isHeld({ ...one, text })) changed.set(one.id, { ...one, text })
    else if (!isHeld(one)) changed.set(one.id, moved(one, 'superseded', time))
  }
  for (const op of ops.filter((one) => one.op === 'forget')) {
    const lines = op.isWhole ? factsIn(store.original.get(op.file) ?? '').map(({ raw }) => raw) : [op.line]
    const own = all.filter((one) => isLive(one) && lines.some((line) => says(line, one.text)))
    for (const one of all)
      if (isOpen(one) && own.some(({ id }) => id === one.extends)) changed.set(one.id, moved(one, 'superseded', time))
    for (const one of own.length ? own : [newLesson(store, redact(bare(op.line)), time, { file: op.file })])
      changed.set(one.id, moved(one, 'rejected', time, op.why ?? 'forgotten'))
  }
  for (const { change, file, op } of applied.filter(({ change }) => isFact(change))) {
    const { text, kind = 'fact' } = change
    const own = all.filter(
      (one) => one.id === change.lesson || (saysSame(one, change) && (!one.file || one.file === file || !isLive(one))),
    )
    const heir =
      all.find((one) => one.id === change.extends && one.status === 'saved') ??
      own.find((one) => one.status === 'saved') ??
      own.find(({ id }) => id === change.lesson) ??
      own[0]
    for (const one of own.filter(isOpen)) changed.set(one.id, moved(one, 'superseded', time))
    const lesson = moved(heir ?? newLesson(store, text, time, { kind }), 'saved', time)
    const evidence = joined(...[lesson, ...own].map(quotesAlone))
    // A wording that is only put back has replaced nothing new.
    const old =
      op === 'supersede' && change.op.op === 'supersede' && change.evidence.length ? change.op.old : lesson.replaced
    const kept = heir?.status === 'saved' ? { run: heir.run, due: heir.due } : { saved, cause: undefined }
    changed.set(lesson.id, {
      ...lesson,
      ...kept,
      text,
      file,
      evidence,
      op: undefined,
      doubt: undefined,
      extends: undefined,
      isOld: undefined,
      replaced: old === text ? undefined : old,
    })
  }
  return [...changed.values()].map((after) => ({ before: all.find(({ id }) => id === after.id), after }))
}

/** Tells whether a saved lesson still stands as a whole line or sentence. A pointer only repeats its note. */
export function holding(run: Run, store: Store, files = store.files): (lesson: Lesson) => boolean {
  const cache = new Map<string, string[] | undefined>()
  /** Undefined for a file that cannot be read, which has lost nothing. */
  function linesIn(file: string): string[] | undefined {
    if (cache.has(file)) return cache.get(file)
    const isUnread = store.readOnly.has(file) && !files.has(file)
    const text = path.isAbsolute(file) ? unlessUnreadable(run, file) : isUnread ? undefined : (files.get(file) ?? '')
    return cache.set(file, text === undefined ? text : factsIn(text).map((line) => gist(redact(line.text)))).get(file)
  }
  const others = [...files.keys()].filter((name) => name !== INDEX && !isArchive(name))
  return ({ file = INDEX, text }) => {
    // "Use npm" does not stand in "Use npm only in CI".
    const [wanted, mayLead] = [gist(text), /[.。]$/.test(text) || text.length >= MAX_TEXT_CHARS]
    const says = (line: string): boolean => line === wanted || line.indexOf(wanted) >= (mayLead ? 0 : 1)
    return (linesIn(file)?.some(says) ?? true) || others.some((name) => linesIn(name)?.some(says))
  }
}

/** What accepting an item would do now, or why it cannot be done. */
export function diffOf(run: Run, item: Item): string {
  try {
    if (item.op.op === 'claude-md' || item.op.op === 'amend') return patch(ruleStep(run, item, item.op).edits)
    if (item.op.op === 'move') return patch(moveSteps(run, item.op).flatMap(({ edits }) => edits))
    if (item.op.op === 'guard')
      return patch([
        { file: 'guards', before: null, after: `${item.op.guard.mode} ${targetOf(item.op.guard)}: ${item.text}\n` },
      ])
    const { unfit, edits } = plan(run, readStore(run, item), [item], true)
    return unfit.has(item) ? run.show(unfit.get(item)) : patch(edits) || run.t`Memory says this already.`
  } catch (error) {
    return run.show(reasonOf(error))
  }
}

// Enough of a deleted note for the model to know it again.
const LINES_KEPT_OUT = 3

export function lostLines({ before, after }: Edit): string[] {
  const left = new Set(linesOf(after ?? '').map((line) => line.trim()))
  return linesOf(before ?? '').filter((line) => line.trim() && !left.has(line.trim()))
}

export const lossLine = ({ dir }: Place, loss: Phrase): string =>
  `Another writer: ${inWords(loss)}. \`${commandLine('restore', tilde(path.join(dir, String(part(loss).parts[0]))))}\` brings it back.`

/** Compares a store with how dream left it. What is missing is journalled, and is not learned again from old words. */
export function notice(run: Run, store: Store): Phrase[] {
  const { dir, project, original, readOnly } = store
  const { files } = snapshotOf(run, dir)
  const changed = Object.keys(files).filter(
    (file) => files[file] !== original.get(file) && !(readOnly.has(file) && !original.has(file)),
  )
  const all = changed.map((file) => ({ file, before: files[file], after: original.get(file) ?? null }))
  const edits = all.filter((edit) => lostLines(edit).length)
  const notes = edits.map((edit) =>
    edit.after === null
      ? phrase`${edit.file} was deleted`
      : phrase`${edit.file} lost ${many(lostLines(edit).length, 'line')}`,
  )
  if (edits.length) {
    const present = new Set([...original.values()].flatMap((text) => factsIn(text).map((line) => gist(line.text))))
    const known = ledger(run).filter((one) => one.dir === dir && one.saved)
    const isHeld = holding(run, store, original)
    const lessons = edits.flatMap(({ file, before }) => {
      // Words typed after the removal are a change of mind, so it is dated as closely as the disk allows.
      const stat = [path.join(dir, file), dir].map((name) => fs.statSync(name, { throwIfNoEntry: false })).find(Boolean)
      const time = stat?.mtime.toISOString() ?? run.time()
      const lost = factsIn(before).filter(
        ({ text }) => !present.has(gist(text)) && !(file === INDEX && isPointer(text)),
      )
      const texts = lost.map(({ text }) => redact(bare(text)).slice(0, MAX_TEXT_CHARS))
      const ours = known.filter(
        (one) => one.status !== 'rejected' && texts.some((text) => gist(text).includes(gist(one.text))) && !isHeld(one),
      )
      const others = texts.slice(0, LINES_KEPT_OUT).filter((text) => !known.some((one) => saysSame(one, { text })))
      return [
        ...ours.map((before) => ({ before, after: moved(before, 'rejected', time, 'deleted') })),
        ...others.map((text) => ({
          after: newLesson(store, text, time, { status: 'rejected', why: 'deleted', file }),
        })),
      ]
    })
    record(
      run,
      lessons.map(({ after }) => after),
    )
    recordOthers(run, { dir, project, notes, edits, lessons, done: true })
  }
  if (changed.length || [...original.keys()].some((file) => !(file in files)))
    updateSnapshot(run, dir, { files: Object.fromEntries(original) })
  return notes
}

const consent = (run: Run): { all: boolean; dirs: string[] } => run.readState('consent.json', { all: false, dirs: [] })

/** Consent follows a store that has moved. */
export function hasAgreed(run: Run, dir: string): boolean {
  const { all, dirs } = consent(run)
  const followed = [...dirs]
  for (const { from, to } of moves(run)) if (followed.includes(from.dir)) followed.push(to.dir)
  return all || followed.some((one) => oneName(one) === dir)
}

/** Whether the person named this project when they agreed. */
export const isInvited = (run: Run, project: string): boolean => consent(run).dirs.includes(project)

/** With no folder, it covers every store, future ones too. */
export function agree(run: Run, dir?: string): void {
  const { all, dirs } = consent(run)
  if (dir ? !dirs.includes(dir) : !all)
    run.saveState('consent.json', { all: all || !dir, dirs: dir ? [...dirs, dir] : dirs })
}
