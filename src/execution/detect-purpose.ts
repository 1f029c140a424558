import { searchAll } from '../mesh/unified/search-all.js';
import type { PurposeContent } from '../mail/node-types.js';
import { readThread } from '../mail/index.js';
import { SYSTEM } from '../mesh/caller.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import type { PurposeChoice, PurposeRequest, ThreadMail } from '../providers/model.js';
import { NEWEST_FIRST, type Ending, type RunRecord } from '../runs/record.js';
import { BEFORE_TURNS, type StoredStep } from '../runs/step-log.js';
import { inheritDoubt } from './doubt.js';
import { askAndStore, settled } from './paid-call.js';
import type { Services } from './services.js';
import { amend, end, openSession } from './session.js';
import { purposeKey, type PurposeData } from './step-data.js';
import { describeUnread, filesOf } from './unread-files.js';
import { endingFor } from './unusable.js';
import { GO_ON, type Progress } from './wire.js';

const MAX_PURPOSES = 1_000;

export async function detectPurpose(services: Services, run: RunRecord, signal?: AbortSignal): Promise<Progress> {
  let { answer } = (await choose(services, run, 1, signal)).data;
  if (answer.outcome === 'unusable' && answer.again) ({ answer } = (await choose(services, run, 2, signal)).data);
  if (answer.outcome === 'unusable') return end(services, run, endingFor(answer));
  if (!answer.purpose) return end(services, run, await endingWithoutPurpose(services, run, answer.reason));
  await amend(services, run, { purpose: answer.purpose });
  return GO_ON;
}

async function endingWithoutPurpose({ store }: Services, run: RunRecord, why: string): Promise<Ending> {
  if (run.bulk) {
    const setAside = `It is ${run.bulk}, and no purpose matches it.`;
    return { status: 'done', summary: `Set aside. ${setAside}`, setAside };
  }
  const email = await store.as(SYSTEM).get<ThreadMail>(run.email ?? '');
  const unreadable = filesOf(email?.content).filter((file) => file.unreadable);
  const cause = unreadable.length > 0 ? describeUnread(unreadable) : why;
  return { status: 'escalated', summary: `No purpose matches this message. ${cause}`.trim() };
}

async function choose(
  services: Services,
  run: RunRecord,
  attempt: number,
  signal?: AbortSignal,
): Promise<StoredStep<PurposeData>> {
  const key = purposeKey(attempt);
  const stored = await services.steps.get<PurposeData>(run, key);
  if (stored) return settled(services, run, stored);

  const { mesh, read } = openSession(services.store, run, { isBrief: true });
  const [purposes, thread] = await Promise.all([purposesOf(mesh, run.space), readThread(mesh, run.email ?? '')]);
  const earlier = thread.length > 1 ? await earlierRuns(services, run) : [];
  await inheritDoubt(services, run, earlier);
  const request: PurposeRequest = {
    kind: 'purpose',
    purposes: purposes.map(({ id, content }) => ({
      id,
      description: content?.description ?? '',
      examples: content?.examples ?? [],
    })),
    thread,
    earlier: outcomeOf(earlier),
  };
  return askAndStore<PurposeChoice, PurposeData>(services, run, {
    key,
    turn: BEFORE_TURNS,
    request,
    signal,
    ask: (model, options) => model.choosePurpose(request, options),
    toStep({ answer, fingerprint }) {
      const chosen = answer.outcome === 'chosen' ? purposes.find(({ id }) => id === answer.purpose) : undefined;
      return {
        shown: { kind: 'purpose', label: `Purpose: ${chosen?.id ?? 'none'}`, text: answer.reason },
        data: { answer, fingerprint, instructions: chosen?.content?.instructions },
        read,
      };
    },
  });
}

async function purposesOf(mesh: Mesh, space: string): Promise<MeshNode<PurposeContent>[]> {
  const query = `path:"${space}" scope:descendants nodeType:Purpose|NodeType/Purpose`;
  return (await searchAll(mesh, query, { max: MAX_PURPOSES })).nodes as MeshNode<PurposeContent>[];
}

function earlierRuns({ runs }: Services, run: RunRecord): Promise<RunRecord[]> {
  const before = { thread: run.thread, kind: 'mail' as const, order: { $lt: run.original?.order ?? run.order } };
  return runs.find({ ...before, rehearsal: { $exists: false } }, { sort: NEWEST_FIRST, limit: 50 }).toArray();
}

function outcomeOf(earlier: RunRecord[]): PurposeRequest['earlier'] {
  if (earlier.length === 0) return undefined;
  return {
    purpose: earlier.find(({ purpose }) => purpose)?.purpose,
    wroteRecords: earlier.some(({ wrote, undone }) => wrote.length > 0 && !undone),
  };
}
