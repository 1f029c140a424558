import type { JsonObject } from '../common/json.js';

export const TIERS = ['light', 'standard', 'heavy'] as const;
export type ModelTier = (typeof TIERS)[number];

/** The engine that reads mail when no model does. */
export const BUILT_IN = 'builtin';

export interface Usage {
  /** All input that was not read from the cache. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  costUsd: number;
}

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, costUsd: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
    costUsd: a.costUsd + b.costUsd,
  };
}

export function tokensOf(usage: Usage): number {
  return usage.inputTokens + usage.cacheReadTokens + usage.outputTokens;
}

export interface ToolOffer {
  name: string;
  description: string;
  inputSchema: JsonObject;
}

export interface ToolCall {
  id: string;
  name: string;
  input: unknown;
}

export interface CallResult {
  callId: string;
  text: string;
  isError: boolean;
}

/** A file for the model to look at. An engine leaves out, and says so, what it cannot take. */
export interface Attachment {
  name: string;
  mediaType: string;
  size: number;
  read(): Promise<Uint8Array>;
}

export type Message =
  | { role: 'user'; results?: CallResult[]; text?: string; attachments?: Attachment[] }
  | { role: 'assistant'; text: string; calls: ToolCall[]; native?: unknown };

/** One message of a mail thread: the content of an `Email` node, plus its path. */
export interface ThreadMail extends JsonObject {
  path: string;
  direction: 'Inbound' | 'Outbound';
  from?: string;
  subject?: string;
  body?: string;
  /** ISO 8601 with the sender's own offset, from which relative dates count. */
  date?: string;
  attachments?: { name: string; mediaType: string; size: number; path: string }[];
}

export interface TurnRequest {
  tier: ModelTier;
  /** The name of a model that the user picked; it beats the tier. */
  modelId?: string;
  system: string;
  tools: ToolOffer[];
  messages: Message[];
  /** The JSON Schema that the text of the answer must follow. */
  format?: JsonObject;
}

/** Any answer was paid for, usable or not. */
interface Paid {
  engine: string;
  usage: Usage;
}

/** An answer that must stay out of the conversation. `again` says whether asking once more can help. */
export interface Unusable extends Paid {
  outcome: 'unusable';
  cause: 'cut_off' | 'context_full' | 'refusal' | 'empty' | 'malformed' | 'unknown';
  reason: string;
  again: boolean;
}

export interface Turn extends Paid {
  /** `paused`: ask again with this turn appended and no new user message. */
  outcome: 'calls' | 'finished' | 'paused';
  text: string;
  calls: ToolCall[];
  /** The engine's own form of the turn, to be handed back untouched. */
  native?: unknown;
  /** The places, among the files of the opening message, of those that the model was shown in full. */
  filesSeen?: number[];
}

/** What a request can cost at most, known before it is sent. */
export interface Quote {
  inputTokens: number;
  inputCostUsd: number;
  outputTokens: number;
  costPerOutputTokenUsd: number;
}

export interface AskOptions {
  /** At most the quote's `outputTokens`. */
  maxOutputTokens: number;
  signal?: AbortSignal;
  /** How long the service may take to begin its answer. */
  patienceMs?: number;
  onText?(delta: string): void;
  /** Told what a call may have been billed, if it fails or is aborted once it has begun. */
  onBroken?(billed: Usage): void;
}

export interface Model {
  /** `provider/model`, or the bare id of one of Anthropic's. */
  name: string;
  /** Where its requests go, in words. */
  host: string;
  quote(request: TurnRequest): Quote;
  /** Failures are `MeshflowError`s: `unavailable` and `rate_limited` pass, and the others do not. */
  respond(request: TurnRequest, options: AskOptions): Promise<Turn | Unusable>;
  /** What its user should know: what it lacks, as far as is known by now, and how its cost is counted. */
  notes(): string[];
}

/** The models that serve a run. */
export interface Models {
  /** The one to ask, and then its fallbacks. */
  chainFor(choice: Pick<TurnRequest, 'tier' | 'modelId'>): [Model, ...Model[]];
}

/** What runs and health checks name as their engine. */
export function engineOf(models: Models | undefined, tier: ModelTier = 'standard', modelId?: string): string {
  return models?.chainFor({ tier, modelId })[0].name ?? BUILT_IN;
}

/** Differs once any tier is served by another model. */
export function enginesOf(models: Models | undefined): string {
  const names = TIERS.map((tier) => engineOf(models, tier));
  return names.every((name) => name === names[0]) ? engineOf(models) : names.join(', ');
}

export function filesOf(messages: Message[]): Attachment[] {
  return messages.flatMap((message) => (message.role === 'user' ? (message.attachments ?? []) : []));
}

export function filesSeenIn(turn: Turn, messages: Message[]): Attachment[] {
  return filesOf(messages.slice(0, 1)).filter((_file, place) => turn.filesSeen?.includes(place));
}
