// Finds relative dates in English and Japanese, and makes them absolute, counted from the day they were said.
import dayjs, { type Dayjs, type ManipulateType } from 'dayjs'
import { anyOf, inOrder } from './patterns.ts'

const WEEKDAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday']
const WEEKDAYS_JA = '月火水木金土日'
const NUMBERS = ['zero', 'one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine', 'ten']
const DAYS_AWAY: Record<string, number> = {
  'the day before yesterday': -2,
  yesterday: -1,
  'last night': -1,
  tomorrow: 1,
  'the day after tomorrow': 2,
  一昨日: -2,
  おととい: -2,
  昨日: -1,
  昨夜: -1,
  明日: 1,
  明後日: 2,
  あさって: 2,
}
// How many weeks or months away each of these words points.
const STEPS: Record<string, number> = { last: -1, this: 0, next: 1, 先々: -2, 先: -1, 今: 0, 来: 1, 再来: 2 }

// A date inside one of these is left as it is.
const VERBATIM = anyOf(
  [
    /"[^"]*"|“[^”]*”|(?<!\w)'[^']*'(?!\w)|「[^」]*」|『[^』]*』/, // A quotation
    /`[^`]*`/, // Code
    /\[\[.*?\]\]|\]\([^)]*\)/, // A link
    /(?<![!-~])[!-~]*(?:[/_]|\.\w)[!-~]*/, // A path or a file's name
    /\(Updated \d{4}.*/, // The history that dream keeps at the end of a line
    /^\s*>.*/, // A quoted line
  ],
  'g',
)
const SENTENCE = /[^.;。!?—]+/g
// In a sentence about a habit or a rule, "yesterday" and "Thursday" name no one day.
const HABIT = /\b(every|each|daily|weekly|monthly|whenever|usually)\b|毎|隔週/i
const RULE = anyOf(
  [
    /\b(?:always|never)\b|必ず|常に/,
    // A prohibition is a rule too, unless it has an end.
    inOrder([/^(?!.*(?:\buntil\b|まで(?!に)))/, /.*(?:\b(?:don't|do not|avoid)\b|禁止|しない|ないこと)/]),
  ],
  'i',
)
const PAST = anyOf(
  [
    /\b(?:was|were|had|did|met|went|said|broke|found|made|ran)\b/,
    /\b(?<!\b(?:is|are|be) )\w{2,}[^e\W]ed\b/, // "moved", but not "is moved" or "need"
    /[しっれい]た(?![いら])/,
  ],
  'i',
)
const FUTURE = /(?<!was |were )\b(will|due|deadline|scheduled|planned|starting)\b|予定|締め?切|期限/i

// A phrase that has a calendar date this close to it is explained already.
const CHARS_BEFORE = 13
const CHARS_AFTER = 11
const CALENDAR_DATE = anyOf(
  [/\d{4}-\d\d/, /\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d/, /\d+\/\d/, /\d月\d/],
  'i',
)
// dream's own stamp, whole or cut off, says when a line was written and explains no phrase in it.
const DATE_STAMP = /\[\d{4}-[\d-]+\]|^[\d-]*\]/

type Tense = 'past' | 'future' | 'unknown'
/** `sure` says that code can tell the date, which is then the one option. */
export type Found = { phrase: string; index: number; options: string[]; sure: boolean }
type Pattern = {
  find: RegExp
  /** Such a phrase may mean every week, whatever the tense, so its date is never sure. */
  mayRepeat?: boolean
  /** The dates that the phrase may mean. `groups` are those of `find`, in lower case. */
  resolve: (groups: string[], day: Dayjs, tense: Tense) => string[]
}

const iso = (day: Dayjs): string => day.format('YYYY-MM-DD')
const monthAway = (day: Dayjs, months: number): string => day.add(months, 'month').format('YYYY-MM')
/** Weeks start on Monday, which is weekday 0. */
const weekdayOf = (day: Dayjs): number => (day.day() + 6) % 7

function dayInWeek(day: Dayjs, weeksAway: number, weekday = 0): string {
  return iso(day.add(weeksAway * 7 + weekday - weekdayOf(day), 'day'))
}

function onOrBefore(day: Dayjs, weekday: number): string {
  return iso(day.subtract((weekdayOf(day) - weekday + 7) % 7, 'day'))
}

function onOrAfter(day: Dayjs, weekday: number): string {
  return iso(day.add((weekday - weekdayOf(day) + 7) % 7, 'day'))
}

const WEEKDAY = WEEKDAYS.join('|')
// Longer phrases come first, because the words that one pattern matches are hidden from the later ones.
const PATTERNS: Pattern[] = [
  {
    find: anyOf([
      /\b(the day before yesterday|the day after tomorrow|yesterday|tomorrow|last night)\b/,
      // The characters of 明日 also meet in words such as 説明日, and in the name 明日香.
      /(一昨日|おととい|昨日|昨夜|明後日|あさって|(?<![説証声不透表発判])明日(?!香))/,
    ]),
    resolve: ([english, japanese], day) => [iso(day.add(DAYS_AWAY[english ?? japanese], 'day'))],
  },
  {
    // "Friday of next week"
    find: new RegExp(`\\b(${WEEKDAY}),? (?:of )?(last|this|next) week\\b`),
    resolve: ([name, step], day) => [dayInWeek(day, STEPS[step], WEEKDAYS.indexOf(name))],
  },
  {
    // "last week" or "next Friday", but not "the last week" or "last Friday of the month"
    find: new RegExp(`(?<!\\b(?:the|its|their|our) )\\b(last|this|next) (week|month|${WEEKDAY})\\b(?! of\\b)`),
    resolve: ([step, unit], day) => {
      if (unit === 'week') return [`the week of ${dayInWeek(day, STEPS[step])}`]
      if (unit === 'month') return [monthAway(day, STEPS[step])]
      const weekday = WEEKDAYS.indexOf(unit)
      if (step === 'last') return [onOrBefore(day.subtract(1, 'day'), weekday)]
      if (step === 'this') return [dayInWeek(day, 0, weekday)]
      // "Next Friday" is the coming one to some people, and next week's to others.
      return [onOrAfter(day.add(1, 'day'), weekday), dayInWeek(day, 1, weekday)]
    },
  },
  {
    // "two days ago", but not "more than two days ago"
    find: new RegExp(`(?<!than )\\b(\\d{1,3}|an?|${NUMBERS.join('|')}) (day|week|month)s? ago\\b`),
    resolve: ([amount, unit], day) => {
      const then = day.subtract(numberOf(amount), unit as ManipulateType)
      return [unit === 'month' ? monthAway(then, 0) : iso(then)]
    },
  },
  {
    // 先週, 来週の金曜 or 今月, but not the ends of words such as 優先 and 以来
    find: inOrder([
      /(先々|再来|(?<![優宛])先|今|(?<![以出将従本])来)/,
      anyOf([/週(?![末間])(?:の?([月火水木金土日])曜日?)?/, /(月)(?!曜)/]),
    ]),
    resolve: ([step, name, month], day) => {
      if (month) return [monthAway(day, STEPS[step])]
      if (name) return [dayInWeek(day, STEPS[step], WEEKDAYS_JA.indexOf(name))]
      return [`${dayInWeek(day, STEPS[step])}の週`]
    },
  },
  {
    // 3日前 is "three days ago" only in the past tense. Otherwise it is "three days before" something else.
    find: /(?<![の\d])(\d{1,3})(日|週間)前(?!まで|から)/,
    resolve: ([amount, unit], day, tense) => {
      if (tense !== 'past') return []
      return [iso(day.subtract(Number(amount), unit === '日' ? 'day' : 'week'))]
    },
  },
  {
    // With no tense, "today" means "at present".
    find: /\b(?:today|tonight|this morning)\b|今日|本日|今朝/,
    resolve: (_groups, day, tense) => (tense === 'unknown' ? [] : [iso(day)]),
  },
  {
    // "on Friday" or 金曜日, but not "from Monday to Friday" or 第2金曜日
    find: anyOf([
      new RegExp(`(?<=\\b(?:on|by|until|since|due|is|for|to|before|from) )(${WEEKDAY})\\b(?! to |-)`),
      /(?<![第\d])([月火水木金土日])曜日?/,
    ]),
    mayRepeat: true,
    resolve: ([english, japanese], day) => {
      const weekday = english ? WEEKDAYS.indexOf(english) : WEEKDAYS_JA.indexOf(japanese)
      return [onOrBefore(day, weekday), onOrAfter(day, weekday)]
    },
  },
]
const GLOBAL_PATTERNS = PATTERNS.map((pattern) => ({ ...pattern, find: new RegExp(pattern.find, 'gi') }))
const ANY_PHRASE = anyOf(
  PATTERNS.map(({ find }) => find),
  'i',
)

function numberOf(amount: string): number {
  if (amount === 'a' || amount === 'an') return 1
  return NUMBERS.includes(amount) ? NUMBERS.indexOf(amount) : Number(amount)
}

/** Hides text from the patterns, and keeps the positions of all that follows it. */
const blank = (text: string): string => '\0'.repeat(text.length)

/** The relative dates in one line that was written on `day`. */
export function relativeDates(line: string, day: string): Found[] {
  const plain = line.replace(/[０-９]/g, (digit) => digit.normalize('NFKC'))
  if (!ANY_PHRASE.test(plain)) return []
  const found: Found[] = []
  for (const sentence of plain.replace(VERBATIM, blank).matchAll(SENTENCE)) {
    for (const one of datesInSentence(sentence[0], dayjs(day))) {
      const index = sentence.index + one.index
      const end = index + one.phrase.length
      if (!isBesideDate(plain, index, end)) found.push({ ...one, index, phrase: line.slice(index, end) })
    }
  }
  return found.sort((a, b) => a.index - b.index)
}

function datesInSentence(sentence: string, day: Dayjs): Found[] {
  if (HABIT.test(sentence) || RULE.test(sentence)) return []
  const tense = tenseOf(sentence)
  const found: Found[] = []
  let rest = sentence
  for (const { find, mayRepeat, resolve } of GLOBAL_PATTERNS) {
    for (const match of rest.matchAll(find)) {
      const groups = match.slice(1).map((group) => group?.toLowerCase())
      const options = [...new Set(resolve(groups, day, tense))]
      const sure = options.length === 1 && !mayRepeat
      if (options.length) found.push({ phrase: match[0], index: match.index, options, sure })
    }
    rest = rest.replace(find, blank)
  }
  return found
}

function tenseOf(sentence: string): Tense {
  if (FUTURE.test(sentence)) return 'future'
  return PAST.test(sentence) ? 'past' : 'unknown'
}

function isBesideDate(line: string, start: number, end: number): boolean {
  const around = line.slice(Math.max(0, start - CHARS_BEFORE), end + CHARS_AFTER)
  return CALENDAR_DATE.test(around.replace(DATE_STAMP, ''))
}

/** The line with each date that code can tell made absolute. `chosen` settles a phrase that it cannot. */
export function absolute(line: string, day: string, chosen?: string): string {
  let text = line
  // Going from the end keeps the positions of the earlier phrases true.
  for (const { phrase, index, options, sure } of relativeDates(line, day).reverse()) {
    const date = sure ? options[0] : options.find((option) => option === chosen)
    if (date) text = text.slice(0, index) + date + text.slice(index + phrase.length)
  }
  return text
}
