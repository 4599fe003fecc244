// Housekeeping that needs no model. A change that loses no text is applied; one with a doubt goes to review.

import { type Change, chore } from './changes.ts'
import { gist } from './compare.ts'
import { absolute } from './dates.ts'
import { addDays, dayOf } from './days.ts'
import { named, stampOf } from './edit.ts'
import { expired } from './endings.ts'
import { isOver } from './fit.ts'
import { type Health, health } from './health.ts'
import { inlineParts } from './inline-parts.ts'
import { ledger } from './ledger.ts'
import { newest } from './lessons.ts'
import { dateOf, writtenOn } from './line-dates.ts'
import { isPointer, unlinked } from './links.ts'
import { MAX_CHARS, MAX_LINES } from './load-limit.ts'
import { tilde } from './locations.ts'
import { mirrorChores } from './mirror.ts'
import { many, type Phrase, phrase } from './phrases.ts'
import { isVanished } from './projects.ts'
import { idOf, settledIds } from './queue.ts'
import { readQueue } from './review-items.ts'
import type { Run } from './run.ts'
import { factsIn, quoted } from './statements.ts'
import { INDEX, indexLines, notes, type Store, summaryOf, TOPICS, textOf, typeOf } from './store.ts'
import { statements } from './store-facts.ts'
import { type Target, targets } from './store-links.ts'
import { clip, groupBy, hash } from './text.ts'

const QUIET_DAYS = 90
const ONE_BY_ONE = 10
const SPARE_LINES = 15
const POINTER_CHARS = 200
// Silence retires only these types. A rule that is obeyed is not mentioned.
const EXPIRING = ['project', 'reference']

const RULE_FILES = /^(MEMORY|preferences|corrections|patterns)\.md$/
const STEP_OR_RULE = /^\s*\d+[.)] |\b(always|must|should)\b|必ず|常に/i

export function housekeeping(run: Run, store: Store): Change[] {
  const found = health(store)
  return [
    ...mirrorChores(run, store),
    ...expired(run, store),
    ...unnamed(run, store),
    ...deadLinks(store),
    ...orphans(run, store, found),
    ...dates(store, found),
    ...size(store),
    ...retirements(run, store),
    ...duplicates(store, found),
    ...stale(store, found),
  ]
}

/** Lessons that were saved before a second project came to share the store. */
function unnamed(run: Run, store: Store): Change[] {
  return (store.sharers.length ? ledger(run) : []).flatMap((lesson) => {
    const { dir, status, file = '', text } = lesson
    const isPlain = dir === store.dir && status === 'saved' && lesson.run && named(store, lesson) !== text
    return isPlain
      ? chore(
          { op: 'replace', file, pairs: [[text, named(store, lesson)]] },
          phrase`Name the project of ${quoted(text)}`,
        )
      : []
  })
}

/** One offer a note. A rule outlives the path in it, so only a plain fact is offered for the archive. */
function stale(store: Store, { staleReferences }: Health): Change[] {
  // An index line that repeats a note changes with it.
  const own = new Set(statements(store).map(({ file, line }) => `${file} ${line.raw}`))
  const isIndexAlone = staleReferences.every(({ file }) => file === INDEX)
  const found = staleReferences.filter(({ file, line }) => isIndexAlone || own.has(`${file} ${line}`))
  return [...groupBy(found, ({ file }) => file)].flatMap(([file, all]) => {
    const pairs = [...new Map(all.flatMap(({ reference, movedTo }) => (movedTo ? [[reference, movedTo]] : [])))]
    const text = phrase`Correct ${file}: ${pairs.map((pair) => pair.join(' → ')).join(', ')}`
    if (pairs.length) return chore({ op: 'replace', file, pairs }, text, phrase`git shows that it moved`)
    const holdsRules = RULE_FILES.test(file) || ['user', 'feedback'].includes(typeOf(store, file) ?? '')
    const fact = holdsRules ? undefined : all.find(({ line }) => !STEP_OR_RULE.test(line))
    if (!fact) return []
    const { line, reference } = fact
    return chore(
      { op: 'retire', file, line },
      phrase`Archive this line of ${file}: ${quoted(line)}`,
      phrase`${reference} is gone from the project`,
    )
  })
}

