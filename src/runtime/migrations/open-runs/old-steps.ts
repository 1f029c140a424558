// The steps of a run as release 0.1.0 stored them.
import type { ApprovalRule, Scope } from '../../../agents/agent.js';
import type { JsonObject } from '../../../common/json.js';
import type { Powers } from '../../../execution/begin.js';
import { entryOfCall } from '../../../execution/calls/call-entry.js';
import type { Terms } from '../../../execution/calls/make-call.js';
import type { MeshNode } from '../../../mesh/node.js';
import type { ModelTier, ThreadMail, ToolCall, ToolOffer, Turn, Unusable } from '../../../providers/model.js';
import type { Ending } from '../../../runs/run-record.js';
import type { CallData } from '../../../runs/entry-data.js';
import type { Entry } from '../../../runs/entry-log.js';

export type OldStep<Data = unknown> = Omit<Entry<Data>, 'seq'>;

export interface OldSetup {
  system: string;
  tools: ToolOffer[];
  opening: string;
  briefing: { procedure?: MeshNode; facts: JsonObject; thread: ThreadMail[] };
  tier: ModelTier;
  maxTurns: number;
  scope: Scope;
  approve: ApprovalRule[];
}

export interface OldCall extends Pick<ToolCall, 'name' | 'input'> {
  key: string;
  /** Absent if the call was under way, or yet to be made. */
  result?: OldStep;
}

const UNKNOWN_OUTCOME = 'may or may not have taken effect';

export function powersIn({ tools, approve, scope, tier }: OldSetup): Powers {
  return { tools: tools.map(({ name }) => name), approve, scope, tier };
}

/** All that the turns asked for, in order. The built-in engine took turns too. */
export function callsOf(steps: OldStep[]): OldCall[] {
  const byKey = new Map(steps.map((step) => [step.key, step]));
  const turns = steps.filter(({ key }) => /^turn-\d+$/.test(key)) as OldStep<{ answer: Turn | Unusable }>[];
  return turns.flatMap(({ key: turn, data: { answer } }) =>
    (answer.outcome === 'calls' ? answer.calls : []).map(({ name, input }, index) => {
      const key = `${turn}/call-${index}`;
      return { key, name, input, result: byKey.get(key) };
    }),
  );
}

/** A call's step, or the mark before an outside call, in today's form. Any other step stays as it is. */
export function inTodaysForm(step: OldStep, all: OldStep[]): OldStep {
  const { key, shown } = step;
  if (key.endsWith('/started')) return { ...step, acts: true };
  if (!shown?.tool) return step;
  const handOver = (step.data as { ends?: Ending }).ends?.summary;
  const call = { name: shown.tool, input: shown.input };
  const { filesRead } = entryOfCall({ call, terms: {} as Terms }, { text: shown.text ?? '', isError: shown.isError });
  const data: CallData = { handOver, isUnknown: (shown.isError && handOver?.includes(UNKNOWN_OUTCOME)) || undefined };
  const acts = shown.childRun !== undefined || all.some((other) => other.key === `${key}/started`) || undefined;
  return { ...step, data, filesRead, acts, handsOver: handOver !== undefined || undefined };
}
