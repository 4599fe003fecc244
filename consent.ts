// Whether dream may write to a store with nobody watching. Until someone has agreed, changes are only queued.
// Run: tsx consent.ts
import { question } from 'zx'
import { mode, readState, saveState, say, script, tilde } from './helpers.ts'

const consent = (): { all: boolean; dirs: string[] } => readState('consent.json', { all: false, dirs: [] })

export const isInteractive = (): boolean => Boolean(process.stdin.isTTY && process.stdout.isTTY) && !mode.json
export const hasAgreed = (dir: string): boolean => consent().all || consent().dirs.includes(dir)

/** With no folder, it covers every store, future ones too. */
export function agree(dir?: string): void {
  const { all, dirs } = consent()
  if (!all && !(dir && dirs.includes(dir))) saveState('consent.json', { all: !dir, dirs: dir ? [...dirs, dir] : dirs })
}

export async function askToAgree(dir: string, diff: string): Promise<boolean> {
  say(`This is dream's first change to ${tilde(dir)}. It makes a backup first, and every run can be undone.\n${diff}`)
  const answer = (
    await question(
      'Apply, now and on later nights? [y] this project  [a] all projects, future ones too  [N] only queue: ',
    )
  ).trim()
  if (/^(y|yes)$/i.test(answer)) agree(dir)
  if (/^(a|all)$/i.test(answer)) agree()
  return hasAgreed(dir)
}

script(import.meta.url, 'tsx consent.ts\n\nPrints where dream may write unattended.', {}, () => {
  const { all, dirs } = consent()
  say(all ? 'Every store.' : dirs.join('\n') || 'Nowhere yet. Run `dream.ts consolidate`.')
  return { all, dirs }
})
