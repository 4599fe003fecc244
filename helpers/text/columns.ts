// Measures text by the columns that it takes in a terminal, where a Japanese character or an emoji takes two.
import { anyOf } from './text.ts'

const EAST_ASIAN = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff00-\uff60\uffe0-\uffe6]/
const RARE_KANJI = /[\u{20000}-\u{3fffd}]/u
const EMOJI = /\p{Emoji_Presentation}|\ufe0f/u
const WIDE = anyOf([EAST_ASIAN, RARE_KANJI, EMOJI], 'u')

/** A letter with its accents is one character, and so is an emoji that is made of several. */
const charactersOf = (text: string): string[] => [...new Intl.Segmenter().segment(text)].map(({ segment }) => segment)
const widthOf = (character: string): number => (WIDE.test(character) ? 2 : 1)

export const columnsOf = (text: string): number => charactersOf(text).reduce((sum, one) => sum + widthOf(one), 0)

/** Cuts a line to `max` columns, of which the last is an ellipsis. */
export function clipToColumns(text: string, max: number): string {
  if (columnsOf(text) <= max) return text
  let kept = ''
  let used = 0
  for (const character of charactersOf(text)) {
    used += widthOf(character)
    if (used >= max) break
    kept += character
  }
  return `${kept.trimEnd()}…`
}
