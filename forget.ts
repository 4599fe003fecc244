// Takes a memory out, and keeps it out. The journal keeps the text, so `undo` can bring it back.
// Run: tsx forget.ts TEXT [--project PATH]
import { bare, gist } from './compare.ts'
import { conclude } from './edit.ts'
import { keepOut, learned } from './evidence.ts'
import { frontmatter } from './frontmatter.ts'
import { mode, say, script, usageError } from './helpers.ts'
import { backUp, colored, commit, patch, thisRun } from './journal.ts'
import { unlinked, without } from './markdown.ts'
import { index, put } from './notes.ts'
import { isPointer } from './prune.ts'
import { openItems, settle } from './queue.ts'
import { redact } from './redact.ts'
import { notice } from './restore.ts'
import { locked } from './run.ts'
import { factsIn, INDEX, indexLines, notes, pointsAt, type Store, TOPICS, targets, textOf } from './store.ts'
import { findOne } from './why.ts'

const REASON = /^\*\*(Why|How to apply)/

function forget(words: string, only?: string): { text: string; file: string; run: string } {
  const { store, file, line } = findOne(words, only)
  const { dir, project } = store
  const text = bare(line)
  const isIt = (other: string): boolean => gist(other) === gist(text)
  notice(store)
  const stood = new Set(factsIn(textOf(store, file)).map((one) => one.text))
  for (const name of notes(store)) {
    const facts = factsIn(textOf(store, name))
    if (!facts.some((one) => isIt(one.text))) continue
    // A note goes whole if it was named, or if the rest of it is only the rule's reasons.
    const isWhole =
      name === words ||
      (!TOPICS.includes(name) && facts.every((one) => isIt(one.text) || (isIt(facts[0].text) && REASON.test(one.text))))
    if (isWhole) remove(store, name)
    else
      put(store, name, without(textOf(store, name), new Set(facts.filter((one) => isIt(one.text)).map(({ n }) => n))))
  }
  // The index and a description may hold the same words, cut short.
  const echoes = (summary: string): boolean =>
    gist(summary).length > 3 && gist(text).startsWith(gist(summary.replace(/…$/, '')))
  const copies = indexLines(store).filter(
    (one) => isIt(one.text) || (pointsAt(store, one.text).includes(file) && echoes(one.text.replace(/^.*?\) — /, ''))),
  )
  if (copies.length) put(store, INDEX, without(textOf(store, INDEX), new Set(copies.map(({ n }) => n))))
  if (file !== INDEX && store.files.has(file)) {
    if (echoes(frontmatter(textOf(store, file)).fields.description ?? ''))
      put(store, file, textOf(store, file).replace(/^description:.*\r?\n/m, ''))
    index(store, file)
  }
  const { edits, moved } = conclude(store)
  backUp(store)
  commit({ dir, project, notes: [`Forgot: ${text}`, ...moved], edits })
  const gone = file === words ? [...stood].map(bare) : [text]
  const records = learned().filter((one) => one.dir === dir && gone.some((said) => gist(said).includes(gist(one.text))))
  const evidence = records.flatMap((one) => [...one.evidence, ...(one.repeats ?? [])])
  keepOut([{ why: 'forgotten', dir, text: redact(text), evidence, run: thisRun().id }])
  settle(openItems().flatMap((item) => (item.dir === dir && isIt(item.text) ? item.id : [])))
  say(
    `${colored(patch(edits))}\n${mode.dryRun ? 'Dry run: nothing was changed.' : `Forgotten, and it stays out. To take it back: dream.ts undo ${thisRun().id}`}`,
  )
  return { text, file, run: thisRun().id }
}

function remove(store: Store, file: string): void {
  const lines = textOf(store, INDEX).split('\n')
  const pointers = new Set<number>()
  for (const { n, raw } of indexLines(store)) {
    const links = targets(store, raw).filter((link) => link.file === file)
    if (pointsAt(store, raw).join() === file && (isPointer(raw) || !links.length)) pointers.add(n)
    else lines[n] = unlinked(lines[n], links)
  }
  if (store.files.has(INDEX)) put(store, INDEX, without(lines.join('\n'), pointers))
  put(store, file, null)
}

export const command = script(
  import.meta.url,
  'tsx forget.ts TEXT\n\nRemoves the memory that holds TEXT, or the note with that file name, and keeps it from coming back.',
  {},
  ({ words, project }) => {
    if (!words.join('').trim()) throw usageError('Give a few words of the memory.')
    return locked('forget', () => forget(words.join(' '), project))
  },
)
