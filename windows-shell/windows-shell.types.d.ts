// Generated from the Rust types. To update it: UPDATE_TYPES=1 cargo test --workspace --lib types

export type Answer = { "configure": Resolved<Settings> } | { "select": { Ok : Choice } | { Err : Need } } | { "mount": Mount } | { "offer": Offer } | { "refusal": string | null } | { "shell": ShellAnswer };

export type Backend = { 
/**
 * `pristine-shell.mjs`.
 */
module: string, 
/**
 * The shim whose core answers that module.
 */
shim: string, };

export type Bash = { 
/**
 * The program.
 */
path: string, 
/**
 * What led to it.
 */
why: string, launch: Launch, };

export type Call = { tool: string, 
/**
 * The mode when the model was asked.
 */
modeOfStep: string, modeNow: string, };

export type Choice = { "bash": Bash } | { "pwsh": Record<symbol, never> } | { "unavailable": string };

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

export type Facts = { 
/**
 * Environment variables, with names in any case.
 */
env: { [key in string]: string }, 
/**
 * The folders of `PATH`.
 */
path: Array<string>, 
/**
 * Each need so far, with its bytes or why there are none.
 */
answers: Array<[Need, { Ok : Array<number> } | { Err : string }]>, };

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

export type Mount = { "row": Record<string, any> } | { "notice": string } | { "failure": string };

export type MountFacts = { bash: Bash, 
/**
 * The rows of the host's Minimal.
 */
minimal: Record<string, any>[], 
/**
 * The package that provides the `shell` service or, until one does, every package that may.
 */
providerPackages: Array<string>, backend: Backend, };

export type Need = { "file": string } | { "read": string } | { "run": { 
/**
 * The program and its arguments.
 */
argv: Array<string>, 
/**
 * How many milliseconds it may take.
 */
timeout: number, } };

export type Offer = { hiddenTool: string, 
/**
 * The host's guidance on that tool.
 */
hiddenSection: string, 
/**
 * Runtime context for the model.
 */
context: string, 
/**
 * What to tell the user.
 */
notice: string | null, 
/**
 * Without a new series of requests, newer hosts keep the old shell declared and add the new one mid-history.
 */
startsSeries: boolean, };

export type Plan = { 
/**
 * Sets up a new shell, or moves a running one. The command runs only if the shell is ready after this.
 */
prepare: string | null, 
/**
 * What to tell the model, before the shell's own words, if it is not.
 */
failure: string, command: string, remember: Previous, };

export type Previous = { workingDirectory: string, variableNames: Array<string>, };

export type Request = { "configure": unknown } | { "select": [Settings, Facts] } | { "mount": MountFacts } | { "offer": Step } | { "refusal": Call } | { "shell": ShellRequest };

export type Resolved<T> = { 
/**
 * The settings to run with.
 */
settings: T, 
/**
 * One sentence per fault, naming the key and what is allowed.
 */
warnings: Array<string>, };

export type Settings = { "GitBash": string | null } | { "Wsl": string | null } | "Pwsh";

export type ShellAnswer = { "plan": { Ok : Plan } | { Err : string } } | { "notice": string };

export type ShellRequest = { "plan": Command } | { "notice": Ending };

export type Step = { mode: string, inWsl: boolean, 
/**
 * The tools of the session's previous request.
 */
declaredTools: Array<string>, };
