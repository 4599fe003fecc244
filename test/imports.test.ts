import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { ROOT } from './home.ts'

const SIBLINGS = { 'consolidate.ts': 'light.ts', 'review.ts': 'promote.ts' }
const filesIn = (dir) => fs.readdirSync(path.join(ROOT, dir)).map((name) => path.join(dir, name))
const sources = [...filesIn('.'), ...filesIn('helpers')].filter((file) => file.endsWith('.ts'))
const textOf = (file) => fs.readFileSync(path.join(ROOT, file), 'utf8')
const importsOf = (file, pattern = /(?:from |import\()'(\.[^']+)'/g) =>
  [...textOf(file).matchAll(pattern)].map(([, to]) => path.join(path.dirname(file), to))

test('a script imports a sibling only where a shell script would call it, and dream.ts only lazily', () => {
  for (const file of sources)
    for (const to of file === 'dream.ts' ? importsOf(file, /from '(\.[^']+)'/g) : importsOf(file))
      assert.ok(to.startsWith('helpers/') || to === 'score.ts' || to === SIBLINGS[file], `${file} imports ${to}`)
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

test('helpers are flat, with no command line, barrel or mutable state, and no file passes 450 lines', () => {
  for (const file of filesIn('helpers'))
    assert.doesNotMatch(textOf(file), /script\(\s*import|^export .* from '|^let /m, file)
  for (const file of sources) assert.ok(textOf(file).split('\n').length <= 451, file)
})
