// What the makers share: running a release in a scratch home, and packing that home into a fixture.
// A fixture names no real path. home.ts unpacks it in another place and at a later date.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { filled, type Home, ROOT, read, slug, type Tree, write } from './home.ts'

const PACKED_FOLDERS = ['.claude', '.config', 'code', 'plan-viewer']

// Ids and seals are hashes of paths and dates. This notes what went into each, so that home.ts can work them out anew.
const SPY = `const crypto = require('node:crypto')
const { createHash } = crypto
crypto.createHash = (...args) => {
  const hash = createHash(...args)
  const { update } = hash
  hash.update = (text, ...rest) => {
    if (text[0] === '[') require('node:fs').appendFileSync(__dirname + '/hashed', text + '\\n')
    return update.call(hash, text, ...rest)
  }
  return hash
}
require('node:module').syncBuiltinESMExports()`

/** The real path of a checkout. Throws unless it is exactly this release. */
export function checkoutOf(release: string, folder: string | undefined): string {
  assert.ok(folder, `Set BASELINE to a checkout of ${release} that has its node_modules.`)
  const checkout = fs.realpathSync(folder)
  const git = (...args: string[]) => execFileSync('git', ['-C', checkout, ...args], { encoding: 'utf8' })
  assert.ok(git('rev-parse', 'HEAD').startsWith(release), `${checkout} is not at ${release}.`)
  assert.equal(git('status', '--porcelain', '--untracked-files=no'), '', `${checkout} has changes.`)
  return checkout
}

/** The start of a command line that runs node and notes what it hashes. */
export function spyingNode(home: Home): string[] {
  return [process.execPath, '--require', write(home.at('bin/spy.cjs'), SPY)]
}

/** The files of a home. To keep the fixture small, it goes without the log and the pages' styles. */
export function treeOf(home: Home, started: number): Tree {
  fs.rmSync(home.at('.claude/logs'), { recursive: true })
  const tree: Tree = { files: {}, copies: {}, links: {}, modes: {}, times: {} }
  for (const top of PACKED_FOLDERS) {
    for (const name of fs.readdirSync(home.at(top), { recursive: true, encoding: 'utf8' }).sort()) {
      const file = path.join(top, name)
      const stat = fs.lstatSync(home.at(file))
      const isPrivate = (stat.mode & 0o077) === 0
      if (stat.isSymbolicLink()) tree.links[file] = fs.readlinkSync(home.at(file))
      else if (isPrivate) tree.modes[file] = (stat.mode & 0o777).toString(8)
      if (!stat.isFile()) continue

      const text = read(home.at(file)).replace(/(?<=<style>).*(?=<\/style>)/s, '')
      const twin = Object.keys(tree.files).find((other) => tree.files[other] === text)
      if (twin) tree.copies[file] = twin
      else tree.files[file] = text

      const wasDatedOnPurpose = stat.mtimeMs < started - 1000 || stat.mtimeMs > Date.now()
      if (wasDatedOnPurpose) tree.times[file] = stat.mtime.toISOString()
    }
  }
  return tree
}

/** Writes a fixture, with a placeholder for each path, and for each hash that depends on a path or a date. */
export function writeFixture(file: string, fixture: object, home: Home, checkout: string): void {
  const { node } = JSON.parse(read(home.at('.claude/dream/install.json')))
  const places = { home: home.dir, slug: slug(home.dir), checkout, node }
  const inputs = [...new Set(read(home.at('bin/hashed')).trim().split('\n'))]
  const digests = inputs.map((input) => createHash('sha256').update(input).digest('hex'))
  const hashes: Record<string, string> = {}

  // A seal hashes text without its spaces, as in "undo1a2b3c4d", so an id of 8 digits need not start a word.
  const hashPattern = new RegExp(
    digests.flatMap((digest) => [digest.slice(0, 12), digest.slice(0, 8), `\\b${digest.slice(0, 6)}\\b`]).join('|'),
    'g',
  )

  function placeholderFor(hash: string): string {
    const n = digests.findIndex((digest) => digest.startsWith(hash))
    const input = hashes[`h${n}`] ?? masked(inputs[n])
    const hasPathOrDate = /\{\{|\d{4}-\d\d-\d\d|\d{8}-\d{6}/.test(input)
    if (!hasPathOrDate) return hash
    hashes[`h${n}`] = input
    return `{{h${n}:${hash.length}}}`
  }

  function masked(text: string): string {
    let general = text
    for (const [name, place] of Object.entries(places)) general = general.replaceAll(place, `{{${name}}}`)
    return general.replace(hashPattern, placeholderFor)
  }

  const general = JSON.parse(masked(JSON.stringify(fixture)))
  const text = JSON.stringify({ ...general, hashes }, null, 2)
  const { hashes: _, ...unpacked } = filled(text, places, 0)
  assert.deepEqual(unpacked, fixture)
  for (const folder of [fs.realpathSync(os.tmpdir()), path.basename(home.dir), ROOT])
    assert.ok(!text.includes(folder), `The fixture names ${folder}.`)

  write(file, text)
  execFileSync(path.join(ROOT, 'node_modules/.bin/biome'), ['format', '--write', file], { cwd: ROOT })
  console.log(`Wrote ${fs.statSync(file).size} bytes.`)
}
