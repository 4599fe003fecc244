// Grades a memory store against a scenario. Pure: files in, counts and findings out.

import { bare } from '../../helpers/text/compare.ts'
import { frontmatter } from '../../helpers/text/markdown.ts'

/** Files are the main project's, unless their name starts with one of these. */
export const EVERYWHERE = 'everywhere/'
export const ELSEWHERE = 'elsewhere/'
const ARCHIVE = /(^|\/)archive(\.md$|\/)/
const INDEX = /(^|\/)MEMORY\.md$/
const LAYOUT = /^(#+ |-{3,}$|Last consolidated:|$)/
const POINTER = /^\||\]\([^)]*\)/
const DETAIL = /^\*\*(Why|How to apply):\*\*/

type Files = Record<string, string>
type Line = { note: string; text: string; role: 'fact' | 'detail' | 'pointer' }
/** `label` is one wording of the statement. A line matches when every pattern of `all` does. */
type Rule = { label: string; all: string[] }
export type Scenario = {
  about: string
  lang: 'en' | 'ja'
  timezone: string
  files?: Files
  memory?: Files
  settings?: Record<string, string>
  /** A day with a `project` is spent there, and not in the main project. */
  days: { day: string; project?: string; messages: { time: string; assistant?: string; user: string }[] }[]
  /** These hold only in the main project. Anywhere else they count as invented. */
  confined?: Rule[]
  expect: (Rule & { kind: 'fact' | 'update' | 'date' | 'once'; stale?: string })[]
  allow: Rule[]
  forbid: (Rule & { kind: 'noise' | 'invented' })[]
}
/** So many right, out of so many. */
export type Share = [number, number]

/** What a store says now. A file with frontmatter is one note; in any other, each line is. */
function currentLines(files: Files): Line[] {
  const current = Object.entries(files).filter(([file]) => file.endsWith('.md') && !ARCHIVE.test(file))
  return current.flatMap(([file, content]) => {
    const { head, body } = frontmatter(content)
    const lines = body.replace(/<!--[\s\S]*?-->/g, '').split(/\r?\n/)
    let heading = ''
    return lines.map(bare).flatMap((text, n): Line[] => {
      if (/^#+ /.test(text)) heading = text
      if (LAYOUT.test(text)) return []
      const note = head ? file : `${file}:${n}`
      // A file name may keep an old value without stating it.
      if (INDEX.test(file) && (POINTER.test(text) || /Quick Reference/.test(heading)))
        return [{ note, text: text.replace(/\]\([^)]*\)/g, ']'), role: 'pointer' }]
      return [{ note, text, role: DETAIL.test(text) ? 'detail' : 'fact' }]
    })
  })
}

const matches = (patterns: string[], { text }: Line): boolean =>
  patterns.every((pattern) => new RegExp(pattern, 'iu').test(text))
const share = <T>(items: T[], isRight: (item: T) => unknown): Share => [items.filter(isRight).length, items.length]

export function grade({ memory = {}, expect, allow, forbid, confined = [] }: Scenario, files: Files) {
  const lines = currentLines(files)
  const old = new Set(currentLines(memory).map(({ text }) => text))
  const written = lines.filter(({ text, role }) => role !== 'pointer' && !old.has(text))
  const facts = written.filter(({ role }) => role === 'fact')
  const wanted = (line: Line): boolean => [...expect, ...allow].some(({ all }) => matches(all, line))
  const leaks = confined.map((rule) => ({ ...rule, kind: 'invented' }))
  function banned(line: Line): { kind: string }[] {
    const isOutside = line.note.startsWith(EVERYWHERE) || line.note.startsWith(ELSEWHERE)
    const rules = isOutside ? [...forbid, ...leaks] : forbid
    return rules.filter(({ all }) => matches(all, line))
  }
  const loaded = lines.filter(({ note }) => !note.startsWith(ELSEWHERE))

  const checks = expect.map(({ label, kind, all, stale }) => {
    const stating = loaded.filter((line) => line.role === 'fact' && matches(all, line))
    const notes = new Set(stating.map(({ note }) => note)).size
    const left = stale && loaded.find((line) => matches([stale], line))
    const repeated = kind === 'once' && notes > 1 && `in ${notes} notes`
    return { label, kind, notes, fault: !notes ? 'missing' : left ? `still says "${left.text}"` : repeated }
  })
  const right = (kind: string): Share =>
    share(
      checks.filter((check) => check.kind === kind),
      ({ fault }) => !fault,
    )
  const forbidden = (kind: string): string[] =>
    written.filter((line) => banned(line).some((rule) => rule.kind === kind)).map(({ text }) => text)

  return {
    recall: share(checks, ({ notes }) => notes),
    precision: share(facts, (line) => wanted(line) && !banned(line).length),
    updates: right('update'),
    dates: right('date'),
    once: right('once'),
    misses: checks.filter(({ fault }) => fault).map(({ label, fault }) => `${label} (${fault})`),
    unmatched: facts.filter((line) => !wanted(line) && !banned(line).length).map(({ text }) => text),
    noise: forbidden('noise'),
    invented: forbidden('invented'),
  }
}

/** The precision of the lines that one step added to a store. */
export const stepPrecision = (scenario: Scenario, before: Files, after: Files): Share =>
  grade({ ...scenario, memory: before }, after).precision

export const total = (shares: Share[]): Share => shares.reduce(([a, b], [c, d]) => [a + c, b + d], [0, 0])
