// Claude Code loads only the start of a memory index. This measures an index as it does, and says what is cut off.
import { frontmatter, withoutComments } from '../text/markdown.ts'
import { color } from '../text/text.ts'

export const MAX_LINES = 200
export const MAX_CHARS = 25_000
const BAR_WIDTH = 10
const NEARLY_FULL = 0.8

type Size = { lines: number; chars: number }

/** The size of an index without its frontmatter and comments, the text that loads, and the lines that do not. */
export function load(index: string): Size & { loaded: string; unloaded: string[] } {
  const text = withoutComments(frontmatter(index).body).trim()
  const lines = text ? text.split('\n') : []
  const fitting = countFitting(lines)
  const cutOff = lines.slice(fitting).map((line) => line.trimEnd())
  return {
    lines: lines.length,
    chars: text.length,
    loaded: lines.slice(0, fitting).join('\n'),
    unloaded: cutOff.filter(Boolean),
  }
}

/** How many of the first lines are within both limits. */
function countFitting(lines: string[]): number {
  let start = 0
  for (const [n, line] of lines.entries()) {
    const end = start + line.length
    if (n >= MAX_LINES || end > MAX_CHARS) return n
    start = end + '\n'.length
  }
  return lines.length
}

/** How much of the load limit an index takes: 1 is full. */
export const fullness = ({ lines, chars }: Size): number => Math.max(lines / MAX_LINES, chars / MAX_CHARS)

/** An index's share of the load limit, as a bar and in words. */
export function gauge(size: Size): string {
  const share = fullness(size)
  const filled = Math.min(BAR_WIDTH, Math.round(share * BAR_WIDTH))
  const bar = painted('█'.repeat(filled).padEnd(BAR_WIDTH, '░'), share)
  const percent = Math.round(share * 100)
  return `${bar} ${percent}%  ${size.lines}/${MAX_LINES} lines, ${size.chars}/${MAX_CHARS} characters`
}

function painted(bar: string, share: number): string {
  if (share > 1) return color.red(bar)
  if (share > NEARLY_FULL) return color.yellow(bar)
  return color.green(bar)
}
