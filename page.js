// The morning page's checkboxes, keys, filter, editor and copy buttons. The page's policy allows this script and no other.

// The margin keeps the focused item clear of the command bar.
const BAR_MARGIN_PX = 32
const FLAG_OF_KEY = { a: '--accept', r: '--reject' }
const TICKS_KEY = `ticks ${location.pathname}`

const one = (selector, root = document) => root.querySelector(selector)
const all = (selector, root = document) => [...root.querySelectorAll(selector)]
const bar = one('#bar')
const copyButton = one('button', bar)
const copyLabel = copyButton.textContent
const items = all('.item')
const boxes = all('.item input')
const editor = one('#editor')
const groups = all('.group')

// Review

const tickedIds = (flag) => boxes.filter((box) => box.checked && box.name === flag).map((box) => box.value)
const keyOf = (box) => `${box.name} ${box.value}`

/** Writes the command for the ticked boxes into the bar, which is hidden while none is ticked. */
function updateBar() {
  const accepted = tickedIds('--accept')
  const rejected = tickedIds('--reject')
  const command = one('#command')
  const words = [command.dataset.start]
  if (accepted.length) words.push('--accept', ...accepted)
  if (rejected.length) words.push('--reject', ...rejected)
  command.textContent = words.join(' ')
  const counts = one('#counts')
  counts.textContent = counts.dataset.words.replace('{0}', accepted.length).replace('{1}', rejected.length)
  resetCopyButtons()
  bar.hidden = !accepted.length && !rejected.length
  document.documentElement.style.scrollPaddingBottom = `${bar.offsetHeight + BAR_MARGIN_PX}px`
}

/** An item cannot be both accepted and rejected, so ticking one box clears the other. */
function onTick({ target }) {
  for (const box of all('input', target.closest('.item'))) if (box !== target) box.checked = false
  updateBar()
  saveTicks()
}

/** Ticks are kept by id. A browser would keep them by position, and so tick other items once the page is written anew. */
function saveTicks() {
  const ticked = boxes.filter((box) => box.checked)
  withStorage((storage) => storage.setItem(TICKS_KEY, JSON.stringify(ticked.map(keyOf))))
}

function restoreTicks() {
  withStorage((storage) => {
    const ticked = JSON.parse(storage.getItem(TICKS_KEY) ?? '[]')
    for (const box of boxes) box.checked = ticked.includes(keyOf(box))
  })
  // Saving again drops the ticks of items that have been decided.
  saveTicks()
  updateBar()
}

function withStorage(work) {
  try {
    work(sessionStorage)
  } catch {
    // A browser may refuse storage to a file. The page then works, but forgets its ticks.
  }
}

function onKey({ key, target, ctrlKey, metaKey, altKey }) {
  const isTyping = target.matches('textarea, select, [type="search"]')
  if (ctrlKey || metaKey || altKey || isTyping) return
  const item = document.activeElement.closest('.item')
  // With no item in focus the position is -1, so the next item is the first.
  const position = items.indexOf(item)
  const flag = FLAG_OF_KEY[key]
  if (flag) item?.querySelector(`input[name="${flag}"]`).click()
  if (flag || key === 'j') items[position + 1]?.focus()
  if (key === 'k') items[position - 1]?.focus()
  if (key === 'c' && !bar.hidden) copyButton.click()
}

// What Claude knows

const folded = (text) => text.normalize('NFKC').toLowerCase()
const openAtFirst = new Set(groups.filter((group) => group.open))

/** Shows the rows of the chosen kind that have every word, in their text, their caption, their id or their project. */
function filterRows() {
  const words = folded(one('#find').value).match(/\S+/g) ?? []
  const kind = one('#kind').value
  const isFiltered = words.length > 0 || kind !== 'entry'
  for (const group of groups) {
    const project = one('b', group).textContent
    const rows = all('.entry', group)
    for (const row of rows) {
      const text = folded(`${project} ${row.dataset.id ?? ''} ${one('summary', row).textContent}`)
      row.hidden = !row.classList.contains(kind) || !words.every((word) => text.includes(word))
    }
    const shown = rows.filter((row) => !row.hidden).length
    one('small', group).textContent = isFiltered ? `${shown} / ${rows.length}` : rows.length
    group.hidden = shown === 0
    group.open = isFiltered || openAtFirst.has(group)
  }
  one('#none').hidden = groups.some((group) => !group.hidden)
}

