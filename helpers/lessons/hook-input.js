// Reads what Claude Code gives a hook, and says what it means to a guard. It is JavaScript because a hook has no time for tsx.
import fs from 'node:fs'
import path from 'node:path'
import { signsOf } from '../moments.js'
import { ancestors, checkoutsAround, repositoryOf, topOf } from '../paths.js'

// Links may go in a circle.
const MAX_LINKS = 8

/** @typedef {import('../changes.ts').Guard} Guard */
/** @typedef {import('../moments.js').Event} Event */

/**
 * @typedef {object} HookInput
 * @property {string} cwd
 * @property {string} session_id
 * @property {string} hook_event_name
 * @property {string} [transcript_path]
 * @property {string} [prompt_id]
 * @property {string} [agent_id]
 * @property {string} [tool_use_id]
 * @property {boolean} [stop_hook_active]
 * @property {boolean} [is_interrupt]
 * @property {{ command?: string, file_path?: string, notebook_path?: string }} [tool_input]
 */

/** @type {(input: HookInput) => string | undefined} */
export const fileIn = ({ tool_input: call }) => call?.file_path || call?.notebook_path

/**
 * The signs of a hook's event for one guard. An edit through a link is an edit of both the link and its target.
 * @type {(guard: Guard, input: HookInput, event: Event) => import('../moments.js').Sign[]}
 */
export function signsIn(guard, input, event) {
  const cwd = realPath(input.cwd)
  if (event.kind !== 'edit') return signsOf(guard, { ...event, project: projectAt(guard, cwd) })
  const names = namesOf(path.resolve(cwd, fileIn(input) ?? ''))
  const signs = names.flatMap((file) => signsOf(guard, { ...event, ...placeOf(guard, file, cwd) }))
  return [...new Set(signs)]
}

/** @type {(guard: Guard, file: string, cwd: string) => Partial<Event>} */
function placeOf(guard, file, cwd) {
  // A relative glob is about the project that the file is in, wherever the session started.
  const isAbsolute = [guard.path, guard.edited, guard.unlessChanged].some((glob) => glob && path.isAbsolute(glob))
  const place = isAbsolute ? cwd : file
  const tops = guard.project ? [topOf(guard.project, place) ?? guard.project] : checkoutsAround(place)
  if (!tops.length) tops.push(cwd)
  const isElsewhere = !topOf(guard.project ?? repositoryOf(cwd) ?? cwd, file)
  return { project: projectAt(guard, place), file, tops, isElsewhere }
}

/**
 * The guard's project, if this place is in it.
 * @type {(guard: Guard, place: string) => string | undefined}
 */
const projectAt = ({ project }, place) => (project && topOf(project, place) ? project : undefined)

/**
 * A file as it was named, and each name that its links lead to, even to a file that is not there yet.
 * @type {(given: string) => string[]}
 */
function namesOf(given) {
  const names = [given.normalize()]
  let next = given
  for (let links = 0; links <= MAX_LINKS; links++) {
    const name = path.join(realPath(path.dirname(next)), path.basename(next))
    names.push(name.normalize())
    if (!fs.lstatSync(name, { throwIfNoEntry: false })?.isSymbolicLink()) break
    next = path.resolve(path.dirname(name), fs.readlinkSync(name))
  }
  return [...new Set(names)]
}

/**
 * Resolves links as far as the path exists, because a folder that is about to be written does not exist yet.
 * @type {(fullPath: string) => string}
 */
export function realPath(fullPath) {
  const existing = ancestors(fullPath).find((ancestor) => fs.existsSync(ancestor)) ?? '/'
  return path.join(fs.realpathSync(existing), path.relative(existing, fullPath)).normalize()
}
