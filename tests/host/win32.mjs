// Makes `!!js process.platform` conditions take their Windows branch. Code still sees the real platform.
export function apply(ctx) {
  Object.defineProperty(ctx.root, 'process', { value: Object.create(process, { platform: { value: 'win32' } }) })
}
