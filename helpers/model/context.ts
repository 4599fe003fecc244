// All that light and deep show the model: messages, the ledger, memory and instruction files, each within its limit.
import dayjs from 'dayjs'
import { isForAll, isForGood, isLive, isPersonal, type Lesson } from '../lesson.ts'
import { keyOf, rewrite, spotsIn, takenBy, wordsAt } from '../lessons/find-line.ts'
import { isPrivate, isWithheld, ledger } from '../lessons/ledger.ts'
import type { Place } from '../locations.ts'
import { load } from '../memory/load-limit.ts'
import { INDEX, notes, type Store, textOf } from '../memory/store.ts'
import type { Run } from '../run.ts'
import { type Message, WEEK } from '../sources/sessions.ts'
import { gist, shared, terms } from '../text/compare.ts'
import { dayOf } from '../text/days.ts'
import { frontmatter } from '../text/markdown.ts'
import { redact } from '../text/redact.ts'
import { factsIn } from '../text/statements.ts'
import { groupBy, keepEnds } from '../text/text.ts'
import { batches, jsonLine } from './prompt.ts'
import type { Sources } from './quotes.ts'

const LEDGER_BYTES = 30_000
const PERSONAL_BYTES = 4000
const INDEX_BYTES = 30_000
const NOTE_BYTES = 2000
const NOTES_BYTES = 8000
const RULE_FILE_BYTES = 64_000
const RULES_BYTES = 150_000

// A note that dream made for a lesson has this many statements: the lesson and its reason.
const OWN_NOTE_STATEMENTS = 2

/** Puts a project's identical messages in one group. The groups are in the order of their last messages. */
export function grouped(messages: Message[]): Message[][] {
  const groups = new Map<string, Message[]>()
  for (const message of messages) {
    const key = `${message.project} ${message.text}`
    const group = groups.get(key) ?? []
    group.push(message)
    // A map keeps the order of insertion, so this moves the group to the end.
    groups.delete(key)
    groups.set(key, group)
  }
  return [...groups.values()]
}

export const latestOf = (group: Message[]): Message => group[group.length - 1]

/**
 * The lines of a prompt, session by session, and the messages behind each id.
 * `shown` gives the fields of a message's line, and `inHeading` more fields for the heading above it.
 */
export function transcript(
  groups: Message[][],
  shown: (message: Message) => object,
  inHeading?: (message: Message) => object,
): { rows: string; sources: Sources } {
  const sessions = groupBy(groups, (group) => latestOf(group).session)
  const sources: Sources = new Map()
  const rows: string[] = []
  let messageNumber = 0
  for (const [n, session] of [...sessions.values()].entries()) {
    let lastHeading = ''
    for (const group of session) {
      const message = latestOf(group)
      const date = dayjs(message.time).format('YYYY-MM-DD dddd')
      const heading = jsonLine({ session: n + 1, date, ...inHeading?.(message) })
      if (heading !== lastHeading) rows.push(heading)
      lastHeading = heading

      messageNumber++
      const id = `m${messageNumber}`
      const times = group.length > 1 ? group.length : undefined
      const otherDays = [...new Set(group.map(({ time }) => dayOf(time)))].filter((day) => day !== dayOf(message.time))
      rows.push(
        jsonLine({ id, ...shown(message), times, alsoOn: otherDays.length ? otherDays.slice(-WEEK) : undefined }),
      )
      sources.set(id, group)
      sources.set(message.id, group)
    }
  }
  return { rows: rows.join(''), sources }
}

/** A line for each lesson that the model may see, as far as they fit. `more` gives further fields for a line. */
export function ledgerRows(run: Run, lessons: Lesson[], more?: (lesson: Lesson) => object): string {
  const visible = lessons.filter((lesson) => lesson.status !== 'superseded' && !isPrivate(run, lesson))
  // Within a rank, the newest lesson comes first.
  const ranked = visible.toReversed().sort((a, b) => rankOf(a) - rankOf(b))
  const rows = ranked.map((lesson) =>
    jsonLine({ lesson: lesson.id, status: lesson.why ?? lesson.status, ...more?.(lesson), says: redact(lesson.text) }),
  )
  return firstThatFit(rows, LEDGER_BYTES)
}

