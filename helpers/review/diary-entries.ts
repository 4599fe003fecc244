// The dated entries of DREAMS.md. Each ends in a seal, which is a comment with a hash of the entry.
// An entry that no longer matches its seal was edited by the person, and dream never changes or archives it.

import { readGuards } from '../lessons/guards.ts'
import { statePath } from '../locations.ts'
import { type Phrase, phrase } from '../phrases.ts'
import type { Run } from '../run.ts'
import { bullet, hash, linesOf } from '../text/text.ts'
import { addTo, readDiary, type Section, saveDiary, sectionText, sectionTitle, unformatted } from './dreams-md.ts'
import { standingOf } from './standing.ts'

// A section keeps this many entries, and older ones move to the archive.
const KEEP_NIGHTS = 14
// Copies of the newest entries are kept here, to put back any that an editor loses.
const COPIES_FILE = 'blocks.json'
const KEEP_COPIES = 16

const ENTRY_HEADING = /^### (\d{4}-\d\d-\d\d)\n/.source
const LINES_BEFORE_NEXT_HEADING = /((?:(?!#{2,3} ).*\n)*?)/.source
const SEAL_LINE = /<!-- dream (\w+) -->\n\n?/.source
const ENTRY = new RegExp(ENTRY_HEADING + LINES_BEFORE_NEXT_HEADING + SEAL_LINE, 'gm')

// A line of "What Claude Learned" ends with the command that takes back its lesson or removes its reminder.
const TAKE_BACK_COMMAND = / (undo|guard remove) ([0-9a-f]{8})`$/
const STRUCK_LINE = /^- ~~(.*)~~ \*\*[^*\n]+\*\*$/gm

type DatedSection = Exclude<Section, 'review'>
type Entry = { section: DatedSection; day: string; body: string }
/** `source` is the entry as it stands in the file, with its heading and seal. */
type SealedEntry = Entry & { source: string }

const unstruck = (text: string): string => text.replace(STRUCK_LINE, '- $1')
/** Striking a line out leaves the seal as it was, so an editor's old copy of the file still has the same entry. */
const hashOf = (day: string, body: string): string => hash(day, unformatted(unstruck(body))).slice(0, 6)
const sealOf = ({ day, body }: Entry): string => `<!-- dream ${hashOf(day, body)} -->`
const readCopies = (run: Run): Entry[] => run.readState(COPIES_FILE, { blocks: [] }).blocks

/** Writes a night's entry, and moves the oldest ones to their monthly archive. */
export function writeEntry(run: Run, section: DatedSection, lines: string[], day = run.day): void {
  let text = readDiary(run)
  let body = `${lines.join('\n')}\n`
  const sameDay = sealedEntries(text, section).find((entry) => entry.day === day)
  if (sameDay && unstruck(sameDay.body).includes(body)) return

  // A list grows through the day, while a second diary entry stands beside the first.
  const isList = section === 'light' || section === 'learned'
  if (sameDay && isList) {
    text = withoutEntry(text, sameDay)
    body = [...new Set(linesOf(sameDay.body + body))].join('')
  }
  const entry: Entry = { section, day, body }
  text = addTo(run, text, section, `### ${day}`, ...body.trimEnd().split('\n'), sealOf(entry), '')

  for (const old of sealedEntries(text, section).slice(KEEP_NIGHTS)) {
    archiveBlock(run, old.day, `## ${old.day} ${sectionTitle(run, section)}\n${old.body}`)
    text = withoutEntry(text, old)
  }
  saveDiary(run, text)

  const copies = readCopies(run).filter((copy) => copy.section !== section || text.includes(sealOf(copy)))
  run.saveState(COPIES_FILE, { blocks: [...copies, entry].slice(-KEEP_COPIES) })
}

/** The entries of a section that are as dream wrote them, from the top down. */
function sealedEntries(text: string, section: DatedSection): SealedEntry[] {
  const matches = [...`${sectionText(text, section)}\n`.matchAll(ENTRY)]
  return matches.flatMap(([source, day, body, seal]) => {
    if (seal !== hashOf(day, body)) return []
    return { section, day, body, source: source.trimEnd() }
  })
}

/** The empty line after the entry goes with it, if there is one. */
const withoutEntry = (text: string, { source }: SealedEntry): string =>
  text.replace(`${source}\n\n`, '').replace(source, '')

/** Strikes out each learned line that no longer holds, and says why. A line that holds again, as after an undo, is restored. */
export function withOutdatedStruck(run: Run, diary: string): string {
  let text = diary
  for (const { source } of sealedEntries(diary, 'learned')) {
    const lines = unstruck(source).split('\n')
    const marked = lines.map((line) => {
      const change = changeOf(run, line)
      return change ? `- ~~${line.slice('- '.length)}~~ **${run.show(change)}**` : line
    })
    text = text.replace(source, () => marked.join('\n'))
  }
  return text
}

function changeOf(run: Run, line: string): Phrase | undefined {
  const [, command, id] = line.match(TAKE_BACK_COMMAND) ?? []
  if (!id) return undefined
  if (command === 'undo') {
    const standing = standingOf(run, id, (text) => line.startsWith(`${bullet(text)} (`))
    return standing?.holds ? undefined : standing?.change
  }
  return readGuards(run).some((guard) => guard.id === id) ? undefined : phrase`Taken back`
}

/** An editor that saves an old copy of the file takes the newest entries with it. Each is put back, once. */
export function restoreEntries(run: Run): void {
  const text = readDiary(run)
  const copies = readCopies(run)
  // Someone who empties the whole file means to.
  if (!text.trim()) return
  const isInFile = (entry: Entry): boolean =>
    text.includes(sealOf(entry)) || unformatted(text).includes(unformatted(entry.day + entry.body))
  const stillThere = copies.findLastIndex(isInFile) + 1
  const lost = copies.slice(stillThere)
  if (!lost.length) return

  for (const { section, day, body } of lost) writeEntry(run, section, [body.trimEnd()], day)
  // Their copies are dropped, so that an entry which is removed a second time stays out.
  run.saveState(COPIES_FILE, { blocks: copies.slice(0, stillThere) })
  run.warn(`DREAMS.md had lost its newest entries, perhaps to an editor's old copy. They are back.`)
}

/** Appends text to the archive of that day's month, unless it is there already. */
export function archiveBlock(run: Run, day: string, block: string): void {
  const month = day.slice(0, 'YYYY-MM'.length)
  const file = statePath('diary', `${month}.md`)
  const before = run.read(file) ?? ''
  if (!before.includes(block)) run.save(file, `${before}${block}\n`)
}
