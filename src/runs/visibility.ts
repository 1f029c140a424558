import type { Filter } from 'mongodb';
import { filterAsync } from '../common/filter-async.js';
import type { People } from '../mesh/rights/people.js';
import { isUnrestricted, personKey, type Caller } from '../mesh/caller.js';
import type { Mesh, MeshStore, Permission } from '../mesh/mesh.js';
import type { Moment, NodeRef } from '../mesh/node.js';
import { cleanPath, pathKey } from '../mesh/paths.js';
import { isExample, workflowIdOf, type RunRecord } from './run-record.js';
import type { Run, Step } from './run-schema.js';
import type { Entry } from './entry-log.js';
import { Targets } from './targets.js';

const QUEUED = 'In line behind an earlier run of the same sender or thread, which may be waiting for a person.';
const WITHHELD = 'Withheld: this run used nodes that you may not read.';

/** Matches the runs of this person, and none of an earlier one with the same id. */
export function startedBy({ userId, generation }: Caller): Filter<RunRecord> {
  return { 'caller.userId': userId, 'caller.generation': generation ?? { $exists: false } };
}

/** Shows runs to one caller. A run may have had more rights than its reader, and must not lend them. */
export class Viewer {
  private readonly mesh: Mesh;
  private readonly answers = new Map<string, Promise<boolean>>();
  private people?: Promise<People>;
  private names?: Promise<string[]>;
  private readonly targets: Targets;

  constructor(
    readonly caller: Caller,
    private readonly store: MeshStore,
    /** The Temporal UI's page of workflows. */
    private readonly workflowsUrl?: string,
  ) {
    this.mesh = store.as(caller);
    this.targets = new Targets(store);
  }

  isStarter(run: RunRecord): boolean {
    return isUnrestricted(this.caller) || (!run.caller.confinement && personKey(run.caller) === personKey(this.caller));
  }

  async sees(run: RunRecord): Promise<boolean> {
    return this.isStarter(run) || this.can('Read', run.home, run.order);
  }

  /** Whether the caller may approve, cancel or undo the run. */
  async steers(run: RunRecord): Promise<boolean> {
    return this.isStarter(run) || ((await this.can('Update', run.home, run.order)) && (await this.readsAllOf(run)));
  }

  /** Given that the caller steers the run. `admin` could change the rules, and so is not held to them. */
  async approves({ pending }: RunRecord): Promise<boolean> {
    if (!pending?.by || isUnrestricted(this.caller)) return true;
    const own = await this.ownNames();
    return pending.by.every((names) => names.some((name) => own.includes(pathKey(cleanPath(name)))));
  }

  /** The path keys of the caller's id and groups. */
  ownNames(): Promise<string[]> {
    const { userId } = this.caller;
    return (this.names ??= this.store.groupsOf(userId).then((groups) => [pathKey(userId), ...groups]));
  }

  /** What a run says can quote anything it has touched, so its words are only for those who may read all of that. */
  async readsAllOf(run: Pick<RunRecord, 'thread' | 'order'> & { read: NodeRef[]; wrote: NodeRef[] }): Promise<boolean> {
    // Every task reads its own, private thread, but only for the ids of the messages. Those count if it read them.
    const touched = [...run.read.filter(({ path }) => path !== run.thread), ...run.wrote];
    return (await this.readable(touched, run.order)).length === touched.length;
  }

  async readable<Ref extends Pick<NodeRef, 'path'>>(refs: Ref[], usedAt?: Moment): Promise<Ref[]> {
    if (isUnrestricted(this.caller)) return refs;
    return filterAsync(refs, (ref) => this.can('Read', ref.path, usedAt));
  }

