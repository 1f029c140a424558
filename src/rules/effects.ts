// All that the interpreter asks of the world, and what it answers in the end.
import type { JsonObject } from '../common/json.js';
import type { TypeNode } from '../mesh/node-type.js';
import type { MeshNode, NodeInput } from '../mesh/node.js';
import type { Prose, Reading, ReadingTask } from '../reading/index.js';
import type { Step } from './schema.js';

export interface Page {
  path: string;
  steps: Step[];
  /** With its inclusions. */
  prose: string;
}

export interface Occasion {
  facts: JsonObject;
  /** A reviewer's values. */
  pinned?: JsonObject;
  /** Whether prose may send it to a person, as it may a mail. */
  hasVeto: boolean;
  /** The sender's, if it is known. */
  language?: string;
  /** Names a record whose step gives it no name. */
  subject?: string;
  /** Tells the request from any other, and is the same whenever it is followed again. */
  seed: string;
  /** Set if the steps see more than the outsider for whom they run. */
  limits?: {
    /** The starting facts as a model is shown them, where that differs. */
    shown: JsonObject;
    /** The case's type, and the fields of it that are read from this party's mail. */
    type?: string;
    writes?: string[];
  };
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
  /** Runs a page on a copy of the facts, and gives those that it set. If it `isGuarded`, its reasons are not for the model. */
  runPage(key: string, path: string, words?: string): Promise<Outcome & { facts: JsonObject; isGuarded: boolean }>;
}

export interface AnswerTask {
  from: string;
  /** Of the page that asks. */
  prose: Prose[];
  /** Those that a model may be shown, without the mail. */
  facts: JsonObject;
  /** Those of them that no sender and no model has given. */
  ownFacts: JsonObject;
}

/** The answer, or why a person has to give it. */
export type AnswerOutcome = { text: string } | { reason: string };

/** A call of a tool that reaches other people. */
export interface Act {
  tool: string;
  input: JsonObject;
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
  caseTypes(): Promise<TypeNode[]>;
  read(key: string, task: Omit<ReadingTask, 'post' | 'among'>): Promise<Reading>;
  note(key: string, findings: Finding[]): Promise<void>;
  search(key: string, query: string, limit: number): Promise<{ nodes: MeshNode[]; hasMore: boolean }>;
  create(key: string, node: NodeInput<JsonObject>, origins: Origins): Promise<MeshNode>;
  update(key: string, path: string, fields: JsonObject, origins: Origins): Promise<MeshNode>;
  /** A condition has let these values through, so no model may put others in their place. */
  seal(path: string, fields: string[]): void;
  call(key: string, call: { tool: string; input: JsonObject; needsAnswer: boolean }): Promise<CallAnswer>;
  /** Reaches other people. It never ends the request, unless it fails. */
  act(key: string, act: Act): Promise<void>;
  agent(key: string, task: AgentTask): Promise<Outcome>;
  answer(key: string, task: AnswerTask): Promise<AnswerOutcome>;
}
