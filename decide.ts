// The model proposes, code decides: turns its operations into changes, sends doubtful ones to review, refuses the rest.
// Run: tsx decide.ts [--project PATH] < ANSWER.json (prints the decisions)
import fs from 'node:fs'
import { claudeMdOf } from './claude-md.ts'
import { bare, fold, gist, overlap, resembles, shared, terms } from './compare.ts'
import { absolute, relativeDates } from './dates.ts'
import { type Change, type Op, stampOf } from './edit.ts'
import { learned, type Observation, observations, quotesOf, stands, verdictsFor } from './evidence.ts'
import { clip, dayOf, hash, oneLine, readText, say, script } from './helpers.ts'
import { type Line, sentence } from './markdown.ts'
import { current } from './notes.ts'
import type { Operation } from './propose.ts'
import { type Fact, newest, sharesEvidence, unsaid } from './quotes.ts'
import { redact } from './redact.ts'
import { axesOf, score } from './score.ts'
import { dateOf, factsIn, notes, type Store, storeOf, summaryOf, textOf, typeOf } from './store.ts'
import { merger } from './tidy.ts'

// One sentence of the person's may replace this many in memory with nobody watching.
const MAX_SUPERSEDED = 3

/** `known` are facts that memory holds already. `lines` are for the report, and `settled` names the observations dealt with. */
export type Decisions = {
  changes: Change[]
  known: { fact: Fact; file: string; line: string }[]
  lines: string[]
  settled: Record<string, Observation['settled']>
}
type About = Extract<Operation, { observations: string[] }>

const saidIn = ({ text, evidence }: Fact): string => [text, ...evidence.map(({ quote }) => quote)].join('\n')

