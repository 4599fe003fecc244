// Finds Claude Code's transcripts in ~/.claude/projects, without parsing them.
import fs from 'node:fs'
import { listDir } from '../disk.ts'
import { claudePath } from '../locations.ts'
import type { Run } from '../run.ts'
import { excluded } from './exclusions.ts'
import { slug } from './projects.ts'

const PEEK_BYTES = 256 * 1024
// The group is a JSON string, with its quotes.
const CWD_FIELD = /"cwd": ?("(?:[^"\\]|\\.)+")/

/** The folders of transcripts, except those of excluded projects. */
export function transcriptFolders(run: Run): string[] {
  const excludedNames = excluded(run).map(slug)
  const names = listDir(claudePath('projects')).filter((name) => !excludedNames.includes(name))
  const paths = names.map((name) => claudePath('projects', name))
  // With a slash at its end, a path exists only if it is a folder.
  return paths.filter((dir) => fs.existsSync(`${dir}/`))
}

export function transcriptsIn(folder: string): string[] {
  return [folder, `${folder}/sessions`].flatMap((dir) => {
    const names = listDir(dir).filter((name) => name.endsWith('.jsonl'))
    return names.map((name) => `${dir}/${name}`)
  })
}

/** The transcripts whose file passes a test. A folder that cannot be read is left out here, and gather reports it. */
export function sessionFiles(run: Run, passes: (stat: fs.Stats) => boolean): string[] {
  return transcriptFolders(run).flatMap((folder) => {
    try {
      return transcriptsIn(folder).filter((file) => fs.existsSync(file) && passes(fs.statSync(file)))
    } catch {
      return []
    }
  })
}

/** The first working directory that a folder's transcripts name. Only the start of each file is read. */
export function firstCwd(folder: string): string | undefined {
  const head = Buffer.allocUnsafe(PEEK_BYTES)
  try {
    for (const file of transcriptsIn(folder)) {
      const descriptor = fs.openSync(file, 'r')
      const size = fs.readSync(descriptor, head)
      fs.closeSync(descriptor)
      // Latin-1 is quick to decode and keeps every byte, so only the match has to be decoded as UTF-8.
      const match = head.toString('latin1', 0, size).match(CWD_FIELD)
      if (match) return JSON.parse(Buffer.from(match[1], 'latin1').toString())
    }
  } catch {
    // The project stays unknown, and gather reports the file that cannot be read.
  }
  return undefined
}
