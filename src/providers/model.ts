import type { JsonObject } from '../common/json.js';

export type ModelTier = 'light' | 'standard' | 'heavy';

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
  /** A model id that the user picked; it beats the tier. */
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
  onText?(delta: string): void;
  /** Told what a call may have been billed, if it fails or is aborted once it has begun. */
  onBroken?(billed: Usage): void;
}

/** Failures are `MeshflowError`s: `unavailable` and `rate_limited` pass, and the others do not. */
export interface Model {
  /** The id of the model that serves the tier. */
  engine(tier: ModelTier): string;
  quote(request: TurnRequest): Quote;
  respond(request: TurnRequest, options: AskOptions): Promise<Turn | Unusable>;
  /** Those of the opening message's files that the model was shown. Absent for an engine that looks at none. */
  filesSeen?(conversation: Message[]): Promise<Attachment[]>;
}

/** What runs and health checks name as their engine. */
export function engineOf(model: Model | undefined, tier: ModelTier = 'standard'): string {
  return model?.engine(tier) ?? 'builtin';
}
