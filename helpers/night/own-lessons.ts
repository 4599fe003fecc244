// What `lessons add`, `lessons edit` and `lessons move` do. Each is one run of the journal, and calls no model.

import path from 'node:path'
import { approves } from '../approval.ts'
import { realPath } from '../disk.ts'
import { colored } from '../journal/diffs.ts'
import { absorbedBy, giveCopiesBack } from '../journal/everywhere.ts'
import { followRuleFiles } from '../journal/hand-edits.ts'
import { BY_HAND } from '../journal/journal.ts'
import { notice } from '../journal/other-writers.ts'
import { commitTogether, diffOfSteps, type Placing, placing, rewording } from '../journal/placing.ts'
import { isChange, isForAll, isLive, isOpen, isSaved, joined, type Lesson, newLesson, saysSame } from '../lesson.ts'
import { spotsOf } from '../lessons/find-line.ts'
import { ledger, lessonById } from '../lessons/ledger.ts'
import { oneLesson } from '../lessons/named.ts'
import { checkedText, ownQuote, refusal } from '../lessons/own-words.ts'
import { checkoutHere, holds, pathInCheckout, placeOf, recordedRuleFile, type Whereabouts } from '../lessons/place.ts'
import { claudePath, expand, tilde } from '../locations.ts'
import { allStores } from '../memory/read-store.ts'
import { projectHere, type Target, targetFor } from '../memory/target.ts'
import { within } from '../paths.js'
import { type DestinationName, destination, placeOfFile } from '../projects/destinations.ts'
import { instructionFiles } from '../projects/instructions.ts'
import { memoryDir } from '../projects/memory-dir.ts'
import { nameOf, projectOf, rememberProjects } from '../projects/projects.ts'
import { newRun, type Run } from '../run.ts'
import { commandLine, gitIn } from '../shell.ts'
import { isGenerated } from '../text/generated.ts'
import { hasSubItems, isInCode } from '../text/statements.ts'
import { locked } from './frame.ts'

/** `run` is what `undo` takes. It is null, and `written` false, if nothing was changed. */
export type Done = { id: string | null; text: string; written: boolean; run: string | null } & Whereabouts

/** A lesson that is saved already stays where it is, or with `to` is moved. */
export function addLesson(run: Run, given: string, to?: DestinationName, paths?: string): Promise<Done> | Done {
  const text = checkedText(given)
  const project = projectHere(run)
  const trial = rehearsal(run)
  const saved = knownLesson(trial, text, project)
  const file = saved && placeOf(trial, saved).file
  if (saved && file && to) return moveLesson(run, saved.id, to, paths)
  if (saved && file && holds(trial, file, saved)) return unchanged(run, saved)

  return locked(run, BY_HAND, () => {
    noticeHandEdits(run)
    const known = knownLesson(run, text, project)
    const lesson = known && isSaved(known) ? known : addedLesson(run, text, project, known)
    const target = targetFor(run, lesson, to ?? 'memory', paths)
    // Claude may have it from someone else's line, which other projects and other agents do not read.
    const reachesMore = target.row.isForAll || target.row.mayNotLoad
    const [copy] = reachesMore ? [] : copiesLoaded(run, lesson, target, { withScoped: false })
    if (copy) {
      run.say(`${tilde(copy)} says that already, so nothing was added.`)
      return { id: null, text, place: placeOfFile(copy), file: copy, written: false, run: null }
    }
    const planned = placing(run, { ...lesson, isPlaced: to ? true : undefined }, target)
    return carryOut(run, planned, 'Saved', target, Boolean(run.dry || target.file))
  })
}

/** The record of these words that holds in the project, if there is one. A saved one comes first. */
function knownLesson(run: Run, text: string, project: string | null): Lesson | undefined {
  const isHere = (one: Lesson): boolean => (isForAll(one) ? isSaved(one) : project !== null && one.project === project)
  const same = ledger(run).filter((one) => isHere(one) && saysSame(one, { text }) && one.status !== 'superseded')
  return same.find(isSaved) ?? same.at(-1)
}

/** A lesson that was watched, waiting or turned down keeps its id and its quotes. */
function addedLesson(run: Run, text: string, project: string | null, known?: Lesson): Lesson {
  if (known) checkStandsAlone(known)
  const time = run.time()
  const dir = known?.dir ?? (project && memoryDir(run, project)) ?? claudePath()
  const evidence = joined(known?.evidence ?? [], [ownQuote(text, time, project ?? projectOf(run, '.'))])
  const lesson = newLesson({ dir, project }, text, time, { evidence, explicit: true, isVerbatim: true })
  if (!known) return lesson
  return {
    ...lesson,
    id: known.id,
    kind: known.kind,
    remind: known.remind,
    needsGoAhead: known.needsGoAhead,
    stop: known.stop,
  }
}

