// Prints the latest diary entry and the review count, for a morning report.
// Run: tsx diary.ts
import { script } from './helpers/command.ts'
import { boxes, latest, readDiary } from './helpers/dreams-md.ts'

const about = 'Prints a 🌙 section for a morning report.'
export const command = script(import.meta.url, { about }, (run, { json }) => {
  const diary = readDiary(run)
  const [entry, light] = [latest(diary, 'diary'), latest(diary, 'light')]
  const { day, body } = entry.body ? entry : { ...light, body: light.body.split('\n').slice(-3).join('\n') }
  const awaiting = boxes(diary).filter(({ mark, listed }) => mark === 'open' && listed).length
  const title = `## 🌙 ${run.lang('Dream', '夢')} ${day ?? ''}`.trim()
  const words = body || run.lang('No dream yet.', 'まだ夢はありません。')
  if (!json)
    run.print(`${title}\n\n${words}\n\n${run.lang(`${awaiting} awaiting review.`, `レビュー待ち ${awaiting} 件。`)}`)
  return { day: day ?? null, text: body, awaiting }
})
