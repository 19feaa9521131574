// Generated from the Rust types. To update it: UPDATE_TYPES=1 cargo test --workspace --lib types

export type Answer = { "kind": "model", provider: string, model: string, effort: string | null, } | { "kind": "warnings", texts: Array<string>, } | { "kind": "probed", error: string | null, } | { "kind": "started", id: string, } | { "kind": "activity", isWorking: boolean, hasRunningJob: boolean, canBeWoken: boolean, } | { "kind": "closed" };

export type Job = { preset: string, cwd: string, task: string, env: { [key in string]: string }, 
/**
 * The user's project, if it lies where the sandbox would let the model write. No tool call may name it.
 */
forbiddenPath: string | null, };

export type Request = { "kind": "model" } | { "kind": "warnings" } | { "kind": "probe", preset: string, cwd: string, } | { "kind": "start" } & Job | { "kind": "activity" } | { "kind": "close" };
