// Takes a memory out, and keeps it out. The journal keeps the text, so `undo` can bring it back.
// Run: tsx forget.ts TEXT [--project PATH]
import { bare, gist, resembles } from './compare.ts'
import { conclude } from './edit.ts'
import { keepOut, learned } from './evidence.ts'
import { frontmatter } from './frontmatter.ts'
import { mode, say, script, usageError } from './helpers.ts'
import { backUp, colored, commit, patch, thisRun } from './journal.ts'
import { prose, unlinked, without, wrapped } from './markdown.ts'
import { index, put, REASON } from './notes.ts'
import { isPointer } from './prune.ts'
import { openItems, settle } from './queue.ts'
import { redact } from './redact.ts'
import { notice } from './restore.ts'
import { locked } from './run.ts'
import { factsIn, INDEX, indexLines, isArchive, notes, pointsAt, type Store, TOPICS, targets, textOf } from './store.ts'
import { findOne } from './why.ts'

function forget(words: string, only?: string): { text: string; file: string; run: string } {
  const { store, file, line } = findOne(words, only)
  const { dir, project } = store
  const text = bare(line)
  const isIt = (other: string): boolean => gist(other) === gist(text)
  notice(store)
  const stood = new Set(factsIn(textOf(store, file)).map((one) => one.text))
  for (const name of file === words ? [file] : notes(store)) {
    const facts = factsIn(textOf(store, name))
    if (!facts.some((one) => isIt(one.text))) continue
    // A note goes whole if it was named, if it says nothing else, or if this is the rule that it explains.
    const isRule =
      isIt(facts[0].text) && facts.every((one) => isIt(one.text) || facts.some(({ text }) => REASON.test(text)))
    if (name === words || (isRule && !TOPICS.includes(name))) remove(store, name)
    else
      put(store, name, without(textOf(store, name), new Set(facts.filter((one) => isIt(one.text)).map(({ n }) => n))))
  }
  // The index and a description may hold the same words, cut short.
  const echoes = (summary: string): boolean =>
    (gist(summary).length > 3 && gist(text).startsWith(gist(summary.replace(/…$/, '')))) ||
    (!TOPICS.includes(file) && resembles(summary, text))
  const copies = indexLines(store).filter(
    (one) =>
      isIt(one.text) ||
      (isPointer(one.text) && pointsAt(store, one.text).includes(file) && echoes(one.text.replace(/^.*?\) — /, ''))),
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
  if (file !== INDEX && !TOPICS.includes(file) && store.files.has(file))
    say(`The rest of ${file} stays; \`dream.ts forget ${file}\` removes it.`)
  return { text, file, run: thisRun().id }
}

/** Removes a note with its pointers. A sentence that only mentions it stays. */
function remove(store: Store, file: string): void {
  for (const list of [...store.files.keys()].filter(
    (name) => name === INDEX || (isArchive(name) && !name.includes('/')),
  )) {
    const lines = textOf(store, list).split('\n')
    const pointers = new Set<number>()
    for (const [at, { n, raw }] of prose(textOf(store, list)).entries()) {
      const leads = isPointer(raw) || raw.replace(/^[\s|`*+-]+/, '').startsWith(file)
      if (leads && pointsAt(store, raw).join() === file)
        for (const line of [{ n }, ...wrapped(prose(textOf(store, list)), at)]) pointers.add(line.n)
      else
        lines[n] = unlinked(
          lines[n],
          targets(store, raw).filter((link) => link.file === file),
        )
    }
    if (!store.readOnly.has(list)) put(store, list, without(lines.join('\n'), pointers))
  }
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
