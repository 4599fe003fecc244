// Housekeeping that needs no model. A change that loses no text is applied; one with a doubt goes to review.
import { type Change, chore, type Op } from '../changes.ts'
import { newest } from '../lesson.ts'
import { ledger } from '../lessons/ledger.ts'
import { tilde } from '../locations.ts'
import { many, type Phrase, phrase } from '../phrases.ts'
import { isVanished } from '../projects/projects.ts'
import { idOf, settledIds } from '../review/queue.ts'
import { readQueue } from '../review/review-items.ts'
import type { Run } from '../run.ts'
import { gist } from '../text/compare.ts'
import { absolute } from '../text/dates.ts'
import { addDays, dayOf } from '../text/days.ts'
import { isPointer, unlinked } from '../text/links.ts'
import type { Line } from '../text/markdown.ts'
import { factsIn, quoted } from '../text/statements.ts'
import { clip, groupBy, hash } from '../text/text.ts'
import { named, stampOf } from './edit.ts'
import { expired } from './endings.ts'
import { isOver } from './fit.ts'
import { type Health, health } from './health.ts'
import { inlineParts } from './inline-parts.ts'
import { dateOf, writtenOn } from './line-dates.ts'
import { MAX_CHARS, MAX_LINES } from './load-limit.ts'
import { mirrorChores } from './mirror.ts'
import type { Stale } from './stale.ts'
import { INDEX, indexLines, isListFile, notes, type Store, summaryOf, textOf, typeOf } from './store.ts'
import { statements } from './store-facts.ts'
import { targets } from './store-links.ts'

// A note that nobody has mentioned for this long is offered for the archive.
const QUIET_DAYS = 90
// Only these types of note are archived for that. A rule that is obeyed is not mentioned either.
const EXPIRING = ['project', 'reference']
// More dead pointers than this are archived in one change, and not one by one.
const ONE_BY_ONE = 10
// Notes that lack a pointer leave this many lines of the index free. Each is taken to need this many characters.
const SPARE_LINES = 15
const POINTER_CHARS = 200
const LIST_CHARS = 200

const RULE_FILES = /^(MEMORY|preferences|corrections|patterns)\.md$/
const RULE_TYPES = ['user', 'feedback']
const STEP_OR_RULE = /^\s*\d+[.)] |\b(always|must|should)\b|必ず|常に/i
const IN_OTHER_FOLDER = /^(?!memory\/).*\//

export function housekeeping(run: Run, store: Store): Change[] {
  const found = health(store)
  return [
    ...mirrorChores(run, store),
    ...expired(run, store),
    ...missingProjectNames(run, store),
    ...deadLinks(store),
    ...orphans(run, store, found),
    ...relativeDates(store, found),
    ...indexSize(store),
    ...retirements(run, store),
    ...duplicates(store, found),
    ...staleReferences(store, found),
  ]
}

const listOf = (files: string[]): string => clip(files.join(', '), LIST_CHARS)

/** Adds the project's name to lessons that were saved before a second project came to share the store. */
function missingProjectNames(run: Run, store: Store): Change[] {
  if (!store.sharers.length) return []
  // A lesson with no run is a line that someone else wrote.
  const ours = ledger(run).filter((lesson) => lesson.dir === store.dir && lesson.status === 'saved' && lesson.run)
  return ours.flatMap((lesson) => {
    const { file = '', text } = lesson
    const withName = named(store, lesson)
    if (withName === text) return []
    return chore({ op: 'replace', file, pairs: [[text, withName]] }, phrase`Name the project of ${quoted(text)}`)
  })
}

function deadLinks(store: Store): Change[] {
  const changes = indexLines(store).flatMap((line) => deadLinksIn(store, line))
  const surelyDead: string[] = []
  const others: Change[] = []
  for (const change of changes) {
    if (change.op.op === 'retire' && !change.doubt) surelyDead.push(change.op.line)
    else others.push(change)
  }
  if (surelyDead.length <= ONE_BY_ONE) return changes
  const label = phrase`Archive ${surelyDead.length} pointers to notes that do not exist`
  return [chore({ op: 'shelve', lines: surelyDead, files: [] }, label), ...others]
}

