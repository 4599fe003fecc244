// The question before dream first writes in a store. It lists the lessons, and the person may drop some and then agree.
import { type Change, isFact, type Op } from '../changes.ts'
import { colored, patch } from '../journal/diffs.ts'
import { tilde } from '../locations.ts'
import { type Applied, type Plan, plan } from '../memory/edit.ts'
import type { Store } from '../memory/store.ts'
import { nameOf } from '../projects/projects.ts'
import type { Run } from '../run.ts'
import { isYes, typedAnswer } from '../shell.ts'
import { clipToColumns, columnsOf } from '../text/columns.ts'
import { gist } from '../text/compare.ts'
import { redact } from '../text/redact.ts'
import { color, count, groupBy, oneLine } from '../text/text.ts'

const DEFAULT_COLUMNS = 80
const MIN_COLUMNS = 30
// Some terminals give two columns to “, ” and …, so a line stops short of the edge.
const MARGIN = 3
const INDENT = ' '.repeat('  1. '.length)
const NUMBER_OR_RANGE = /^(\d+)(?:-(\d+))?$/

// How the summary names the changes that are not lessons. Any other kind counts as "updated".
const OTHER_CHANGES: Partial<Record<Op['op'], string>> = {
  index: 'added to the index',
  extract: 'moved out of the index',
  merge: 'merged',
  archive: 'archived',
  retire: 'archived',
  shelve: 'archived',
  forget: 'removed',
}

/** What the person agreed to, and the ids of the lessons that they dropped. */
export type Consent = { scope: 'project' | 'all'; dropped: Set<string> }

export const without = (changes: Change[], dropped: Set<string>): Change[] =>
  changes.filter(({ lesson = '' }) => !dropped.has(lesson))

/** Asks until the answer is yes or no, and writes nothing. Undefined is a no, and so are Enter, Ctrl-C and Ctrl-D. */
export async function askToAgree(run: Run, store: Store, changes: Change[]): Promise<Consent | undefined> {
  const planned = plan(run, store, changes)
  const lessons = planned.applied.filter(isNewLesson).map(({ change }) => change)
  const dropped = new Set<string>()
  run.say(overview(planned, lessons))

  while (true) {
    run.print(keys(lessons.length))
    const typed = await typedAnswer('[y] this project  [a] all projects, future ones too  [N] only queue: ')
    // A Japanese keyboard may send full-width letters and digits.
    const answer = typed.normalize('NFKC').toLowerCase()
    if (isYes(answer)) return { scope: 'project', dropped }
    if (answer === 'a' || answer === 'all') return { scope: 'all', dropped }
    if (answer === '' || answer === 'n' || answer === 'no') break

    const numbers = numbersIn(answer, lessons.length)
    if (numbers) {
      for (const number of numbers) run.print(dropOrKeep(lessons[number - 1], number, dropped))
      run.print(`${count(lessons.length - dropped.size, 'lesson')} to save, and ${dropped.size} to reject for good.`)
    } else if (answer === 'd' || answer === 'diff') {
      const { edits } = plan(run, store, without(changes, dropped))
      run.print(`${color.bold(tilde(store.dir))}\n${colored(patch(edits)) || 'Nothing would change.'}`)
    } else {
      run.print(color.yellow(`"${typed}" is not one of the choices.`))
    }
  }
  if (dropped.size) run.say('You did not agree, so no lesson was dropped. They all wait in review.')
  return undefined
}

/** A lesson that memory says already has no note, and changes nothing. */
const isNewLesson = ({ change, note }: Applied): boolean => Boolean(change.lesson && isFact(change) && note)

function overview(planned: Plan, lessons: Change[]): string {
  const lines = [
    '',
    color.bold(`This is dream's first change to the memory of ${nameOf(planned.store)}.`),
    'It makes a backup first, and every run can be undone.',
    '',
  ]
  if (lessons.length) lines.push(`It would save ${count(lessons.length, 'lesson')}. Your own words are in quotes.`)
  lines.push(...lessons.flatMap((lesson, n) => lessonLines(lesson, n + 1)))
  const others = otherChanges(planned)
  if (others.length) lines.push(`It would ${lessons.length ? 'also ' : ''}tidy memory: ${others.join(', ')}.`)
  return lines.join('\n')
}

/** The quote goes beside the lesson if there is room, and else below it. A lesson in the person's own words is shown once. */
function lessonLines({ text, evidence, op }: Change, number: number): string[] {
  const quote = evidence.at(-1)?.quote
  const lines: string[] = []
  if (!quote) lines.push(numbered(number, fitted(text)))
  else if (gist(quote) === gist(text)) lines.push(numbered(number, quoted(text)))
  else if (columnsOf(`${fitted(text)} ${quoted(quote)}`) <= room())
    lines.push(numbered(number, `${fitted(text)} ${color.dim(quoted(quote))}`))
  else lines.push(numbered(number, fitted(text)), INDENT + color.dim(quoted(quote)))
  if (op.op === 'supersede') lines.push(INDENT + color.yellow(fitted(`instead of: ${op.old}`)))
  return lines
}

const room = (): number => Math.max(process.stdout.columns || DEFAULT_COLUMNS, MIN_COLUMNS) - INDENT.length - MARGIN
const fitted = (text: string, taken = 0): string => clipToColumns(oneLine(redact(text)), room() - taken)
const quoted = (text: string): string => `“${fitted(text, '“”'.length)}”`
const numbered = (number: number, text: string): string => `${number}. `.padStart(INDENT.length) + text

/** For example, "2 added to the index" and "1 archived". */
function otherChanges({ applied, moved }: Plan): string[] {
  const others = applied.filter((one) => one.note && !isNewLesson(one))
  const byKind = groupBy(others, ({ op }) => OTHER_CHANGES[op] ?? 'updated')
  const totals = [...byKind].map(([kind, all]) => `${all.length} ${kind}`)
  return moved.length ? [...totals, 'the index shortened so that it all loads'] : totals
}

function keys(total: number): string {
  const range = total > 1 ? `1-${total}` : '1'
  const drop = total ? `[${range}] drop a lesson, or keep it after all  ` : ''
  return `\n${drop}[d] show the diff\nApply, now and on later nights?`
}

/** Reads an answer such as "2 5-7". Undefined if any part of it is not the number of a lesson. */
function numbersIn(answer: string, total: number): Set<number> | undefined {
  const numbers = new Set<number>()
  for (const word of answer.split(/[\s,、]+/).filter(Boolean)) {
    const match = word.match(NUMBER_OR_RANGE)
    if (!match) return undefined
    const first = Number(match[1])
    const last = Number(match[2] ?? first)
    if (first < 1 || last < first || last > total) return undefined
    for (let number = first; number <= last; number++) numbers.add(number)
  }
  return numbers.size ? numbers : undefined
}

/** Drops a lesson, or keeps one that was dropped, and returns a line that says which. */
function dropOrKeep({ lesson = '', text }: Change, number: number, dropped: Set<string>): string {
  if (dropped.delete(lesson)) return numbered(number, fitted(`Keep: ${text}`))
  dropped.add(lesson)
  return color.red(numbered(number, fitted(`Drop: ${text}`)))
}
