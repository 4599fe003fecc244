// Builds a long regular expression from short parts. The parts lose their own flags, and only `flags` applies.

/** Matches any one of the parts. The first part that matches wins. */
export function anyOf(parts: RegExp[], flags = ''): RegExp {
  const sources = parts.map((part) => part.source)
  return new RegExp(`(?:${sources.join('|')})`, flags)
}

/** Matches the parts one after another. */
export function inOrder(parts: RegExp[], flags = ''): RegExp {
  const sources = parts.map((part) => `(?:${part.source})`)
  return new RegExp(sources.join(''), flags)
}