/** With no `given` text, the person's editor is opened on the lesson. */
export function editLesson(run: Run, words: string, given: string | ((old: string) => string)): Promise<Done> | Done {
  // The editor may stay open for long, so the lock is taken only afterwards.
  const { id, text: old } = liveLesson(rehearsal(run), words)
  const text = checkedText(typeof given === 'string' ? given : given(old))
  return locked(run, BY_HAND, () => {
    noticeHandEdits(run)
    return carryOut(run, rewording(run, liveLesson(run, id), text), 'Reworded')
  })
}

/** Shows the diff, and writes it once the person has approved. */
export async function moveLesson(run: Run, words: string, to: DestinationName, paths?: string): Promise<Done> {
  const trial = rehearsal(run)
  const lesson = liveLesson(trial, words)
  const shown = moving(trial, lesson, to, paths)
  if (!shown.steps.length) return unchanged(run, lesson)
  const diff = diffOfSteps(shown.steps)
  run.say(`${colored(diff)}\n\nIt would then reach ${destination(to).reaches}.`)
  const leavesOtherProjects = isForAll(lesson) && !isForAll(shown.lesson)
  const otherHolders = leavesOtherProjects ? absorbedBy(trial, shown.lesson) : []
  for (const copy of otherHolders) run.say(`${nameOf(copy)} had it before, and gets it back.`)
  if (!(await approves(run, 'Move it? [y/N] '))) return result(run, lesson, false)
  return locked(run, BY_HAND, () => {
    noticeHandEdits(run)
    const planned = moving(run, liveLesson(run, lesson.id), to, paths)
    if (diffOfSteps(planned.steps) !== diff) throw refusal('a file changed after the diff was shown. Run this again')
    const done = carryOut(run, planned, 'Moved', planned.target, false)
    if (leavesOtherProjects) giveCopiesBack(run, planned.lesson)
    return done
  })
}

function moving(run: Run, lesson: Lesson, to: DestinationName, paths?: string): Placing & { target: Target } {
  checkStandsAlone(lesson)
  const target = targetFor(run, lesson, to, paths)
  if (lesson.until && target.file)
    throw refusal(`it holds until ${lesson.until}, and only memory drops a lesson on its day`)
  return { ...asOnlyCopy(run, lesson, target), target }
}

/** Plans a move that also takes out the copies which Claude loads from other instruction files. */
export function asOnlyCopy(run: Run, lesson: Lesson, target: Target): Placing {
  // A file outside the checkout is also loaded in other projects, which would lose the rule.
  const isReplaced = (file: string): boolean =>
    placeOfFile(file) === 'everywhere' ? Boolean(target.row.isForAll) : within(target.top ?? claudePath(), file)
  const copies = copiesLoaded(run, lesson, target).filter(
    (file) => isReplaced(file) && !isGenerated(run.read(file) ?? ''),
  )
  return placing(run, { ...lesson, isPlaced: true }, target, copies)
}

/**
 * The instruction files, other than the target's, that load in its checkout and have just the lesson as a rule.
 * `withScoped` counts the files that load only for some paths.
 */
function copiesLoaded(run: Run, lesson: Lesson, { top, file = '/' }: Target, { withScoped = true } = {}): string[] {
  const files = [...instructionFiles(run, top ?? claudePath(), withScoped)]
  function hasCopy(content: string): boolean {
    const rules = spotsOf(content, lesson).filter((spot) => spot.isWhole && !isInCode(content, spot))
    return rules.length > 0 && !rules.some((spot) => hasSubItems(content, spot))
  }
  const holders = files.filter(([, content]) => hasCopy(content))
  return holders.map(([name]) => expand(name)).filter((name) => realPath(name) !== realPath(file))
}

/** A lesson that is to take the place of another must do so first, or the other would stay beside it. */
function checkStandsAlone(lesson: Lesson): void {
  const replaces = isChange(lesson) || (lesson.op?.op === 'claude-md' && lesson.op.old)
  if (!isOpen(lesson) || !replaces) return
  throw refusal(
    `that lesson waits to replace another. Accept it first: \`${commandLine('promote', '--accept', lesson.id)}\``,
  )
}

