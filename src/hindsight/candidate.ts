// The model that a rehearsal tries in place of those that serve.
import { hasCode, MeshflowError } from '../common/errors.js';
import { isUnrestricted, type Caller } from '../mesh/caller.js';
import { greet } from '../providers/check.js';
import { BUILT_IN, type Model, type Usage } from '../providers/model.js';
import type { Rehearsal } from './reports.js';
import type { Services } from './services.js';

/** How one mail went on the candidate. */
export interface Effort {
  costUsd: number;
  seconds: number;
}

/** Admin may try any provider whose settings are there, and others only one that is sent mail already. */
export function candidateNamed({ providers }: Services, caller: Caller, name: string): Model | undefined {
  if (name === BUILT_IN) return undefined;
  return isUnrestricted(caller) ? providers.open(name) : providers.pick(name);
}

/** A wrong key or address would otherwise fail every run, or keep them all waiting. */
export async function requireAnswer(model: Model): Promise<void> {
  await greet(model).catch((error: unknown) => {
    if (hasCode(error, 'misconfigured', 'unavailable'))
      throw new MeshflowError('invalid_input', `${model.name} cannot be rehearsed. ${error.message}`);
  });
}

/** The tokens that the runs took at the time, at its prices. */
export function likelyCostOn(model: Model | undefined, used: Usage): number {
  const quote = model?.quote({ tier: 'standard', system: '', tools: [], messages: [] });
  if (!quote) return 0;
  const input = ((used.inputTokens + used.cacheReadTokens) * quote.inputCostUsd) / quote.inputTokens;
  return input + used.outputTokens * quote.costPerOutputTokenUsd;
}

export function candidateReport(
  name: string,
  results: { effort?: Effort }[],
  { tried, right, rightToday, wrong }: Rehearsal['examples'],
): NonNullable<Rehearsal['model']> {
  const efforts = results.flatMap(({ effort }) => effort ?? []);
  const costUsd = efforts.reduce((sum, effort) => sum + effort.costUsd, 0);
  return {
    ...{ name, costUsd, costPerMailUsd: costUsd / Math.max(1, efforts.length) },
    secondsPerMail: efforts.reduce((sum, effort) => sum + effort.seconds, 0) / Math.max(1, efforts.length),
    confirmed: tried,
    agrees: right,
    agreesToday: rightToday,
    misses: wrong.map(({ mustHold, ...miss }) => miss),
  };
}
