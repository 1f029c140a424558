// All that the interpreter asks of the world, and what it answers in the end.
import type { JsonObject } from '../common/json.js';
import type { TypeNode } from '../mesh/node-type.js';
import type { MeshNode, NodeInput } from '../mesh/node.js';
import type { Reading, ReadingTask } from '../reading/index.js';
import type { Step } from './schema.js';

export interface Page {
  path: string;
  steps: Step[];
  /** With its inclusions. */
  prose: string;
}

/** Where a fact or a field has its value from. */
export interface Origin {
  kind: 'mail' | 'worked-out' | 'judged' | 'rule' | 'agent' | 'person';
  words?: string;
  file?: string;
  page?: string;
  /** The fact to change in order to change the value. */
  fact?: string;
}

/** By name, with dots for a member of an object. */
export type Origins = Record<string, Origin>;

/** What a step has taken from a reading. */
export type Finding =
  | { kind: 'value'; name: string; title: string; schema: JsonObject; value?: unknown; origin?: Origin }
  | { kind: 'judgement'; name: string; ask: string; choices?: string[]; value?: boolean | string; origin: Origin };

export interface Reply {
  /** That of the step which worded it. */
  key: string;
  text: string;
  /** What a template put in. Present only if the text may be translated. */
  values?: string[];
}

export interface HandOver {
  reason: string;
  urgent?: boolean;
  /** That of the step which handed over. */
  key: string;
}

/** How a request has ended. All of it may be empty, if its steps just ran out. */
export interface Outcome {
  replies: Reply[];
  handOver?: HandOver;
  /** An agent's last words, which are for the staff. */
  remark?: string;
}

export interface AgentTask {
  /** Absent for a page that has no steps, whose prose is the task. */
  task?: string;
  agent?: string;
  page: Page;
  facts: JsonObject;
  /** Its answer becomes a fact, so it has nothing to say to the sender. */
  givesFact: boolean;
  /** Runs a page on a copy of the facts, and gives those that it set. */
  runPage(key: string, path: string, words?: string): Promise<Outcome & { facts: JsonObject }>;
}

export interface CallAnswer {
  answer?: unknown;
  /** What the call has to say to the sender. */
  reply?: string;
  /** The call hands over, for this reason. */
  handOver?: string;
}

/**
 * A `key` is the same whenever a request is followed again, and no two effects share one. An effect that is refused
 * throws a `MeshflowError`, and the request is handed over. Anything else that is thrown passes through.
 */
export interface Effects {
  page(key: string, path: string): Promise<Page | undefined>;
  type(name: string): Promise<TypeNode | undefined>;
  read(key: string, task: Omit<ReadingTask, 'post' | 'among'>): Promise<Reading>;
  note(key: string, findings: Finding[]): Promise<void>;
  search(key: string, query: string, limit: number): Promise<{ nodes: MeshNode[]; hasMore: boolean }>;
  create(key: string, node: NodeInput<JsonObject>, origins: Origins): Promise<MeshNode>;
  update(key: string, path: string, fields: JsonObject, origins: Origins): Promise<MeshNode>;
  /** A condition has let these values through, so no model may put others in their place. */
  seal(path: string, fields: string[]): void;
  call(key: string, call: { tool: string; input: JsonObject; needsAnswer: boolean }): Promise<CallAnswer>;
  agent(key: string, task: AgentTask): Promise<Outcome>;
}
