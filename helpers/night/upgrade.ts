// Converts dream's state from format 1 to format 2, once. The old files are kept in dream/v1.
import fs from 'node:fs'
import path from 'node:path'
import { listDir } from '../disk.ts'
import { upgradeNotice } from '../install/notice.ts'
import { RETIRED_FILES } from '../lessons/format-1.ts'
import { saveLedger } from '../lessons/ledger.ts'
import { statePath } from '../locations.ts'
import { readQueue, saveQueue } from '../review/review-items.ts'
import type { Run } from '../run.ts'
import { FORMAT_VERSION } from '../state.ts'

/** Call with the lock held. The queue is written last, so an upgrade that is cut short starts again. */
export function upgrade(run: Run): void {
  const read = (name: string): { version?: number } => run.readState(name, {})
  if (run.dry || run.readState('queue.json', { items: [], version: 0 }).version === FORMAT_VERSION) return
  const names = ['', 'journal', 'stores'].flatMap((dir) => listDir(statePath(dir)).map((name) => path.join(dir, name)))
  const old = names.filter((name) => /^(?!settings-backup).*\.json$/.test(name) && read(name).version === 1)
  const isNewInstall = old.length === 0
  for (const name of isNewInstall ? [] : [...old, 'DREAMS.md'])
    if (!fs.existsSync(statePath('v1', name))) run.save(statePath('v1', name), run.read(statePath(name)))
  saveLedger(run)
  // Retired files are emptied and not removed. An older dream refuses a file of format 2, but takes a missing one as empty.
  for (const name of old.filter((name) => name !== 'queue.json'))
    run.saveState(name, RETIRED_FILES.includes(name) ? { list: [] } : read(name))
  if (!isNewInstall)
    run.saveState('waiting.json', { ...run.readState('waiting.json', { waiting: 0 }), upgraded: run.now() })
  saveQueue(run, readQueue(run))
  if (!isNewInstall) run.say(upgradeNotice(run))
}