export function decide(store: Store, batch: Observation[], operations: Operation[], day: string): Decisions {
  const result: Decisions = {
    changes: [],
    known: [],
    lines: [],
    settled: Object.fromEntries(batch.map(({ id }) => [id, true])),
  }
  const uses = new Map<string, string[]>()
  const past = verdictsFor(store.dir)
  const records = learned().filter(({ dir }) => dir === store.dir)

  function propose(fact: Fact, op: Op, relevance = 0.5, doubt?: string): void {
    const { text, kind, evidence } = fact
    const alike = past.find((verdict) => stands(verdict, evidence) && resembles(verdict.text, text))
    const axes = axesOf(relevance, evidence, day)
    doubt ??= fact.doubt ?? (alike && `it resembles "${clip(alike.text, 60)}", which was ${alike.why}`)
    // The person may have accepted these words already, in a wording of their own.
    if (records.some((one) => one.run && sharesEvidence(one.evidence, evidence)))
      doubt ??= 'another memory rests on the same words'
    result.changes.push({ op, text, kind, evidence, doubt, axes, score: score(axes) })
  }

  function place(operation: About): void {
    const [first, ...rest] = [...new Set(operation.observations)].flatMap(
      (id) => batch.find((one) => one.id === id) ?? [],
    )
    if (!first) throw new Error('it names no observation that was sent')
    const earlier = uses.get(first.id) ?? []
    if (earlier.some((op) => op !== 'supersede' || operation.op !== op))
      throw new Error('its observation is used already')
    // Observations count as one only if they look alike; an explicit one is never folded into a guess.
    const twins = rest.filter(
      (one) => !uses.has(one.id) && (operation.op === 'skip' || overlap(one.text, first.text) >= 0.5),
    )
    const group = [first, ...twins]
    const lead = group.find((one) => !one.doubt) ?? first
    const fact = { ...lead, evidence: group.flatMap(({ evidence }) => evidence) }
    let used = group
    if (operation.op === 'add') {
      const own = (words?: string): string | undefined =>
        words &&
        fact.evidence.some(({ quote }) => fold(quote).includes(fold(words))) &&
        !gist(fact.text).includes(gist(words))
          ? oneLine(words)
          : undefined
      const { type, topic, title, why, how } = operation
      propose(
        fact,
        { op: 'add', type, topic: redact(topic), title: titleFor(fact, title), why: own(why), how: own(how) },
        operation.relevance,
      )
    } else if (operation.op === 'update') {
      const file = writable(store, operation.file)
      const isNear = overlap(saidIn(fact), `${file} ${textOf(store, file)}`) > 0
      propose(
        fact,
        { op: 'update', file },
        operation.relevance,
        isNear ? undefined : `it has no word in common with ${file}`,
      )
    } else if (operation.op === 'supersede') {
      const { file, old, line } = locate(store, writable(store, operation.file), operation.old)
      if (gist(old) === gist(fact.text)) throw new Error('the two say the same')
      const age = whichIsNewer(store, file, line.raw, fact, result.known)
      const doubt =
        [
          age === 'unknown' && `${file} changed after you said this`,
          !overlap(old, saidIn(fact)) && 'the two have no word in common',
          old.length > 2 * fact.text.length + 40 && 'the new text is much shorter',
          isWrapped(textOf(store, file), line) && 'the old sentence runs over several lines',
          earlier.length >= MAX_SUPERSEDED && 'it would replace many lines',
        ].find(Boolean) || fact.doubt
      const op = { op: 'supersede', file, old, title: titleFor(fact, operation.title) } as const
      if (age === 'memory') result.lines.push(`${file} is newer than: ${fact.text}`)
      else propose(fact, op, operation.relevance, doubt && `replaces "${clip(old, 80)}"; ${doubt}`)
    } else if (operation.op === 'known') {
      const rules = operation.file === 'CLAUDE.md' && store.project ? readText(claudeMdOf(store.project)) : null
      const { file, line } = locate(store, operation.file, operation.old, rules ?? undefined)
      if (!overlap(line.text, saidIn(fact)) && !fact.doubt)
        throw new Error(`that line of ${file} has no word in common with it`)
      if (rules) result.lines.push(`CLAUDE.md says it already: ${fact.text}`)
      else result.known.push({ fact, file, line: line.raw })
    } else {
      // An explicit instruction is dropped only for a reason that code can confirm.
      const isLater = (a: Fact, b: Fact): boolean =>
        newest(a.evidence) > newest(b.evidence) && overlap(saidIn(a), saidIn(b)) > 0
      const confirmed = (one: Observation): boolean =>
        operation.reason === 'rejected'
          ? past.some((verdict) => stands(verdict, one.evidence) && overlap(verdict.text, saidIn(one)) > 0)
          : operation.reason === 'outdated' && batch.some((other) => isLater(other, one))
      used = group.filter((one) => !one.explicit || confirmed(one))
      for (const { id, text } of used) {
        result.settled[id] = operation.reason
        result.lines.push(`Left out as ${operation.reason}: ${text}`)
      }
    }
    for (const { id } of used) uses.set(id, [...(uses.get(id) ?? []), operation.op])
  }

  for (const operation of operations.toSorted((a, b) => Number(b.op === 'known') - Number(a.op === 'known'))) {
    try {
      if ('observations' in operation) place(operation)
      else result.changes.push(tidying(store, operation))
    } catch (error) {
      result.lines.push(`Refused ${operation.op}: ${clip(oneLine(redact((error as Error).message)), 200)}`)
    }
  }
  // Of several facts that would replace one line, the latest does.
  const target = ({ op }: Change): string => (op.op === 'supersede' ? `${op.file} ${op.old}` : '')
  for (const change of result.changes.filter((one) => target(one) && one.evidence.length))
    if (
      result.changes.some(
        (other) => target(other) === target(change) && newest(other.evidence) > newest(change.evidence),
      )
    )
      Object.assign(change, { op: { op: 'add' }, doubt: 'you said something else on this subject later' })
  for (const fact of batch.filter(({ id }) => !uses.has(id))) {
    if (fact.explicit) propose(fact, { op: 'add' }, undefined, 'an instruction of yours that the model did not place')
    else result.lines.push(`Left out, not placed: ${fact.text}`)
  }
  return result
}

/** A title is loaded in every session, so it may say only what the fact says. */
function titleFor(fact: Fact, given = ''): string | undefined {
  const title = oneLine(given)
  const isOwn = shared(terms(title), terms(saidIn(fact))) >= terms(title).size * 0.6 && !unsaid(title, saidIn(fact))
  return terms(title).size && isOwn ? title : undefined
}

function writable(store: Store, file: string): string {
  if (file !== 'MEMORY.md' && !notes(store).includes(file)) throw new Error(`"${file}" is not a note of this store`)
  if (store.readOnly.has(file)) throw new Error(`${file} is read-only`)
  return file
}

function locate(
  store: Store,
  file: string,
  words: string,
  text = textOf(store, file),
): { file: string; old: string; line: Line } {
  const old = bare(words)
  const line = old.length >= 4 && factsIn(text).find(({ raw }) => current(raw).includes(old))
  if (!line) throw new Error(`"${file}" does not say "${clip(old, 60)}"`)
  return { file, old, line }
}

