// Takes a statement out of a store's working copy, with its reasons and all that repeats it.

import type { OpOf } from '../changes.ts'
import { isSaved, type Lesson, saysSame } from '../lesson.ts'
import { findLine, rewrite, type Spot, spotsIn, spotsOf, stands, takenBy, wordsAt } from '../lessons/find-line.ts'
import { misfit } from '../phrases.ts'
import { bare, gist } from '../text/compare.ts'
import { without } from '../text/line-edits.ts'
import { isPointer, unlinked } from '../text/links.ts'
import { frontmatter, HEADING, type Line, passage, prose, wrapped } from '../text/markdown.ts'
import { factsIn, quoted, REASON, WRAP_WIDTH } from '../text/statements.ts'
import { shelve } from './archive.ts'
import { put } from './notes.ts'
import { index } from './pointers.ts'
import { INDEX, isArchive, isListFile, notes, type Store, TOPICS, textOf } from './store.ts'
import { pointsAt, targets } from './store-links.ts'

/** Erases a statement that now lives elsewhere. Only the statement has moved, so all that goes with it is archived. */
export function moveOut(store: Store, op: OpOf<'forget'>, lessons: Lesson[]): void {
  const before = new Map(store.files)
  erase(store, op, lessons)
  const text = bare(op.line)
  const changed = [...before].filter(([name, content]) => content !== store.files.get(name))
  const lost = changed.flatMap(([name, content]) => lostLines(store, name, content, text))
  if (lost.length) shelve(store, `what went with ${quoted(text)}, which has moved`, lost)
}

/** The lines that a file had `before`, and no longer has, other than the statement. Code blocks and comments count. */
function lostLines(store: Store, name: string, before: string, statement: string): string[] {
  const staying = new Set(store.files.get(name)?.split(/\r?\n/))
  const { body } = frontmatter(before)
  const spots = spotsOf(body, { text: statement })
  const isStatement = (n: number): boolean => spots.some((spot) => n >= spot.n && n < spot.n + spot.length)
  // A heading states nothing, and a list's pointer goes along with its note. So neither is a loss.
  const isList = isListFile(name) || isArchive(name)
  const isNoLoss = ({ raw, text }: Line): boolean => HEADING.test(text) || (isList && isPointer(raw))
  const passedOver = prose(body).filter(isNoLoss)

  const isLost = (raw: string, n: number): boolean =>
    !staying.has(raw) && !isStatement(n) && !passedOver.some((line) => line.n === n)
  const lost = body.split(/\r?\n/).filter(isLost)
  const hasText = (raw: string): boolean => raw.trim() !== ''
  // Blank lines stay only between others, as in a code block.
  return lost.some(hasText) ? lost.slice(lost.findIndex(hasText), lost.findLastIndex(hasText) + 1) : []
}

/** `line` is the statement, as words or as its whole line. With `isWhole`, the note goes too, whatever else it says. */
export function erase(store: Store, { file, line, isWhole }: OpOf<'forget'>, lessons: Lesson[]): void {
  const text = bare(line)
  const taken = takenBy(lessons)
  const wanted = lessons.find((one) => isSaved(one) && one.file === file && saysSame(one, { text })) ?? { text }
  if (isWhole) {
    remove(store, file)
    return
  }
  const isOneLine = factsIn(textOf(store, file)).some(({ raw }) => gist(raw) === gist(text))
  if (!isOneLine && !stands(textOf(store, file), wanted, taken)) throw misfit`${file} no longer says this`
  for (const name of new Set([file, ...notes(store), INDEX])) {
    const content = store.files.get(name)
    if (content === undefined) continue
    // In another file, only a line that says just this is a copy. A pointer to another note belongs to that note.
    const spots = spotsOf(content, wanted, taken).filter(
      (spot) => (spot.isWhole || name === file) && (!isPointer(spot.text) || gist(spot.text) === gist(text)),
    )
    const rest = withoutStatement(content, spots, name === file ? text : undefined)
    if (rest === content) continue
    if (factsIn(rest).length || isListFile(name)) put(store, name, rest)
    else remove(store, name)
  }
  if (file !== INDEX && store.files.has(file)) dropSummaries(store, file, text)
}

/** A whole statement goes with its wrapped lines, its sub-items and the reasons that follow it. */
function withoutStatement(content: string, spots: Spot[], words?: string): string {
  const sentences = spots.filter(({ isWhole }) => !isWhole)
  if (sentences.length) return rewrite(content, sentences, null)
  const facts = factsIn(content)
  // The person may have named one line of a statement that is wrapped over several.
  const isNamed = ({ n, text }: Line): boolean =>
    spots.some((spot) => spot.n === n) || (words !== undefined && gist(text) === gist(words))
  const gone = new Set<number>()
  for (const [at, line] of facts.entries()) {
    const isReason = REASON.test(line.text) && gone.has(facts[at - 1]?.n)
    if (isReason || isNamed(line)) for (const { n } of passage(facts, at, isReason ? 0 : WRAP_WIDTH)) gone.add(n)
  }
  return without(content, gone)
}

/** A note that stays loses a pointer or description that held the statement, and gets a pointer to what is left. */
function dropSummaries(store: Store, file: string, text: string): void {
  const holdsIt = (summary: string): boolean => {
    if (stands(textOf(store, file), { text: summary })) return false
    const isItsStart = gist(summary).length > 3 && gist(text).startsWith(gist(summary.replace(/…$/, '')))
    return isItsStart || (!TOPICS.includes(file) && findLine(summary, { text }).is !== 'gone')
  }
  const pointers = spotsIn(textOf(store, INDEX)).filter(
    (spot) => isPointer(spot.text) && pointsAt(store, spot.text).includes(file) && holdsIt(wordsAt(spot)),
  )
  if (pointers.length) put(store, INDEX, rewrite(textOf(store, INDEX), pointers, null))
  if (holdsIt(frontmatter(textOf(store, file)).fields.description ?? ''))
    put(store, file, textOf(store, file).replace(/^description:.*\r?\n/m, ''))
  index(store, file)
}

/** Removes a note with its pointers. A sentence that only mentions it stays, without the link. */
function remove(store: Store, file: string): void {
  const isList = (name: string): boolean => name === INDEX || (isArchive(name) && !name.includes('/'))
  for (const list of [...store.files.keys()].filter((name) => isList(name) && !store.readOnly.has(name))) {
    const lines = textOf(store, list).split('\n')
    const pointers: Line[] = []
    const said = prose(textOf(store, list))
    for (const [at, line] of said.entries()) {
      const startsWithIt = isPointer(line.raw) || line.raw.replace(/^[\s|`*+-]+/, '').startsWith(file)
      if (startsWithIt && pointsAt(store, line.raw).join() === file) pointers.push(line, ...wrapped(said, at))
      else
        lines[line.n] = unlinked(
          lines[line.n],
          targets(store, line.raw).filter((link) => link.file === file),
        )
    }
    put(store, list, without(lines.join('\n'), pointers))
  }
  put(store, file, null)
}
