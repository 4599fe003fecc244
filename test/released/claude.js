#!/usr/bin/env node
// The contract's stand-in for `claude`. It notes each sentence that begins with Always or Never, and gives any other
// question the emptiest answer that its schema allows, so that it outlives changes to the prompts.
import fs from 'node:fs'

const args = process.argv.slice(2)
const home = (name) => `${process.env.HOME}/${name}`

function emptiest(schema, root) {
  if (schema.$ref)
    return emptiest(
      schema.$ref
        .split('/')
        .slice(1)
        .reduce((at, key) => at[key], root),
      root,
    )
  if ('const' in schema) return schema.const
  if (schema.enum) return schema.enum[0]
  const choices = schema.anyOf ?? schema.oneOf ?? schema.allOf
  if (choices) return emptiest(choices.find(({ type }) => type === 'null') ?? choices[0], root)
  const types = [schema.type].flat()
  if (types.includes('null')) return null
  return {
    object: () =>
      Object.fromEntries((schema.required ?? []).map((key) => [key, emptiest(schema.properties[key], root)])),
    array: () => Array.from({ length: schema.minItems ?? 0 }, () => emptiest(schema.items, root)),
    string: () => 'x'.repeat(schema.minLength ?? 0),
    number: () => schema.minimum ?? 0,
    integer: () => Math.max(0, schema.minimum ?? 0),
    boolean: () => false,
  }[types[0]]?.()
}

function answer(schema, rows) {
  const empty = emptiest(schema, schema)
  const { observations, operations } = schema.properties
  if (observations) {
    const noted = rows.flatMap(({ id, text }) => {
      const rule = id && text?.match(/\b(Always|Never) [^.]+\./)?.[0]
      if (!rule) return []
      const explicit = 'explicit' in (observations.items.properties ?? {}) ? { explicit: true } : {}
      const evidence = [{ id, quote: rule }]
      return { ...emptiest(observations.items, schema), ...explicit, text: rule, kind: 'preference', evidence }
    })
    return { ...empty, observations: noted }
  }
  // The release saves a new fact only where the model places it.
  if (!JSON.stringify(operations ?? {}).includes('"add"')) return empty
  const placed = rows
    .filter(({ observation }) => observation)
    .map(({ observation, text }) => ({
      op: 'add',
      observations: [observation],
      type: 'feedback',
      topic: text,
      title: text,
    }))
  return { ...empty, operations: placed }
}

if (args[0] === '--version') console.log('2.1.358 (Claude Code)')
else if (args[0] === 'auth') console.log('{"loggedIn":true}')
else {
  const prompt = fs.readFileSync(0, 'utf8')
  fs.appendFileSync(home('calls.jsonl'), `${JSON.stringify({ args, prompt })}\n`)
  const rows = prompt.match(/^\{.*\}$/gm)?.map((line) => JSON.parse(line)) ?? []
  const output = answer(JSON.parse(args[args.indexOf('--json-schema') + 1]), rows)
  const result = { type: 'result', is_error: false, total_cost_usd: 0.01, structured_output: output }
  setTimeout(() => console.log(JSON.stringify(result)), fs.existsSync(home('slow')) ? 20_000 : 0)
}
