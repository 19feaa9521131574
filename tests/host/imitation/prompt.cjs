// The prompt service of later releases: listeners see no tools, sections have an order, and a name can be repeated.
const { loggedSections, systemUpdates } = require('./sections.cjs')

/** For each section name, its registrations from oldest to newest. */
class SectionTable extends Map {
  isEmpty() {
    return this.size === 0
  }
}

/** For each session, the registrations that it last saw under each name. */
const seenBySession = new WeakMap()

const inOrder = (left, right) => left.order - right.order || (left.name < right.name ? -1 : 1)

/** The section that counts under each name, and a retiring one for each logged name whose registrations are gone. */
function definitions(layers, { scope, session }) {
  const visible = new Map()
  for (const layer of [layers.global, ...layers.chainLayers(scope)]) {
    for (const [name, registrations] of layer.sections) visible.set(name, [...visible.get(name) ?? [], ...registrations])
  }
  const byName = new Map([...visible].map(([name, registrations]) => [name, registrations.at(-1).definition]))
  if (!session) return byName

  const seen = new Map([...seenBySession.get(session) ?? [], ...visible])
  seenBySession.set(session, seen)
  for (const [name, registrations] of seen) {
    if (!loggedSections(session).has(name) || !registrations.every(({ disposed }) => disposed)) continue
    const { order, retirement } = registrations.at(-1).definition
    byName.set(name, { name, order, text: retirement ?? `Section ${name} is retired.`, interpolate: false, retire: true })
  }
  return byName
}

/** A section as listeners see it. */
function described(section, definition) {
  const flags = ['order', 'complete', 'replacement', 'retire'].filter(key => definition[key] !== undefined)
  return { ...section, ...Object.fromEntries(flags.map(key => [key, definition[key]])) }
}

module.exports = {
  'dsh-system-prompt'(host) {
    const { PromptLayer, SystemPrompt, renderPrompt, scopeTarget } = host
    host.PromptLayer = class extends PromptLayer {
      sections = new SectionTable()
    }

    SystemPrompt.prototype.section = function (definition) {
      if (!Number.isFinite(definition.order)) throw new TypeError(`section ${definition.name} has no order`)
      return this.layers.effect(this.ctx, ({ sections }) => {
        const registration = { definition }
        const registrations = sections.get(definition.name) ?? []
        registrations.push(registration)
        sections.set(definition.name, registrations)
        return () => {
          registration.disposed = true
          registrations.splice(registrations.indexOf(registration), 1)
          if (registrations.length === 0) sections.delete(definition.name)
        }
      }, { label: 'systemPrompt.section()' })
    }

    const { assemble } = SystemPrompt.prototype
    SystemPrompt.prototype.assemble = async function (context = {}) {
      const { layers, toolOrder } = this
      const byName = definitions(layers, context)
      let tools
      const waterfall = (_target, event, assembly) => {
        tools = assembly.tools
        const sections = assembly.sections.map(section => described(section, byName.get(section.name)))
        const { provider, model } = context.modelSelection ?? assembly.variables
        const shown = { sections, contexts: assembly.contexts, variables: { ...assembly.variables, provider, model } }
        return this.ctx.waterfall(scopeTarget(this, context.scope), event, shown, context, async () => shown)
      }
      // The old method does the rest, on a stand-in for the service whose section table has the old shape.
      const oldLayers = Object.create(layers)
      oldLayers.merge = (scope, pick) => pick(layers.global) instanceof SectionTable ? byName : layers.merge(scope, pick)
      const assembly = await assemble.call({ layers: oldLayers, toolOrder, ctx: { waterfall } }, context)

      const complete = [...byName.values()].find(definition => definition.complete)
      const sections = complete ? [described(assembly.sections[0], complete)] : assembly.sections.toSorted(inOrder)
      if (!context.session) return { ...assembly, sections, tools, systemUpdates: () => [] }
      if (new Set(sections.map(({ name }) => name)).size < sections.length) throw new Error('two sections have one name')
      const rendered = sections.map(section => ({ ...section, text: renderPrompt({ ...assembly, sections: [section] }).trim() }))
      return { ...assembly, sections, tools, systemUpdates: isRetry => systemUpdates(context.session, rendered, isRetry) }
    }
  },

  // A model that takes no system message in mid-history gets them all in its system field.
  'dsh-llm-deepseek'(host) {
    const { serialize } = host
    host.serialize = (options, connection, history, ...rest) => {
      const inHistory = connection.models.find(({ id }) => id === options.model)?.systemPromptUpdate === 'in-history'
      let earlier = []
      const joined = history.map(message => {
        if (message.role !== 'system') return message
        const texts = [...earlier, ...message.content.map(({ text }) => text).filter(Boolean)]
        if (!inHistory) earlier = texts
        return { ...message, content: [{ type: 'text', text: texts.join('\n\n') }] }
      })
      return serialize(options, connection, joined, ...rest)
    }
  },
}
