// Points the project's own npm copy of the real CLI at a stand-in API on loopback, with a made-up key.
import { randomUUID } from 'node:crypto'
import http from 'node:http'
import path from 'node:path'
import { text } from 'node:stream/consumers'
import { ROOT } from './home.ts'
import { answer } from './model.js'

export const REAL_CLI = path.join(ROOT, 'node_modules/.bin/claude')

/** Switches `home` to the real CLI until the test ends. Set `api.status` to make the API fail, and `api.calls` to have a session use tools. */
export async function realCli(t, home) {
  const api = { requests: [], status: 200, calls: [] }
  const server = http.createServer(async (request, response) => {
    const body = await text(request)
    if (!/^\/v1\/messages(\?|$)/.test(request.url)) return response.writeHead(404).end('{}')
    api.requests.push(body)
    if (api.status !== 200) {
      const error = { type: api.status === 429 ? 'rate_limit_error' : 'api_error', message: 'Refused' }
      response.writeHead(api.status, { 'content-type': 'application/json', 'retry-after': '0' })
      return response.end(JSON.stringify({ type: 'error', error }))
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    for (const event of events(home, JSON.parse(body), api.calls))
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    response.end()
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  api.close = () => server.close().closeAllConnections()
  t.after(api.close)
  Object.assign(home.env, {
    DREAM_CLAUDE: REAL_CLI,
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}`,
    ANTHROPIC_API_KEY: 'made-up-key',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    DISABLE_TELEMETRY: '1',
  })
  return api
}

function events(home, { tools = [], messages, model }, calls) {
  const structured = tools.find(({ name }) => name === 'StructuredOutput')
  const tool = structured ?? (tools.length ? calls.shift() : undefined)
  const prompt = messages.flatMap(({ content }) => content).map((block) => block.text ?? block)
  const json = JSON.stringify(structured ? answer(home.dir, prompt.join('\n'), tool.input_schema) : tool?.input)
  const block = tool
    ? { type: 'tool_use', id: `toolu_${randomUUID().slice(0, 8)}`, name: tool.name, input: {} }
    : { type: 'text', text: '' }
  const delta = tool ? { type: 'input_json_delta', partial_json: json } : { type: 'text_delta', text: 'Done.' }
  const usage = { input_tokens: 1000, output_tokens: 100 }
  return [
    {
      type: 'message_start',
      message: { id: `msg_${randomUUID().slice(0, 8)}`, type: 'message', role: 'assistant', model, content: [], usage },
    },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: tool ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ]
}