const wordingOf = (row) => one('summary span', row).textContent
const oneLine = (text) => text.replace(/[\s\p{Cc}]+/gu, ' ').trim()
/** Makes a text one word in a shell. The backslash is quoted apart, because fish reads it as an escape inside quotes. */
const shellWord = (text) => `'${text.replace(/['\\]/g, "'\\$&'")}'`

/** Moves the editor into a row that was opened, and closes the row that had it. */
function onToggle({ target: row }) {
  const previous = editor.closest('.entry')
  if (!row.open || row === previous) return
  // Closing a row above would otherwise move this one from under the pointer.
  const top = row.getBoundingClientRect().top
  if (previous) previous.open = false
  row.append(editor)
  editor.hidden = false
  scrollBy(0, row.getBoundingClientRect().top - top)

  one('#wording').value = wordingOf(row)
  one('#moving').hidden = !row.dataset.place
  const places = all('#place option')
  for (const option of places) option.disabled = option.value === row.dataset.place
  one('#place').value = places.find((option) => !option.disabled).value
  updateEditor()
}

function updateEditor() {
  const row = editor.closest('.entry')
  const { id, remove } = row.dataset
  one('#reword').textContent = rewordCommand(row)
  one('#move').textContent = moveCommand(row)
  one('#remove').textContent = remove ?? `${one('#remove').dataset.start} ${id}`
  // There is nothing to copy until the wording is a new one.
  const wording = oneLine(one('#wording').value)
  one('#reword').parentElement.hidden = !wording || wording === oneLine(wordingOf(row))
  resetCopyButtons()
}

function rewordCommand(row) {
  const { id, reword, then } = row.dataset
  const start = reword ?? `${one('#reword').dataset.start} ${id}`
  const wording = oneLine(one('#wording').value)
  // A text that starts with a dash would be read as a flag. dream trims the space that keeps it from that.
  const text = shellWord(wording.replace(/^-/, ' -'))
  return then ? `${start} ${text} && ${then}` : `${start} ${text}`
}

/** The command names the project, so that it works in any folder. A lesson for all projects has the person choose one. */
function moveCommand(row) {
  const place = one('#place').value
  const ownProject = row.closest('.group').dataset.project
  const project = ownProject ?? one('#project').value
  const needsProject = !one('#place .for-all:checked') && Boolean(project)
  one('#project').hidden = !needsProject || Boolean(ownProject)
  const command = `${one('#move').dataset.start} ${row.dataset.id} --to ${place}`
  return needsProject ? `${command} --project ${project}` : command
}

// Copying

/** "Copied" is true only of the last command that was copied, and only until that command changes. */
function resetCopyButtons() {
  for (const button of all('button')) if (button.textContent !== copyLabel) button.textContent = copyLabel
}

/** The command is selected first, so that the person can copy it if the browser refuses. */
async function copyCommand(button) {
  const code = one('code', button.parentElement)
  const command = code.textContent
  const { copied, refused } = document.body.dataset
  getSelection().selectAllChildren(code)
  let label = copied
  try {
    await navigator.clipboard.writeText(command)
  } catch {
    label = refused
  }
  resetCopyButtons()
  if (code.textContent === command) button.textContent = label
}

addEventListener('pageshow', restoreTicks)
addEventListener('keydown', onKey)
for (const box of boxes) box.addEventListener('change', onTick)
for (const button of all('button')) button.addEventListener('click', () => copyCommand(button))
// A page with no lesson and no guard has no editor and no filter.
if (editor) {
  editor.addEventListener('input', updateEditor)
  one('#known > .filters').addEventListener('input', filterRows)
  for (const row of all('.entry')) row.addEventListener('toggle', onToggle)
}
