// Takes the place of dsh's `workspace-changes` row, and records nothing. That row runs Git in the workspace without
// the sandbox, and Git runs what the model has put in `.git/config`. A plugin that adds to the prompt needs the service.

/** @param {import('../../dsh/process/bridge.mjs').Host} ctx */
export function apply(ctx) {
  ctx.provide('workspaceChanges', { summary: () => undefined, diff: async () => undefined })
}
