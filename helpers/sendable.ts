// Sorts messages by whether Claude Code's settings, where they were typed, let dream send them to the model.
import { type Layer, settingsLayers, withoutProject } from './environment.ts'
import { whyBarred } from './memory-dir.ts'
import type { Run } from './run.ts'
import type { Message } from './sessions.ts'

const DISABLE = 'CLAUDE_CODE_DISABLE_AUTO_MEMORY'

/** Why nothing is sent from a folder. Memory is off by the person's choice; the others wait for a repair or an answer. */
type Bar = 'memory-off' | 'unreadable-settings' | 'needs-consent'

export const sendable = (run: Run, messages: Message[]): Message[] => withBar(run, messages, undefined)

export const typedWithMemoryOff = (run: Run, messages: Message[]): Message[] => withBar(run, messages, 'memory-off')

/** Whether a project's messages must stay unread until its settings are repaired or its memory folder is allowed. */
export function waitsForPerson(run: Run, project: string): boolean {
  const bar = barOf(run, project)
  return bar === 'unreadable-settings' || bar === 'needs-consent'
}

function withBar(run: Run, messages: Message[], wanted: Bar | undefined): Message[] {
  // Settings are read from disk, so each folder is looked at once.
  const bars = new Map<string, Bar | undefined>()
  const matching: Message[] = []
  for (const message of messages) {
    const { project, cwd = project } = message
    const key = `${project}\0${cwd}`
    if (!bars.has(key)) bars.set(key, barOfSession(run, project, cwd))
    if (bars.get(key) === wanted) matching.push(message)
  }
  return matching
}

function barOfSession(run: Run, project: string, cwd: string): Bar | undefined {
  const ofProject = barOf(run, project)
  const ofFolder = barOf(run, cwd)
  if (ofFolder === 'memory-off') return ofFolder
  // A session in a subfolder or a worktree uses the project's memory, so a memory folder named there needs no consent.
  if (ofFolder === 'needs-consent') return ofProject
  return ofProject ?? ofFolder
}

/** The kind of reason that `whyBarred` gives in words. */
function barOf(run: Run, dir: string): Bar | undefined {
  if (!whyBarred(run, dir)) return undefined
  const layers = settingsLayers(dir)
  if (layers.some(({ problem }) => problem)) return 'unreadable-settings'
  return isMemoryOff(layers) ? 'memory-off' : 'needs-consent'
}

/** This must agree with `whyMemoryIsOff` in memory-dir.ts: the variable wins over `autoMemoryEnabled`. */
function isMemoryOff(layers: Layer[]): boolean {
  const inSettings = layers.findLast(({ env }) => env?.[DISABLE] !== undefined)?.env?.[DISABLE]
  const disable = String(inSettings ?? (process.env[DISABLE] && withoutProject()[DISABLE]) ?? '')
  if (/^(1|true|yes|on)$/i.test(disable)) return true
  if (/^(0|false|no|off)$/i.test(disable)) return false
  return layers.findLast(({ autoMemoryEnabled }) => autoMemoryEnabled !== undefined)?.autoMemoryEnabled === false
}
