// The morning page's checkboxes, keys and copy buttons. The page's policy allows this script and no other.

// The margin keeps the focused item clear of the command bar.
const BAR_MARGIN_PX = 32
const FLAG_OF_KEY = { a: '--accept', r: '--reject' }

const all = (selector, root = document) => [...root.querySelectorAll(selector)]
const bar = document.querySelector('#bar')
const counts = document.querySelector('#counts')
const command = document.querySelector('#command')
const copyButton = bar.querySelector('button')
const copyLabel = copyButton.textContent
const items = all('.item')

const tickedIds = (flag) => all(`input[name="${flag}"]:checked`).map((box) => box.value)

/** Writes the command for the ticked boxes into the bar, which is hidden while none is ticked. */
function updateBar() {
  const accepted = tickedIds('--accept')
  const rejected = tickedIds('--reject')
  const words = [command.dataset.start]
  if (accepted.length) words.push('--accept', ...accepted)
  if (rejected.length) words.push('--reject', ...rejected)
  command.textContent = words.join(' ')
  counts.textContent = counts.dataset.words.replace('{0}', accepted.length).replace('{1}', rejected.length)
  copyButton.textContent = copyLabel
  bar.hidden = !accepted.length && !rejected.length
  document.documentElement.style.scrollPaddingBottom = `${bar.offsetHeight + BAR_MARGIN_PX}px`
}

/** An item cannot be both accepted and rejected, so ticking one box clears the other. */
function onTick({ target }) {
  for (const box of all('input', target.closest('.item'))) if (box !== target) box.checked = false
  updateBar()
}

function onKey({ key, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey || altKey) return
  const item = document.activeElement.closest('.item')
  // With no item in focus the position is -1, so the next item is the first.
  const position = items.indexOf(item)
  const flag = FLAG_OF_KEY[key]
  if (flag) item?.querySelector(`input[name="${flag}"]`).click()
  if (flag || key === 'j') items[position + 1]?.focus()
  if (key === 'k') items[position - 1]?.focus()
  if (key === 'c' && !bar.hidden) copyButton.click()
}

/** The command is selected first, so that the person can copy it if the browser refuses. */
async function copyCommand(button) {
  const code = button.parentElement.querySelector('code')
  getSelection().selectAllChildren(code)
  try {
    await navigator.clipboard.writeText(code.textContent)
    button.textContent = document.body.dataset.copied
  } catch {
    button.textContent = document.body.dataset.refused
  }
}

addEventListener('pageshow', updateBar)
addEventListener('change', onTick)
addEventListener('keydown', onKey)
for (const button of all('button')) button.addEventListener('click', () => copyCommand(button))
