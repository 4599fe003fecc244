// The PreToolUse hook of one guard that denies or asks. Claude Code waits for it, so it runs without tsx. Any error allows the call.
// Run: node guard-hook.js GUARDS_FILE ID < the hook's input
import fs from 'node:fs'
import path from 'node:path'
import { guardOn } from './helpers/lessons/guard-line.js'
import { fileIn, realPath, signsIn } from './helpers/lessons/hook-input.js'
import { repositoryOf } from './helpers/paths.js'

const [guardsFile, id] = process.argv.slice(2)
const input = JSON.parse(fs.readFileSync(0, 'utf8'))
const guards = fs.readFileSync(guardsFile, 'utf8').split('\n').map(guardOn)
const guard = guards.find((candidate) => candidate?.id === id)
if (!guard) throw new Error(`${guardsFile} has no guard ${id}`)
const { project, reason, mode } = guard
const file = guard.path && fileIn(input)

// An earlier dream gives every guard this hook, even a reminder, which must never stop a call for good.
const stopsCalls = mode === 'deny' || mode === 'ask'
const signs = signsIn(guard, input, { kind: file ? 'edit' : 'try', command: input.tool_input.command })
if (stopsCalls && signs.includes('moment')) {
  answer()
  // The trial call that doctor makes is not counted.
  if (!process.env.DREAM_PROBE) logStop()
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
  const place = realPath(path.resolve(input.cwd, file || '.'))
  const where = project ?? repositoryOf(place) ?? place
  fs.appendFileSync(log, `${new Date().toISOString()} ${id} ${where}\n`)
}
