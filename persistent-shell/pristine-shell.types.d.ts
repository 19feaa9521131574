// Generated from the Rust types. To update it: UPDATE_TYPES=1 cargo test --workspace --lib --bins types

export type Card = { output: string, exitCode: number | null, signal: string | null, };

export type Change = "modeChanged" | "stopped" | "exited" | "otherShell";

export type Command = { text: string, launch: Launch, 
/**
 * What the shell prints to show that a report is its own.
 */
marker: string, 
/**
 * The path of `pristine-shell.bash`.
 */
lineFile: string, 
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
variables: { [key in string]: string }, 
/**
 * The shell that is to run it, unless one must be started.
 */
shell: Shell | null, 
/**
 * Where the previous command left off, unless it ended the shell.
 */
previous: Previous | null, };

export type Consequence = "keepShell" | "useAnotherShell" | "killEverything";

export type EndedCall = { limits: Limits, 
/**
 * What happened to the shell before the call.
 */
change: Change | null, 
/**
 * What was printed between the previous command and this one.
 */
background: Output, output: Output, ranInSubshell: boolean, ending: Ending, };

export type Ending = { "kind": "finished", status: number, } | { "kind": "exited", status: number, } | { "kind": "killed", signal: string, } | { "kind": "timedOut" } | { "kind": "modeChanged" } | { "kind": "notRun" };

export type File = { path: string, bytes: number, };

export type Launch = { 
/**
 * The program and its arguments. The last must be a bash, to which more arguments are added.
 */
argv: Array<string>, 
/**
 * What it runs on.
 */
system: System, };

export type Limits = { timeoutMs: number, 
/**
 * How much the model reads of a command's output.
 */
commandCharacters: number, 
/**
 * How much it reads of what jobs printed between calls.
 */
backgroundCharacters: number, savedBytes: number, };

export type Listing = { processes: Array<Process>, 
/**
 * From an earlier answer. Their leaders have been killed since.
 */
knownSessions: Array<number>, };

export type Output = { start: string, end: string, 
/**
 * The length of the whole in UTF-8.
 */
bytes: number, file: File | null, };

export type Piece = { "kind": "output", text: string, } | { "kind": "began" } | { "kind": "finished", status: number, directory: string, wait: Wait, } | { "kind": "exited", status: number, wait: Wait, };

export type Plan = { 
/**
 * Starts the shell if it is new, and sets its directory and variables. The command runs only if the shell lives on.
 */
prepare: string, run: string, 
/**
 * For a command that did not begin, because bash could not parse it as one piece.
 */
runInSubshell: string, };

export type Policies = { old: Record<string, any>, new: Record<string, any>, };

export type Previous = { workingDirectory: string, 
/**
 * As bash spells it.
 */
shellDirectory: string, };

export type Process = { pid: number, parent: number, 
/**
 * The pid of its session's leader.
 */
session: number, 
/**
 * Whether the agent's id is in its arguments or its environment. macOS shows only the arguments of system programs.
 */
hasId: boolean, };

export type Programs = { 
/**
 * Parents come first, so that none sees a child end and goes on to its next command.
 */
pids: Array<number>, sessions: Array<number>, };

export type Shell = { 
/**
 * The names of the host's variables that its last command got.
 */
exported: Array<string>, ranPreviousCommand: boolean, };

export type ShellAnswer = { "plan": { Ok : Plan } | { Err : string } } | { "split": Split } | { "describe": { Ok : string } | { Err : string } } | { "notice": string } | { "card": Card | null } | { "compare": Consequence } | { "find": Programs };

export type ShellRequest = { "plan": Command } | { "split": Stream } | { "describe": EndedCall } | { "notice": Change } | { "card": string } | { "compare": Policies } | { "find": Listing };

export type Split = { pieces: Array<Piece>, 
/**
 * What may be the start of a report. It goes before the next text that is read.
 */
rest: string, };

export type Stream = { text: string, marker: string, };

export type System = "unix" | { "gitBash": { 
/**
 * Whether `cat` and the other basic programs are beside that bash, and not yet on `PATH`.
 */
needsOwnFolderOnPath: boolean, } } | "wsl";

export type Wait = { 
/**
 * Until nothing has come for this long.
 */
quietMs: number, 
/**
 * But no longer than this.
 */
longestMs: number, };
