// The one lock for everything that writes. It is a folder that holds one file, the claim, named for the process that has it.
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { statePath } from './locations.ts'
import type { Run } from './run.ts'
import { shell } from './shell.ts'
import { hash } from './text/text.ts'

const POLL_MS = 200
const WAIT_MINUTES = 180
// The errors that mean that another process has just made, filled or removed something, or has ended.
const RACE_CODES = ['ENOENT', 'EEXIST', 'ENOTEMPTY', 'ESRCH']
// Positions in /proc/PID/stat, counted from the field after the program's name.
const STATE_FIELD = 0
const START_TIME_FIELD = 19

const lockDir = (): string => statePath('lock')

export async function withLock<T>(run: Run, work: () => T | Promise<T>): Promise<T> {
  const claimFile = path.join(lockDir(), claimOf(process.pid))
  fs.mkdirSync(statePath(), { recursive: true, mode: 0o700 })
  fs.chmodSync(statePath(), 0o700)
  let hasWarned = false
  for (let waited = 0; !take(claimFile); waited += POLL_MS) {
    const pid = holder()
    if (pid && waited > WAIT_MINUTES * 60_000)
      throw new Error(`Process ${pid} has held ${lockDir()} for ${WAIT_MINUTES} minutes. End it, then run again.`)
    if (pid && !hasWarned) {
      run.warn(`Waiting for another dream (process ${pid}).`)
      hasWarned = true
    }
    await sleep(POLL_MS)
  }
  try {
    return await work()
  } finally {
    release(claimFile)
  }
}

/** The process id of the live holder, if there is one. */
export function holder(): number | undefined {
  const claim = claims().find(isLive)
  return claim ? pidOf(claim) : undefined
}

/** Tries once to take the lock. */
function take(claimFile: string): boolean {
  const dir = path.dirname(claimFile)
  // A dead claim is removed by its own name, so this can never remove a claim that another process has just made.
  for (const claim of claims()) {
    if (!isLive(claim)) fs.rmSync(path.join(dir, claim), { force: true, recursive: true })
  }
  // The folder goes only if it is empty, and only one process can make it again.
  attempt(() => fs.rmdirSync(dir))
  if (!attempt(() => fs.mkdirSync(dir))) return false
  if (!attempt(() => fs.writeFileSync(claimFile, ''))) return false
  if (claims().length === 1) return true
  // Another process has claimed at the same moment, so this one steps back and tries again.
  release(claimFile)
  return false
}

function release(claimFile: string): void {
  fs.rmSync(claimFile, { force: true })
  attempt(() => fs.rmdirSync(path.dirname(claimFile)))
}

const claims = (): string[] => attempt(() => fs.readdirSync(lockDir()))?.value ?? []
const pidOf = (claim: string): number => Number.parseFloat(claim)
const isLive = (claim: string): boolean => claim === claimOf(pidOf(claim))

/** The step's result, or undefined if another process got there first. */
function attempt<T>(step: () => T): { value: T } | undefined {
  try {
    return { value: step() }
  } catch (error) {
    if (RACE_CODES.includes((error as NodeJS.ErrnoException).code ?? '')) return undefined
    throw error
  }
}

/** A process id with its start time, which tells the holder from a later process with the same id. Empty for a dead process. */
function claimOf(pid: number): string {
  const started = process.platform === 'linux' ? startFromProc(pid) : startFromPs(pid)
  return started ? `${pid}-${started}` : ''
}

function startFromProc(pid: number): string | undefined {
  const stat = attempt(() => fs.readFileSync(`/proc/${pid}/stat`, 'latin1'))?.value
  if (!stat) return undefined
  // The program's name is in parentheses, and may itself hold spaces and parentheses.
  const fields = stat.slice(stat.lastIndexOf(') ') + 2).split(' ')
  const isZombie = fields[STATE_FIELD] === 'Z'
  return isZombie ? undefined : fields[START_TIME_FIELD]
}

function startFromPs(pid: number): string | undefined {
  const { ok, stdout } = shell({ env: { TZ: 'UTC' } })`/bin/ps -o lstart= -p ${pid}`
  return ok ? hash(stdout) : undefined
}
