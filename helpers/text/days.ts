// Days and times as text, in the person's time zone. A day is written 2026-03-01, so days compare as strings.
import dayjs from 'dayjs'

/** A day before any session. */
export const EPOCH = '2000-01-01'

export const dayOf = (time: string | number): string => dayjs(time).format('YYYY-MM-DD')
export const timeOf = (time: string): string => dayjs(time).format('YYYY-MM-DD HH:mm')
export const addDays = (day: string, days: number): string => dayjs(day).add(days, 'day').format('YYYY-MM-DD')

/** For sorting, oldest first. */
export function byTime(a: { time: string }, b: { time: string }): number {
  if (a.time < b.time) return -1
  if (a.time > b.time) return 1
  return 0
}
