// What a rehearsal takes from the record of the run that it repeats.
import { isDeepStrictEqual } from 'node:util';
import { sha256 } from '../common/hash.js';
import type { PurposeRequest, ToolCall, ToolOffer, TurnRequest } from '../providers/model.js';
import type { RunRecord } from '../runs/record.js';
import type { StoredStep } from '../runs/step-log.js';
import type { Services } from './services.js';
import { SETUP_KEY, type Answered, type CallData, type Setup } from './step-data.js';

/** Times of writing and the ids of runs and replies differ between any two runs, and decide nothing. */
const NOISE = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z|\b[0-9a-f]{24}\b/g;
const NOT_SENT = new Set(['native', 'briefing']);

/** The request differs from the one that was recorded. */
export class NotOnRecord extends Error {}

export function fingerprintOf(request: TurnRequest | PurposeRequest): string {
  return sha256(
    JSON.stringify(request, (key, value: unknown) => (NOT_SENT.has(key) ? undefined : value)).replace(NOISE, ''),
  );
}

export async function recordedAnswer<Answer>(
  { transcripts }: Services,
  run: RunRecord,
  key: string,
  fingerprint: string,
): Promise<Answered<Answer>['answer'] | undefined> {
  const recorded = (await transcripts.recording(run)).get<Answered<Answer>>(key);
  return recorded?.data.fingerprint === fingerprint ? recorded.data.answer : undefined;
}

export async function recordedOffers({ transcripts }: Services, run: RunRecord): Promise<ToolOffer[]> {
  return (await transcripts.recording(run)).get<Setup>(SETUP_KEY)?.data.tools ?? [];
}

/** The messages that have arrived by a turn. A rehearsal has them all from the start, and hears each when the original did. */
export async function inboxBy({ transcripts }: Services, run: RunRecord, turn: number): Promise<RunRecord['inbox']> {
  return run.inbox.slice(0, (await transcripts.recording(run)).turn(turn)?.data.heard);
}

/** The same call in the original run: the one in the same place, or else the first. */
export async function recordedCall(
  { transcripts }: Services,
  run: RunRecord,
  key: string,
  call: ToolCall,
): Promise<StoredStep<CallData> | undefined> {
  const same = (await transcripts.recording(run)).steps.filter(
    ({ shown }) => shown?.tool === call.name && isDeepStrictEqual(shown.input, call.input),
  );
  return (same.find((step) => step.key === key) ?? same[0]) as StoredStep<CallData> | undefined;
}
