// Generated from the Rust types. To update it: UPDATE_TYPES=1 cargo test --workspace --lib --bins types

export type Answer = { "parse": { Ok : Array<JsonValue> } | { Err : string } } | { "plan": Plan } | { "mend": Mended | null };

export type Facts = { 
/**
 * The folder's URL, which ends in `/`.
 */
folder: string, 
/**
 * `agent.cordis.yml`
 */
settings: Input, 
/**
 * `preset.yml`
 */
about: Input, 
/**
 * The `config` of each patch row that registers the preset: settings by row id. Later ones win.
 */
overrides: unknown[], };

export type Failure = { rows: Record<string, any>[], 
/**
 * As the host words it: a line for each row that failed, `<id> (<name>): <why>`.
 */
report: string, 
/**
 * The rows of the host's Standard.
 */
standard: Record<string, any>[], };

export type Input = { path: string, 
/**
 * Its bytes, or why they could not be read.
 */
content: { Ok : Array<number> } | { Err : string }, };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

export type Mended = { rows: Record<string, any>[], warnings: Array<string>, };

export type Plan = { 
/**
 * The name, description and order that the preset picker shows.
 */
about: { [key in string]: JsonValue }, rows: Record<string, any>[], 
/**
 * The presets that the catalog can come from. A profile with none of them, such as headless, has no use for ours.
 */
bases: Array<string>, 
/**
 * Our rows that load on every system. Importing their modules finds a broken one before a session does.
 */
ours: Record<string, any>[], warnings: Array<string>, };

export type Request = { "parse": string } | { "plan": Facts } | { "mend": Failure };
