#!/usr/bin/env node
// The `claude` that dream runs during an evaluation: either answers from files, or the person's own executable
// in their own environment. That environment arrives in a variable, so no key of theirs is written to disk.
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'

const args = process.argv.slice(2)
const { EVAL_ANSWERS, EVAL_OUTER, HOME } = process.env

const [system, schema] = ['--system-prompt', '--json-schema'].map((flag) => args[args.indexOf(flag) + 1])
const prompt = fs.readFileSync(0, 'utf8')
fs.appendFileSync(path.join(HOME, 'bytes'), `${Buffer.byteLength(system + schema + prompt)}\n`)

function fromFiles() {
  const text = `--- system prompt ---\n${system}\n--- JSON schema ---\n${schema}\n--- prompt ---\n${prompt}`
  const stem = path.join(EVAL_ANSWERS, createHash('sha256').update(text).digest('hex').slice(0, 16))
  const file = `${stem}.answer.json`
  fs.appendFileSync(path.join(HOME, 'asked'), `${file}\n`)
  if (!fs.existsSync(file)) {
    fs.writeFileSync(`${stem}.prompt.txt`, text)
    return { is_error: true, result: 'Unable to connect: awaiting an answer' }
  }
  try {
    return { structured_output: JSON.parse(fs.readFileSync(file, 'utf8')) }
  } catch (error) {
    return { is_error: true, result: `Unable to connect: ${path.basename(file)} is not JSON: ${error.message}` }
  }
}

if (EVAL_ANSWERS) console.log(JSON.stringify({ type: 'result', ...fromFiles() }))
else {
  const { claude, env } = JSON.parse(EVAL_OUTER)
  const fromDream = Object.entries(process.env).filter(([key]) => /^(CLAUDE_CODE_|DREAM_CHILD$)/.test(key))
  const { status, error } = spawnSync(claude, args, {
    input: prompt,
    stdio: ['pipe', 'inherit', 'inherit'],
    env: { ...env, ...Object.fromEntries(fromDream) },
  })
  if (error) console.error(error.message)
  process.exitCode = status ?? 1
}
