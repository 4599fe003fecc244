// What a phase leaves on record: its failures, and its report of the day.
import { listDir } from './disk.ts'
import { statePath } from './locations.ts'
import type { Run } from './run.ts'
import { redact } from './text/redact.ts'

const KEEP_REPORTS = 270
const REPORT_NAME = /^[\d-]{10}_\w+\.md/

/** Notes a failure and lets the night go on. */
export async function attempt(run: Run, what: string, work: () => unknown): Promise<void> {
  try {
    await work()
  } catch (error) {
    run.errors.push(`${what}: ${(error as Error).message}`)
  }
}

/** Adds a section to the day's report of a phase, and removes the oldest reports. */
export function report(run: Run, phase: string, title: string, lines: string[]): void {
  const file = statePath('phase-reports', `${run.day}_${phase}.md`)
  const before = run.read(file) ?? `# ${run.day} ${phase}\n`
  const body = redact(lines.join('\n')) || 'Nothing worth keeping.'
  run.save(file, `${before}\n## ${title}\n\n${body}\n`)

  const names = listDir(statePath('phase-reports')).filter((name) => REPORT_NAME.test(name))
  for (const name of names.slice(0, -KEEP_REPORTS)) {
    // A run for a day long past keeps the report that it has just written.
    if (!name.startsWith(run.day)) run.save(statePath('phase-reports', name), null)
  }
}
