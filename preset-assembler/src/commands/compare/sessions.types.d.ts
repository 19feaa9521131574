// Generated from the Rust types. To update it: UPDATE_TYPES=1 cargo test --workspace --lib --bins types

export type Answer = { "kind": "defaultModel", model: Model, } | { "kind": "models", models: Array<Listed>, } | { "kind": "warnings", texts: Array<string>, } | { "kind": "preset", text: string, file: string | null, } | { "kind": "started", id: string, } | { "kind": "activity", isWorking: boolean, hasRunningJob: boolean, canBeWoken: boolean, } | { "kind": "ran" } & Ran | { "kind": "done" } | { "kind": "failed", error: string, };

export type Command = { line: string, cwd: string, env: { [key in string]: string }, 
/**
 * dsh's name for the sandbox.
 */
mode: string, 
/**
 * The folder in which the sandbox lets it write.
 */
workspace: string, timeoutMs: number, 
/**
 * How many bytes to keep, from the end of stdout. For stderr the host has a limit of its own.
 */
stdoutLimit: number, };

export type Job = { preset: string, cwd: string, model: Model, task: string, env: { [key in string]: string }, 
/**
 * The user's project, if it lies where the sandbox would let the model write. No tool call may name it.
 */
forbiddenPath: string | null, };

export type Listed = { provider: string, id: string, efforts: Array<string>, };

export type Model = { provider: string, id: string, 
/**
 * The reasoning effort. Without one, dsh uses the model's default.
 */
effort: string | null, };

export type Ran = { 
/**
 * `None` if a signal ended it.
 */
status: number | null, timedOut: boolean, 
/**
 * The host found a refusal of its sandbox in stderr.
 */
denied: boolean, stdout: string, stderr: string, };

export type Request = { "kind": "defaultModel" } | { "kind": "models" } | { "kind": "warnings" } | { "kind": "readPreset", id: string, } | { "kind": "registerPreset", id: string, rows: unknown[], } | { "kind": "probe", preset: string, cwd: string, model: Model, } | { "kind": "start" } & Job | { "kind": "activity" } | { "kind": "close" } | { "kind": "run" } & Command;
