// Which case a mail belongs to.
import { MeshflowError } from '../common/errors.js';
import { stableId } from '../common/hash.js';
import type { Placement } from '../mail/inbound/placement.js';
import type { Received } from '../mail/inbound/run-request.js';
import type { Dispatch } from '../mail/records.js';
import { senderKeyOf } from '../mail/records.js';
import { type Caller, SYSTEM } from '../mesh/caller.js';
import { idOf, partitionOf, pathKey } from '../mesh/paths.js';
import { isOpen, type RunRecord } from '../runs/run-record.js';
import { requireSteering } from '../runs/steering.js';
import * as to from '../runs/transitions.js';
import { type Case, caseAt, linkThread, numberOf, partiesOf, type Party, requireCase, requireRole } from './case.js';
import { citedIn } from './cited.js';
import type { CaseParts } from './parts.js';
import type { Wait } from './records.js';
import { answer, endWaits, openWaitFor } from './waits.js';

const MAX_CASES = 20;

interface Candidate {
  found: Case;
  parties: Party[];
  /** That which the mail would answer. */
  wait?: Wait;
}

export async function placeMail(parts: CaseParts, received: Received, bounced?: Dispatch): Promise<Placement> {
  const { mailbox, arrival, sender, message, found } = received;
  const mesh = parts.store.as(SYSTEM, { isBrief: true });
  const types = await mesh.caseTypes();
  if (types.length === 0) return {};
  if (bounced) return afterBounce(parts, bounced);
  if (found.machineAnswer) return {};

  const threads = [arrival.thread, arrival.relatedThread].filter((thread) => thread !== undefined);
  const [linked, cited] = await Promise.all([
    linkedTo(
      parts,
      threads.filter((thread) => idOf(thread) !== arrival._id),
    ),
    citedIn(mesh, partitionOf(mailbox.path), `${message.subject ?? ''}\n${message.body}`, types),
  ]);
  const candidates = await candidatesAmong(parts, [...linked, ...cited], sender);
  const own = candidates.filter(({ parties }) => parties.length > 0);
  if (own.length === 0) return { outsiderTo: candidates[0]?.found.node.path };
  const [only, ...others] = own;
  if (only && others.length === 0) return binding(parts, only, { id: arrival._id, thread: arrival.thread, sender });
  // An owner's mail finds their records by itself, unless something waits for it.
  if (own.every(({ wait, parties }) => !wait && parties[0]?.isOwner)) return {};
  const numbers = own.map((candidate) => numberOf(candidate.found)).join(', ');
  const summary = `The message is about several cases (${numbers}), and was given to none. They go on waiting.`;
  return { outcome: { status: 'escalated', summary } };
}

/** For a mail that came before the run which made its thread's case had done so. */
export async function placeLate(parts: CaseParts, run: RunRecord): Promise<void> {
  const { thread = '', sender = '' } = run;
  const [only, ...others] = await candidatesAmong(parts, await linkedTo(parts, [thread]), sender);
  if (only && only.parties.length > 0 && others.length === 0) await bind(parts, run, only);
}

/** Lets the sender of a run's mail speak for a role of the case, and handles the mail as that party's. */
export async function admit(parts: CaseParts, caller: Caller, runId: string, roleName: string): Promise<void> {
  const viewer = parts.viewerFor(caller);
  const run = await parts.queries.record(viewer, runId);
  await requireSteering(viewer, run);
  const { outsiderTo, sender } = run;
  if (!outsiderTo || !sender || isOpen(run)) {
    throw new MeshflowError(
      'conflict',
      `Run ${runId} is not that of an outsider to a case, or has been admitted already.`,
    );
  }
  const mesh = parts.store.as(caller);
  const found = await requireCase(mesh, outsiderTo);
  if (!(await mesh.can('Update', outsiderTo)))
    throw new MeshflowError('forbidden', `Admitting needs the Editor role on ${outsiderTo}.`);
  const guest = {
    caseKey: pathKey(outsiderTo),
    senderKey: senderKeyOf(sender),
    role: requireRole(found, roleName).name,
  };
  await parts.guests.updateOne({ _id: stableId(guest.caseKey, guest.senderKey) }, { $set: guest }, { upsert: true });
  const [candidate] = await candidatesAmong(parts, [outsiderTo], sender);
  if (candidate) await bind(parts, run, candidate);
  await parts.steering.retry(viewer, run);
}

async function bind(parts: CaseParts, run: RunRecord, candidate: Candidate): Promise<void> {
  const { cause, claim } = binding(parts, candidate, {
    id: run._id,
    thread: run.thread ?? '',
    sender: run.sender ?? '',
  });
  const isBound = await parts.db.client.withSession((session) =>
    session.withTransaction(
      async () => (await claim(session)) && to.apply(parts.runs, run, to.joinCase(cause), session),
    ),
  );
  if (!isBound && candidate.wait) await bind(parts, run, { ...candidate, wait: undefined });
}

function binding(
  parts: CaseParts,
  { found, parties, wait }: Candidate,
  { id, thread, sender }: { id: string; thread: string; sender: string },
): Required<Pick<Placement, 'cause' | 'claim'>> {
  const { path } = found.node;
  return {
    cause: {
      case: path,
      party: wait?.from ?? parties[0]?.role?.name,
      page: wait?.then,
      purposes: wait?.then ? wait.mandator.purposes : undefined,
    },
    async claim(session) {
      if (wait && !(await answer(parts, wait, id, session))) return false;
      await linkThread(parts, { path, thread, address: sender }, session);
      return true;
    },
  };
}

function linkedTo({ links }: CaseParts, threads: string[]): Promise<string[]> {
  return threads.length > 0 ? links.distinct('caseKey', { thread: { $in: threads.map(idOf) } }) : Promise.resolve([]);
}

async function candidatesAmong(parts: CaseParts, paths: string[], sender: string): Promise<Candidate[]> {
  const mesh = parts.store.as(SYSTEM, { isBrief: true });
  const candidates = [...new Set(paths.map(pathKey))].slice(0, MAX_CASES).map(async (path) => {
    const found = await caseAt(mesh, path);
    if (!found) return [];
    const parties = await partiesOf(parts, found, sender);
    return [
      {
        found,
        parties,
        wait: await openWaitFor(
          parts,
          found,
          parties.flatMap(({ role }) => role?.name ?? []),
        ),
      },
    ];
  });
  return (await Promise.all(candidates)).flat();
}

/** The bounce's own run tells a person. */
async function afterBounce(parts: CaseParts, { path, runId }: Dispatch): Promise<Placement> {
  const [caseKey] = await parts.waits.distinct('caseKey', { runId: runId ?? '', mails: idOf(path) });
  if (caseKey === undefined) return {};
  await endWaits(parts, { runId, mails: idOf(path) }, 'Its mail came back undelivered.');
  return { case: (await parts.store.as(SYSTEM).get(caseKey))?.path };
}
