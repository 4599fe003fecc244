// The morning page's boxes and keys. The page's policy allows this script and no other.
const all = (selector, root = document) => [...root.querySelectorAll(selector)]
const [bar, counts, line, copy] = all('#bar, #counts, #command, #bar button')
const label = copy.textContent
const items = all('.item')
function update() {
  const chosen = ['--accept', '--reject'].map((flag) => all(`input[name="${flag}"]:checked`))
  const words = chosen.flatMap((boxes) => (boxes.length ? [boxes[0].name, ...boxes.map(({ value }) => value)] : []))
  line.textContent = [line.dataset.start, ...words].join(' ')
  counts.textContent = counts.dataset.words.replace(/\{(\d)\}/g, (_, n) => chosen[n].length)
  copy.textContent = label
  bar.hidden = !words.length
  document.documentElement.style.scrollPaddingBottom = `${bar.offsetHeight + 32}px`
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
for (const button of all('button'))
  button.addEventListener('click', async () => {
    const code = button.parentElement.querySelector('code')
    getSelection().selectAllChildren(code)
    try {
      await navigator.clipboard.writeText(code.textContent)
      button.textContent = document.body.dataset.copied
    } catch {
      button.textContent = document.body.dataset.refused
    }
  })
