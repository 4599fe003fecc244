// The morning page's boxes and keys. The page's policy allows this script and no other.
const all = (selector, root = document) => [...root.querySelectorAll(selector)]
const [bar, line, copy] = all('#bar, #command, #copy')
const items = all('.item')
function update() {
  const words = ['--accept', '--reject'].flatMap((flag) => {
    const ids = all('input:checked')
      .filter(({ name }) => name === flag)
      .map(({ value }) => value)
    return ids.length ? [flag, ...ids] : []
  })
  line.textContent = [line.dataset.start, ...words].join(' ')
  copy.textContent = copy.dataset.copy
  bar.hidden = !words.length
}
addEventListener('pageshow', update)
addEventListener('change', ({ target }) => {
  for (const other of all('input', target.closest('.item'))) if (other !== target) other.checked = false
  update()
})
addEventListener('keydown', ({ key, ctrlKey, metaKey, altKey }) => {
  if (ctrlKey || metaKey || altKey) return
  const at = items.indexOf(document.activeElement.closest('.item'))
  const box = { a: 0, r: 1 }[key]
  if (box !== undefined && at >= 0) all('input', items[at])[box].click()
  if (box !== undefined || key === 'j') items[at + 1]?.focus()
  if (key === 'k') items[at - 1]?.focus()
  if (key === 'c' && !bar.hidden) copy.click()
})
copy.addEventListener('click', async () => {
  getSelection().selectAllChildren(line)
  await navigator.clipboard?.writeText(line.textContent)
  if (navigator.clipboard) copy.textContent = copy.dataset.copied
})
