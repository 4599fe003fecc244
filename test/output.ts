// Collects what a script prints when a test calls it in-process.
export function output(t) {
  const lines = []
  for (const name of ['log', 'error']) t.mock.method(console, name, (text) => void lines.push(text))
  return () => lines.splice(0).join('\n')
}
