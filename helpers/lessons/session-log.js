// What reminders keep of a running session: a line of signs for each event, with no command, path or text.
// Hooks run side by side. Each appends its line and reads the lines up to its own, so they agree without a lock.
import fs from 'node:fs'
import path from 'node:path'
import { advance, newProgress } from '../moments.js'

/** The folder in dream's state. */
export const SESSIONS = 'reminders'
/** A session has a file with this ending while its Stop hook has a reason to start node. */
export const EDITED = '.edited'
const KEPT_MS = 7 * 86_400_000

/** @typedef {import('../changes.ts').Guard} Guard */

/**
 * @typedef {object} Entry
 * @property {string} event The same for all hooks that one event starts.
 * @property {number} pid
 * @property {string} [agent]
 * @property {string} [turn]
 * @property {Record<string, import('../moments.js').Sign[]>} signs By the guard's id.
 */

/**
 * Adds an entry to a session's log, and returns the reminders that speak at it.
 * @type {(log: string, entry: Entry, reminders: Guard[]) => Guard[]}
 */
export function logEntry(log, entry, reminders) {
  if (!fs.existsSync(log)) makeRoom(path.dirname(log))
  // The line break comes first, so that a line which a full disk cut short spoils no other.
  fs.appendFileSync(log, `\n${JSON.stringify(entry)}`)
  if (!Object.values(entry.signs).some((signs) => signs.includes('moment') || signs.includes('stop'))) return []

  const entries = firstOfEachEvent(fs.readFileSync(log, 'utf8'))
  if (entries.get(entry.event)?.pid !== entry.pid) return []
  return reminders.filter((reminder) => speaksAt(entry.event, reminder, entries))
}

/** @type {(dir: string) => void} */
function makeRoom(dir) {
  fs.mkdirSync(dir, { recursive: true, mode: 0o700 })
  clearOldSessions(dir)
}

/** @type {(dir: string) => void} */
export function clearOldSessions(dir) {
  for (const name of fs.existsSync(dir) ? fs.readdirSync(dir) : []) {
    const file = path.join(dir, name)
    const stats = fs.statSync(file, { throwIfNoEntry: false })
    if (stats && Date.now() - stats.mtimeMs > KEPT_MS) fs.rmSync(file, { force: true })
  }
}

/** @type {(text: string) => Map<string, Entry>} */
function firstOfEachEvent(text) {
  const entries = new Map()
  for (const line of text.split('\n')) {
    try {
      const entry = JSON.parse(line)
      if (!entries.has(entry.event)) entries.set(entry.event, entry)
    } catch {
      // The line is empty, or was cut short.
    }
  }
  return entries
}

/** @type {(event: string, reminder: Guard, entries: Map<string, Entry>) => boolean} */
function speaksAt(event, reminder, entries) {
  const progress = newProgress()
  for (const entry of entries.values()) {
    const signs = entry.signs[reminder.id]
    const verdict = signs && advance(reminder, progress, signs, entry)
    if (entry.event === event) return Boolean(verdict?.speaks)
  }
  return false
}
