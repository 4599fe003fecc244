// Moves the files of a store that dream does not edit: a link to a file elsewhere, a picture, a note that it cannot read.
import fs from 'node:fs'
import path from 'node:path'
import { isThere } from '../projects/claude-md.ts'
import type { Carried } from '../steps.ts'

/** A file that is gone, or whose new place is taken, is left alone. So this can be run again after a kill. */
export function carry({ from, to, link }: Carried): void {
  if (!isThere(from) || isThere(to)) return
  fs.mkdirSync(path.dirname(to), { recursive: true })
  if (link) fs.symlinkSync(link.to, to)
  else fs.cpSync(from, to, { preserveTimestamps: true })
  fs.rmSync(from)
}

export const carriedBack = ({ from, to, link }: Carried): Carried => ({
  from: to,
  to: from,
  link: link && { from: link.to, to: link.from },
})
