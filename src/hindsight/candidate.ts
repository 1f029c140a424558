// The model that a rehearsal tries in place of those that serve.
import { hasCode, MeshflowError } from '../common/errors.js';
import { isUnrestricted, type Caller } from '../mesh/caller.js';
import { greet } from '../providers/check.js';
import { BUILT_IN, type Model, type Usage } from '../providers/model.js';
import { isSettled } from '../runs/record.js';
import { decisionsOf, disagreements } from './agreement.js';
import type { Family } from './family.js';
import type { Difference, Rehearsal } from './reports.js';
import type { Services } from './services.js';

/** How one mail went on the candidate. */
export interface Trial {
  costUsd: number;
  seconds: number;
  /** Present if a person has confirmed the mail: where the candidate, and those that serve, decide otherwise. */
  misses?: { candidate: Difference[]; today: number };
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

export async function missesOf(
  services: Services,
  original: Family,
  baseline: Family,
  tried: Family,
): Promise<Trial['misses']> {
  if (!isSettled(original[0])) return undefined;
  const [confirmed, today, candidate] = await Promise.all([
    decisionsOf(services, original),
    decisionsOf(services, baseline),
    decisionsOf(services, tried),
  ]);
  const subject = original[0].email ?? '';
  return {
    candidate: disagreements(subject, confirmed, candidate, today),
    today: disagreements(subject, confirmed, today, candidate).length,
  };
}

export function candidateReport(
  name: string,
  results: { runId: string; title: string; trial?: Trial }[],
): NonNullable<Rehearsal['model']> {
  const trials = results.flatMap(({ trial, ...run }) => (trial ? [{ ...run, ...trial }] : []));
  const confirmed = trials.flatMap(({ misses, ...run }) => (misses ? [{ ...run, ...misses }] : []));
  const missed = confirmed.filter(({ candidate }) => candidate.length > 0);
  const costUsd = trials.reduce((sum, trial) => sum + trial.costUsd, 0);
  return {
    ...{ name, costUsd, costPerMailUsd: costUsd / Math.max(1, trials.length) },
    secondsPerMail: trials.reduce((sum, trial) => sum + trial.seconds, 0) / Math.max(1, trials.length),
    confirmed: confirmed.length,
    agrees: confirmed.length - missed.length,
    agreesToday: confirmed.filter(({ today }) => today === 0).length,
    misses: missed.map(({ runId, title, candidate }) => ({ runId, title, differences: candidate })),
  };
}
