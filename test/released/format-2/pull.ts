// A checkout as `git pull` alone leaves it: today's source, the release's packages, and a launcher cache from before.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { emptyHome, ROOT, read, write } from '../home.ts'

const NOT_COPIED = ['.git', 'node_modules', 'test', 'docs']
const OLD_CODE_EXIT = 70
const OLD_CODE = `process.exit(${OLD_CODE_EXIT})\n`

/** `packages` are the only ones installed. Whatever runs from the old cache exits at once, having done nothing. */
export async function pulledCheckout(packages: string[]): Promise<string> {
  const home = emptyHome()
  const checkout = home.at('checkout')
  for (const name of fs.readdirSync(ROOT).filter((name) => !NOT_COPIED.includes(name)))
    fs.cpSync(path.join(ROOT, name), path.join(checkout, name), { recursive: true })
  const deepest = deepestSourcesIn(checkout)

  fs.mkdirSync(path.join(checkout, 'node_modules'))
  for (const name of packages)
    fs.symlinkSync(path.join(ROOT, 'node_modules', name), path.join(checkout, 'node_modules', name))

  // The release left a folder of bundles, named for a hash of its source.
  for (const script of ['dream', 'should-dream'])
    write(path.join(checkout, `node_modules/.cache/dream/0123456789abcdef/${script}.mjs`), OLD_CODE)

  // Today's launcher caches an older source too. The pull changes only the deepest files, which are the easiest to miss.
  for (const name of deepest) write(path.join(checkout, name), OLD_CODE + read(path.join(ROOT, name)))
  await home.exec([process.execPath, path.join(checkout, 'dream')], { code: OLD_CODE_EXIT })
  for (const name of deepest) write(path.join(checkout, name), read(path.join(ROOT, name)))
  return checkout
}

function deepestSourcesIn(folder: string): string[] {
  const sources = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.ts'))
  const depthOf = (name: string): number => name.split('/').length
  const depth = Math.max(...sources.map(depthOf))
  assert.ok(depth > 1, 'No source file is in a subfolder.')
  return sources.filter((name) => depthOf(name) === depth)
}
