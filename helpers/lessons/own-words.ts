// Takes in the text that a person gives for a lesson: checks it, or lets them write it in their editor.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import type { Quote } from '../changes.ts'
import { MAX_TEXT_CHARS } from '../lesson.ts'
import { bare } from '../text/compare.ts'
import { holdsSecret } from '../text/redact.ts'
import { current } from '../text/statements.ts'
import { hash, oneLine } from '../text/text.ts'

/** The `session` of a quote that was given to `lessons add`, and not typed to Claude. */
export const ADDED = 'lessons add'

/** The text on one line. Throws the reason if it cannot be a lesson. The reason never repeats the text. */
export function checkedText(given: string): string {
  const text = oneLine(given)
  if (!/[\p{L}\p{N}]/u.test(bare(text))) throw refusal('the text is empty, or has no words')
  if (text.length > MAX_TEXT_CHARS)
    throw refusal(`the text is too long: it has ${text.length} characters, and a lesson has at most ${MAX_TEXT_CHARS}`)
  if (holdsSecret(given) || holdsSecret(text))
    throw refusal('the text holds a secret. Say where the secret is kept, and leave out its value')
  // dream would take the rest of such a line for its own annotation, and could not find the lesson again.
  const annotation = text.slice(current(text).length).trim()
  if (annotation)
    throw refusal(`"${annotation.split(' ')[0]} …" is how dream marks its own notes. Leave out that bracket`)
  return text
}

/** A glob from the top of the checkout. Throws the reason if it cannot limit a rule. */
export function checkedGlob(given: string): string {
  const glob = given.trim().replace(/^\.\//, '')
  if (!glob) throw refusal('--paths is empty')
  if (/[\p{Cc}\p{Zl}\p{Zp}]/u.test(glob)) throw refusal('--paths must be one line')
  if (glob.length > MAX_TEXT_CHARS) throw refusal('--paths is too long')
  if (holdsSecret(glob)) throw refusal('--paths holds a secret')
  if (/^(\/|~\/|\.\.\/)/.test(glob)) throw refusal("--paths starts from the top of the repository, as in 'src/**'")
  return glob
}

export const refusal = (reason: string): Error => new Error(`Nothing was changed, because ${reason}.`)

/** The text as its own evidence. Its time keeps anything that was said earlier from overruling it. */
export function ownQuote(text: string, time: string, project: string): Quote {
  return { id: hash(text, time), quote: text, time, session: ADDED, project }
}

/** The text as the person left it in their editor. The editor is a line of shell, such as `code --wait`. */
export function textFromEditor(editor: string, text: string): string {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'dream-'))
  const file = path.join(dir, 'lesson.txt')
  try {
    fs.writeFileSync(file, `${text}\n`)
    const { status } = spawnSync('/bin/sh', ['-c', `${editor} "$1"`, 'sh', file], { stdio: 'inherit' })
    if (status !== 0) throw refusal(`the editor (${editor}) failed`)
    return fs.readFileSync(file, 'utf8')
  } finally {
    fs.rmSync(dir, { recursive: true, force: true })
  }
}
