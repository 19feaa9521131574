// The loader of later releases: no js-yaml, validated rows, and a preset registry in the headless profile.

const isExpression = value => typeof value === 'object' && '__jsExpr' in value
const isMap = value => typeof value === 'object' && !Array.isArray(value) && !isExpression(value)

/** What each key of a row may hold. Other keys are not checked. */
const allowed = {
  id: value => typeof value === 'string',
  group: value => typeof value === 'boolean',
  disabled: value => typeof value === 'boolean' || isExpression(value),
  inject: value => isMap(value) || (Array.isArray(value) && value.every(name => typeof name === 'string')),
  intercept: isMap,
  isolate: value => isMap(value) && Object.values(value).every(label => label === true || typeof label === 'string'),
}

function validate(row) {
  const invalid = Object.keys(allowed).filter(key => row[key] !== undefined && row[key] !== null && !allowed[key](row[key]))
  if (typeof row.name !== 'string') invalid.push('name')
  if (row.group === true && !Array.isArray(row.config)) invalid.push('config')
  if (invalid.length > 0) throw new TypeError(`invalid entry options: ${invalid.join(', ')}`)
}

const REGISTRY = { id: 'agent-preset-registry', name: '@deepseek-ai/dsh-agent-preset-registry', config: { default: 'standard' } }

module.exports = {
  'cordis-plugin-loader'({ EntryGroup, EntryTree }) {
    const { create, update } = EntryGroup.prototype
    EntryGroup.prototype.create = async function (row) {
      validate(row)
      return create.call(this, row)
    }
    EntryGroup.prototype.update = function (rows) {
      const has = id => rows.some(row => row.id === id)
      if (has('headless-runner') && !has(REGISTRY.id)) rows.push(structuredClone(REGISTRY))
      return update.call(this, rows)
    }

    const load = EntryTree.prototype.import
    EntryTree.prototype.import = function (name, ...rest) {
      if (name === 'js-yaml') return Promise.reject(new Error(`Cannot find package '${name}'`))
      if (name !== '@deepseek-ai/cordis-plugin-include') return load.call(this, name, ...rest)
      return Promise.all([load.call(this, name), load.call(this, 'js-yaml')]).then(([include, yaml]) => {
        const { entryListSchema: schema, ...exported } = include
        return { ...exported, parseEntryYaml: text => yaml.load(text, { schema }) }
      })
    }
  },
}
