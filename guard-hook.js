// The PreToolUse hook of one guard. Claude Code waits for it, so it runs without tsx. Any error allows the call.
// Run: node guard-hook.js GUARDS_FILE ID < the hook's input
import fs from 'node:fs'
import path from 'node:path'
import { guardOn } from './helpers/lessons/guard-line.js'
import { covers, runs } from './helpers/match.js'
import { ancestors, checkoutOf, repositoryOf, within } from './helpers/paths.js'

const [guardsFile, id] = process.argv.slice(2)
const { cwd, tool_input: input } = JSON.parse(fs.readFileSync(0, 'utf8'))
const guards = fs.readFileSync(guardsFile, 'utf8').split('\n').map(guardOn)
const guard = guards.find((candidate) => candidate?.id === id)
if (!guard) throw new Error(`${guardsFile} has no guard ${id}`)
const { project, words, path: glob, reason, mode } = guard

const file = glob && realPath(input.file_path)
// A relative glob is about the project that the file is in, wherever the session started.
const place = file && !path.isAbsolute(glob) ? file : realPath(cwd)

if (isInProject() && isCovered()) {
  answer()
  // The trial call that doctor makes is not counted.
  if (!process.env.DREAM_PROBE) logStop()
}

/**
 * Resolves symlinks as far as the path exists, because a file that is about to be written does not exist yet.
 * @type {(name: string) => string}
 */
function realPath(name) {
  const fullPath = path.resolve(cwd, name)
  const existing = ancestors(fullPath).find((ancestor) => fs.existsSync(ancestor)) ?? '/'
  return path.join(fs.realpathSync(existing), path.relative(existing, fullPath)).normalize()
}

/** A guard with no project holds everywhere. A repository inside the project's folder is another project. */
function isInProject() {
  if (!project) return true
  const repository = repositoryOf(place)
  return repository === undefined ? within(project, place) : repository === project
}

function isCovered() {
  if (!glob || !file) return words ? runs(input.command, words) : false
  const top = checkoutOf(place) ?? project ?? realPath(cwd)
  return covers(glob, file, top)
}

function answer() {
  const hookSpecificOutput = {
    hookEventName: 'PreToolUse',
    permissionDecision: mode,
    permissionDecisionReason: `${reason} (dream guard ${id})`,
  }
  fs.writeSync(1, JSON.stringify({ hookSpecificOutput }))
}

function logStop() {
  const log = path.join(path.dirname(guardsFile), 'stopped.log')
  const where = project ?? repositoryOf(place) ?? place
  fs.appendFileSync(log, `${new Date().toISOString()} ${id} ${where}\n`)
}