function liveLesson(run: Run, words: string): Lesson {
  const lesson = oneLesson(run, words)
  const heir = lesson.movedTo && !isLive(lesson) && lessonById(run, lesson.movedTo)
  if (heir) return liveLesson(run, heir.id)
  if (isLive(lesson)) return lesson
  const remedy = commandLine('lessons', 'add', lesson.text)
  throw refusal(`that lesson was ${lesson.why ?? lesson.status}. To save it again: \`${remedy}\``)
}

/** The ledger must know of hand edits first, since the person may be naming a lesson by its new wording. */
export function noticeHandEdits(run: Run): void {
  for (const store of allStores(run)) notice(run, store)
}

/** A silent dry run that knows of hand edits. It needs no lock, so a command can look before it asks the person. */
export function rehearsal(run: Run): Run {
  const silent = (): void => {}
  const world = { disk: { read: run.read, save: run.save }, now: run.now, print: silent, printError: silent }
  const trial = newRun({ dry: true, project: run.project }, world)
  followRuleFiles(trial)
  noticeHandEdits(trial)
  return trial
}

function carryOut(run: Run, { lesson, steps }: Placing, verb: string, target?: Target, showsDiff = true): Done {
  if (!steps.length) return unchanged(run, lesson)
  const before = lessonById(run, lesson.id)
  if (lesson.project) rememberProjects(run, { [lesson.project]: lesson.project })
  commitTogether(run, steps)
  const diff = showsDiff && diffOfSteps(steps)
  if (diff) run.say(`${colored(diff)}\n`)
  if (run.dry) {
    run.say('Dry run: nothing was changed.')
    return result(run, lesson, false)
  }
  run.say(`${verb}: ${whereItIs(run, lesson)}. To take it back: ${commandLine('undo', run.entry.id)}`)
  if (target) advise(run, lesson, target)
  if (target && before) adviseOnOtherCheckouts(run, before, lesson)
  return result(run, lesson, true)
}

/** Says what is left for the person to know or do. */
function advise(run: Run, lesson: Lesson, target: Target): void {
  const { file, top, row, isInMemory } = target
  if (file && isInMemory) run.say(`Claude does not load ${path.basename(file)} here, so memory has the lesson too.`)
  if (file && top && row.isShared) {
    const name = path.relative(top, file)
    const ignored = gitIn(top)(['check-ignore', '--', name])
    if (ignored?.length) run.warn(`Git ignores ${name}. Nobody else gets it until you add it with \`git add -f\`.`)
    else if (ignored) run.say(`Commit ${name} to share it.`)
  }
  for (const copy of copiesLoaded(run, lesson, target)) run.warn(`Claude also reads a copy in ${tilde(copy)}.`)
}

/** git has its own copies of a shared file, in other branches and checkouts. dream changes none of those. */
export function adviseOnOtherCheckouts(run: Run, before: Lesson, after?: Lesson): void {
  const sharedFileOf = (lesson: Lesson): string | undefined => pathInCheckout(recordedRuleFile(lesson) ?? '')
  const name = sharedFileOf(before)
  const staysInIt = after && sharedFileOf(after) === name
  if (!name || !before.project || staysInIt) return
  const wasCommitted = gitIn(before.project)(['log', '--all', '--max-count=1', '--format=%h', '--', name])?.length
  if (wasCommitted)
    run.say(
      `Other branches and checkouts keep this lesson in ${name}, until its removal is committed and reaches them.`,
    )
}

function unchanged(run: Run, lesson: Lesson): Done {
  run.say(`Nothing to change: ${whereItIs(run, lesson)}.`)
  const done = result(run, lesson, false)
  if (done.file && lesson.project && isInOtherCheckout(run, lesson.project, done.file))
    run.warn('That is another checkout. Claude loads the lesson here once it is committed there and merged.')
  return done
}

function isInOtherCheckout(run: Run, project: string, file: string): boolean {
  const name = pathInCheckout(file)
  return name !== undefined && file !== path.join(checkoutHere(run, project), name)
}

function whereItIs(run: Run, lesson: Lesson): string {
  const { place, file } = placeOf(run, lesson)
  return file ? `lesson ${lesson.id} is in ${tilde(file)} (${place})` : `lesson ${lesson.id} is still ${lesson.status}`
}

function result(run: Run, lesson: Lesson, written: boolean): Done {
  const { id, text } = lesson
  return { id, text, ...placeOf(run, lesson), written, run: written ? run.entry.id : null }
}
