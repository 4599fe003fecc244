// Sorts messages by whether Claude Code's settings, where they were typed, let dream send them to the model.
import { type Bar, barOf } from '../projects/memory-dir.ts'
import type { Run } from '../run.ts'
import type { Message } from './sessions.ts'

export const sendable = (run: Run, messages: Message[]): Message[] => withBar(run, messages, undefined)

export const typedWithMemoryOff = (run: Run, messages: Message[]): Message[] => withBar(run, messages, 'memory-off')

/** Whether a project's messages must stay unread until its settings are repaired or its memory folder is allowed. */
export function waitsForPerson(run: Run, project: string): boolean {
  const bar = barOf(run, project)?.kind
  return bar === 'unreadable-settings' || bar === 'needs-consent'
}

function withBar(run: Run, messages: Message[], wanted: Bar['kind'] | undefined): Message[] {
  // Settings are read from disk, so each folder is looked at once.
  const bars = new Map<string, Bar['kind'] | undefined>()
  const matching: Message[] = []
  for (const message of messages) {
    const { project, cwd = project } = message
    const key = `${project}\0${cwd}`
    if (!bars.has(key)) bars.set(key, barOfSession(run, project, cwd))
    if (bars.get(key) === wanted) matching.push(message)
  }
  return matching
}

function barOfSession(run: Run, project: string, cwd: string): Bar['kind'] | undefined {
  const ofProject = barOf(run, project)?.kind
  const ofFolder = barOf(run, cwd)?.kind
  if (ofFolder === 'memory-off') return ofFolder
  // A session in a subfolder or a worktree uses the project's memory, so a memory folder named there needs no consent.
  if (ofFolder === 'needs-consent') return ofProject
  return ofProject ?? ofFolder
}
