// The words that Claude is given when reminders speak. It is JavaScript because a hook has no time for tsx.

/** @typedef {import('../changes.ts').Guard} Guard */

/**
 * One message for all the reminders of a moment: each lesson, what code saw, and what Claude may do next.
 * @type {(reminders: Guard[]) => string}
 */
export function wordsFor(reminders) {
  const lessons = reminders.map((one) => `- ${one.reason} (dream reminder ${one.id}: ${whatWasSeen(one)})`)
  const [{ words, done }] = reminders
  const lead = 'The user has asked for this before:'
  if (words) return ['This call was held, and none of its line ran.', lead, ...lessons, afterHold(reminders)].join('\n')

  const next = done
    ? 'If that applies to your work and is not done, do it now. If it does not apply, or you are waiting for an answer, say so in one line and stop.'
    : 'The edit was made. If that applies to it, see that it is kept. If it does not apply, go on.'
  return [lead, ...lessons, `${next} This is no request to commit, push or widen the task.`].join('\n')
}

/** @type {(reminders: Guard[]) => string} */
function afterHold(reminders) {
  if (reminders.some(({ forbids }) => forbids))
    return 'Go on in a way that keeps to that, unless it does not apply or the user has asked for an exception.'
  // Without a step to check, the lesson may be one that forbids the command.
  if (reminders.some(({ unlessRan, unlessChanged }) => !unlessRan && !unlessChanged))
    return 'If that forbids this command, do not run it. Otherwise keep to it where it applies, and go on.'
  return 'If that applies, do it first. If it does not apply, go on. The next try is not held.'
}

/** @type {(reminder: Guard) => string} */
function whatWasSeen({ words, path, edited, unlessRan, unlessChanged }) {
  const seen = []
  if (words) seen.push(`you were about to run \`${words.join(' ')}\``)
  if (path || edited) seen.push(`you edited ${path ?? edited}`)
  if (!seen.length) seen.push('you edited files in this turn')
  if (unlessRan) seen.push(`\`${unlessRan.join(' ')}\` has not run since the last edit`)
  if (unlessChanged) seen.push(`${unlessChanged} has not changed`)
  return seen.join(', and ')
}
