// Where the person has let dream write. Until they have, its changes to a store only wait in review.

import { oneName } from '../projects/memory-dir.ts'
import { moves } from '../projects/move-log.ts'
import type { Run } from '../run.ts'

const consent = (run: Run): { all: boolean; dirs: string[] } => run.readState('consent.json', { all: false, dirs: [] })

/** Consent follows a store that has moved. */
export function hasAgreed(run: Run, dir: string): boolean {
  const { all, dirs } = consent(run)
  const followed = [...dirs]
  for (const { from, to } of moves(run)) if (followed.includes(from.dir)) followed.push(to.dir)
  return all || followed.some((one) => oneName(one) === dir)
}

/** Whether the person named this project when they agreed. */
export const isInvited = (run: Run, project: string): boolean => consent(run).dirs.includes(project)

/** With no folder, it covers every store, future ones too. */
export function agree(run: Run, dir?: string): void {
  const { all, dirs } = consent(run)
  if (!dir && !all) run.saveState('consent.json', { all: true, dirs })
  if (dir && !dirs.includes(dir)) run.saveState('consent.json', { all, dirs: [...dirs, dir] })
}
