#!/usr/bin/env node
// A stand-in for the `claude` executable, with the scripted model of model.js behind it.
import fs from 'node:fs'
import { exitOf } from './model.js'

const args = process.argv.slice(2)
if (args[0] === '--version') console.log('2.1.358 (Claude Code)')
else if (args[0] === 'auth') console.log('{"loggedIn":true}')
else {
  const { stdout, stderr, code, timedOut } = exitOf(process.env.HOME, args, fs.readFileSync(0, 'utf8'))
  if (timedOut) {
    process.on('SIGTERM', () => {})
    setTimeout(() => {}, 60_000)
  } else {
    process.stdout.write(stdout)
    process.stderr.write(stderr)
    process.exitCode = code
  }
}
