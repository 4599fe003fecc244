// Tells whether a file says at its top that a tool writes it. Whatever dream added to such a file would be lost.
// The notice must be about the file itself: "Never edit generated code in dist/" is a rule, and no notice.
import { frontmatter } from './markdown.ts'
import { anyOf } from './text.ts'

const TOP_LINES = 12
const COMMENT = /<!--([\s\S]*?)(?:-->|$)/g
const LIST_ITEM = /^\s*([-*+]|\d+[.)]) /
// A notice may start with a heading mark, a quote mark, emphasis, an emoji or a label such as "WARNING:".
const DECORATION = /^([^\p{L}@]|(warning|note|notice|important|caution|attention|注意|警告)\s*[:：!\]*])+/iu

const ITSELF = String.raw`(?:th(?:is|ese) (?:[\w.-]+ )?(?:file|document|instructions|rules)|the contents? (?:below|of this file)|(?:CLAUDE|AGENTS)\.md)`
const AUTO = '(?:(?:auto(?:matically)?|machine|tool)[- ]?)'
const GENERATED = `${AUTO}?(?:re)?generated`
const MADE = '(?:built|compiled|produced|rendered|assembled|synced|synchroni[sz]ed|derived|exported|copied|managed)'
const MADE_BY_TOOL = `(?:${MADE} (?:by|from|automatically)|${AUTO}(?:${MADE}|created|written|updated|maintained)|(?:created|written|updated|maintained) automatically)`
const DO_NOT_EDIT = `(?:please )?(?:do not|don['’]t|never) (?:(?:manually|directly|hand)[ -])?(?:edit|modify|change)`
const BY_HAND = '(?: (?:by hand|manually|directly))?'
const END = String.raw`\s*(?:$|[.!:;,(—–*_-])`
const LOST = '(?:will be|may be|are|is|gets?) (?:overwritten|lost|replaced|discarded)'

const pattern = (source: string): RegExp => new RegExp(source, 'i')

/** These name the file, so they count anywhere in a line. */
const ABOUT_ITSELF = anyOf(
  [
    pattern(
      String.raw`${ITSELF} (?:is|are|was|were|has been|have been|gets) (?:\w+ )?(?:${GENERATED}|${MADE_BY_TOOL}|overwritten)`,
    ),
    pattern(`${ITSELF} ${LOST}`),
    pattern(`this is an? ${GENERATED} (?:file|document)`),
    pattern(`(?:${DO_NOT_EDIT}|(?:re)?generates|generated|overwrites) this (?:file|document)`),
    pattern(String.raw`(?:changes|edits) (?:made )?(?:here|to this \w+) ${LOST}`),
    /(この|本)(ファイル|文書|ドキュメント)[はを][^。]*(生成され(?!た[^も])|自動生成です|上書きされ|編集しない|編集禁止)/,
  ],
  'i',
)

/** These name nothing else, so they count where they start a line. */
const BARE = anyOf(
  [
    pattern(
      `^@?(?:(?:code|file) )?${GENERATED}(?: (?:by|from|with|using|via|on|at|automatically)\\b|(?: (?:file|document|content))?${END})`,
    ),
    pattern(`^${MADE_BY_TOOL}.*(?:${DO_NOT_EDIT}|${LOST}|instead)`),
    pattern(`^${DO_NOT_EDIT}${BY_HAND}${END}`),
    pattern(`^(?:any |all )?(?:manual |local )?(?:changes|edits) ${LOST}`),
    /^(自動生成(ファイル|です|されました|されたファイルです)?|(直接|手動で)?編集(禁止|しないで(ください)?))\s*($|[。：:（(!！*-])/,
  ],
  'i',
)

// Claude is not shown a comment, so one is meant for whoever edits the file, and fewer words are enough.
const IN_COMMENT = anyOf(
  [
    pattern(`${GENERATED}\\b(?! (?:code|files|sources|types|clients?)\\b)`),
    pattern(`${MADE_BY_TOOL}|${LOST}|${DO_NOT_EDIT}${BY_HAND}${END}`),
    /自動生成|生成され|編集禁止|編集しないで/,
  ],
  'i',
)
const IN_FRONTMATTER = /^(auto[-_]?)?generat(ed([-_]?by)?|or) *:(?! *(false|no)\b)/im

export function isGenerated(content: string): boolean {
  const { head, body } = frontmatter(content)
  if (IN_FRONTMATTER.test(head)) return true
  const lines = body.split('\n').filter((line) => line.trim())
  // A list item is one of the file's rules.
  const top = lines.slice(0, TOP_LINES).filter((line) => !LIST_ITEM.test(line))
  const text = head + top.join('\n')
  const comments = [...text.matchAll(COMMENT)].map(([, inside]) => inside.replace(/\s+/g, ' ').trim())
  if (comments.some((comment) => IN_COMMENT.test(comment))) return true
  return text.split('\n').some(isNotice)
}

function isNotice(line: string): boolean {
  const plain = line.replace(/[*`]/g, '').trim()
  return ABOUT_ITSELF.test(plain) || BARE.test(plain.replace(DECORATION, ''))
}
