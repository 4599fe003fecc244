// Finds relative dates in English and Japanese, and makes them absolute, counted from the day they were said.
import dayjs, { type Dayjs, type ManipulateType } from 'dayjs'

const DAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday']
const DAYS_JA = '月火水木金土日'
const NUMBERS = ['zero', 'one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine', 'ten']
const STEPS: Record<string, number> = {
  ...{ 'the day before yesterday': -2, yesterday: -1, 'last night': -1, tomorrow: 1, 'the day after tomorrow': 2 },
  ...{ 一昨日: -2, おととい: -2, 昨日: -1, 昨夜: -1, 明日: 1, 明後日: 2, あさって: 2 },
  ...{ last: -1, this: 0, next: 1, 先々: -2, 先: -1, 今: 0, 来: 1, 再来: 2 },
}
// Left as they are: quotations, code, links, file names and the history that dream keeps.
const VERBATIM =
  /"[^"]*"|“[^”]*”|(?<!\w)'[^']*'(?!\w)|「[^」]*」|『[^』]*』|`[^`]*`|\[\[.*?\]\]|\]\([^)]*\)|(?<![!-~])[!-~]*(?:[/_]|\.\w)[!-~]*|\(Updated \d{4}.*|^\s*>.*/g
// In a sentence about a habit or a rule, "yesterday" and "Thursday" name no one day.
const HABIT = /\b(every|each|daily|weekly|monthly|whenever|usually)\b|毎|隔週/i
const RULE =
  /\b(always|never)\b|必ず|常に|^(?!.*(\buntil\b|まで(?!に))).*(\b(don't|do not|avoid)\b|禁止|しない|ないこと)/i
const PAST =
  /\b(was|were|had|did|met|went|said|broke|found|made|ran|(?<!\b(?:is|are|be) )\w{2,}[^e\W]ed)\b|[しっれい]た(?![いら])/i
const FUTURE = /(?<!was |were )\b(will|due|deadline|scheduled|planned|starting)\b|予定|締め?切|期限/i
const BESIDE_DATE = /\d{4}-\d\d|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d|\d+\/\d|\d月\d/i

type Tense = -1 | 0 | 1
/** `sure` says that code can tell the date, which is then the one option. */
export type Found = { phrase: string; index: number; options: string[]; sure: boolean }
/** A `weekly` phrase may mean every week, whatever the tense. */
type Pattern = {
  find: string
  weekly?: boolean
  resolve: (parts: string[], day: Dayjs, tense: Tense) => string[]
}

const iso = (day: Dayjs): string => day.format('YYYY-MM-DD')
const weekday = (day: Dayjs): number => (day.day() + 6) % 7
const inWeek = (day: Dayjs, weeks: number, nth = 0): string => iso(day.add(weeks * 7 + nth - weekday(day), 'day'))
const month = (day: Dayjs, step: number): string => day.add(step, 'month').format('YYYY-MM')

function nearest(day: Dayjs, nth: number, tense: Tense): string[] {
  const both = [
    iso(day.subtract((weekday(day) - nth + 7) % 7, 'day')),
    iso(day.add((nth - weekday(day) + 7) % 7, 'day')),
  ]
  return tense ? [both[tense < 0 ? 0 : 1]] : [...new Set(both)]
}

// Longer phrases come first.
const PATTERNS: Pattern[] = [
  {
    find: '\\b(the day before yesterday|the day after tomorrow|yesterday|tomorrow|last night)\\b|(一昨日|おととい|昨日|昨夜|明後日|あさって|(?<![説証声不透表発判])明日(?!香))',
    resolve: ([en, ja], day) => [iso(day.add(STEPS[en ?? ja], 'day'))],
  },
  {
    find: `\\b(${DAYS.join('|')}),? (?:of )?(last|this|next) week\\b`,
    resolve: ([name, step], day) => [inWeek(day, STEPS[step], DAYS.indexOf(name))],
  },
  {
    find: `(?<!\\b(?:the|its|their|our) )\\b(last|this|next) (week|month|${DAYS.join('|')})\\b(?! of\\b)`,
    resolve: ([step, unit], day) => {
      const nth = DAYS.indexOf(unit)
      if (nth < 0) return [unit === 'week' ? `the week of ${inWeek(day, STEPS[step])}` : month(day, STEPS[step])]
      if (step === 'last') return nearest(day.subtract(1, 'day'), nth, -1)
      return step === 'this'
        ? [inWeek(day, 0, nth)]
        : [...new Set([...nearest(day.add(1, 'day'), nth, 1), inWeek(day, 1, nth)])]
    },
  },
  {
    find: `(?<!than )\\b(\\d{1,3}|an?|${NUMBERS.join('|')}) (day|week|month)s? ago\\b`,
    resolve: ([n, unit], day) => {
      const then = day.subtract(Number(n) || Math.abs(NUMBERS.indexOf(n)), unit as ManipulateType)
      return [unit === 'month' ? month(then, 0) : iso(then)]
    },
  },
  {
    find: `(先々|再来|(?<![優宛])先|今|(?<![以出将従本])来)(?:週(?![末間])(?:の?([${DAYS_JA}])曜日?)?|(月)(?!曜))`,
    resolve: ([step, name, isMonth], day) => {
      if (isMonth) return [month(day, STEPS[step])]
      return [name ? inWeek(day, STEPS[step], DAYS_JA.indexOf(name)) : `${inWeek(day, STEPS[step])}の週`]
    },
  },
  {
    find: '(?<![の\\d])(\\d{1,3})(日|週間)前(?!まで|から)',
    resolve: ([n, unit], day, tense) =>
      tense < 0 ? [iso(day.subtract(Number(n) * (unit === '日' ? 1 : 7), 'day'))] : [],
  },
  // With no tense, "today" means "at present".
  {
    find: '\\b(?:today|tonight|this morning)\\b|今日|本日|今朝',
    resolve: (_, day, tense) => (tense ? [iso(day)] : []),
  },
  {
    find: `(?<=\\b(?:on|by|until|since|due|is|for|to|before|from) )(${DAYS.join('|')})\\b(?! to |-)|(?<![第\\d])([${DAYS_JA}])曜日?`,
    weekly: true,
    resolve: ([en, ja], day) => nearest(day, en ? DAYS.indexOf(en) : DAYS_JA.indexOf(ja), 0),
  },
]
const FINDERS = PATTERNS.map(({ find }) => new RegExp(find, 'gi'))
const ANY = new RegExp(PATTERNS.map(({ find }) => find).join('|'), 'i')

/** The relative dates in one line that was written on `day`. */
export function relativeDates(line: string, day: string): Found[] {
  const narrow = line.replace(/[０-９]/g, (digit) => digit.normalize('NFKC'))
  if (!ANY.test(narrow)) return []
  const found: Found[] = []
  const blank = (text: string): string => '\0'.repeat(text.length)
  for (const sentence of narrow.replace(VERBATIM, blank).matchAll(/[^.;。!?—]+/g)) {
    let rest = sentence[0]
    if (HABIT.test(rest) || RULE.test(rest)) continue
    const tense: Tense = FUTURE.test(rest) ? 1 : PAST.test(rest) ? -1 : 0
    for (const [n, { weekly, resolve }] of PATTERNS.entries()) {
      for (const { 0: phrase, index, ...groups } of rest.matchAll(FINDERS[n])) {
        const at = sentence.index + index
        const parts = [1, 2, 3].map((group) => groups[group]?.toLowerCase())
        const options = resolve(parts, dayjs(day), tense)
        const near = narrow
          .slice(Math.max(0, at - 13), at + phrase.length + 11)
          .replace(/\[\d{4}-[\d-]+\]|^[\d-]*\]/, '')
        if (options.length && !BESIDE_DATE.test(near))
          found.push({
            phrase: line.slice(at, at + phrase.length),
            index: at,
            options,
            sure: options.length === 1 && !weekly,
          })
      }
      rest = rest.replace(FINDERS[n], blank)
    }
  }
  return found.sort((a, b) => a.index - b.index)
}

/** The line with each date that code can tell made absolute. `chosen` settles a phrase that it cannot. */
export function absolute(line: string, day: string, chosen?: string): string {
  return relativeDates(line, day).reduceRight((text, { phrase, index, options, sure }) => {
    const date = sure ? options[0] : options.find((option) => option === chosen)
    return date ? text.slice(0, index) + date + text.slice(index + phrase.length) : text
  }, line)
}
