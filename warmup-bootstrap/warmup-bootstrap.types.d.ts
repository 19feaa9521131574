// Generated from the Rust types. To update it: UPDATE_TYPES=1 cargo test --workspace --lib --bins types

export type Answer = { "configure": Resolved<Settings> } | { "handle": Output };

export type Approved = { id: string, 
/**
 * The kind of its source.
 */
kind: string, 
/**
 * Whether it is one of the claimed messages, exactly as it was claimed.
 */
asClaimed: boolean, };

export type Chunk = { kind: string, 
/**
 * The block that it belongs to.
 */
index?: number, 
/**
 * The block's type, on a chunk that starts or ends one.
 */
blockType?: string, text?: string, 
/**
 * The kind of the reason, on the last chunk.
 */
finish?: string, };

export type Effect = { "do": "requeue", messages: Array<Version>, } | { "do": "requeueClaimed", except: Array<string>, } | { "do": "dequeue", ids: Array<string>, } | { "do": "commit", messages: Array<Version>, after: string, } | { "do": "append", kind: string, data: JsonValue, } | { "do": "appendMessage", kind: string, data: JsonValue, } | { "do": "replace", id: string, kind: string, data: JsonValue, } | { "do": "note", message: Message, text: string, } | { "do": "warn", text: string, } | { "do": "release", forGood: boolean, };

export type Entry = { "is": "splice", queue: Queue, start: number, removed: number, canceled: boolean, inserted: Array<Sent>, } | { "is": "turnStart", turn: number, } | { "is": "turnEnd", reason: string, errorCode: string | null, } | { "is": "stepStart", step: number, } | { "is": "stepEnd", } | { "is": "message", message: Sent, replaces: boolean, } | { "is": "request", } | { "is": "reply", provider: string, texts: Array<string>, } | { "is": "goalChanged", } | { "is": "forked", };

export type Event = { "is": "opened", log: Array<Entry> | null, } | { "is": "claimed", log: Array<Entry> | null, } | { "is": "step", } | { "is": "approved", claimed: Array<string>, answer: Array<Approved>, route: Route, } | { "is": "queueRefused", cause: string, } | { "is": "request", request: Outgoing, route: Route, recordings: Array<string>, waits: number, } | { "is": "forwarded", request: Outgoing, } | { "is": "replied", chunks: Array<Chunk>, fromRecording: boolean, } | { "is": "timedOut", } | { "is": "failed", cause: string, } | { "is": "requestFailed", failure: Failure, } | { "is": "retryAnswered", retry: boolean, timedOut: boolean, cause: string, } | { "is": "stepAfterWarmup", log: Array<Entry>, } | { "is": "turnEnding", reason: string, log: Array<Entry>, };

export type Failure = { message: string, code?: string, status?: number, };

export type Held = { turn: number, 
/**
 * Its messages in order, without a goal round.
 */
messages: Array<string>, 
/**
 * Those that are input, and not what a plugin added to it.
 */
input: Array<string>, 
/**
 * Those that are the user's own words.
 */
prompts: Array<string>, hasGoalRound: boolean, 
/**
 * What we put in the inbox: the marker and the copies.
 */
queued: Array<string>, 
/**
 * Whether an earlier try that sent no request left messages in the history.
 */
hasHistory: boolean, notedImpurities: boolean, tries: Tries, };

export type Hook = { "do": "askPlugins", exactRoute: boolean, } | { "do": "warmUp", system: string, message: Message, marker: Message, copies: Array<Version>, timeoutMs: number, } | { "do": "enterHeld" } | { "do": "askPluginsAgain", messages: Array<Version>, } | { "do": "declareTools" } | { "do": "endTurn" } | { "do": "send", instead: PureRequest | null, record: string | null, } | { "do": "replay", key: string, } | { "do": "deliver", selection: Selection, reusable: boolean, } | { "do": "reportFailure" } | { "do": "askForRetry", withPolicy: boolean, } | { "do": "retry" };

export type Input = { settings: Settings, session: Session, state: State, event: Event, };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

export type Message = { id: string, role: string, content: JsonValue, source: JsonValue, };

export type Outgoing = { 
/**
 * With the system prompt as a message, wherever the host keeps it.
 */
messages: Array<OutgoingMessage>, tools: Array<string>, };

export type OutgoingMessage = { role: string, 
/**
 * Who added it.
 */
from: string, 
/**
 * The text of each block. A block that is not text has none.
 */
blocks: Array<string | null>, };

export type Output = { state: State, plan: Plan, onTrap: { [key in string]: TrapPlan } | null, };

export type Plan = { effects: Array<Effect>, hook: Hook | null, };

export type PureRequest = { system: string, message: Message, };

export type Queue = "next-step" | "next-turn";

export type Refusal = { model: string, cause: string, };

export type Request = { "configure": unknown } | { "handle": Input };

export type Resolved<T> = { 
/**
 * The settings to run with.
 */
settings: T, 
/**
 * One sentence per fault, naming the key and what is allowed.
 */
warnings: Array<string>, };

export type Route = { provider?: string, model?: string, reasoningEffort?: string, maxTokens?: number, };

export type Selection = { 
/**
 * Positions in the list of chunks.
 */
chunks: Array<number>, 
/**
 * Positions in the list of blocks. The provider's data for each, such as a signature, stays with it.
 */
blocks: Array<number>, };

export type Sent = { id: string, kind: string, plugin?: string, summary?: string, };

export type Session = { 
/**
 * The version of its log format.
 */
format: number, isChild: boolean, 
/**
 * Unique to this run of the machine. The ids of our messages begin with it.
 */
runId: string, };

export type Settings = { subagents: boolean, message: string, models: Array<string>, reuse: boolean, timeoutMs: number, };

export type State = "resting" | { "deciding": { turn: number, hasHistory: boolean, } } | { "warming": Held } | { "warmed": { held: Held, answered: boolean, } } | { "answering": { held: Held | null, 
/**
 * Whether the host has yet to send a request with tools.
 */
needsTools: boolean, } };

export type TrapPlan = { plan: Plan, 
/**
 * The plans that apply afterwards. With none, the next event ends the run.
 */
afterwards: { [key in string]: TrapPlan } | null, };

export type Tries = { failures: number, 
/**
 * The provider and model of the latest request that passed us.
 */
model: string, 
/**
 * The failures that would come again.
 */
refusals: Array<Refusal>, };

export type Version = { from: string, id: string, };
