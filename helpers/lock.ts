// The one lock for everything that writes: a folder that holds one file, named for its holder.
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { statePath } from './locations.ts'
import type { Run } from './run.ts'
import { shell } from './shell.ts'
import { hash } from './text.ts'

const POLL_MS = 200
const WAIT_MINUTES = 180

export async function withLock<T>(run: Run, work: () => T | Promise<T>): Promise<T> {
  const mine = path.join(statePath('lock'), identity(process.pid))
  fs.mkdirSync(statePath(), { recursive: true, mode: 0o700 })
  fs.chmodSync(statePath(), 0o700)
  let told = false
  for (let waited = 0; !take(mine); waited += POLL_MS) {
    const pid = holder()
    if (pid && waited > WAIT_MINUTES * 60_000)
      throw new Error(
        `Process ${pid} has held ${statePath('lock')} for ${WAIT_MINUTES} minutes. End it, then run again.`,
      )
    if (pid && !told) run.warn(`Waiting for another dream (process ${pid}).`)
    told ||= Boolean(pid)
    await sleep(POLL_MS)
  }
  try {
    return await work()
  } finally {
    release(mine)
  }
}

/** The process id of the live holder, if there is one. */
export function holder(): number | undefined {
  return claims().filter(isLive).map(parseFloat)[0]
}

// Removing a dead claim by name cannot remove a live one, and of two that claim at once neither stays.
function take(mine: string): boolean {
  const dir = path.dirname(mine)
  for (const claim of claims()) if (!isLive(claim)) fs.rmSync(path.join(dir, claim), { force: true, recursive: true })
  tolerate(() => fs.rmdirSync(dir))
  if (!tolerate(() => fs.mkdirSync(dir)) || !tolerate(() => fs.writeFileSync(mine, ''))) return false
  if (claims().length === 1) return true
  release(mine)
  return false
}

function release(mine: string): void {
  fs.rmSync(mine, { force: true })
  tolerate(() => fs.rmdirSync(path.dirname(mine)))
}

const claims = (): string[] => tolerate(() => fs.readdirSync(statePath('lock')))?.value ?? []
const isLive = (claim: string): boolean => claim === identity(parseFloat(claim))

/** Undefined when another process got there first. */
function tolerate<T>(step: () => T): { value: T } | undefined {
  try {
    return { value: step() }
  } catch (error) {
    if (!['ENOENT', 'EEXIST', 'ENOTEMPTY', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error
  }
}

/** A process id with its start time, which tells a reused id from the holder. Empty for a dead process. */
function identity(pid: number): string {
  if (process.platform === 'linux') {
    const stat = tolerate(() => fs.readFileSync(`/proc/${pid}/stat`, 'latin1'))?.value
    const fields = stat?.split(') ').at(-1)?.split(' ')
    return fields && fields[0] !== 'Z' ? `${pid}-${fields[19]}` : ''
  }
  const started = shell({ env: { TZ: 'UTC' } })`/bin/ps -o lstart= -p ${pid}`
  return started.ok ? `${pid}-${hash(started.stdout)}` : ''
}
