// Runs dream.ts inside the test's own process, which is many times quicker than starting tsx.
import fs from 'node:fs'
import { command } from '../dream.ts'
import { readText, saveText } from '../helpers/disk.ts'
import { scratch } from './home.ts'
import { exitOf } from './model.js'

// A scratch home need not outlive a power cut.
fs.fsyncSync = () => {}

/** A scratch home with `call('consolidate --yes')`, and `must`, which also expects exit 0. `world` replaces the clock or the disk. */
export function inProcess(settings = {}, dir?) {
  const home = scratch({ DREAM_MAX_CALLS: '1000', DREAM_MAX_USD: '100', ...settings }, dir)
  const world = { now: () => Date.now(), disk: { read: readText, save: saveText } }
  async function call(line) {
    const { exitCode } = process
    const out = { stdout: '', all: '' }
    const printError = (text) => (out.all += `${text}\n`)
    function print(text) {
      out.stdout += `${text}\n`
      printError(text)
    }
    const isScripted = home.env.DREAM_CLAUDE.endsWith('test/claude.js')
    const model = isScripted ? async (args, prompt) => exitOf(home.dir, args, prompt) : undefined
    try {
      home.enter()
      process.exitCode = undefined
      await command(typeof line === 'string' ? line.split(' ').filter(Boolean) : line, {
        ...world,
        model,
        print,
        printError,
      })
      return { ...out, code: process.exitCode ?? 0 }
    } finally {
      process.exitCode = exitCode
    }
  }
  async function must(line) {
    const result = await call(line)
    if (result.code !== 0) throw new Error(`"${line}" exited ${result.code}\n${result.all}`)
    return result
  }
  return Object.assign(home.enter(), {
    world,
    call,
    must,
    json: async (line) =>
      JSON.parse((await must(typeof line === 'string' ? `${line} --json` : [...line, '--json'])).stdout),
    /** All the text of a project's memory. */
    text: (project?) => Object.values(home.notes(project)).join('\n'),
    open: () => home.diary().match(/^- \[ \] .*/gm) ?? [],
  })
}

/** A store of `n` notes, each with its pointer. */
export function manyNotes(n, type = 'feedback') {
  const names = Array.from({ length: n }, (_, i) => `${type}_n${i}`)
  const notes = names.map((name, i) => [
    `${name}.md`,
    `---\nname: ${name}\ntype: ${type}\n---\n\nRule number ${i} holds.\n`,
  ])
  return {
    ...Object.fromEntries(notes),
    'MEMORY.md': names.map((name) => `- [${name}](${name}.md) — a hook\n`).join(''),
  }
}
