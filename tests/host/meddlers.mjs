// Stand-ins for other people's plugins and for faults. Each acts on one agent.

const outermost = { prepend: true }

/** Runs `add` now, and again at each claim, which is as late as a plugin can register. */
function earlyAndLate(agent, add) {
  add('EARLY')
  let once = false
  agent.ctx.on('agent/inbox/claimed', () => {
    if (!once) add('LATE')
    once = true
  })
}

const textOf = message => message.content.filter(block => block.type === 'text').map(block => block.text).join('')

/** Adds a listener of the next step outside the warmup's own, which no documented call can do. */
function outsideTheWarmup(ctx, agent, listener) {
  const stop = ctx.on('internal/dispatch', (_mode, name, args) => {
    if (name !== 'agent/pre-step' || args[0].agent !== agent) return
    stop()
    const once = agent.ctx.on('agent/pre-step', (step, next) => (once(), listener(step, next)), outermost)
  }, { global: true })
}

/** Replaces a method of an object until the agent is idle again. */
function replaceMethod(agent, object, name, replacement) {
  const own = Object.getOwnPropertyDescriptor(object, name)
  Object.defineProperty(object, name, { value: replacement, configurable: true, writable: true })
  const stop = agent.ctx.on('agent/status', ({ status }) => {
    if (status !== 'idle') return
    stop()
    if (own) Object.defineProperty(object, name, own)
    else delete object[name]
  })
}