function isWrapped(text: string, line: Line): boolean {
  const lines = factsIn(text)
  return (
    sentence(
      lines,
      lines.findIndex(({ n }) => n === line.n),
    ).length > 1
  )
}

/** A line is as new as the last time that the person said it. */
function whichIsNewer(
  store: Store,
  file: string,
  line: string,
  fact: Observation,
  known: Decisions['known'],
): 'memory' | 'said' | 'unknown' {
  const isIt = ({ text }: Fact): boolean => gist(text) === gist(line)
  const record = learned().find((one) => one.dir === store.dir && isIt(one))
  const sayings = [
    ...observations().filter((one) => one.project === fact.project && isIt(one)),
    ...known.flatMap((one) => (one.line === line ? one.fact : [])),
  ]
  const quotes = [...quotesOf(record), ...sayings.flatMap(({ evidence }) => evidence)]
  if (newest(quotes) >= newest(fact.evidence)) return 'memory'
  if (record?.run && record.evidence.length) return 'said'
  const { day = dayOf(store.times.get(file)) } = dateOf(store, file, line)
  return day <= dayOf(newest(fact.evidence)) ? 'said' : line.includes(day) ? 'memory' : 'unknown'
}

/** What the model would tidy is its own inference, so it goes to review, but for a date that has one reading. */
function tidying(store: Store, operation: Exclude<Operation, About>): Change {
  const note = (file: string): string => writable(store, file === 'MEMORY.md' ? 'the index' : file)
  if (operation.op === 'merge') {
    const files = [...new Set(operation.files)].map(note)
    if (files.length < 2) throw new Error('it needs two notes')
    const lines = files.slice(1).flatMap((file) => factsIn(textOf(store, file)).map(({ text }) => text))
    return merger(
      files,
      lines.filter((line) => operation.drop.some((drop) => gist(drop) === gist(line))),
      'they seem to be on one subject',
    )
  }
  if (operation.op === 'archive') {
    const files = [note(operation.file)]
    if (['user', 'feedback'].includes(typeOf(store, files[0]) ?? '')) throw new Error(`${files[0]} is a preference`)
    const text = `Archive ${files[0]}: "${clip(summaryOf(store, files[0]), 100)}"`
    return {
      op: { op: 'archive', files, stamp: stampOf(store, files) },
      text,
      evidence: [],
      doubt: clip(redact(operation.reason), 120) || 'it seems finished',
    }
  }
  const one = locate(store, writable(store, operation.file), operation.old)
  const dayFor = ({ file, line }: typeof one): string => dateOf(store, file, line.raw).day ?? ''
  if (operation.op === 'date') {
    const { file, line } = one
    const to = dayFor(one) && absolute(line.raw, dayFor(one), operation.date)
    if (!to || to === line.raw) throw new Error(`${operation.date} is not a reading of that line`)
    const [found, ...more] = relativeDates(line.raw, dayFor(one))
    const isClear = found.sure && !more.length
    const guess = dateOf(store, file, line.raw).sure
      ? undefined
      : `counted from ${dayFor(one)}, a guess at when it was written`
    return {
      op: { op: 'reword', file, line: line.raw, to },
      text: `Date a line of ${file}: "${clip(redact(bare(to)), 100)}"`,
      evidence: [],
      doubt: isClear ? guess : 'it has more than one reading',
      key: isClear ? hash(file, line.raw) : undefined,
    }
  }
  const two = locate(store, writable(store, operation.otherFile), operation.other)
  if (!dayFor(one) || !dayFor(two) || dayFor(one) === dayFor(two))
    throw new Error('neither line is known to be the newer')
  const [older, newer] = dayFor(one) < dayFor(two) ? [one, two] : [two, one]
  const doubt = `replaces "${clip(older.old, 80)}" in ${older.file}, which is older than ${newer.file}`
  return {
    op: { op: 'supersede', file: older.file, old: older.old, day: dayFor(newer) },
    text: newer.old,
    evidence: [],
    doubt,
    key: hash([one.old, two.old].sort()),
  }
}

script(
  import.meta.url,
  'tsx decide.ts < ANSWER.json\n\nPrints what code makes of an answer from the model. Writes nothing.',
  {},
  ({ project }) => {
    const store = storeOf(project)
    const batch = observations().filter((one) => !one.settled && one.project === store.project)
    const result = decide(store, batch, JSON.parse(fs.readFileSync(0, 'utf8')).operations, dayOf())
    say(
      [...result.changes.map(({ text, doubt }) => `${doubt ? 'Review' : 'Apply'}: ${text}`), ...result.lines].join(
        '\n',
      ),
    )
    return result
  },
)
