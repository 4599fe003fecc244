// Replays a change on a file that someone else has edited since. Where the two collide, both versions stay.
import { type ChangeObject, diffArrays } from 'diff'
import { linesOf } from './text.ts'

/** Null is a file that does not exist. */
type Text = string | null

/** Lines that differ only in their indent or line end count as the same. */
export function diffOfLines(from: string[], to: string[]): ChangeObject<string[]>[] {
  const trimmed = (lines: string[]): string[] => lines.map((line) => line.trim())
  return diffArrays(trimmed(from), trimmed(to))
}

/**
 * Makes the change from `before` to `after` in the text `current`.
 * With `keepAll`, the change's new lines are added and none is taken away.
 */
export function rebase(before: Text, after: Text, current: Text, keepAll = false): { text: Text; collided: boolean } {
  if (current === after || (current === before && !keepAll)) return { text: after, collided: false }
  if (current === null || after === null) return { text: current, collided: true }
  const base = linesOf(before ?? '')
  const ours = linesOf(after)
  const theirs = linesOf(current)
  const places = placesIn(theirs, base)
  const unchanged = new Set(places)
  const addedByThem = new Set(theirs.filter((_, n) => !unchanged.has(n)).map((line) => line.trim()))
  const eol = current.match(/\r?\n/)?.[0] ?? '\n'
  const ended = (line: string): string => line.replace(/(?<=[^\n])$/, eol)

  // Slot n + 1 holds their line n and the lines that we add after it. Slot 0 is the start of the file.
  const slots = ['', ...theirs]
  let inBase = 0
  let inOurs = 0
  let collided = false
  for (const { added, removed, count } of diffOfLines(base, ours)) {
    if (added) {
      const slot = (places.slice(0, inBase).findLast((n) => n !== undefined) ?? -1) + 1
      const lines = ours.slice(inOurs, inOurs + count).filter((line) => !addedByThem.has(line.trim()))
      slots[slot] = [slots[slot], ...lines].map(ended).join('')
    }
    if (removed && !keepAll)
      for (const n of places.slice(inBase, inBase + count)) {
        if (n === undefined) collided = true
        else slots[n + 1] = ''
      }
    if (!added) inBase += count
    if (!removed) inOurs += count
  }
  return { text: slots.join(''), collided }
}

/** For each line of `base`, its number in `lines`, or undefined if it was changed or removed. */
function placesIn(lines: string[], base: string[]): (number | undefined)[] {
  const places: (number | undefined)[] = []
  let at = 0
  for (const { added, removed, count } of diffOfLines(base, lines)) {
    if (!added) for (let n = 0; n < count; n++) places.push(removed ? undefined : at + n)
    if (!removed) at += count
  }
  return places
}