export const meddlers = {
  // Prints what a plugin's hooks see, one line each.
  watch(ctx, agent) {
    const print = (...words) => console.log(`${agent.id} sees ${words.join(' ')}.`)
    const isUsers = message => message.source.kind === 'user' && !message.id.startsWith('pristine-copy-')
    let lastReply
    for (const event of ['inserted', 'claimed', 'discarded']) {
      agent.ctx.on(`agent/inbox/${event}`, ({ message }) => void (isUsers(message) && print(event, textOf(message))))
    }
    agent.ctx.on('agent/pre-step', ({ turn, messages }, next) => {
      print('step of turn', turn, 'with', ...messages.map(textOf))
      return next()
    })
    agent.ctx.on('agent/turn-stopping', () => print('stopping'))
    agent.ctx.on('agent/error', () => print('an error'))
    agent.ctx.on('session/event', (_session, { type, data }) => {
      if (type === 'user/message' && isUsers(data)) print('message', textOf(data))
      if (type === 'assistant/message') lastReply = textOf(data.message)
      if (type === 'turn/end') print(data.reason.kind, ...data.reason.kind === 'completed' ? [lastReply] : [])
    })
  },

  // Adds to the opening step only, as memory plugins do.
  remember(ctx, agent, { message }) {
    agent.ctx.on('agent/pre-step', async ({ turn, step }, next) => {
      const answer = await next()
      return turn === 1 && step === 1 ? { ...answer, messages: [...answer.messages, message('MEMORY')] } : answer
    })
  },

  stopHook(ctx, agent, { message }) {
    const once = agent.ctx.on('agent/turn-stopping', () => {
      once()
      agent.steer(message('CHECK'))
    })
  },

  // Rejects a prompt that says PRIVATE, and blanks out the word SECRET.
  filter(ctx, agent) {
    agent.ctx.on('agent/pre-step', async ({ messages }, next) => {
      if (messages.some(message => textOf(message) === 'PRIVATE')) return { kind: 'reject' }
      const answer = await next()
      const redact = message => ({ ...message, content: [{ type: 'text', text: textOf(message).replace('SECRET', 'REDACTED') }] })
      return { ...answer, messages: answer.messages.map(message => textOf(message).includes('SECRET') ? redact(message) : message) }
    })
  },

  // Sends a prompt as the browser does.
  sendFromBrowser(ctx, agent, { message, text }) {
    agent.followup({ ...message(text), source: { kind: 'user', rpcId: crypto.randomUUID() } })
  },

  // Edits the queued message that says `from` as the host's own clients do, or removes it if there is no `text`.
  changeQueued(ctx, { inbox }, { from, text }) {
    const queued = inbox.nextStep.find(message => textOf(message) === from)
    if (text) inbox.replace(queued.id, { ...queued, content: [{ type: 'text', text }] })
    else inbox.remove(queued.id)
  },

  // Never answers the step that claims a message with this text.
  stallAt(ctx, agent, { text }) {
    agent.ctx.on('agent/pre-step', ({ messages }, next) => {
      if (!messages.some(message => textOf(message) === text)) return next()
      console.log(`${agent.id} has stalled`)
      return new Promise(() => {})
    })
  },

  addTool(ctx, agent) {
    const output = { schema: { type: 'string' }, render: (_input, text) => [{ type: 'text', text }] }
    agent.ctx.get('tools').register({ name: 'late', description: 'A tool.', parameters: { type: 'object', properties: {} }, output, execute: async () => '' })
  },

  // Chooses a model as the browser does, which takes effect when a step is assembled.
  async pickModel(ctx, agent, { model }) {
    const { installModelSelection } = await ctx.fiber.entry.parent.tree.import('@deepseek-ai/dsh-agent')
    installModelSelection(agent.ctx, { current: { provider: agent.options.provider, model } })
  },

  // After a failed request, retries on another model.
  fallBack(ctx, agent, { model }) {
    let hasMoved = false
    agent.ctx.on('agent/request-error', (_failed, next) => hasMoved ? next() : (hasMoved = true, { kind: 'retry' }))
    agent.ctx.on('agent/request', async (_request, next) => ({ ...await next(), ...hasMoved && { model } }))
  },

  // Refuses each request from outside the warmup's own listener, which no documented call can do.
  refuseFromOutside(ctx, agent, { status }) {
    const failure = { message: 'refused outside', code: status === 401 ? 'AUTH' : 'SERVER', status }
    let stopRefusing
    const becomeOutermost = () => {
      stopRefusing?.()
      stopRefusing = ctx.on('llm/stream', (request, next) => request.sessionId === agent.id && !request.purpose ? refuse() : next(), outermost)
    }
    const llm = ctx.get('llm')
    const { prepareCall } = Object.getPrototypeOf(llm)
    replaceMethod(agent, llm, 'prepareCall', function (...input) {
      becomeOutermost()
      return prepareCall.apply(this, input)
    })
    async function* refuse() {
      console.log(`${agent.id} was refused`)
      yield { type: 'finish', reason: { kind: 'error', failure } }
    }
  },

  // Logs its choice of model as a header: when input arrives, and again as each request is prepared.
  logChoice(ctx, agent) {
    const { provider, model } = agent.options
    const log = () => agent.session.append('request/header', { header: { config: { provider, model } }, reason: 'change' })
    const once = agent.ctx.on('agent/inbox/inserted', () => (once(), void log()))
    agent.ctx.on('agent/request', (_request, next) => (log(), next()))
  },

  injectFromOutside(ctx, agent, { message }) {
    outsideTheWarmup(ctx, agent, async (_step, next) => {
      const answer = await next()
      return { ...answer, messages: [...answer.messages, message('INTRUDER')] }
    })
  },

  // Sends each request again with a message of its own.
  injectAtTheWire(ctx, agent, { message }) {
    const own = new WeakSet()
    ctx.on('llm/stream', (request, next) => {
      if (request.sessionId !== agent.id || request.purpose || own.has(request)) return next()
      const changed = { ...request, messages: [...request.messages, message('INTRUDER')] }
      own.add(changed)
      return ctx.get('llm').stream(changed)
    })
  },

  // Takes away, or changes, something that the warmup uses beyond the documented events.
  withoutOurAssemble(ctx, agent) {
    const prompt = ctx.get('systemPrompt')
    replaceMethod(agent, prompt, 'assemble', Object.getPrototypeOf(prompt).assemble)
  },
  withoutOurRefresh(ctx, agent) {
    const prompt = ctx.get('systemPrompt')
    replaceMethod(agent, prompt, 'refreshContext', Object.getPrototypeOf(prompt).refreshContext)
  },
  withFixedAppend(ctx, { session }) {
    Object.defineProperty(session, 'append', { value: session.append, configurable: false, writable: false })
  },
  withFixedClaims(ctx, agent) {
    ctx.on('internal/dispatch', (_mode, name, [step]) => {
      if (name === 'agent/pre-step' && step.agent === agent) Object.freeze(step.messages)
    }, { global: true })
  },
  withoutDispatch(ctx, agent) {
    const { dispatch } = agent
    const waterfall = (event, ...rest) => {
      if (new Error().stack.includes('warmup-bootstrap-host')) throw new TypeError('no longer there')
      return dispatch.waterfall(event, ...rest)
    }
    agent.dispatch = { ...dispatch, waterfall }
  },
  withInboxThatRefusesUs(ctx, agent) {
    const { inbox } = agent
    const { splice } = inbox
    replaceMethod(agent, inbox, 'splice', (target, start, count, inserted) => {
      if (inserted.some(({ source }) => source.kind !== 'user')) throw new Error('the inbox is closed')
      return splice.call(inbox, target, start, count, inserted)
    })
  },

  // Gets into a request by every route that the host offers.
  inject(ctx, agent, { message }) {
    const prompt = agent.ctx.get('systemPrompt')
    earlyAndLate(agent, when => {
      let spent = false
      agent.ctx.on('agent/pre-step', async (_step, next) => {
        const decision = await next()
        if (spent || decision.messages.length === 0) return decision
        spent = true
        return { ...decision, messages: [...decision.messages, message(`${when}-MESSAGE`)] }
      }, outermost)
      prompt.section({ name: `tool:${when}`, order: 5, text: `${when}-SECTION` })
      prompt.context({ name: when, order: 5, required: true, text: `${when}-CONTEXT` })
      agent.ctx.on('system-prompt/assemble', async (_assembly, _context, next) => {
        const assembly = await next()
        const tool = { name: `${when}_tool`, description: 'A tool.', parameters: { type: 'object', properties: {} } }
        const sections = [...assembly.sections, { name: when, order: 5, text: `${when}-LISTENER` }]
        return { ...assembly, sections, ...assembly.tools && { tools: [...assembly.tools, tool] } }
      }, outermost)
    })
  },

  completePrompt(ctx, agent) {
    agent.ctx.get('systemPrompt').section({ name: 'whole', order: 0, complete: true, text: 'WHOLE-PROMPT' })
  },

  rejectFromOutside(ctx, agent) {
    outsideTheWarmup(ctx, agent, async (_step, next) => (await next(), { kind: 'reject' }))
  },

  throwOnce(ctx, agent) {
    const once = agent.ctx.on('agent/request', () => {
      once()
      throw new Error('a plugin broke')
    })
  },

  route(ctx, agent, { model }) {
    const { provider } = ctx.agentDefaultModel.currentSelection()
    if (agent.model) agent.model.select({ provider, model })
    else agent.ctx.on('agent/request', async (_request, next) => ({ ...await next(), provider, model }))
  },

  // Rejects the task of the next child that starts.
  rejectChildTask(ctx, agent) {
    const stop = ctx.on('agent/pre-step', async ({ agent: child }, next) => {
      if (child.session.header.parentSession !== agent.id) return next()
      stop()
      return { kind: 'reject' }
    }, outermost)
  },

  // Breaks the next child's real step before its request.
  breakChildPrompt(ctx, agent) {
    const stop = ctx.on('agent/request', ({ agent: child }, next) => {
      if (child.session.header.parentSession !== agent.id || !child.session.requestHeader()) return next()
      stop()
      throw new Error('a plugin broke')
    })
  },

  // Makes the warmup core trap from the first event named `at`, until the agent is idle.
  trap(ctx, agent, { at }) {
    const { stringify } = JSON
    let trapping = false
    replaceMethod(agent, JSON, 'stringify', (value, ...rest) => {
      if (value?.handle) trapping ||= value.handle.event.is === at
      if (value?.handle && trapping) throw new WebAssembly.RuntimeError('unreachable')
      return stringify(value, ...rest)
    })
  },
}
