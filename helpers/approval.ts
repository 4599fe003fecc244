// Asks the person before a command writes something that needs their approval.
import { isInteractive, type Run } from './run.ts'
import { isYes, typedAnswer } from './shell.ts'

/** Whether the person agrees to a write, by --yes or when asked. A dry run never does. */
export async function approves(run: Run, question: string): Promise<boolean> {
  if (!run.dry) {
    if (run.yes) return true
    if (isInteractive(run) && isYes(await typedAnswer(question))) return true
  }
  const hint = isInteractive(run) || run.yes ? '' : ' Add --yes to approve.'
  run.say(`Nothing was written.${hint}`)
  return false
}
