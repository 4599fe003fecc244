// The check that hook.sh asks for at the start of a session, once something that dream depends on has changed or failed.
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { SKILL_DIR } from '../locations.ts'
import { newRun, type Run } from '../run.ts'
import { trouble } from './hook-health.ts'
import { updateNotice } from './notice.ts'
import { checkedPath, noticeOf } from './scripts.ts'
import { ownSetup, renewScripts } from './upkeep.ts'

// The hooks of guards and reminders load their code from here, and not from the launcher's bundle.
const HOOK_CODE = path.join(SKILL_DIR, 'helpers/lessons/hook-input.js')

/** Returns "ok" once the notice is up to date, or else a notice to print in its place. Throws if dream cannot load. */
export async function checkSession(): Promise<string> {
  await loadPackages()
  const run = newRun({}, { printError: () => {} })
  run.logs = true
  try {
    const setup = ownSetup(run)
    if (setup) renewScripts(run, setup)
    updateNotice(run)
    markChecked(run)
    return 'ok'
  } catch (error) {
    return noticeOf((error as Error).message)
  }
}

/** Spares the next session its check, unless something is wrong. */
export function markChecked(run: Run): void {
  if (trouble(run)) return
  try {
    findPackages()
  } catch {
    return // The next session's check meets the same error, and tells the person.
  }
  run.save(checkedPath(), 'ok\n')
}

/** A bundle that was built earlier runs without most packages, so their loss would not show otherwise. */
function findPackages(): void {
  const { dependencies } = JSON.parse(fs.readFileSync(path.join(SKILL_DIR, 'package.json'), 'utf8'))
  for (const name of Object.keys(dependencies)) import.meta.resolve(name)
}

async function loadPackages(): Promise<void> {
  findPackages()
  createRequire(import.meta.url)('zx/core')
  await import(pathToFileURL(HOOK_CODE).href)
}
