// What package.json declares.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { ROOT } from './home.ts'

test('engines allows only what every dependency does', () => {
  const { packages } = JSON.parse(fs.readFileSync(path.join(ROOT, 'package-lock.json'), 'utf8'))
  assert.equal(
    JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'))).engines.node,
    packages['node_modules/yargs'].engines.node,
  )
})
