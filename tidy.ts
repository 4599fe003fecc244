// Housekeeping that needs no model. A change that loses no text is applied; one with a doubt goes to review.
// Run: tsx tidy.ts [--project PATH] (prints what it would propose)
import { bare, gist } from './compare.ts'
import { absolute } from './dates.ts'
import { type Change, type Op, stampOf } from './edit.ts'
import { learned } from './evidence.ts'
import { addDays, clip, count, dayOf, hash, say, script, tilde } from './helpers.ts'
import { unlinked } from './markdown.ts'
import { type Health, health, isVanished } from './memory.ts'
import { placeOf, projectOf } from './projects.ts'
import { inlineParts, isOver, isPointer } from './prune.ts'
import { newest } from './quotes.ts'
import {
  dateOf,
  factsIn,
  INDEX,
  indexLines,
  notes,
  readStore,
  type Store,
  summaryOf,
  TOPICS,
  targets,
  textOf,
  typeOf,
} from './store.ts'

const QUIET_DAYS = 90
// Silence retires only these types. A rule that is obeyed is not mentioned.
const EXPIRING = ['project', 'reference']

const change = (op: Op, text: string, doubt?: string, key?: string): Change => ({ op, text, doubt, key, evidence: [] })
const quoted = (line: string): string => `"${clip(bare(line), 100)}"`

export function housekeeping(store: Store, day: string): Change[] {
  const found = health(store)
  const orphans = found.orphans.map((file) => change({ op: 'index', file }, `Add ${file} to the index`))
  // A pointer stays as long as its note does.
  const stale = found.staleReferences
    .filter(({ file, line }) => file !== INDEX || !isPointer(line))
    .map(({ file, line, reference }) =>
      change(
        { op: 'retire', file, line },
        `Archive this line of ${file}: ${quoted(line)}`,
        `${reference} is gone from the project`,
      ),
    )
  return [
    ...deadLinks(store),
    ...orphans,
    ...dates(store, found),
    ...size(store),
    ...retirements(store, day),
    ...duplicates(store, found),
    ...stale,
  ]
}

function deadLinks(store: Store): Change[] {
  return indexLines(store).flatMap(({ raw: line, text }) => {
    const dead = targets(store, text).filter(({ alive }) => !alive)
    if (!dead.length) return []
    const names = dead.map(({ target }) => target).join(', ')
    const isElsewhere = dead.some(({ file }) => file.startsWith('../') || !file.endsWith('.md'))
    const doubt = isElsewhere ? 'it is outside the store, and may come back' : undefined
    if (isPointer(line))
      return change({ op: 'retire', file: INDEX, line }, `Archive the pointer to ${names}, which does not exist`, doubt)
    return change(
      { op: 'reword', file: INDEX, line, to: unlinked(line, dead) },
      `Unlink ${names}, which does not exist`,
      doubt,
    )
  })
}

function dates(store: Store, found: Health): Change[] {
  return found.relativeDates.flatMap(({ file, line, phrase }) => {
    const { day, sure } = dateOf(store, file, line)
    // A file from today may only have been copied or touched.
    const to = day && (sure || day < dayOf()) ? absolute(line, day) : line
    const doubt = sure ? undefined : `counted from the file's time, ${day}`
    return to === line
      ? []
      : change({ op: 'reword', file, line, to }, `Date "${phrase}" in ${file}: ${quoted(to)}`, doubt, hash(file, line))
  })
}

function size(store: Store): Change[] {
  if (isOver(store))
    return [
      change({ op: 'fit' }, 'Move text out of the index until all of it loads', undefined, stampOf(store, [INDEX])),
    ]
  const parts = inlineParts(store)
  const text = `Move ${count(parts.length, 'section')} of inline text from the index to linked files`
  return parts.length
    ? [change({ op: 'extract' }, text, 'the text loads in every session today, and would load on demand')]
    : []
}

function retirements(store: Store, day: string): Change[] {
  const own = notes(store).filter((file) => !store.readOnly.has(file))
  const expiring = own.filter((file) => EXPIRING.includes(typeOf(store, file) ?? ''))
  const archive = (files: string[], text: string, doubt: string, key?: string): Change =>
    change({ op: 'archive', files, stamp: stampOf(store, files) }, text, doubt, key)
  if (isVanished(store) && own.length) {
    const files = expiring.length ? expiring : own
    const text = `Archive ${count(files.length, 'note')} of ${tilde(store.project ?? '')}: ${clip(files.join(', '), 200)}`
    return [
      archive(
        files,
        text,
        'the folder is not there; reject this if it was renamed or its disk is unplugged',
        'vanished',
      ),
    ]
  }
  const records = expiring.length ? learned().filter(({ dir }) => dir === store.dir) : []
  return expiring.flatMap((file) => {
    const said = newest(
      records.filter((one) => one.file === file).flatMap(({ evidence, repeats = [] }) => [...evidence, ...repeats]),
    )
    const last = [dateOf(store, file).day ?? day, dayOf(store.times.get(file)), said && dayOf(said)].sort()[2]
    return last < addDays(day, -QUIET_DAYS)
      ? archive([file], `Archive ${file}: ${quoted(summaryOf(store, file))}`, `not mentioned since ${last}`)
      : []
  })
}

function duplicates(store: Store, found: Health): Change[] {
  return found.duplicates.flatMap(({ text, files }) => {
    const file = files[files.length - 1]
    const leads = (name: string): boolean =>
      name !== INDEX && !TOPICS.includes(name) && gist(factsIn(textOf(store, name))[0].text) === gist(text)
    if (files.every(leads)) return merger(files, [], 'they open with the same statement')
    const line = factsIn(textOf(store, file)).findLast((one) => gist(one.text) === gist(text))?.raw
    const isList = file === INDEX || TOPICS.includes(file)
    return line && isList
      ? change({ op: 'retire', file, line }, `Archive the second copy, in ${file}, of ${quoted(line)}`, 'a duplicate')
      : []
  })
}

export function merger(files: string[], drop: string[], doubt: string): Change {
  const dropped = drop.length ? `dropping ${drop.map(quoted).join(', ')}` : 'dropping only repeats'
  return change(
    { op: 'merge', files, drop },
    `Merge ${files.slice(1).join(', ')} into ${files[0]}, ${dropped}`,
    doubt,
    hash(files.toSorted()),
  )
}

script(
  import.meta.url,
  "tsx tidy.ts\n\nPrints the housekeeping that this project's memory needs. Writes nothing.",
  {},
  ({ project }) => {
    const changes = housekeeping(readStore(placeOf(projectOf(project ?? '.'))), dayOf())
    say(
      changes.map(({ text, doubt }) => (doubt ? `${text} (for review: ${doubt})` : text)).join('\n') ||
        'Nothing to tidy.',
    )
    return changes
  },
)
