import type { ApprovalRule } from '../agents/agent.js';
import type { Page } from '../common/page.js';
import type { Caller } from '../mesh/caller.js';
import type { Rename } from '../mesh/storage/renamed.js';
import type { Ending, RunSource, Whereabouts } from './run-record.js';
import type { ReviewState, Run, RunDay, RunEvent, RunStatus, Step } from './run-schema.js';

export interface TaskRequest {
  task: string;
  agentName?: string;
  modelId?: string;
  /** Empty for none. In a thread, it is by default that of the message before. */
  contextPath?: string;
  /** Hides the run from those who can read its context. A thread in the user's home becomes so with its second message. */
  private?: boolean;
  /** Where a new thread goes, for all who may read there. By default it is private, in the user's home. */
  namespacePath?: string;
  /** Continues this thread. If it has an open run, the task joins that run at its next turn. */
  threadPath?: string;
  idempotencyKey?: string;
  /** The run whose rights, approval rules and budget the new one shares. */
  parentRunId?: string;
}

/** Takes in a message that could not be stored, and gives the id of the run that handles it. */
export type FetchAgain = (mailboxKey: string, whereabouts: Whereabouts) => Promise<string>;

/** What a run needs to know of its mail and mailbox, fixed at intake. */
export interface MailRunRequest extends RunSource {
  /** Made from the message's identity, so that the same message gives the same run. */
  id: string;
  caller: Caller;
  title: string;
  agentName?: string;
  approve?: ApprovalRule[];
  outsideTools?: string[];
  /** Why the sender may not be who the mail says. */
  doubt?: string;
  assignee?: string;
  /** Set when intake already knows the end: a machine's answer, or a message that cannot be handled. */
  outcome?: Ending;
}

export interface RunFilter {
  status?: RunStatus;
  read?: string;
  version?: number;
  wrote?: string;
  thread?: string;
  parent?: string;
  /** Waiting, or escalated or failed and not yet marked as handled. */
  needsPerson?: boolean;
  setAside?: boolean;
  review?: ReviewState;
  pinned?: boolean;
  spotCheck?: Run['spotCheck'];
  /** A user or a group; `me`, with the caller's groups; or `none`. */
  assignee?: string;
  /** Words of the sender, the subject, the mail or the notes. */
  q?: string;
  urgent?: boolean;
  urgentFirst?: boolean;
  oldestFirst?: boolean;
  limit?: number;
  cursor?: string;
}

export interface Decision {
  approved: boolean;
  note?: string;
  /** The `pending.step` that the person saw. If another call waits by now, the decision is refused. */
  step?: string;
}

/** Starting, steering and reading runs. A run that the caller may not see is `not_found`. */
export interface Runs {
  start(caller: Caller, request: TaskRequest): Promise<Run>;
  /** Stores the run, then starts it if it can. While Temporal is down it is started later. Safe to repeat. */
  startMail(request: MailRunRequest): Promise<Run>;
  get(caller: Caller, id: string): Promise<Run>;
  /** Answers once the run is no longer `running`, or the time is up. */
  wait(caller: Caller, id: string, seconds: number, signal?: AbortSignal): Promise<Run>;
  list(caller: Caller, filter?: RunFilter): Promise<Page<Run>>;
  steps(caller: Caller, id: string): Promise<Step[]>;
  /** Everything so far, then what follows, until the run ends. */
  events(caller: Caller, id: string, signal: AbortSignal): AsyncIterable<RunEvent>;
  days(caller: Caller, count: number, timeZone?: string): Promise<RunDay[]>;
  countNeedingPerson(): Promise<number>;
  countOpen(): Promise<{ running: number; waiting: number }>;
  cancel(caller: Caller, id: string): Promise<Run>;
  retry(caller: Caller, id: string): Promise<Run>;
  markHandled(caller: Caller, id: string, note?: string): Promise<Run>;
  /** Takes the runs of a space's mail along to its new name. Safe to repeat. */
  followRename(rename: Rename): Promise<void>;
}
