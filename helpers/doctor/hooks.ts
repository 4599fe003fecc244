// Checks that node and dream are where install saw them, and that the session hooks and /dream are in place.

import fs from 'node:fs'
import os from 'node:os'
import { readText } from '../disk.ts'
import { missingSkillFile } from '../install/hook-health.ts'
import { hookPath, hookScript, runPath, runScript } from '../install/scripts.ts'
import { addHooks, isGate, missingSessionHook } from '../install/session-hooks.ts'
import type { Setup } from '../install/setup.ts'
import {
  hasHooksOf,
  hooksIn,
  isOurs,
  parseSettings,
  readClaudeSettings,
  settingsPath,
} from '../projects/settings-json.ts'
import type { Run } from '../run.ts'
import { quote } from '../shell.ts'
import { note, type Outcome, ok, probe, problem, reinstall } from './outcome.ts'

const REDIRECTIONS = /(?:\s+\d?>\S+)*/
// This matches, for example, `should-dream.ts 2>/dev/null && claude -p dream`.
const GATE_THEN_AND = new RegExp(`should-dream\\.ts['"]?${REDIRECTIONS.source}\\s*&&`)

export function checkNode(_run: Run, setup?: Setup): Outcome {
  if (!setup) return ok(process.execPath)
  if (setup.env.HOME !== os.homedir())
    return problem(`The hooks and jobs are for another home folder, ${setup.env.HOME}. ${reinstall()}`)
  const gone = [setup.node, setup.launcher].find((file) => !fs.existsSync(file))
  if (gone) return problem(`The hooks and jobs run ${gone}, which is gone. ${reinstall()}`)
  const gate = probe(setup.node, [setup.launcher, 'should-dream.ts', '--help'], setup.env)
  return gate.ok ? ok(setup.node) : problem(`${setup.launcher} does not start: ${gate.said}`)
}

export function checkHooks(_run: Run, setup?: Setup): Outcome {
  const file = settingsPath()
  const { hooks = {}, disableAllHooks } = parseSettings(readClaudeSettings())
  if (disableAllHooks) return problem(`"disableAllHooks" is on in ${file}. Remove it.`)
  if (hooks.Stop?.some(isGate))
    return problem(`${file} has a flat Stop entry, without an inner "hooks" list, which never fires. ${reinstall()}`)
  const gates = hooksIn(hooks.Stop).filter(isGate)
  if (gates.length !== 1) return problem(`${file} has ${gates.length} Stop hooks for dream, not one. ${reinstall()}`)

  const [gate] = gates
  const gateCommand = gate.command ?? ''
  if (gateCommand.includes('should-dream.sh'))
    return problem(`${file} runs should-dream.sh, from an older dream. ${reinstall()}`)
  if (GATE_THEN_AND.test(gateCommand)) {
    const remedy = 'Write `should-dream.ts --check &&`.'
    return problem(`In ${file}, should-dream.ts always exits 0, so what follows && runs after every reply. ${remedy}`)
  }
  if (!setup || !isOurs(gate))
    return note(`The Stop hook was added by hand, so its paths are not checked. ${reinstall()}`)
  return checkInstalledHooks(gateCommand, setup)
}

/** Compares the hooks and scripts that are installed with those that install would write now. */
function checkInstalledHooks(gateCommand: string, setup: Setup): Outcome {
  const missing = missingSessionHook()
  const text = readClaudeSettings()
  const hasNewHooks = hasHooksOf(text, addHooks(text))
  const hasNewScripts = readText(hookPath()) === hookScript(setup) && readText(runPath()) === runScript(setup)
  if (!missing && hasNewHooks && hasNewScripts) return ok('Stop and SessionStart')

  // The first release had no script, and kept all its paths in the command.
  const scripts = [hasNewHooks ? '' : gateCommand, readText(hookPath())]
  const usesRunScript = readText(hookPath())?.includes('run.sh')
  if (usesRunScript) scripts.push(readText(runPath()))
  const hasRightPaths = [setup.node, setup.launcher].every((file) => scripts.join().includes(quote(file)))
  if (!missing && hasRightPaths)
    return note(
      `The Stop hook works, but is that of an earlier dream, or was edited. The next unattended night renews it.`,
    )
  return problem(`The ${missing ?? 'Stop'} hook in ${settingsPath()} is missing or out of date. ${reinstall()}`)
}

export function checkSkill(): Outcome {
  const gone = missingSkillFile()
  return gone ? problem(`/dream needs ${gone}, which is missing. ${reinstall()}`) : ok('/dream')
}
