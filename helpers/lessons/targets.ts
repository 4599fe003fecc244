// A guard's commands and paths: from how a person or the model types them to how they are stored, and back into words.
import fs from 'node:fs'
import path from 'node:path'
import type { Guard } from '../changes.ts'
import { expand } from '../locations.ts'
import { simpleCommands } from '../match.js'
import { within } from '../paths.js'
import { type Phrase, phrase } from '../phrases.ts'

// A leading ./ is needed only before a bare name, which would otherwise match at any depth.
const NEEDLESS_DOT_SLASH = /^\.\/(?=.*\/.)/

/** A line that is not one simple command gets no words, for which `flawOf` then refuses it. */
export function storedWords(typed: string): string[] {
  const commands = simpleCommands(typed)
  return commands.length === 1 ? commands[0] : []
}

/** A path in the project is kept relative, so that it holds in every worktree. */
export function storedGlob(typed: string, project: string | null): string {
  let glob = expand(typed.trim())
  if (glob && project && within(project, glob)) glob = `./${path.relative(project, glob) || '**'}`
  if (glob.startsWith('/')) {
    // As in .gitignore, /name is at the project's root, unless the disk has a /name of its own.
    const [, firstName] = glob.split('/')
    if (!fs.existsSync(`/${firstName}`)) glob = `.${glob}`
  }
  return glob.replace(NEEDLESS_DOT_SLASH, '')
}

/** When a reminder speaks, such as "before git commit, unless CHANGELOG.md changed". */
export function whenItSpeaks({ words, path: glob, edited, unlessRan, unlessChanged }: Guard): Phrase {
  let when = phrase`at the end of a turn with edits`
  if (words) when = phrase`before ${words.join(' ')}`
  if (glob) when = phrase`after an edit of ${glob}`
  if (edited) when = phrase`${when}, once ${edited} is edited`
  if (unlessRan) when = phrase`${when}, unless ${unlessRan.join(' ')} ran`
  if (unlessChanged) when = phrase`${when}, unless ${unlessChanged} changed`
  return when
}
