// Checks what the person has chosen: settings, prompts, and the projects that are kept out.

import fs from 'node:fs'
import path from 'node:path'
import { listDir } from '../disk.ts'
import { unreadConfig } from '../install/config-file.ts'
import { localPrompts, SKILL_DIR, tilde } from '../locations.ts'
import { prompts } from '../model/prompt.ts'
import { excluded } from '../projects/exclusions.ts'
import { barred } from '../projects/places.ts'
import type { Run } from '../run.ts'
import { note, type Outcome, ok } from './outcome.ts'

export function checkSettings({ settings }: Run): Outcome {
  const unread = unreadConfig()
  if (unread) return note(unread)
  return ok(`memory layout ${settings.DREAM_MEMORY_TYPE}, trigger ${settings.DREAM_TRIGGER}`)
}

export function checkPrompts(): Outcome {
  const names = listDir(path.join(SKILL_DIR, 'prompts')).map((file) => path.parse(file).name)
  const readable = names.flatMap((name) => [`${name}.md`, `${name}.add.md`])
  const files = listDir(localPrompts()).filter((file) => !file.startsWith('.'))
  // Reading them all throws if one is too long or unreadable.
  prompts(...names)
  const unread = files.find((file) => !readable.includes(file))
  if (unread)
    return note(`${localPrompts(unread)} is not read. Name it NAME.md or NAME.add.md, for one of ${names.join(', ')}.`)
  return ok(files.length ? `your own ${files.join(', ')} in ${localPrompts()}` : 'no overrides')
}

/** Names the projects that nothing is sent for, and the exclusions that match no folder. */
export function checkPrivacy(run: Run): Outcome {
  const exclusions = [...new Set(excluded(run))]
  const gone = exclusions.filter((dir) => !fs.existsSync(dir))
  const reasons = [
    ...barred(run),
    ...gone.map((dir) => `DREAM_EXCLUDE has ${tilde(dir)}, which is not there. If it has moved, add its new path.`),
  ]
  const keptOut = exclusions
    .filter((dir) => !gone.includes(dir))
    .map((dir) => `${tilde(dir)} is excluded, and is not read.`)
  if (reasons.length) return note([...reasons, ...keptOut].join('\n'))
  return ok(keptOut.join('\n') || 'every project that is not excluded is read')
}
