// Generated from the Rust types. To update it: UPDATE_TYPES=1 cargo test --workspace --lib --bins types

export type Finding = { level: Level, plugin: string, text: string, };

export type Level = "warning" | "notice";

export type Order = { preset: string | null, cwd: string, };

export type Presets = "none" | "folders" | "registered";

export type Row = { id: string, name: string, disabled: boolean, depth: number, };

export type Session = { 
/**
 * Why it could not be opened or did not finish.
 */
error: string | null, rows: Array<Row>, 
/**
 * The tools that the host gives every session, whatever its preset.
 */
hostTools: Array<string>, findings: Array<Finding>, };
