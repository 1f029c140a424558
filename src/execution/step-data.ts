import type { ApprovalRule, Scope } from '../agents/agent.js';
import type { Briefing, ModelTier, PurposeChoice, ToolOffer, Turn, Unusable } from '../providers/model.js';
import type { Ending } from '../runs/record.js';
import type { StoredStep } from '../runs/step-log.js';
import type { ToolResult } from '../tools/tool.js';

/** What stays the same for a whole conversation, since a model's signed thinking is bound to it. */
export interface Setup {
  system: string;
  tools: ToolOffer[];
  opening: string;
  briefing: Briefing;
  tier: ModelTier;
  maxTurns: number;
  scope: Scope;
  approve: ApprovalRule[];
}

export interface Answered<Answer> {
  answer: Answer | Unusable;
  /** Of the request, by which a rehearsal knows that it would ask the same. */
  fingerprint?: string;
}

export type PurposeData = Answered<PurposeChoice> & { instructions?: string };

export interface TurnData extends Answered<Turn> {
  /** How much of the inbox the agent had been told, this turn included. */
  heard: number;
  /** The user text that came just before this turn. */
  prompt?: string;
}

export type CompactionData = Answered<Turn> & { heard: number };

export interface CallData extends Pick<ToolResult, 'reply' | 'isPartial'> {
  ends?: Ending;
}

export const SETUP_KEY = 'setup';
export const purposeKey = (attempt: number): string => `purpose-${attempt}`;
export const turnKey = (turn: number): string => `turn-${turn}`;
export const compactionKey = (turn: number): string => `compaction-${turn}`;
export const callKey = (turn: number, call: number): string => `turn-${turn}/call-${call}`;

/** Some steps of one run, by key. */
export class Transcript {
  private readonly byKey: Map<string, StoredStep>;

  constructor(steps: StoredStep[]) {
    this.byKey = new Map(steps.map((step) => [step.key, step]));
  }

  get<Data>(key: string): StoredStep<Data> | undefined {
    return this.byKey.get(key) as StoredStep<Data> | undefined;
  }

  get setup(): Setup {
    const step = this.get<Setup>(SETUP_KEY);
    if (!step) throw new Error('The run has no stored instructions.');
    return step.data;
  }

  turn(turn: number): StoredStep<TurnData> | undefined {
    return this.get(turnKey(turn));
  }

  call(turn: number, call: number): StoredStep<CallData> | undefined {
    return this.get(callKey(turn, call));
  }

  compaction(turn: number): StoredStep<CompactionData> | undefined {
    return this.get(compactionKey(turn));
  }

  get steps(): StoredStep[] {
    return [...this.byKey.values()];
  }

  add(step: StoredStep): void {
    this.byKey.set(step.key, step);
  }
}
