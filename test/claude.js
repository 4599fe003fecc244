#!/usr/bin/env node
// A stand-in for the `claude` executable. Beside a normal answer, a script may give
// { hang }, { stdout, stderr, code } or { result } (fields of the CLI's result object) to act out a failure.
import fs from 'node:fs'
import { answer } from './model.js'

const args = process.argv.slice(2)
if (args[0] === '--version') console.log('2.1.358 (Claude Code)')
else if (args[0] === 'auth') console.log('{"loggedIn":true}')
else {
  const schema = JSON.parse(args[args.indexOf('--json-schema') + 1])
  const said = answer(process.env.HOME, fs.readFileSync(0, 'utf8'), schema, { args, pid: process.pid })
  if (said.hang) {
    process.on('SIGTERM', () => {})
    setTimeout(() => {}, 60_000)
  } else {
    const result = {
      type: 'result',
      is_error: false,
      total_cost_usd: 0.01,
      ...(said.result ?? { structured_output: said }),
    }
    process.stdout.write(said.stdout ?? JSON.stringify(result))
    process.stderr.write(said.stderr ?? '')
    process.exitCode = said.code ?? (result.is_error ? 1 : 0)
  }
}
