// The shape of the model's answer. The CLI checks it before dream does, so both must forgive the same harmless slips.
import { z } from 'zod'

type JsonSchema = z.core.JSONSchema.BaseSchema

/** What `--json-schema` gets. It allows unknown keys, and null for a field that may be left out. */
export function jsonSchemaOf(schema: z.ZodType): string {
  // A schema of the input, unlike one of the output, does not forbid the keys that parsing drops.
  const json = z.toJSONSchema(schema, { target: 'draft-7', io: 'input' })
  return JSON.stringify(json, (_key, node) => (node?.type === 'object' ? withOptionalNulls(node) : node))
}

function withOptionalNulls(object: JsonSchema): JsonSchema {
  const fields = Object.entries(object.properties ?? {}) as [string, JsonSchema][]
  const properties = fields.map(([name, field]) => [name, object.required?.includes(name) ? field : orNull(field)])
  return { ...object, properties: Object.fromEntries(properties) }
}

function orNull(field: JsonSchema): object {
  const inner = field.type === 'object' ? withOptionalNulls(field) : field
  return { ...inner, type: [field.type, 'null'], enum: field.enum && [...field.enum, null] }
}

/** A field that is null counts as left out, and an unknown one is ignored. */
export function parseAnswer<T>(schema: z.ZodType<T>, answer: unknown): z.ZodSafeParseResult<T> {
  const withoutNulls = JSON.parse(JSON.stringify(answer), (_key, value) => value ?? undefined)
  return schema.safeParse(withoutNulls)
}