/** A pointer to nothing is archived. Any other line keeps its words and loses the link. */
function deadLinksIn(store: Store, { raw: line, text }: Line): Change[] {
  const dead = targets(store, text).filter(({ alive }) => !alive)
  if (!dead.length) return []
  const names = dead.map(({ target }) => target).join(', ')
  const isUnsure = dead.some(({ file }) => mayExistUnseen(store, file))
  const doubt = isUnsure ? phrase`it may be outside the store, and come back` : undefined
  if (isPointer(line)) {
    const label = phrase`Archive the pointer to ${names}, which does not exist`
    return [chore({ op: 'retire', file: INDEX, line }, label, doubt)]
  }
  const label = phrase`Unlink ${names}, which does not exist`
  return [chore({ op: 'reword', file: INDEX, line, to: unlinked(line, dead) }, label, doubt)]
}

/** A link may be relative to the project, whose folder dream cannot always see. */
function mayExistUnseen(store: Store, file: string): boolean {
  if (isVanished(store) || file.startsWith('../') || !file.endsWith('.md')) return true
  return !store.project && IN_OTHER_FOLDER.test(file)
}

/** Notes that the index does not point at take only the room that is free. They must not push out what loads today. */
function orphans(run: Run, store: Store, found: Health): Change[] {
  if (!found.orphans.length) return []
  const freeLines = MAX_LINES - found.lines
  const freeByChars = Math.floor((MAX_CHARS - found.chars) / POINTER_CHARS)
  const room = Math.max(0, Math.min(freeLines, freeByChars) - SPARE_LINES)

  const settled = settledIds(run)
  const changes = found.orphans.slice(0, room).map((file) => {
    const change = chore({ op: 'index', file }, phrase`Add ${file} to the index`)
    if (!settled.has(idOf(store.dir, change))) return change
    return { ...change, doubt: phrase`its pointer was taken out again, perhaps on purpose`, key: `${file} again` }
  })
  const files = found.orphans.slice(room)
  if (!files.length) return changes
  const label = phrase`List ${many(files.length, 'note')} in the archive, as the index has no room: ${listOf(files)}`
  return [...changes, chore({ op: 'shelve', lines: [], files }, label)]
}

/** Only the model can tell an event's "yesterday" from a rule's, so what a pattern finds is only offered. */
function relativeDates(store: Store, found: Health): Change[] {
  return found.relativeDates.flatMap(({ file, line, phrase: words }) => {
    const { day, sure } = dateOf(store, file, line)
    if (!day) return []
    // A file from today may only have been copied or touched.
    if (!sure && day >= store.today) return []
    const to = absolute(line, day)
    if (to === line) return []
    const label = phrase`Date "${words}" in ${file}: ${quoted(to)}`
    const doubt = sure
      ? phrase`reject this if it means whichever day it is read on`
      : phrase`counted from ${day}, a guess at when it was written`
    return chore({ op: 'reword', file, line, to }, label, doubt, hash(file, line))
  })
}

/** An index that is over the load limit is shortened. For one that fits, moving long text out is only offered. */
function indexSize(store: Store): Change[] {
  if (isOver(store)) {
    const label = phrase`Move text out of the index until all of it loads`
    return [chore({ op: 'fit' }, label, undefined, stampOf(store, [INDEX]))]
  }
  const parts = inlineParts(store)
  if (!parts.length) return []
  const label = phrase`Move ${many(parts.length, 'section')} of inline text from the index to linked files`
  return [chore({ op: 'extract' }, label, phrase`the text loads in every session today, and would load on demand`)]
}

/** Offers to archive the notes of a project whose folder is gone, or else those that have long gone unmentioned. */
function retirements(run: Run, store: Store): Change[] {
  const writable = notes(store).filter((file) => !store.readOnly.has(file))
  const expiring = writable.filter((file) => EXPIRING.includes(typeOf(store, file) ?? ''))
  if (isVanished(store) && writable.length) return vanishedProject(run, store, expiring.length ? expiring : writable)
  return quietNotes(run, store, expiring)
}

function vanishedProject(run: Run, store: Store, files: string[]): Change[] {
  const isMoveOffered = readQueue(run).items.some(({ op }) => op.op === 'move' && op.from.dir === store.dir)
  if (isMoveOffered) return []
  const label = phrase`Archive ${many(files.length, 'note')} of ${tilde(store.project ?? '')}: ${listOf(files)}`
  const doubt = phrase`the folder is not there; reject this if it was renamed or its disk is unplugged`
  return [chore(archiveOp(store, files), label, doubt, 'vanished')]
}