/** Saved and waiting lessons come first, then those that must stay out, then the watched ones, then the rest. */
function rankOf(lesson: Lesson): number {
  if (lesson.status === 'watching') return 2
  if (isLive(lesson)) return 0
  if (isForGood(lesson)) return 1
  return 3
}

function firstThatFit(rows: string[], maxBytes: number): string {
  const [first = []] = batches(rows, (row) => row, maxBytes)
  return first.join('')
}

/** What Claude knows in a project: its instruction files, its index, and the notes that are nearest to these messages. */
export function memoryRows(
  store: Store | undefined,
  rules: Map<string, string>,
  lessons: Lesson[],
  messages: Message[],
): string {
  const ruleFiles = [...rules].map(([file, text]) => fileRow(file, text, RULE_FILE_BYTES))
  const ruleRows = firstThatFit(ruleFiles, RULES_BYTES)
  if (!store) return ruleRows
  const index = indexText(store, lessons)
  const indexRow = index ? fileRow(INDEX, index, INDEX_BYTES) : ''
  return ruleRows + indexRow + noteRows(store, lessons, messages)
}

function fileRow(file: string, text: string, maxBytes: number): string {
  const masked = redact(text.replaceAll('\r', '').trim())
  return jsonLine({ file, text: keepEnds(masked, maxBytes) })
}

/** The part of the index that Claude loads, less the lines that the list of lessons shows. It is empty if no fact is left. */
export function indexText(store: Store, lessons: Lesson[]): string {
  const isListed = takenBy(lessons.filter((lesson) => lesson.dir === store.dir && lesson.run))
  const { loaded } = load(textOf(store, INDEX))
  const listed = spotsIn(loaded).filter((spot) => isListed(keyOf(wordsAt(spot))))
  const rest = rewrite(loaded, listed, null)
  return factsIn(rest).length ? rest : ''
}

/** The notes that have most words in common with the messages, as far as they fit. */
function noteRows(store: Store, lessons: Lesson[], messages: Message[]): string {
  const filesOfLessons = new Set(lessons.filter((lesson) => lesson.run).map(({ file }) => file))
  // Such a note says nothing that the list of lessons does not.
  const holdsOnlyLesson = (file: string): boolean =>
    filesOfLessons.has(file) && factsIn(textOf(store, file)).length <= OWN_NOTE_STATEMENTS
  const files = notes(store).filter((file) => !holdsOnlyLesson(file))

  const said = terms(messages.map(({ text }) => text).join('\n'))
  const candidates = files.map((file) => {
    const { body } = frontmatter(textOf(store, file))
    const words = terms(body)
    // Dividing keeps a long note from winning by its length alone.
    return { file, body, nearness: shared(words, said) / Math.sqrt(words.size + 1) }
  })
  const nearestFirst = candidates.sort((a, b) => b.nearness - a.nearness)
  const rows = nearestFirst.map(({ file, body }) => fileRow(file, body, NOTE_BYTES))
  return firstThatFit(rows, NOTES_BYTES)
}

/** The personal lessons of other projects, so that the model can tell when the person gives one here too. */
export function personalRows(run: Run, here: Place, listed: Lesson[]): string {
  const known = new Set(listed.map(({ text }) => gist(text)))
  const isCandidate = (one: Lesson): boolean =>
    isPersonal(one) && isLive(one) && one.dir !== here.dir && !isForAll(one) && !known.has(gist(one.text))
  const others = ledger(run).filter((one) => isCandidate(one) && !one.evidence.some((quote) => isWithheld(run, quote)))
  const rows = others
    .reverse()
    .map(({ id, text }) => jsonLine({ lesson: id, status: 'in another project', says: redact(text) }))
  return batches(rows, String, PERSONAL_BYTES)[0]?.join('') ?? ''
}
