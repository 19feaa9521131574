// Later releases offer `apply_patch`, with guidance of its own, wherever they offer `edit`. This one only declares it.

module.exports = {
  'dsh-system-prompt'({ SECTION_ORDERS }) {
    SECTION_ORDERS.TOOL_APPLY_PATCH = 1350
  },

  'dsh-tool-fs'(host) {
    const { applyEditTool, defineTool } = host
    host.applyEditTool = (ctx, sandbox) => {
      applyEditTool(ctx, sandbox)
      ctx.systemPrompt.section({
        name: 'tool:apply_patch',
        order: ctx.systemPrompt.getSectionOrder('TOOL_APPLY_PATCH'),
        text: ({ scope }) => ctx.tools.get('apply_patch', scope) ? 'Use apply_patch to change several files at once.' : '',
      })
      ctx.tools.register(defineTool({
        name: 'apply_patch',
        description: 'Apply a patch to files.',
        parameters: { patch: { type: 'string', required: true, description: 'The patch.' } },
        output: { schema: { type: 'string' }, render: (_input, text) => [{ type: 'text', text }] },
        async execute() {
          throw new Error('the imitation applies no patches')
        },
      }))
    }
  },
}
