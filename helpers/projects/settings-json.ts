// Reads Claude Code's settings.json, and rewrites its hooks in the person's own formatting.
import fs from 'node:fs'
import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { readText, realPath } from '../disk.ts'
import { claudePath } from '../locations.ts'

/** Every hook command that dream writes ends with this comment, which tells it from the person's own hooks. */
export const MARK = '# claude-dream'
const FIRST_INDENT = /^[ \t]+(?=")/m
// JSON.parse may end its message with a piece of the text, as in `Unexpected token 'x', ..."KEY": x"... is not valid`.
const QUOTED_SOURCE = /, (\.\.\.)?".*/s

/** A hook, or a group of them. */
export type Hook = { type?: string; command?: string; timeout?: number; matcher?: string; if?: string; hooks?: Hook[] }
export type ClaudeSettings = {
  hooks?: Record<string, Hook[]>
  env?: NodeJS.ProcessEnv
  [key: string]: unknown
}

export const hooksIn = (groups?: Hook[]): Hook[] => (groups ?? []).flatMap((group) => group?.hooks ?? [])

export const settingsPath = (): string => claudePath('settings.json')
export const isOurs = (hook: Hook): boolean => String(hook?.command).trimEnd().endsWith(MARK)
/** Of dream's hooks, only those of guards and reminders have an `if`. */
export const isGuardHook = (hook: Hook): boolean => isOurs(hook) && Boolean(hook.if)

/** The text of settings.json, or null if there is no such file. */
export function readClaudeSettings(): string | null {
  const file = settingsPath()
  const isBrokenLink = fs.lstatSync(file, { throwIfNoEntry: false }) && !fs.existsSync(file)
  if (isBrokenLink)
    throw new Error(`${file} links to ${fs.readlinkSync(file)}, which is missing. Repair the link, then run again.`)
  return readText(file)
}

/** Throws if hooks could not be added to settings.json, because it is broken or lies in a read-only folder. */
export function checkHookable(): void {
  parseSettings(readClaudeSettings())
  const file = realPath(settingsPath())
  try {
    if (fs.existsSync(file)) fs.accessSync(path.dirname(file), fs.constants.W_OK)
  } catch {
    throw new Error(`Cannot write ${file}, so a guard would have no hook. Make its folder writable, then run again.`)
  }
}

export function parseSettings(text: string | null, file = settingsPath()): ClaudeSettings {
  try {
    const parsed = JSON.parse(text?.trim() || '{}')
    if (!isObject(parsed)) throw new Error('it is not a JSON object')
    const hooks = parsed.hooks ?? {}
    if (!isObject(hooks) || !Object.values(hooks).every(Array.isArray))
      throw new Error('"hooks" must map each event to a list')
    return parsed
  } catch (error) {
    // The file can hold API keys, so none of its text goes into the message.
    const cause = (error as Error).message.replace(QUOTED_SOURCE, '')
    throw new Error(`${file} is not valid (${cause}) and is left as it is. Fix it, then run again.`)
  }
}

const isObject = (value: unknown): boolean => value?.constructor === Object

/** Whether one text of settings.json has each hook of dream's that another has, in any order. */
export function hasHooksOf(text: string | null, other: string): boolean {
  const present = ourHookKeys(parseSettings(text))
  return ourHookKeys(parseSettings(other)).every((key) => present.includes(key))
}

/** One line for each hook of dream's, which says when it fires and what it runs. */
function ourHookKeys({ hooks = {} }: ClaudeSettings): string[] {
  return Object.entries(hooks).flatMap(([event, groups]) =>
    groups.flatMap((group) => {
      const ours = hooksIn([group]).filter(isOurs)
      return ours.map((hook) => `${event} ${group.matcher} ${hook.if} ${hook.command}`)
    }),
  )
}

/** Drops the hooks that match, and the groups and lists that this leaves empty. */
export function withoutHooks(settings: ClaudeSettings, shouldDrop: (hook: Hook) => boolean): ClaudeSettings {
  const hooks: Record<string, Hook[]> = {}
  for (const [event, entries] of Object.entries(settings.hooks ?? {})) {
    const kept = entries.flatMap((entry) => whatRemains(entry, shouldDrop))
    if (kept.length) hooks[event] = kept
  }
  const result: ClaudeSettings = { ...settings, hooks }
  if (!Object.keys(hooks).length) delete result.hooks
  return result
}

/** The entry without the hooks to drop, as a list of one or none. */
function whatRemains(entry: Hook, shouldDrop: (hook: Hook) => boolean): Hook[] {
  if (shouldDrop(entry)) return []
  if (!Array.isArray(entry?.hooks) || !entry.hooks.some(shouldDrop)) return [entry]
  const hooks = entry.hooks.filter((hook) => !shouldDrop(hook))
  return hooks.length ? [{ ...entry, hooks }] : []
}

/** JSON with the indentation, line ends and byte order mark of `original`, or `original` itself if nothing changed. */
export function formatSettings(settings: ClaudeSettings, original: string | null): string {
  if (original && isDeepStrictEqual(settings, parseSettings(original))) return original
  const indent = original?.match(FIRST_INDENT)?.[0] ?? 2
  const lineEnd = original?.includes('\r\n') ? '\r\n' : '\n'
  const json = `${JSON.stringify(settings, null, indent)}\n`
  return json.replaceAll('\n', lineEnd)
}