function quietNotes(run: Run, store: Store, files: string[]): Change[] {
  if (!files.length) return []
  const lessons = ledger(run).filter(({ dir }) => dir === store.dir)
  return files.flatMap((file) => {
    const days = [dateOf(store, file).day ?? run.day, writtenOn(store, file)]
    const quotes = lessons.filter((lesson) => lesson.file === file).flatMap(({ evidence }) => evidence)
    const lastSaid = newest(quotes)
    if (lastSaid) days.push(dayOf(lastSaid))
    const [lastDay] = days.sort().reverse()
    if (lastDay >= addDays(run.day, -QUIET_DAYS)) return []
    const label = phrase`Archive ${file}: ${quoted(summaryOf(store, file))}`
    return chore(archiveOp(store, [file]), label, phrase`not mentioned since ${lastDay}`)
  })
}

const archiveOp = (store: Store, files: string[]): Op => ({ op: 'archive', files, stamp: stampOf(store, files) })

/** Notes that open with the same statement are offered for merging, and a second copy in a list for the archive. */
function duplicates(store: Store, found: Health): Change[] {
  return found.duplicates.flatMap(({ text, files }) => {
    const isSame = (line: Line): boolean => gist(line.text) === gist(text)
    const opensWithIt = (file: string): boolean => !isListFile(file) && isSame(factsIn(textOf(store, file))[0])
    if (files.every(opensWithIt)) return merger(files, [], phrase`they open with the same statement`)

    const file = files[files.length - 1]
    const line = factsIn(textOf(store, file)).findLast(isSame)?.raw
    if (!line || !isListFile(file)) return []
    const label = phrase`Archive the second copy, in ${file}, of ${quoted(line)}`
    return chore({ op: 'retire', file, line }, label, phrase`a duplicate`)
  })
}

/** The offer to join notes into the first of them, without the lines in `drop`. */
export function merger(files: string[], drop: string[], doubt: Phrase): Change {
  const [kept, ...others] = files
  const dropped = drop.length ? phrase`dropping ${drop.map(quoted).join(', ')}` : phrase`dropping only repeats`
  const label = phrase`Merge ${others.join(', ')} into ${kept}, ${dropped}`
  return chore({ op: 'merge', files, drop }, label, doubt, hash(files.toSorted()))
}

/** Makes at most one offer for each file that names something which is no longer in the project. */
function staleReferences(store: Store, found: Health): Change[] {
  // An index line that repeats a note changes with that note, and needs no offer of its own.
  const stated = new Set(statements(store).map(({ file, line }) => `${file} ${line.raw}`))
  const isIndexAlone = found.staleReferences.every(({ file }) => file === INDEX)
  const stale = found.staleReferences.filter(({ file, line }) => isIndexAlone || stated.has(`${file} ${line}`))
  const byFile = groupBy(stale, ({ file }) => file)
  return [...byFile].flatMap(([file, inFile]) => movedPaths(file, inFile) ?? goneFact(store, file, inFile) ?? [])
}

function movedPaths(file: string, stale: Stale[]): Change | undefined {
  const moves = new Map<string, string>()
  for (const { reference, movedTo } of stale) {
    if (movedTo) moves.set(reference, movedTo)
  }
  if (!moves.size) return undefined
  const pairs = [...moves]
  const label = phrase`Correct ${file}: ${pairs.map((pair) => pair.join(' → ')).join(', ')}`
  return chore({ op: 'replace', file, pairs }, label, phrase`git shows that it moved`)
}

/** A rule outlives the path in it, so only a plain fact is offered for the archive. */
function goneFact(store: Store, file: string, stale: Stale[]): Change | undefined {
  const holdsRules = RULE_FILES.test(file) || RULE_TYPES.includes(typeOf(store, file) ?? '')
  if (holdsRules) return undefined
  const fact = stale.find(({ line }) => !STEP_OR_RULE.test(line))
  if (!fact) return undefined
  const { line, reference } = fact
  const label = phrase`Archive this line of ${file}: ${quoted(line)}`
  return chore({ op: 'retire', file, line }, label, phrase`${reference} is gone from the project`)
}
