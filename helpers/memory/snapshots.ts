// What dream remembers of each store: its files as dream last left them, and a backup from before the first write.
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import * as z from 'zod/v3'
import { withoutBom } from '../disk.ts'
import { statePath, tilde } from '../locations.ts'
import { cached, type Run } from '../run.ts'
import type { Edit } from '../steps.ts'
import { hash } from '../text/text.ts'
import type { Store } from './store.ts'

const Snapshot = z.object({
  /** The text of each file. What differs from this later is another writer's work. */
  files: z.record(z.string()),
  /** The hash of each file as the model last saw it. */
  seen: z.record(z.string()),
  /** The day of the last tidying, and a hash of the store after it. */
  tidied: z.string().optional(),
  /** Lines that dream did not write, and that hold only up to a day, as the model read them. */
  endings: z.array(z.object({ file: z.string(), line: z.string(), until: z.string() })).optional(),
  /** The next day on which a line ends. */
  until: z.string().optional(),
  /** The folder of the backup, or '' if there was nothing to back up. */
  backup: z.string().optional(),
})
export type Snapshot = z.infer<typeof Snapshot>

// A snapshot lies beside the journal, since both hold memory with its secrets unmasked.
const fileOf = (dir: string): string => `journal/stores/${hash(dir)}.json`
const format1FileOf = (dir: string): string => `stores/${hash(dir)}.json`

export function snapshotOf(run: Run, dir: string): Snapshot {
  return cached(run, fileOf(dir), () => {
    const own = run.readState<Snapshot & { version?: number }>(fileOf(dir), { files: {}, seen: {} }, Snapshot)
    const snapshot = own.version ? own : run.readState(format1FileOf(dir), own, Snapshot)
    // Released versions stored a byte order mark as a part of the text.
    const files = Object.entries(snapshot.files).map(([file, text]) => [file, withoutBom(text)])
    return { ...snapshot, files: Object.fromEntries(files) }
  })
}

export function updateSnapshot(run: Run, dir: string, fields: Partial<Snapshot>): void {
  const snapshot = { ...snapshotOf(run, dir), dir, ...fields }
  run.saveState(fileOf(dir), snapshot)
  run.cache.set(fileOf(dir), snapshot)
  run.saveState(format1FileOf(dir), null)
}

/** Takes dream's own edits into the snapshot. The model need not see a file again for what dream did to it. */
export function snapshotEdits(run: Run, dir: string, edits: Edit[]): void {
  const files = { ...snapshotOf(run, dir).files }
  const seen = { ...snapshotOf(run, dir).seen }
  for (const { file, before, after } of edits) {
    if (after === null) {
      delete files[file]
      delete seen[file]
      continue
    }
    files[file] = after
    if (before === null || seen[file] === hash(before)) seen[file] = hash(after)
  }
  updateSnapshot(run, dir, { files, seen })
}

/** Makes a full copy of a store, once, before dream first writes to it. */
export function backUp(run: Run, { dir, inRepo, original }: Store): void {
  if (run.dry || snapshotOf(run, dir).backup !== undefined) return
  if (!original.size) {
    updateSnapshot(run, dir, { backup: '' })
    return
  }
  const liesBeside = !inRepo && path.basename(dir) === 'memory'
  const parent = liesBeside ? path.dirname(dir) : statePath('backups', hash(dir))
  const backup = path.join(parent, `memory-backup-${dayjs(run.now()).format('YYYYMMDD')}`)
  // A folder in a repository may hold much besides memory, so there only the notes are copied.
  if (inRepo) for (const [name, text] of original) run.save(path.join(backup, name), text)
  else
    fs.cpSync(fs.realpathSync(dir), backup, {
      recursive: true,
      preserveTimestamps: true,
      force: false,
      filter: isCopyable,
    })
  run.say(`Backed up to ${tilde(backup)}`)
  updateSnapshot(run, dir, { backup })
}

// The snapshot has the text of a linked note, so the link is not followed.
const isCopyable = (file: string): boolean => !fs.lstatSync(file).isSymbolicLink()
