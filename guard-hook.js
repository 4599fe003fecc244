// The PreToolUse hook of one guard. Claude Code waits for it, so it runs without tsx. Any error allows the call.
// Run: node guard-hook.js GUARDS_FILE ID < the hook's input
import fs from 'node:fs'
import path from 'node:path'
import { guardOn } from './helpers/guard-line.js'
import { covers, runs } from './helpers/match.js'
import { ancestors, checkoutOf, repositoryOf, within } from './helpers/paths.js'

const [list, id] = process.argv.slice(2)
const { cwd, tool_input: input } = JSON.parse(fs.readFileSync(0, 'utf8'))
const guards = fs.readFileSync(list, 'utf8').split('\n').map(guardOn)
const guard = guards.find((one) => one?.id === id)
if (!guard) throw new Error(`${list} has no guard ${id}`)
const { project, words, path: glob, reason, mode } = guard

/** A file that is about to be written does not exist yet. @type {(file: string) => string} */
function real(file) {
  const known = ancestors(path.resolve(cwd, file)).find((one) => fs.existsSync(one)) ?? '/'
  return path.join(fs.realpathSync(known), path.relative(known, path.resolve(cwd, file))).normalize()
}

// A relative glob is about the project that the file is in, wherever the session started.
const file = glob && real(input.file_path)
const place = file && !path.isAbsolute(glob) ? file : real(cwd)
const isHere = !project || (repositoryOf(place) ?? (within(project, place) && project)) === project
const top = checkoutOf(place) ?? project ?? real(cwd)

if (isHere && (file ? covers(glob, file, top) : words && runs(input.command, words))) {
  const decision = { permissionDecision: mode, permissionDecisionReason: `${reason} (dream guard ${id})` }
  fs.writeSync(1, JSON.stringify({ hookSpecificOutput: { hookEventName: 'PreToolUse', ...decision } }))
  const log = path.join(path.dirname(list), 'stopped.log')
  // doctor's trial is not counted.
  if (!process.env.DREAM_PROBE)
    fs.appendFileSync(log, `${new Date().toISOString()} ${id} ${project ?? repositoryOf(place) ?? place}\n`)
}
