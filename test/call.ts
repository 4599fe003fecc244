// Runs dream.ts inside the test's own process, which is many times quicker than starting tsx.
// A dry run keeps its unsaved files in the process, so tests of --dry-run use home.run instead.
import { format } from 'node:util'
import { command } from '../dream.ts'
import { mode } from '../helpers.ts'
import { scratch } from './home.ts'

/** A scratch home with `call('consolidate --yes')`, and `must`, which also expects exit 0. */
export function inProcess(settings = {}) {
  const home = scratch({ DREAM_MAX_CALLS: '1000', DREAM_MAX_USD: '100', ...settings })
  async function call(line) {
    const { log, error } = console
    const { exitCode } = process
    const out = { stdout: '', all: '' }
    console.error = (...parts) => (out.all += `${format(...parts)}\n`)
    console.log = (...parts) => {
      out.stdout += `${format(...parts)}\n`
      console.error(...parts)
    }
    try {
      home.enter()
      process.exitCode = undefined
      mode.logging = false
      await command(typeof line === 'string' ? line.split(' ').filter(Boolean) : line)
      return { ...out, code: process.exitCode ?? 0 }
    } finally {
      Object.assign(console, { log, error })
      process.exitCode = exitCode
    }
  }
  async function must(line) {
    const result = await call(line)
    if (result.code !== 0) throw new Error(`"${line}" exited ${result.code}\n${result.all}`)
    return result
  }
  return Object.assign(home.enter(), {
    call,
    must,
    json: async (line) => JSON.parse((await must(`${line} --json`)).stdout),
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