function deadLinks(store: Store): Change[] {
  const changes = indexLines(store).flatMap(({ raw: line, text }) => {
    const dead = targets(store, text).filter(({ alive }) => !alive)
    if (!dead.length) return []
    const names = dead.map(({ target }) => target).join(', ')
    // A link may be relative to the project, whose folder dream cannot always see.
    const mayExist = ({ file }: Target): boolean =>
      isVanished(store) ||
      file.startsWith('../') ||
      !file.endsWith('.md') ||
      (!store.project && /^(?!memory\/).*\//.test(file))
    const doubt = dead.some(mayExist) ? phrase`it may be outside the store, and come back` : undefined
    if (isPointer(line))
      return chore(
        { op: 'retire', file: INDEX, line },
        phrase`Archive the pointer to ${names}, which does not exist`,
        doubt,
      )
    return chore(
      { op: 'reword', file: INDEX, line, to: unlinked(line, dead) },
      phrase`Unlink ${names}, which does not exist`,
      doubt,
    )
  })
  const lines = changes.flatMap(({ op, doubt }) => (op.op === 'retire' && !doubt ? op.line : []))
  if (lines.length <= ONE_BY_ONE) return changes
  const together = chore(
    { op: 'shelve', lines, files: [] },
    phrase`Archive ${lines.length} pointers to notes that do not exist`,
  )
  return [together, ...changes.filter(({ op, doubt }) => op.op !== 'retire' || doubt)]
}

/** Orphans take only the room that is free: they must not push out what loads today. */
function orphans(run: Run, store: Store, found: Health): Change[] {
  const room = Math.max(
    0,
    Math.min(MAX_LINES - found.lines, Math.floor((MAX_CHARS - found.chars) / POINTER_CHARS)) - SPARE_LINES,
  )
  const settled = found.orphans.length ? settledIds(run) : new Set()
  const changes = found.orphans.slice(0, room).map((file) => {
    const first = chore({ op: 'index', file }, phrase`Add ${file} to the index`)
    const doubt = phrase`its pointer was taken out again, perhaps on purpose`
    return settled.has(idOf(store.dir, first)) ? { ...first, doubt, key: `${file} again` } : first
  })
  const files = found.orphans.slice(room)
  const text = phrase`List ${many(files.length, 'note')} in the archive, as the index has no room: ${clip(files.join(', '), 200)}`
  return files.length ? [...changes, chore({ op: 'shelve', lines: [], files }, text)] : changes
}

function dates(store: Store, found: Health): Change[] {
  return found.relativeDates.flatMap(({ file, line, phrase: words }) => {
    const { day, sure } = dateOf(store, file, line)
    // A file from today may only have been copied or touched.
    const to = day && (sure || day < store.today) ? absolute(line, day) : line
    // Only the model can tell an event's "yesterday" from a rule's, so what a pattern finds is only offered.
    const doubt = sure
      ? phrase`reject this if it means whichever day it is read on`
      : phrase`counted from ${String(day)}, a guess at when it was written`
    return to === line
      ? []
      : chore(
          { op: 'reword', file, line, to },
          phrase`Date "${words}" in ${file}: ${quoted(to)}`,
          doubt,
          hash(file, line),
        )
  })
}

function size(store: Store): Change[] {
  if (isOver(store))
    return [
      chore(
        { op: 'fit' },
        phrase`Move text out of the index until all of it loads`,
        undefined,
        stampOf(store, [INDEX]),
      ),
    ]
  const parts = inlineParts(store)
  const text = phrase`Move ${many(parts.length, 'section')} of inline text from the index to linked files`
  return parts.length
    ? [chore({ op: 'extract' }, text, phrase`the text loads in every session today, and would load on demand`)]
    : []
}

function retirements(run: Run, store: Store): Change[] {
  const own = notes(store).filter((file) => !store.readOnly.has(file))
  const expiring = own.filter((file) => EXPIRING.includes(typeOf(store, file) ?? ''))
  const archive = (files: string[], text: Phrase, doubt: Phrase, key?: string): Change =>
    chore({ op: 'archive', files, stamp: stampOf(store, files) }, text, doubt, key)
  if (isVanished(store) && own.length) {
    if (readQueue(run).items.some(({ op }) => op.op === 'move' && op.from.dir === store.dir)) return []
    const files = expiring.length ? expiring : own
    const text = phrase`Archive ${many(files.length, 'note')} of ${tilde(store.project ?? '')}: ${clip(files.join(', '), 200)}`
    return [
      archive(
        files,
        text,
        phrase`the folder is not there; reject this if it was renamed or its disk is unplugged`,
        'vanished',
      ),
    ]
  }
  const records = expiring.length ? ledger(run).filter(({ dir }) => dir === store.dir) : []
  return expiring.flatMap((file) => {
    const said = newest(records.filter((one) => one.file === file).flatMap(({ evidence }) => evidence))
    const last = [dateOf(store, file).day ?? run.day, writtenOn(store, file), said && dayOf(said)].sort()[2]
    return last < addDays(run.day, -QUIET_DAYS)
      ? archive([file], phrase`Archive ${file}: ${quoted(summaryOf(store, file))}`, phrase`not mentioned since ${last}`)
      : []
  })
}

function duplicates(store: Store, found: Health): Change[] {
  return found.duplicates.flatMap(({ text, files }) => {
    const file = files[files.length - 1]
    const leads = (name: string): boolean =>
      name !== INDEX && !TOPICS.includes(name) && gist(factsIn(textOf(store, name))[0].text) === gist(text)
    if (files.every(leads)) return merger(files, [], phrase`they open with the same statement`)
    const line = factsIn(textOf(store, file)).findLast((one) => gist(one.text) === gist(text))?.raw
    const isList = file === INDEX || TOPICS.includes(file)
    return line && isList
      ? chore(
          { op: 'retire', file, line },
          phrase`Archive the second copy, in ${file}, of ${quoted(line)}`,
          phrase`a duplicate`,
        )
      : []
  })
}

export function merger(files: string[], drop: string[], doubt: Phrase): Change {
  const dropped = drop.length ? phrase`dropping ${drop.map(quoted).join(', ')}` : phrase`dropping only repeats`
  return chore(
    { op: 'merge', files, drop },
    phrase`Merge ${files.slice(1).join(', ')} into ${files[0]}, ${dropped}`,
    doubt,
    hash(files.toSorted()),
  )
}
