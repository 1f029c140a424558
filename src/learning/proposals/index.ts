import type { Db, Filter } from 'mongodb';
import { MeshflowError } from '../../common/errors.js';
import type { Why } from '../../hindsight/reports.js';
import { isRule } from '../../hindsight/rules.js';
import type { Caller } from '../../mesh/caller.js';
import type { Change } from '../../mesh/mesh.js';
import type { NodeRef } from '../../mesh/node.js';
import { pathKey } from '../../mesh/paths.js';
import type { Tool } from '../../tools/tool.js';
import { accept, decidedBy, decline, mayDecide } from './decide.js';
import { KnownMails } from './known-mails.js';
import type { ProposalParts } from './parts.js';
import {
  anotherTurn,
  countOf,
  openProposalRecords,
  UNDECIDED,
  type ProposalRecord,
  type ProposalRecords,
} from './records.js';
import { afresh } from './rehearse.js';
import type { Decline, Proposal, ProposalList, ProposalStatus } from './reports.js';
import { show } from './show.js';
import { suggestEditTool } from './suggest-edit.js';
import { markAnswered } from './topics.js';
import { learn } from './work.js';

const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 200;
const DUE = { dueAt: { $exists: true } };

/** Small edits to the rules, made from what people have corrected. None takes effect without a person. */
export class Proposals {
  readonly tool: Tool;

  private constructor(
    private readonly parts: ProposalParts,
    private readonly stopping: AbortController,
  ) {
    this.tool = suggestEditTool(parts);
    parts.store.afterWrite((changes) =>
      this.afterWrite(changes).catch((error: unknown) =>
        parts.logger.warn({ err: error }, 'Learning has missed a write'),
      ),
    );
  }

  static async open(
    db: Db,
    given: Omit<ProposalParts, keyof ProposalRecords | 'knownMails' | 'signal'>,
  ): Promise<Proposals> {
    const stopping = new AbortController();
    const own = { ...(await openProposalRecords(db)), knownMails: new KnownMails(given), signal: stopping.signal };
    return new Proposals({ ...given, ...own }, stopping);
  }

  /** Those for the rules that the caller may edit. */
  async list(
    caller: Caller,
    query: { status?: ProposalStatus; limit?: number; cursor?: string },
  ): Promise<ProposalList> {
    const { store, proposals, topics, runs } = this.parts;
    const [mesh, viewer] = [store.as(caller, { isBrief: true }), this.parts.viewerFor(caller)];
    // In the order of the work, and before the list, so that nothing is missed on its way from one to the next.
    const isMarked = await runs.findOne({ learnAt: { $exists: true } }, { projection: { _id: 1 } });
    const first = { sort: { heldUp: -1 } } as const;
    const waiting = [await topics.findOne(DUE, first), await proposals.findOne(DUE, first)];

    const limit = Math.min(query.limit ?? DEFAULT_LIMIT, MAX_LIMIT);
    const theirs = await decidedBy(this.parts, mesh, { status: query.status ?? { $ne: 'dropped' } });
    const page = { sort: { createdAt: -1, _id: -1 }, limit: limit + 1 } as const;
    const found = await proposals.find({ $and: [theirs, before(query.cursor)] }, page).toArray();
    const last = found.length > limit ? found[limit - 1] : undefined;
    return {
      items: await Promise.all(found.slice(0, limit).map((record) => show(this.parts, viewer, record))),
      next: last && `${last.createdAt.getTime()}_${last._id}`,
      total: await proposals.countDocuments(theirs),
      isLearning: [isMarked, ...waiting].some(Boolean),
      heldUp: waiting.find((one) => one?.heldUp)?.heldUp,
    };
  }

  async get(caller: Caller, id: string): Promise<Proposal> {
    return show(this.parts, this.parts.viewerFor(caller), await this.record(caller, id));
  }

  async accept(caller: Caller, id: string): Promise<Proposal> {
    await accept(this.parts, this.parts.viewerFor(caller), await this.record(caller, id));
    return this.get(caller, id);
  }

  async decline(caller: Caller, id: string, given: Decline): Promise<Proposal> {
    await decline(this.parts, this.parts.viewerFor(caller), await this.record(caller, id), given);
    return this.get(caller, id);
  }

  /** The proposal that a version of a rule was accepted from. */
  async behind({ path, version }: NodeRef): Promise<Why['versions'][number]['proposal']> {
    const found = await this.parts.proposals.findOne({ wrote: { $elemMatch: { key: pathKey(path), version } } });
    if (!found) return undefined;
    const { _id: id, reason, sources } = found;
    return { id, reason, mails: sources.length, fixes: countOf(found, 'fixed'), breaks: countOf(found, 'broken') };
  }

  /** For runs whose mail is being erased. An accepted proposal stays, since its words are the rule's by then. */
  async forget(runIds: string[]): Promise<void> {
    const { proposals, topics, knownMails } = this.parts;
    const theirs = { sources: { $in: runIds } };
    const open = await proposals.distinct('topic', { ...theirs, ...UNDECIDED });
    // What others have corrected may make a proposal by itself.
    const again = { ...anotherTurn(), $pull: { runIds: { $in: runIds } } };
    await topics.updateMany({ _id: { $in: open.flatMap((id) => id ?? []) } }, again);
    await proposals.deleteMany({ ...theirs, status: { $ne: 'accepted' } });
    knownMails.forget(runIds);
  }

  readonly chore = (): Promise<void> => learn(this.parts);

  stop(): void {
    this.stopping.abort();
  }

  private async afterWrite(changes: Change[]): Promise<void> {
    if (this.parts.providers.serving) await markAnswered(this.parts, changes);
    const keys = changes.flatMap(({ path, before }) => (before && isRule(before) ? pathKey(path) : []));
    if (keys.length > 0) await this.parts.proposals.updateMany({ key: { $in: keys }, ...UNDECIDED }, afresh());
  }

  private async record(caller: Caller, id: string): Promise<ProposalRecord> {
    const mesh = this.parts.store.as(caller);
    const record = await this.parts.proposals.findOne({ _id: { $eq: id } });
    if (!record || !(await mesh.can('Read', record.path)))
      throw new MeshflowError('not_found', `There is no proposal ${id}. List the proposals to find its id.`);
    if (await mayDecide(mesh, record)) return record;
    throw new MeshflowError(
      'forbidden',
      `A proposal is for those who may edit ${record.path}. Ask an admin for the Editor role.`,
    );
  }
}

function before(cursor?: string): Filter<ProposalRecord> {
  if (!cursor) return {};
  const [, time, id] = /^(\d+)_(.+)$/.exec(cursor) ?? [];
  if (!time || !id) throw new MeshflowError('invalid_input', 'This is not a cursor. Pass the `next` of the last page.');
  const createdAt = new Date(Number(time));
  return { $or: [{ createdAt: { $lt: createdAt } }, { createdAt, _id: { $lt: id } }] };
}
