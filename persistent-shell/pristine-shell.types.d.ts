// Generated from the Rust types. To update it: UPDATE_TYPES=1 cargo test --workspace --lib types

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

export type ShellAnswer = { "plan": { Ok : Plan } | { Err : string } } | { "notice": string };

export type ShellRequest = { "plan": Command } | { "notice": Ending };
