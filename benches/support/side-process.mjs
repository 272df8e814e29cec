// One side in a Node process of its own, so that no side pays for another's heap or event loop.
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { CLIENTS } from './clients.mjs'

const { client, conversations, ...options } = JSON.parse(process.argv[2])
const open = await CLIENTS[client](options)
const openAll = () => Promise.all(Array.from({ length: conversations }, open))
let asks = await openAll()

async function play(ask, prompt) {
  let [text, first, last] = ['', 0, 0]
  const began = performance.now()
  const idle = performance.nodeTiming.idleTime
  const decode = await ask(prompt, piece => {
    last = performance.now() - began
    first ||= last
    text += piece
  })
  const end = performance.now() - began
  const busy = end - (performance.nodeTiming.idleTime - idle)
  return { first, last, end, busy, text: decode ? decode() : text }
}

process.on('message', async ({ prompt, afresh }) => {
  if (afresh) asks = await openAll()
  const delay = conversations > 1 ? monitorEventLoopDelay({ resolution: 1 }) : undefined
  delay?.enable()
  const turns = await Promise.all(asks.map(ask => play(ask, prompt)))
  delay?.disable()
  process.send({ ...turns[0], end: Math.max(...turns.map(turn => turn.end)), delay: delay?.percentile(99) / 1e6, texts: turns.map(turn => turn.text) })
})
process.on('disconnect', () => process.exit())
process.send('ready')
