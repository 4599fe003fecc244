// Says where today's JSON fails to hold what a release printed. Today's may have more fields, and more items in a list.

/**
 * Returns one line for each difference. Under a field that `varies` names, only field names and types count.
 * A list may come in any order, because the ids that break ties are hashes of the home's path.
 */
export function differences(recorded: unknown, today: unknown, varies: string[], at = 'json'): string[] {
  const mayVary = at.split('.').some((field) => varies.includes(field))
  if (mayVary && today !== undefined && (recorded === null || today === null)) return []

  const mismatch = [`${at} was ${JSON.stringify(recorded)}, and is ${JSON.stringify(today)}`]
  if (kindOf(recorded) !== kindOf(today)) return mismatch

  if (Array.isArray(recorded) && Array.isArray(today)) {
    // An empty list, such as that of the errors, says that there are none.
    if (recorded.length === 0) return mayVary || today.length === 0 ? [] : mismatch
    if (today.length < recorded.length && !mayVary) return mismatch
    return recorded.flatMap((item, n) => {
      const candidates = today.map((other) => differences(item, other, varies, `${at}.${n}`))
      return candidates.sort((a, b) => a.length - b.length)[0] ?? []
    })
  }
  if (kindOf(recorded) === 'object')
    return Object.keys(recorded).flatMap((key) => differences(recorded[key], today[key], varies, `${at}.${key}`))
  return mayVary || recorded === today ? [] : mismatch
}

function kindOf(value: unknown): string {
  if (value === null) return 'null'
  return Array.isArray(value) ? 'array' : typeof value
}
