// Generated from the Rust types. To update it: UPDATE_TYPES=1 cargo test --workspace --lib types

export type Answer = { "configure": Resolved<Settings> } | { "derive": { Ok : Catalog } | { Err : string } } | { "shell": ShellAnswer };

export type Backend = { 
/**
 * `pristine-shell.mjs`.
 */
module: string, 
/**
 * The shim whose core answers that module.
 */
shim: string, };

export type Catalog = { parts: Array<Part>, 
/**
 * What the rows' `!!js` values know as `baseUrl`.
 */
baseUrl: string | null, hiddenSections: Array<HiddenSection>, 
/**
 * Runtime context for hosts that name the working directory only in the persona that we replace.
 */
directoryContext: string | null, warnings: Array<string>, notices: Array<string>, };

export type Command = { line: string, launch: Launch, 
/**
 * What the shell prints to show that a report is its own.
 */
marker: string, 
/**
 * What [`check_provider`] takes. A provider can be replaced while dsh runs.
 */
providerPackages: Array<string>, 
/**
 * Where the host says that this session works.
 */
workingDirectory: string, 
/**
 * The variables that the host and its plugins give this command.
 */
variables: { [key in string]: string }, shellIsRunning: boolean, 
/**
 * What the previous plan asked to be remembered.
 */
previous: Previous | null, 
/**
 * Where the previous command left the shell, as bash spells it.
 */
shellDirectory: string | null, };

export type Ending = "modeChanged" | "modeChangedDuringCommand" | "stopped" | "exited";

export type Facts = { settings: Settings, 
/**
 * The base, Standard and Minimal by id, or why the host could not give them.
 */
presets: { [key in string]: { Ok : Preset } | { Err : string } }, 
/**
 * The rows beside ours. The host keeps one row per id, and the user's own wins.
 */
ownRows: Record<string, any>[], 
/**
 * The packages of the host's own enabled rows.
 */
hostPackages: Array<string>, 
/**
 * The package that provides the `shell` service or, until one does, every package that may.
 */
providerPackages: Array<string>, 
/**
 * Whether the host's file tools include `apply_patch`. Elsewhere a tool of that name is a plugin's.
 */
hostHasApplyPatch: boolean, backend: Backend, };

export type HiddenSection = { name: string, scopes: Array<Scope>, };

export type Launch = { 
/**
 * The program and its arguments. The bash that they start must read its commands from standard input.
 */
argv: Array<string>, 
/**
 * Whether `cat` and the other basic programs are beside that bash, and not yet on `PATH`.
 */
needsOwnFolderOnPath: boolean, 
/**
 * Whether it runs in WSL, where the host's paths need translating.
 */
inWsl: boolean, };

export type Origin = "minimal" | "standard";

export type Part = { row: Record<string, any>, 
/**
 * What the base has in its place.
 */
instead: Record<string, any> | null, };

export type Plan = { 
/**
 * Sets up a new shell, or moves a running one. The command runs only if the shell is ready after this.
 */
prepare: string | null, 
/**
 * What to tell the model, before the shell's own words, if it is not.
 */
failure: string, command: string, remember: Previous, };

export type Preset = { rows: Record<string, any>[], 
/**
 * The URL of its folder with the closing slash, on hosts that keep presets in folders.
 */
folder?: string, };

export type Previous = { workingDirectory: string, variableNames: Array<string>, };

export type Request = { "configure": unknown } | { "derive": Facts } | { "shell": ShellRequest };

export type Resolved<T> = { 
/**
 * The settings to run with.
 */
settings: T, 
/**
 * One sentence per fault, naming the key and what is allowed.
 */
warnings: Array<string>, };

export type Scope = "host" | "preset" | "agent";

export type Settings = { base: string, systemPrompt: Origin, bash: Origin, without: Array<string>, };

export type ShellAnswer = { "plan": { Ok : Plan } | { Err : string } } | { "notice": string };

export type ShellRequest = { "plan": Command } | { "notice": Ending };
