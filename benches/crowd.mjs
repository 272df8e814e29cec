// How late a 1 ms timer runs while 64 agents stream at once. The figure includes that millisecond.
import { field, figure, heading, interleave, mapValues, row } from './support/measure.mjs'
import { startSides } from './support/sides.mjs'

const sides = await startSides(['ours', 'acpx', 'plain'], { conversations: 64 })
for (const side of Object.values(sides)) await side.ask('deltas 200')

heading('64 agents', 'Ours', 'acpx', 'Plain Node')
for (const [work, prompt] of [['100 deltas a second each', 'paced 150'], ['1,000 deltas each at full speed', 'deltas 1000']]) {
  const samples = await interleave(mapValues(sides, side => () => side.ask(prompt)), { rounds: 3, warmUp: 0, pauseMs: 500 })
  row(`${work}: event-loop delay, p99`, ...Object.values(field(samples, 'delay')).map(values => figure(values)))
  row('the same, to the last end', ...Object.values(field(samples, 'end')).map(values => figure(values)))
}
process.exit()
