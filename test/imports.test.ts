import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { ROOT } from './home.ts'

// A folder of helpers imports only from itself and from those after it. "." is helpers/ itself.
const ORDER = [
  'doctor',
  'night',
  'page',
  'install',
  'model',
  'journal',
  'memory',
  'review',
  'lessons',
  'sources',
  'projects',
  '.',
  'text',
]
const SIBLINGS = { 'consolidate.ts': 'light.ts' }

const isSource = (file) => /\.(ts|js)$/.test(file)
const helpers = fs
  .readdirSync(path.join(ROOT, 'helpers'), { recursive: true })
  .filter(isSource)
  .map((name) => `helpers/${name}`)
const sources = [...fs.readdirSync(ROOT).filter(isSource), ...helpers]
const textOf = (file) => fs.readFileSync(path.join(ROOT, file), 'utf8')
const importsOf = (file, pattern = /(?:from |import\()'(\.[^']+)'/g) =>
  [...textOf(file).matchAll(pattern)].map(([, to]) => path.join(path.dirname(file), to))
const folderOf = (file) => path.dirname(path.relative('helpers', file))

test('a script imports a sibling only where a shell script would call it, and dream.ts only lazily', () => {
  for (const file of sources)
    for (const to of file === 'dream.ts' ? importsOf(file, /from '(\.[^']+)'/g) : importsOf(file))
      assert.ok(to.startsWith('helpers/') || to === 'score.ts' || to === SIBLINGS[file], `${file} imports ${to}`)
})

test('each folder of helpers imports only from those below it', () => {
  for (const file of helpers) {
    const place = ORDER.indexOf(folderOf(file))
    assert.notEqual(place, -1, `Give the folder of ${file} its place in ORDER.`)
    for (const to of importsOf(file).filter((one) => one !== 'score.ts'))
      assert.ok(ORDER.indexOf(folderOf(to)) >= place, `${file} imports ${to}, which is in a folder above it`)
  }
})

test('no import goes in a circle, even of types', () => {
  const done = new Set()
  function visit(file, trail) {
    assert.ok(!trail.includes(file), [...trail, file].join(' → '))
    if (!done.has(file)) for (const to of importsOf(file)) visit(to, [...trail, file])
    done.add(file)
  }
  for (const file of sources) visit(file, [])
})

test('a helper starts by saying what it is for, and has no command line, barrel or variable of its own', () => {
  for (const file of helpers) {
    assert.match(textOf(file), /^\/\/ /, file)
    assert.doesNotMatch(textOf(file), /script\(\s*import|^export .* from '|^let /m, file)
  }
})
