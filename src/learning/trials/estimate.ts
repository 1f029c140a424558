import { likelyCostOn } from '../../hindsight/candidate.js';
import { purposesOf } from '../../mail/purposes.js';
import { SYSTEM } from '../../mesh/caller.js';
import { partitionOf, pathKey } from '../../mesh/paths.js';
import { NO_USAGE } from '../../providers/model.js';
import { LIVE, NEWEST_FIRST } from '../../runs/run-record.js';
import type { TrialParts, TrialRecord } from './records.js';

const PAST_RUNS = { most: 200, least: 5 };
/** A mail is sorted and then read, each with a prompt of its own. */
const PER_MAIL = { calls: 2, promptTokens: 1_200, outputTokens: 400, characters: 1_500 };
const CHARACTERS_PER_TOKEN = 3.5;

/** By what the space's mail has cost on this model or, failing that, by the length of the mail and of the purposes. */
export async function estimate(parts: TrialParts, trial: TrialRecord, count: number): Promise<number | undefined> {
  const { providers, runs, mails, store } = parts;
  const [model] = providers.serving?.chainFor({ tier: 'standard' }) ?? [];
  if (!model) return undefined;
  const space = partitionOf(trial.mailbox);
  const options = { sort: NEWEST_FIRST, limit: PAST_RUNS.most, projection: { usage: 1, engine: 1 } };
  const past = await runs.find({ space: pathKey(space), kind: 'mail', ...LIVE }, options).toArray();
  const costs = past.filter(({ engine }) => engine === model.name).map(({ usage }) => usage.costUsd);
  if (costs.length >= PAST_RUNS.least) return (count * costs.reduce((sum, cost) => sum + cost)) / costs.length;

  const mean = [{ $match: { trial: trial._id } }, { $group: { _id: null, characters: { $avg: '$characters' } } }];
  const { characters } = (await mails.aggregate<{ characters: number }>(mean).next()) ?? PER_MAIL;
  const purposes = JSON.stringify((await purposesOf(store.as(SYSTEM), space)).map(({ content }) => content));
  const inputTokens =
    PER_MAIL.calls * PER_MAIL.promptTokens + (PER_MAIL.calls * characters + purposes.length) / CHARACTERS_PER_TOKEN;
  return count * likelyCostOn(model, { ...NO_USAGE, inputTokens, outputTokens: PER_MAIL.outputTokens });
}
