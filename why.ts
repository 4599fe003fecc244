// Shows what stands behind a memory: the person's words, when and where they said them, and each change to it.
// Run: tsx why.ts TEXT [--project PATH]
import path from 'node:path'
import { bare, fold, gist } from './compare.ts'
import { learned, verdicts } from './evidence.ts'
import { clip, color, count, oneLine, say, script, tilde, timeOf, usageError } from './helpers.ts'
import { history } from './journal.ts'
import { allStores } from './memory.ts'
import { projectOf } from './projects.ts'
import type { Quote } from './quotes.ts'
import { factsIn, INDEX, notes, pointsAt, type Store, textOf } from './store.ts'

const SHOWN = 10

export type Match = { store: Store; file: string; line: string }

/** "npm" is not in "pnpm", but "mock" is in "mocks". */
function has(text: string, words: string): boolean {
  const marked = (plain: string): string => fold(plain).replace(/[a-z\d]+/g, '\0$&')
  return marked(text).includes(marked(words))
}
const hasAll = (text: string, words: string): boolean =>
  fold(words)
    .split(' ')
    .every((word) => has(text, word))

/** The lines of memory that hold these words, or the first line of the note with this name. */
export function find(words: string, project?: string): Match[] {
  const all = allStores(project).flatMap((store) =>
    [INDEX, ...notes(store)].flatMap((file) => {
      const lines = factsIn(textOf(store, file)).filter(({ text }) => file !== INDEX || !pointsAt(store, text).length)
      const found = file === words ? lines.slice(0, 1) : lines.filter(({ text }) => hasAll(bare(text), words))
      return found.map(({ raw }) => ({ store, file, line: raw }))
    }),
  )
  // A Quick Reference line only repeats its note.
  const own = all.filter(
    (one) =>
      one.file !== INDEX ||
      !all.some((other) => other.store === one.store && other.file !== INDEX && gist(other.line) === gist(one.line)),
  )
  const exact = own.filter(({ line }) => has(bare(line), words))
  return exact.length ? exact : own
}

const where = ({ store, file }: Match): string => tilde(path.join(store.dir, file))

/** The one memory that is meant: among several, that of the current folder's project. */
export function findOne(words: string, project?: string): Match {
  const all = find(words, project)
  const here = all.filter(({ store }) => store.project === projectOf('.'))
  const near = here.length ? here : all
  const whole = near.filter(({ line }) => gist(line) === gist(words))
  const [one, ...more] = whole.length ? whole : near
  if (!one) throw new Error(`No memory holds "${words}". \`dream.ts memory\` lists the stores.`)
  const rivals = more.filter(({ store, line }) => store !== one.store || gist(line) !== gist(one.line))
  const list = [one, ...rivals].slice(0, SHOWN).map((match) => `  ${clip(bare(match.line), 100)} (${where(match)})`)
  if (rivals.length)
    throw new Error(`${rivals.length + 1} memories hold "${words}". Give more words, or --project:\n${list.join('\n')}`)
  return one
}

function why(words: string, project?: string): object[] {
  const runs = history().reverse()
  const cite = (label: string, { time, session, quote }: Quote): string =>
    `  ${label} ${timeOf(time)}, session ${session}\n    “${quote}”`
  const matches = find(words, project)
  const found = matches.slice(0, SHOWN).map((match) => {
    const { store, file, line } = match
    const records = learned().filter(({ dir, text }) => dir === store.dir && gist(line).includes(gist(text)))
    const [evidence, repeats] = [records.flatMap((one) => one.evidence), records.flatMap((one) => one.repeats ?? [])]
    const cause = records.find((one) => one.cause)?.cause ?? null
    const touches = (text: string | null): boolean => Boolean(text?.includes(bare(line)))
    const changes = runs.flatMap(({ id, time, label, steps }) => {
      const own = steps.filter(({ dir }) => dir === store.dir)
      const edits = own.flatMap((step) => step.edits)
      return edits.some((edit) => edit.file === file && (touches(edit.before) || touches(edit.after)))
        ? { run: id, time, label, undone: own.every((step) => step.undone) }
        : []
    })
    const lines = [
      ...evidence.map((quote) => cite('Said', quote)),
      ...(evidence.length ? [] : ['  No quote on record: you, or Claude Code itself, wrote this line.']),
      ...repeats.map((quote) => cite('Repeated', quote)),
      ...(cause ? [`  Failing: repeated ${count(repeats.length, 'time')}, probably because it was ${cause}.`] : []),
      ...changes.map(
        ({ run, time, label, undone }) =>
          `  Changed ${timeOf(time)} by ${label}, run ${run}${undone ? ' (undone)' : ''}`,
      ),
    ]
    say(`${color.bold(oneLine(line))}\n  ${color.dim(where(match))}\n${lines.join('\n')}\n`)
    return { text: bare(line), project: store.project, dir: store.dir, file, evidence, repeats, cause, changes }
  })
  if (matches.length > SHOWN) say(`${matches.length - SHOWN} more; give more words.`)
  if (!found.length) say(`No memory holds "${words}".`)
  for (const { text, why, time } of found.length ? [] : verdicts())
    if (hasAll(text, words)) say(`  ${why} ${timeOf(time)}: ${text}`)
  return found
}

export const command = script(
  import.meta.url,
  'tsx why.ts TEXT\n\nShows the quotes, sessions and changes behind the memories that hold TEXT.',
  {},
  ({ words, project }) => {
    if (!words.join('').trim()) throw usageError('Give a few words of the memory.')
    return why(words.join(' '), project)
  },
)
