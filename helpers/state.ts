// dream's own JSON files, in ~/.claude/dream. Each is saved twice, so that a damaged one can be read from its twin.
import type { Disk } from './disk.ts'
import { claudePath, statePath } from './locations.ts'
import { within } from './paths.js'

export const FORMAT_VERSION = 2

/** What this file needs of a zod schema. The Stop hook loads this file, and must not wait for zod. */
type Schema = { safeParse: (value: unknown) => { error?: { issues: { path: PropertyKey[]; message: string }[] } } }
type Json = Record<string, unknown>

export type State = {
  /**
   * `empty` is the value of a file that does not exist, and of each key that an older dream did not write.
   * A file that holds lists of records also gives the `schema` that they must fit. Keys that neither names are kept.
   */
  readState: <T extends object>(name: string, empty: T, schema?: Schema) => T
  /** Null removes the file. */
  saveState: (name: string, state: object | null) => void
}

export function stateOn(disk: Disk, warn: (text: string) => void): State {
  function readState<T extends object>(name: string, empty: T, schema?: Schema): T {
    const twin = statePath(`${name}.bak`)
    let misfit: string | undefined
    for (const file of [statePath(name), twin]) {
      const stored = parse(name, file)
      if (stored === null && parse(name, twin) === null && !misfit) return empty
      if (Number(stored?.version) > FORMAT_VERSION) throw new Error(`${file} is from a newer dream. Update dream.`)
      if (stored?.version && hasShapeOf(empty, stored)) {
        const { claude: _, ...own } = stored
        const state = { ...empty, ...own }
        const [issue] = schema?.safeParse(state).error?.issues ?? []
        if (!issue) return state
        misfit ??= `${file} has a wrong value at ${issue.path.join('.')}: ${issue.message}.`
      }
      // The rest of such a file is sound, and starting afresh would lose it.
      if (file === twin && misfit) throw new Error(`${misfit} Correct it, or update dream. Nothing was changed.`)
      const next = file === twin ? 'starting it afresh' : 'using its copy'
      warn(`${file} is damaged or missing; ${next}. Memory is not affected.`)
    }
    return empty
  }

  /** Null if the file does not exist, and undefined if it is not JSON. */
  function parse(name: string, file: string): Json | null | undefined {
    try {
      const text = disk.read(file)
      if (text === null) return null
      const stored = JSON.parse(text) ?? undefined
      return stored && name !== 'install.json' ? rehomed(stored, text) : stored
    } catch {
      return undefined
    }
  }

  /** State that was copied from another machine names that machine's Claude folder. Its paths are moved to this one's. */
  function rehomed(stored: Json, text: string): Json {
    const old = stored.claude ?? claudeFolderAtInstall()
    if (typeof old !== 'string' || old === claudePath()) return stored
    const isPath = (key: string, value: unknown): value is string =>
      /^(dir|file|backup|\d+)$/.test(key) && typeof value === 'string' && within(old, value)
    return JSON.parse(text, (key, value) => (isPath(key, value) ? claudePath() + value.slice(old.length) : value))
  }

  /** Files of format 1 do not name their Claude folder, but the installer's record does. */
  function claudeFolderAtInstall(): string | undefined {
    const { env } = readState<{ env: Record<string, string> }>('install.json', { env: {} })
    return env.CLAUDE_CONFIG_DIR ?? (env.HOME && `${env.HOME}/.claude`)
  }

  function saveState(name: string, state: object | null): void {
    const text = state && `${JSON.stringify({ ...state, claude: claudePath(), version: FORMAT_VERSION }, null, 1)}\n`
    for (const file of [statePath(`${name}.bak`), statePath(name)]) disk.save(file, text)
  }

  return { readState, saveState }
}

/** Whether a file has at least one of the expected keys, and a value of the expected type in each that it has. */
function hasShapeOf(empty: object, stored: Json): boolean {
  const expected = Object.entries(empty).filter(([key]) => key !== 'version')
  const present = expected.filter(([key]) => stored[key] !== undefined)
  if (expected.length && !present.length) return false
  return present.every(([key, value]) => stored[key]?.constructor === value.constructor)
}
