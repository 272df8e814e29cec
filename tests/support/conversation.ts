// Conversations through the Node API of the last build, without dsh.
import { randomUUID } from 'node:crypto'
import { after } from 'node:test'
import { type AgentRequest, type Answer, type AskOptions, type Happening, Supervisor, type Turn, type TurnEvent } from '../../plugin/api.ts'
import { scratch } from './cleanup.ts'
import type { Env } from './processes.ts'

export interface Reader {
  /** Answers each request. With it, the turn counts as attended. */
  answer?: (request: AgentRequest) => Answer
  onEvent?: (event: TurnEvent, turn: Turn) => unknown
}

/** Reads a turn to its end. */
export async function readTurn(turn: Turn, { answer, onEvent }: Reader = {}) {
  const events: TurnEvent[] = []
  for await (const event of turn) {
    events.push(event)
    if (event.type === 'request' && answer) turn.answer(event.id, answer(event))
    await onEvent?.(event, turn)
  }
  const all = <Type extends TurnEvent['type']>(type: Type) => events.filter(event => event.type === type) as Extract<TurnEvent, { type: Type }>[]
  const joined = (type: 'text' | 'reasoning') => all(type).map(event => event.text).join('')
  const spent = (key: 'inputTokens' | 'outputTokens' | 'cacheReadTokens') => all('usage').reduce((sum, usage) => sum + usage[key], 0)
  const finish = all('finish')[0]!
  return {
    events,
    text: joined('text'),
    reasoning: joined('reasoning'),
    tools: all('tool'),
    requests: all('request'),
    notices: all('notice'),
    usage: { input: spent('inputTokens'), output: spent('outputTokens'), cached: spent('cacheReadTokens') },
    /** `done`, `cancelled`, `maxTokens`, or the failure's message. */
    end: finish.reason === 'failed' ? finish.failure.message : finish.reason,
    failure: finish.reason === 'failed' ? finish.failure : undefined,
  }
}

/** A supervisor with these routes, shut down when the file's tests end. */
export function startSupervisor(agents: object, env: Env, cwd: string) {
  const happenings: Happening[] = []
  const supervisor = new Supervisor({ env, stateDir: scratch(), onHappening: happening => happenings.push(happening) })
  after(() => supervisor.shutdown())
  const problems = supervisor.setRoutes({ agents })
  if (problems.length > 0) throw new Error(JSON.stringify(problems))

  function conversation(route: string) {
    const session = randomUUID()
    return {
      session,
      ask: (text: string, { answer, onEvent, ...options }: Reader & AskOptions = {}) =>
        readTurn(supervisor.ask(session, route, text, { cwd, attended: answer !== undefined, ...options }), { ...(answer && { answer }), ...(onEvent && { onEvent }) }),
      status: async () => (await supervisor.status()).find(agent => agent.session === session)!,
      close: () => supervisor.close(session),
    }
  }
  return { supervisor, happenings, conversation }
}
