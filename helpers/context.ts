// All that light and deep show the model: messages, the ledger, memory and instruction files, each within its limit.
import dayjs from 'dayjs'
import { shared, terms } from './compare.ts'
import { keyOf, rewrite, spotsIn, takenBy, wordsAt } from './find-line.ts'
import { isPrivate } from './ledger.ts'
import { isForGood, isLive, type Lesson } from './lessons.ts'
import { load } from './load-limit.ts'
import { frontmatter } from './markdown.ts'
import { batches, jsonLine } from './prompt.ts'
import type { Sources } from './quotes.ts'
import { redact } from './redact.ts'
import type { Run } from './run.ts'
import type { Message } from './sessions.ts'
import { factsIn } from './statements.ts'
import { INDEX, notes, type Store, textOf } from './store.ts'
import { keepEnds } from './text.ts'

const LEDGER_BYTES = 30_000
const INDEX_BYTES = 30_000
const NOTE_BYTES = 2000
const NOTES_BYTES = 8000
const RULE_FILE_BYTES = 64_000
const RULES_BYTES = 150_000

/** Identical messages together, in the place of the last of them. */
export function grouped(messages: Message[]): Message[][] {
  const groups = new Map<string, Message[]>()
  for (const message of messages) {
    const key = `${message.project} ${message.text}`
    const group = groups.get(key) ?? []
    group.push(message)
    groups.delete(key)
    groups.set(key, group)
  }
  return [...groups.values()]
}

export const latestOf = (group: Message[]): Message => group[group.length - 1]

/** The lines of a prompt, session by session, and the messages behind each id. `shown` is what a line says of a message. */
export function transcript(
  groups: Message[][],
  shown: (message: Message) => object,
  head?: (message: Message) => object,
): { rows: string; sources: Sources } {
  const sessions = [...new Set(groups.map((group) => latestOf(group).session))]
  const numberOf = (group: Message[]): number => sessions.indexOf(latestOf(group).session) + 1
  const sources: Sources = new Map()
  let last = ''
  const rows = groups
    .toSorted((a, b) => numberOf(a) - numberOf(b))
    .map((group, n) => {
      const [id, message] = [`m${n + 1}`, latestOf(group)]
      sources.set(id, group).set(message.id, group)
      const heading = jsonLine({
        session: numberOf(group),
        date: dayjs(message.time).format('YYYY-MM-DD dddd'),
        ...head?.(message),
      })
      const isNew = heading !== last
      last = heading
      return (
        (isNew ? heading : '') + jsonLine({ id, ...shown(message), times: group.length > 1 ? group.length : undefined })
      )
    })
  return { rows: rows.join(''), sources }
}

/** The first lines that fit. */
const upTo = (lines: string[], bytes: number): string => batches(lines, String, bytes)[0]?.join('') ?? ''

/** What is in force or in question comes first, then what must stay out, then the newest. */
export function ledgerRows(run: Run, lessons: Lesson[], more?: (lesson: Lesson) => object): string {
  const rank = (one: Lesson): number => (one.status === 'watching' ? 2 : isLive(one) ? 0 : isForGood(one) ? 1 : 3)
  const rows = lessons
    .filter((one) => one.status !== 'superseded' && !isPrivate(run, one))
    .reverse()
    .sort((a, b) => rank(a) - rank(b))
    .map((one) => jsonLine({ lesson: one.id, status: one.why ?? one.status, ...more?.(one), says: redact(one.text) }))
  return upTo(rows, LEDGER_BYTES)
}

const fileRow = (file: string, text: string, bytes: number): string =>
  jsonLine({ file, text: keepEnds(redact(text.replaceAll('\r', '').trim()), bytes) })

/** The part of the index that loads, less the lines that the ledger shows. */
export function indexText(store: Store, lessons: Lesson[]): string {
  const isListed = takenBy(lessons.filter((one) => one.dir === store.dir && one.run))
  const { loaded } = load(textOf(store, INDEX))
  const listed = spotsIn(loaded).filter((spot) => isListed(keyOf(wordsAt(spot))))
  const others = rewrite(loaded, listed, null)
  return factsIn(others).length ? others : ''
}

/** What Claude knows in a project, and the notes that are nearest to these messages. */
export function memoryRows(
  store: Store | undefined,
  rules: Map<string, string>,
  lessons: Lesson[],
  messages: Message[],
): string {
  const ruleRows = upTo(
    [...rules].map(([file, text]) => fileRow(file, text, RULE_FILE_BYTES)),
    RULES_BYTES,
  )
  if (!store) return ruleRows
  const index = indexText(store, lessons)
  const said = terms(messages.map(({ text }) => text).join('\n'))
  const withLessons = new Set(lessons.filter((one) => one.run).map(({ file }) => file))
  // Such a note says nothing that the list of lessons does not.
  const isOurs = (file: string): boolean => withLessons.has(file) && factsIn(textOf(store, file)).length <= 2
  // Words in common only choose what is shown. They decide nothing.
  const nearest = notes(store)
    .filter((file) => !isOurs(file))
    .map((file) => ({ file, body: frontmatter(textOf(store, file)).body }))
    .map((one) => ({ ...one, near: shared(terms(one.body), said) / Math.sqrt(terms(one.body).size + 1) }))
    .sort((a, b) => b.near - a.near)
    .map(({ file, body }) => fileRow(file, body, NOTE_BYTES))
  return ruleRows + (index && fileRow(INDEX, index, INDEX_BYTES)) + upTo(nearest, NOTES_BYTES)
}
