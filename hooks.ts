// dream's two hooks, and how they enter and leave Claude Code's settings.json.
// Run: tsx hooks.ts (prints the hooks, to add by hand)
import fs from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { claudePath, configPath, readText, say, script, statePath } from './helpers.ts'
import { assignments, currentSetup, quote, type Setup } from './setup.ts'

const MARK = '# claude-dream'
// A gate that an older installer, or the person, added. Installing replaces it.
const OTHER_GATE = /(^|[\s/'"])should-dream\.(sh|ts)\b/

/** A hook, or a group of them. */
type Entry = { type?: string; command?: string; timeout?: number; matcher?: string; hooks?: Entry[] }
export type ClaudeSettings = { hooks?: Record<string, Entry[]>; [key: string]: unknown }

export const settingsPath = (): string => claudePath('settings.json')
export const backupPath = (): string => statePath('settings-backup.json')
export const isOurs = (entry: Entry): boolean => String(entry?.command).trimEnd().endsWith(MARK)
export const isGate = (entry: Entry): boolean => OTHER_GATE.test(String(entry?.command))

/** Stop fires after every reply and is waited for, so sh reads `not-before` (see nights.ts) and seldom starts node. */
export function hookEntries({ node, launcher, env: { HOME, CLAUDE_CONFIG_DIR } }: Setup): Record<string, Entry> {
  const env = assignments({ HOME, ...(CLAUDE_CONFIG_DIR && { CLAUDE_CONFIG_DIR }) })
  const stop = [
    'exec >/dev/null 2>&1',
    `f=${quote(statePath('not-before'))}`,
    `if [ ! ${quote(configPath())} -nt "$f" ] && read -r at seen <"$f" && [ "$at" -ge 0 ]`,
    'then w=$((at - $(date +%s)))',
    '[ $w -gt 0 ] && [ $w -le 86400 ] && exit 0',
    '[ "$seen" ] && read -r event',
    'for id in $seen; do case $event in *\\""$id"\\"*) exit 0;; esac; done; fi',
    [...env, quote(node), quote(launcher), 'should-dream.ts'].join(' '),
  ]
  const hooks = (steps: string[]): Entry[] => [
    { type: 'command', command: `${steps.join('; ')}; exit 0 ${MARK}`, timeout: 10 },
  ]
  return {
    Stop: { hooks: hooks(stop) },
    SessionStart: { matcher: 'startup', hooks: hooks([`cat ${quote(statePath('notice'))} 2>/dev/null`]) },
  }
}

export function readSettings(): string | null {
  const file = settingsPath()
  if (fs.lstatSync(file, { throwIfNoEntry: false }) && !fs.existsSync(file))
    throw new Error(`${file} links to ${fs.readlinkSync(file)}, which is missing. Repair the link, then run again.`)
  return readText(file)
}

export function parseSettings(text: string | null, file = settingsPath()): ClaudeSettings {
  const isObject = (value: unknown): boolean => value?.constructor === Object
  try {
    const parsed = JSON.parse(text?.trim() || '{}')
    if (!isObject(parsed)) throw new Error('it is not a JSON object')
    if (!isObject(parsed.hooks ?? {}) || !Object.values(parsed.hooks ?? {}).every(Array.isArray))
      throw new Error('"hooks" must map each event to a list')
    return parsed
  } catch (error) {
    // The parser may quote the file, which can hold keys.
    const cause = (error as Error).message.replace(/, (\.\.\.)?".*/s, '')
    throw new Error(`${file} is not valid (${cause}) and is left as it is. Fix it, then run again.`)
  }
}

/** The text of settings.json with exactly one of each hook. */
export function addHooks(text: string | null, setup: Setup): string {
  const settings = parseSettings(text)
  const isOld = (entry: Entry): boolean => isOurs(entry) || isGate(entry)
  const hooks = without(settings, isOld).hooks ?? {}
  for (const [event, entry] of Object.entries(hookEntries(setup))) {
    // A second install keeps the hook's place in the list.
    const place = settings.hooks?.[event]?.findIndex((group) => isDeepStrictEqual(group, entry)) ?? -1
    hooks[event] = (hooks[event] ?? []).toSpliced(place < 0 ? Infinity : place, 0, entry)
  }
  return render({ ...settings, hooks }, text)
}

/** The text without dream's hooks. If nothing else changed since `backup`, its very bytes; null if there was no file. */
export function removeHooks(text: string | null, backup: string | null): string | null {
  const settings = parseSettings(text)
  const rest = without(settings, isOurs)
  if (!text?.includes(MARK)) return text
  const before = parseSettings(backup, backupPath())
  if (!isDeepStrictEqual(rest, without(before, isOurs)) || backup?.includes(MARK)) return render(rest, text)
  return backup === null && fs.lstatSync(settingsPath()).isSymbolicLink() ? render(rest, text) : backup
}

/** Drops the hooks that match, and the groups and lists that this leaves empty. */
function without(settings: ClaudeSettings, drop: (entry: Entry) => boolean): ClaudeSettings {
  const events = Object.entries(settings.hooks ?? {}).flatMap(([event, entries]) => {
    const kept = entries.flatMap((entry) => {
      if (drop(entry)) return []
      if (!Array.isArray(entry?.hooks) || !entry.hooks.some(drop)) return [entry]
      return entry.hooks.every(drop) ? [] : [{ ...entry, hooks: entry.hooks.filter((hook) => !drop(hook)) }]
    })
    return kept.length ? [[event, kept]] : []
  })
  const { hooks: _, ...rest } = settings
  return events.length ? { ...settings, hooks: Object.fromEntries(events) } : rest
}

/** JSON with the indentation, line ends and byte order mark of `like`. */
function render(settings: ClaudeSettings, like: string | null): string {
  if (like && isDeepStrictEqual(settings, parseSettings(like))) return like
  const json = `${JSON.stringify(settings, null, like?.match(/^[ \t]+(?=")/m)?.[0] ?? 2)}\n`
  return (like?.startsWith('\uFEFF') ? '\uFEFF' : '') + (like?.includes('\r\n') ? json.replaceAll('\n', '\r\n') : json)
}

script(import.meta.url, 'tsx hooks.ts\n\nPrints the hooks, for a settings.json that you keep by hand.', {}, () => {
  const text = addHooks(null, currentSetup('none'))
  say(text.trimEnd())
  return JSON.parse(text)
})
