// An ACP agent that answers a prompt ending in a number with that many finished commands, as fast as it can.
import { createInterface } from 'node:readline'

const send = message => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }))

function burst({ sessionId, prompt }) {
  const update = fields => send({ method: 'session/update', params: { sessionId, update: fields } })
  const count = Number(/\d+$/.exec(prompt.at(-1).text.trim()))
  for (let n = 0; n < count; n++) {
    const toolCallId = crypto.randomUUID()
    update({ sessionUpdate: 'tool_call', toolCallId, kind: 'execute', title: `echo ${n}`, status: 'in_progress', rawInput: { command: `echo ${n}` } })
    update({ sessionUpdate: 'tool_call_update', toolCallId, status: 'completed', content: [{ type: 'content', content: { type: 'text', text: `${n}\n` } }] })
  }
  update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: `ran ${count}` } })
  return { stopReason: 'end_turn' }
}

const methods = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: {} }),
  'session/new': () => ({ sessionId: crypto.randomUUID() }),
  'session/prompt': burst,
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  if (id !== undefined) send({ id, result: methods[method]?.(params) ?? {} })
}
