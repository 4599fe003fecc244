// Replays a change on a file that someone else has edited since. Where the two collide, both versions stay.
import { diffArrays } from 'diff'
import { linesOf } from './text.ts'

/** Null is a file that does not exist. */
type Text = string | null

const diffOfLines = (a: string[], b: string[]) =>
  diffArrays(
    a.map((line) => line.trim()),
    b.map((line) => line.trim()),
  )

/** With `keepAll`, the change's new lines are added and none is taken away. */
export function rebase(before: Text, after: Text, current: Text, keepAll = false): { text: Text; collided: boolean } {
  if (current === after || (current === before && !keepAll)) return { text: after, collided: false }
  if (current === null || after === null) return { text: current, collided: true }
  const [base, ours, theirs] = [before ?? '', after, current].map((text) => linesOf(text.replace(/^\uFEFF/, '')))
  // Where each line of the base is now; undefined if they changed or removed it.
  const now: (number | undefined)[] = []
  let at = 0
  for (const { added, removed, count } of diffOfLines(base, theirs))
    for (let n = 0; n < count; n++, at += removed ? 0 : 1) if (!added) now.push(removed ? undefined : at)
  const theirOwn = new Set(theirs.filter((_, n) => !now.includes(n)).map((line) => line.trim()))
  const slots = ['', ...theirs]
  const eol = current.match(/\r?\n/)?.[0] ?? '\n'
  let [from, to, collided] = [0, 0, false]
  for (const { added, removed, count } of diffOfLines(base, ours)) {
    if (added) {
      const slot = (now.slice(0, from).findLast((n) => n !== undefined) ?? -1) + 1
      const lines = ours.slice(to, to + count).filter((line) => !theirOwn.has(line.trim()))
      slots[slot] = [slots[slot], ...lines].map((line) => line.replace(/(?<=[^\n])$/, eol)).join('')
    }
    for (const n of removed && !keepAll ? now.slice(from, from + count) : []) {
      if (n === undefined) collided = true
      else slots[n + 1] = ''
    }
    from += added ? 0 : count
    to += removed ? 0 : count
  }
  return { text: (current.match(/^\uFEFF/)?.[0] ?? '') + slots.join(''), collided }
}
