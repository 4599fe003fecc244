// Shows what stands behind a lesson: the person's words, when and where they said them, and each change to it.
// Run: tsx why.ts TEXT [--project PATH]
import { script, usageError } from './helpers/command.ts'
import { history } from './helpers/journal.ts'
import { ledger } from './helpers/ledger.ts'
import { type Quote, repeatsOf } from './helpers/lessons.ts'
import { redact } from './helpers/redact.ts'
import type { Run } from './helpers/run.ts'
import { findMemories, hasAll, where } from './helpers/store.ts'
import { bare, color, count, gist, oneLine, timeOf } from './helpers/text.ts'

const SHOWN = 10

function why(run: Run, words: string): object[] {
  const cite = (label: string, { time, session, quote }: Quote): string =>
    `  ${label} ${timeOf(time)}, session ${session}\n    “${quote}”`
  const matches = findMemories(run, words)
  const [runs, lessons] = [matches.length ? history(run).reverse() : [], ledger(run)]
  const found = matches.slice(0, SHOWN).map((match) => {
    const { store, file, line } = match
    const held = gist(redact(line))
    const records = lessons.filter((one) => one.dir === store.dir && one.saved && held.includes(gist(one.text)))
    const repeats = records.flatMap(repeatsOf)
    const evidence = records.flatMap((one) => one.evidence).filter((quote) => !repeats.includes(quote))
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
      ...(cause
        ? [
            `  Failing: repeated ${count(repeats.length, 'time')}, ${repeats.at(-1)?.loaded === undefined ? 'probably ' : ''}because it was ${cause}.`,
          ]
        : []),
      ...changes.map(
        (one) => `  Changed ${timeOf(one.time)} by ${one.label}, run ${one.run}${one.undone ? ' (undone)' : ''}`,
      ),
    ]
    run.say(`${color.bold(oneLine(line))}\n  ${color.dim(where(match))}\n${lines.join('\n')}\n`)
    return { text: bare(line), project: store.project, dir: store.dir, file, evidence, repeats, cause, changes }
  })
  if (matches.length > SHOWN) run.say(`${matches.length - SHOWN} more; give more words.`)
  if (!found.length) run.say(`No memory holds "${words}".`)
  for (const { text, status, why = status, time } of found.length ? [] : lessons)
    if (hasAll(text, words)) run.say(`  ${why} ${timeOf(time)}: ${text}`)
  return found
}

const about = 'Shows the quotes, sessions and changes behind the lessons that hold TEXT.'
export const command = script(import.meta.url, { about, takes: '[text..]' }, (run, { words }) => {
  if (!words.join('').trim()) throw usageError('Give a few words of the lesson.')
  return why(run, words.join(' '))
})