  async run(run: RunRecord): Promise<Run> {
    const open = await this.readsAllOf(run);
    const { pending } = run;
    const mayAct = await this.steers(run);
    const hasWorkflow = run.launched || run.lane !== undefined || run.workflow !== undefined;
    return {
      id: run._id,
      status: run.status,
      title: run.title,
      engine: run.engine,
      models: run.models,
      agent: await this.ifReadable(run.agent),
      thread: run.thread,
      relatedThread: await this.ifReadable(run.relatedThread),
      email: run.email,
      mailbox: run.mailbox,
      sender: run.sender,
      forwardedBy: run.forwardedBy,
      case: await this.ifReadable(run.case),
      party: run.cause?.party,
      outsiderTo: await this.ifReadable(run.outsiderTo),
      trigger: run.cause?.trigger,
      purpose: run.purpose,
      purposes: run.purposes ?? (run.purpose === undefined ? undefined : [run.purpose]),
      startedBy: run.caller.userId,
      parent: run.parent,
      read: (await this.readable(run.read, run.order)).map(({ path, version }) => ({ path, version })),
      wrote: await this.readable(run.wrote, run.order),
      replies: run.replies,
      mails: run.mails,
      refusedCalls: run.refusedCalls,
      pending: pending && {
        step: pending.step,
        tool: pending.tool,
        input: open ? (JSON.parse(pending.input) as unknown) : undefined,
        reason: open ? pending.reason : WITHHELD,
        by: pending.by && [...new Set(pending.by.flat())],
        mayApprove: mayAct && (await this.approves(run)),
      },
      approvals: run.approvals.map(({ step, ...approval }) => approval),
      waitingDelegate: run.waitingDelegate,
      needsPerson: run.needsPerson || run.waitingDelegate !== undefined,
      urgent: run.urgent,
      assignee: run.assignee,
      notes: run.notes ?? [],
      dueAt: (await this.targets.dueAt(run))?.toISOString(),
      mayAct,
      review: run.review,
      reviewed: run.reviewed,
      isExample: isExample(run) || undefined,
      pinned: run.isPinned,
      spotCheck: run.spotCheck,
      spotChecked: run.spotChecked,
      setAside: run.setAside,
      handled: run.handled,
      undone: run.undone && (open ? run.undone : { ...run.undone, reverted: [], deleted: [], leftAlone: [] }),
      summary: open ? (run.summary ?? hindranceOf(run)) : WITHHELD,
      usage: run.usage,
      createdAt: run.createdAt.toISOString(),
      finishedAt: run.finishedAt?.toISOString(),
      temporalUrl: this.workflowsUrl && hasWorkflow ? `${this.workflowsUrl}/${workflowIdOf(run)}` : undefined,
    };
  }

  async steps(run: RunRecord, stored: Entry[]): Promise<Step[]> {
    const touched = {
      thread: run.thread,
      order: run.order,
      read: [...run.read, ...stored.flatMap((entry) => entry.read ?? [])],
      wrote: [...run.wrote, ...stored.flatMap((entry) => entry.wrote ?? [])],
    };
    const open = await this.readsAllOf(touched);
    const steps: Step[] = [];
    for (const { shown, pass, key, moment, read = [], wrote = [], usage, model, refused } of stored) {
      if (!shown) continue;
      steps.push({
        id: `${pass}/${key}`,
        at: new Date(moment / 1000).toISOString(),
        ...(open ? shown : { kind: shown.kind, label: shown.tool ?? shown.kind, tool: shown.tool, text: WITHHELD }),
        read: await this.readable(read, run.order),
        wrote: await this.readable(wrote, run.order),
        usage,
        model,
        refused,
      });
    }
    return steps;
  }

  /** The partitions in which the caller may see anything, or undefined for all. */
  async spaces(): Promise<string[] | undefined> {
    return isUnrestricted(this.caller) ? undefined : this.mesh.branches('', { limit: 1_000 });
  }

  async ownedSince(path: string): Promise<Moment> {
    return (await (this.people ??= this.store.people())).ownedSince(path);
  }

  private async ifReadable(path?: string): Promise<string | undefined> {
    return path && (await this.can('Read', path)) ? path : undefined;
  }

  /** Rights in a home say nothing about what an earlier person of the same id kept there. */
  private async can(permission: Permission, path: string, usedAt: Moment = Infinity): Promise<boolean> {
    if (isUnrestricted(this.caller)) return true;
    if (usedAt < (await this.ownedSince(path))) return false;
    const key = `${permission} ${path}`;
    const answer = this.answers.get(key) ?? this.mesh.can(permission, path);
    this.answers.set(key, answer);
    return answer;
  }
}

function hindranceOf(run: RunRecord): string | undefined {
  const { status, heldUp, failure, lane, holds, launched, behind, waitingDelegate } = run;
  if (status !== 'running') return undefined;
  if (waitingDelegate) return `Its delegate, run ${waitingDelegate}, waits for approval.`;
  if (heldUp ?? failure) return heldUp ?? `Held up, and trying again: ${failure}`;
  if (behind) return `It used a record of run ${behind}, and is done again after that run.`;
  return lane && !holds && !launched ? QUEUED : undefined;
}
