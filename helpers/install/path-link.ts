// The link that puts `dream` on the person's PATH.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { realPath } from '../disk.ts'
import { tilde } from '../locations.ts'
import { LAUNCHER } from '../shell.ts'
import { type Setup, shellPath } from './setup.ts'

// The person's usual folders for programs, inside the home folder. The first that is on the PATH gets the link.
// Other folders there belong to tools such as nvm, which remove them on an upgrade.
const BIN_FOLDERS = ['.local/bin', 'bin', '.bin']

export type LinkPlan =
  /** The name is free, and `file` is where the link would go. */
  | { state: 'free'; file: string }
  /** `file` starts this dream already, as after `npm install -g`. */
  | { state: 'present'; file: string }
  /** `file` is another program, which a link would replace or hide. */
  | { state: 'taken'; file: string }

export function planLink(): LinkPlan {
  const folders = BIN_FOLDERS.map((name) => path.join(os.homedir(), name))
  const file = path.join(folders.find(isOnPath) ?? folders[0], 'dream')
  const onPath = shellPath().map((dir) => path.join(dir, 'dream'))
  const found = [...onPath, file].find((one) => fs.lstatSync(one, { throwIfNoEntry: false }))
  if (!found) return { state: 'free', file }
  return { state: realPath(found) === LAUNCHER ? 'present' : 'taken', file: found }
}

/** The link that install made, unless the person has removed or replaced it since. */
export function ownLink(setup?: Setup): string | undefined {
  return setup?.link && linkTarget(setup.link) === setup.launcher ? setup.link : undefined
}

/** Null if the file is not a link. */
export function linkTarget(file: string): string | null {
  const isLink = fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()
  return isLink ? fs.readlinkSync(file) : null
}

/** What the person must still do before their shell finds the link. Undefined if it does already. */
export function pathAdvice(link: string): string | undefined {
  const folder = path.dirname(link)
  if (isOnPath(folder)) return undefined
  const line = `export PATH="${tilde(folder).replace(/^~/, '$HOME')}:$PATH"`
  return `${tilde(folder)} is not on your PATH. Add this line to ~/.zshrc or ~/.bashrc, and open a new terminal:\n  ${line}`
}

function isOnPath(folder: string): boolean {
  return shellPath().some((dir) => realPath(dir) === realPath(folder))
}
