// The scripted model behind both stand-ins. It proves dream's code and says nothing about a real model's answers.
// A script has `light`, `check`, `deep` and, for tidying, `check`, `consolidate`: each an answer, or a function of the prompt.
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'

const RULE = /always|never|from now on|今後|必ず|禁止/i
const HINT = /prefer|decided|好き|決め/i

const PHASES = { themes: 'deep', diary: 'deep', operations: 'consolidate', objections: 'check' }
const DEFAULTS = {
  check: () => ({ objections: [] }),
  light: ({ messages }) => ({
    observations: messages
      .filter(({ text }) => RULE.test(text) || HINT.test(text))
      .map(({ id, text }) => ({
        text: text.slice(0, 300),
        kind: 'preference',
        explicit: RULE.test(text),
        widens: /^(?!.*never).*(push straight|without asking|確認なし)/i.test(text) || undefined,
        until: text.match(/until (\d{4}-\d\d-\d\d)\.?$/)?.[1],
        evidence: [{ id, quote: text.slice(0, 300) }],
      })),
  }),
  consolidate: () => ({ operations: [] }),
  deep: ({ messages }) => ({
    diary: 'A quiet night.',
    themes: DEFAULTS.light({ messages })
      .observations.slice(0, 10)
      .map((theme) => ({ ...theme, relevance: 0.9 })),
  }),
}

export function answer(home, prompt, schema, more = {}) {
  const phase = PHASES[Object.keys(schema.properties)[0]] ?? 'light'
  fs.appendFileSync(path.join(home, 'calls.jsonl'), `${JSON.stringify({ phase, prompt, ...more })}\n`)
  const rows = prompt.match(/^\{.*\}$/gm)?.map((line) => JSON.parse(line)) ?? []
  const having = (key) => rows.filter((row) => key in row)
  const input = { home, prompt, messages: having('id'), lessons: having('lesson'), notes: having('file') }
  const file = path.join(home, 'model.cjs')
  const require = createRequire(file)
  delete require.cache[file]
  const script = fs.existsSync(file) ? require(file) : {}
  const step = script[phase] ?? script.all ?? DEFAULTS[phase]
  return (typeof step === 'function' ? step({ ...input, usual: DEFAULTS[phase](input), fs }) : step) ?? {}
}

/** How `claude` would end. To act out a failure, a script gives { hang }, { stdout, stderr, code } or { result }. */
export function exitOf(home, args, prompt) {
  const said = answer(home, prompt, JSON.parse(args[args.indexOf('--json-schema') + 1]), { args, pid: process.pid })
  const result = {
    type: 'result',
    is_error: false,
    total_cost_usd: 0.01,
    ...(said.result ?? { structured_output: said }),
  }
  const { stdout = JSON.stringify(result), stderr = '', code = result.is_error ? 1 : 0 } = said
  return { stdout, stderr, code, timedOut: Boolean(said.hang) }
}
