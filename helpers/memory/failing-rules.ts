// Lists the saved rules that the person had to repeat, each with the one thing to do next.
import path from 'node:path'
import type { Quote } from '../changes.ts'
import { type Lesson, newest, repeatsOf } from '../lesson.ts'
import { stands } from '../lessons/find-line.ts'
import { isReminder, readGuards } from '../lessons/guards.ts'
import { ledger } from '../lessons/ledger.ts'
import { tilde } from '../locations.ts'
import { phrase } from '../phrases.ts'
import { instructionFiles } from '../projects/instructions.ts'
import { memoryDir } from '../projects/memory-dir.ts'
import { projectOf } from '../projects/projects.ts'
import { type Item, readQueue } from '../review/review-items.ts'
import { type Run, unlessUnreadable } from '../run.ts'
import { lastingCommand } from '../shell.ts'
import { load } from './load-limit.ts'
import { INDEX } from './store.ts'

export const STEPS = {
  guarded: phrase`A guard stops it now`,
  repaired: phrase`Nothing to do: it loads now`,
  load: phrase`Make it load`,
  restart: phrase`That session did not have it. Start a new one, in a folder where its file loads`,
  'claude-md': phrase`Put it in CLAUDE.md`,
  guard: phrase`Have a guard stop it`,
  reword: phrase`Reword it in its file, with your reason and an example; or if a command or path breaks it, add a guard`,
}

/** `step` names the one thing to do next, and `command` does it. */
export type Next = { step: keyof typeof STEPS; command: string | null }

export type Failing = Pick<Lesson, 'text' | 'kind' | 'evidence' | 'dir' | 'saved' | 'run' | 'cause'> & {
  file: string
  repeats: Quote[]
  /** The cause is in the transcript, and is not inferred from memory as it is now. */
  proved: boolean
  next: Next
}

/** The failing rules that still stand, in memory or in an instruction file, latest repeat first. */
export function failing(run: Run, project?: string): Failing[] {
  const onlyDir = project && memoryDir(run, projectOf(run, project))
  const rules = ledger(run).flatMap((lesson) => {
    const { status, dir, file = INDEX, text, kind, saved, cause } = lesson
    const repeats = repeatsOf(lesson)
    if (status !== 'saved' || !repeats.length) return []
    if (project && dir !== onlyDir) return []
    // A file that cannot be read is taken to hold the rule still.
    const content = unlessUnreadable(run, path.resolve(dir, file)) ?? text
    if (!stands(content, lesson)) return []

    const evidence = lesson.evidence.filter((quote) => !repeats.includes(quote))
    const proved = repeats[repeats.length - 1].loaded !== undefined
    const next = nextStep(run, lesson)
    return { text, kind, evidence, dir, file, saved, run: lesson.run, repeats, cause, proved, next }
  })
  return rules.sort((a, b) => newest(b.repeats).localeCompare(newest(a.repeats)))
}

function nextStep(run: Run, lesson: Lesson): Next {
  const { id, project, text, cause } = lesson
  const inProject = project ? ['--project', tilde(project)] : []
  const isForReminder = ({ op }: Item): boolean => op.op === 'guard' && isReminder(op.guard)
  const offers = readQueue(run).items.filter((item) => item.lesson === id && !isForReminder(item))

  if (readGuards(run).some((guard) => guard.lesson === id && !isReminder(guard)))
    return { step: 'guarded', command: null }
  if (cause === 'not loaded') return { step: 'restart', command: null }
  if (cause && cause !== 'loaded and ignored') {
    if (loadsNow(run, lesson)) return { step: 'repaired', command: null }
    return { step: 'load', command: lastingCommand('consolidate', ...inProject) }
  }
  if (offers.length) {
    const isGuardOffered = offers.some(({ op }) => op.op === 'guard')
    return { step: isGuardOffered ? 'guard' : 'claude-md', command: lastingCommand('review', ...inProject) }
  }
  if (!mayClaudeMdHelp(run, lesson)) return { step: 'reword', command: lastingCommand('guard', '--help') }
  return { step: 'claude-md', command: lastingCommand('promote', ...inProject, '--to-claude-md', text) }
}

function loadsNow(run: Run, { dir, file = INDEX, text }: Lesson): boolean {
  const { loaded } = load(unlessUnreadable(run, path.join(dir, INDEX)) ?? '')
  return file === INDEX ? stands(loaded, { text }) : loaded.includes(file)
}

/** It cannot help a rule that is past that cure, has no project, or is in an instruction file already. */
function mayClaudeMdHelp(run: Run, { project, text, needsGuard }: Lesson): boolean {
  if (needsGuard || !project) return false
  const instructions = [...instructionFiles(run, project).values()]
  return !instructions.some((content) => stands(content, { text }))
}
