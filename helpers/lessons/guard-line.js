// Reads one line of guards.jsonl. It is JavaScript because the guard hook has no time to start tsx.

/**
 * The guard on this line, or undefined if the line is empty or is not a guard's JSON.
 * @type {(line: string) => import('../changes.ts').Guard | undefined}
 */
export function guardOn(line) {
  try {
    const guard = JSON.parse(line.trim())
    return typeof guard.id === 'string' ? guard : undefined
  } catch {
    return undefined
  }
}
