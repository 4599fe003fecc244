// Shows what stands behind a lesson: the person's words, when and where they said them, and each change to it.
// Run: tsx why.ts LESSON [--project PATH]

import type { Quote } from './helpers/changes.ts'
import { script, usageError } from './helpers/command.ts'
import { history } from './helpers/journal/journal.ts'
import { isLive, isSaved, type Lesson, quotesAlone, repeatsOf, saysSame } from './helpers/lesson.ts'
import { stands, takenBy } from './helpers/lessons/find-line.ts'
import { lessonsIn } from './helpers/lessons/ledger.ts'
import { lessonsWith } from './helpers/lessons/named.ts'
import { ADDED } from './helpers/lessons/own-words.ts'
import { isInOwnRuleFile, ruleFileOf } from './helpers/lessons/place.ts'
import { tilde } from './helpers/locations.ts'
import { findMemories, type Match, where } from './helpers/memory/search.ts'
import type { Run } from './helpers/run.ts'
import type { Edit, JournalEntry } from './helpers/steps.ts'
import { timeOf } from './helpers/text/days.ts'
import { color, count, oneLine } from './helpers/text/text.ts'

const SHOWN = 10

/** A run that changed the line. */
type Changed = { run: string; time: string; label: string; undone: boolean }

function why(run: Run, words: string): object[] {
  const matches = findMemories(run, words)
  const isInRuleFile = (one: Lesson): boolean => isInOwnRuleFile(one) && !one.alsoIn
  const inRuleFiles = lessonsWith(run, words).filter(isInRuleFile)
  if (!matches.length && !inRuleFiles.length) return notInMemory(run, words)
  const runs = history(run).reverse()
  const found = matches.slice(0, SHOWN).map((match) => explain(run, match, runs))
  if (matches.length > SHOWN) run.say(`${matches.length - SHOWN} more; give more words.`)
  return [...found, ...inRuleFiles.map((lesson) => explainPlaced(run, lesson, runs))]
}

function explain(run: Run, match: Match, runs: JournalEntry[]): object {
  const { store, file, line, text } = match
  const all = lessonsIn(run, store.dir)
  const taken = takenBy(all)
  const lessons = all.filter((one) => one.saved && (saysSame(one, match) || stands(line, one, taken)))
  const formerly = lessons.flatMap((one) => one.formerly ?? [])
  const changes = changesTo(match, [text, ...formerly], runs)
  const files = [where(match), ...lessons.filter(isSaved).flatMap(({ alsoIn }) => (alsoIn ? tilde(alsoIn) : []))]
  return { text, project: store.project, dir: store.dir, file, ...tell(run, line, files, lessons, changes) }
}

/** Such a lesson may have been in several files, so its changes are found by its id. */
function explainPlaced(run: Run, lesson: Lesson, runs: JournalEntry[]): object {
  const { id, text, status, project, dir } = lesson
  const file = ruleFileOf(run, lesson) ?? ''
  const changes = runs.flatMap((entry) => {
    const own = entry.steps.filter(({ lessons = [] }) => lessons.some(({ after }) => after.id === id))
    if (!own.length) return []
    return { run: entry.id, time: entry.time, label: entry.label, undone: own.every(({ undone }) => undone) }
  })
  return { text, status, project, dir, file, ...tell(run, text, [tilde(file)], [lesson], changes) }
}

/** Prints what is known of a line that these lessons stand behind, and returns it as data. */
function tell(run: Run, line: string, files: string[], lessons: Lesson[], changes: Changed[]): object {
  const repeats = lessons.flatMap(repeatsOf)
  const evidence = lessons.flatMap((one) => one.evidence).filter((quote) => !repeats.includes(quote))
  const cause = lessons.find((one) => one.cause)?.cause ?? null
  const formerly = lessons.flatMap((one) => one.formerly ?? [])

  const lines = [color.bold(oneLine(line)), ...files.map((file) => `  ${color.dim(file)}`)]
  lines.push(...evidence.map((quote) => cite('Said', quote)))
  if (!evidence.length) lines.push('  No quote on record: you, or Claude Code itself, wrote this line.')
  lines.push(...formerly.map((old) => `  Before it was edited by hand: ${old}`))
  lines.push(...repeats.map((quote) => cite('Repeated', quote)))
  const probably = repeats.at(-1)?.loaded === undefined ? 'probably ' : ''
  if (cause) lines.push(`  Failing: repeated ${count(repeats.length, 'time')}, ${probably}because it was ${cause}.`)
  for (const one of changes)
    lines.push(`  Changed ${timeOf(one.time)} by ${one.label}, run ${one.run}${one.undone ? ' (undone)' : ''}`)
  run.say(`${lines.join('\n')}\n`)
  return { evidence, repeats, cause, changes }
}

function cite(label: string, { time, session, quote }: Quote): string {
  const source = session === ADDED ? `with \`${ADDED}\`` : `session ${session}`
  return `  ${label} ${timeOf(time)}, ${source}\n    “${quote}”`
}

/** The runs that edited the line's file while it had one of these wordings. */
function changesTo({ store, file }: Match, wordings: string[], runs: JournalEntry[]): Changed[] {
  const hasIt = (content: string | null): boolean => wordings.some((text) => stands(content ?? '', { text }))
  const touches = (edit: Edit): boolean => edit.file === file && (hasIt(edit.before) || hasIt(edit.after))
  return runs.flatMap(({ id, time, label, steps }) => {
    const own = steps.filter(({ dir }) => dir === store.dir)
    if (!own.some(({ edits }) => edits.some(touches))) return []
    return { run: id, time, label, undone: own.every(({ undone }) => undone) }
  })
}

/** Tells of the lessons that are waiting, watched, over or in an instruction file. The JSON has those that are live. */
function notInMemory(run: Run, words: string): object[] {
  // A lesson that has moved to all projects has given its quotes to the one that it became.
  const found = lessonsWith(run, words)
  const lessons = found.filter(({ movedTo }) => !found.some(({ id }) => id === movedTo))
  const live = lessons.filter(isLive)
  if (!live.length) run.say(`No memory holds "${words}".`)
  for (const { text, status, why = status, time, evidence } of lessons) {
    run.say(`  ${why} ${timeOf(time)}: ${text}`)
    for (const quote of evidence) run.say(cite('Said', quote))
  }
  return live.map((lesson) => {
    const { text, status, project, dir, file = null } = lesson
    return { text, status, project, dir, file, evidence: quotesAlone(lesson), repeats: [], cause: null, changes: [] }
  })
}

const about = 'Shows the quotes, sessions and changes behind the lesson with this id, or those that hold TEXT.'
export const command = script(import.meta.url, { about, takes: '[text..]' }, (run, { words }) => {
  if (!words.join('').trim()) throw usageError('Give a few words of the lesson.')
  return why(run, words.join(' '))
})
