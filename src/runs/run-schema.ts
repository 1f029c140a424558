import { z } from 'zod';

export const RUN_STATUSES = ['running', 'waiting', 'done', 'escalated', 'failed', 'cancelled'] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

export const REVIEW_STATES = ['open', 'confirmed', 'corrected', 'refused'] as const;
export type ReviewState = (typeof REVIEW_STATES)[number];

export const SPOT_CHECK_STATES = ['open', 'right', 'wrong'] as const;

const nodeRef = z.object({ path: z.string(), version: z.int() });
const writeRef = nodeRef.extend({ operation: z.enum(['create', 'update', 'delete']) });
const usage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  costUsd: z.number(),
});

export const undoReportSchema = z.object({
  reverted: z.array(z.string()),
  deleted: z.array(z.string()).describe('Those of `reverted` that the run had created'),
  leftAlone: z.array(z.object({ path: z.string(), reason: z.string() })),
  withdrawn: z.array(z.string()).describe('Replies that had not been sent'),
  sent: z.array(z.string()).describe('Replies that cannot be taken back'),
});
export type UndoReport = z.infer<typeof undoReportSchema>;

/** A run as clients see it. */
export const runSchema = z.object({
  id: z.string(),
  status: z.enum(RUN_STATUSES),
  title: z.string().describe('The subject of the mail, or the start of the task'),
  engine: z.string().describe("`builtin`, or the model of its agent's tier"),
  models: z.array(z.string()).optional().describe('Those that answered, fallbacks included'),
  agent: z.string().optional(),
  thread: z.string().optional(),
  relatedThread: z.string().optional().describe("Another sender's thread that its mail answers or reports on"),
  email: z.string().optional(),
  mailbox: z.string().optional(),
  sender: z.string().optional(),
  forwardedBy: z.string().optional().describe('The member of staff who passed the mail on'),
  case: z.string().optional().describe('The case that it belongs to, or has opened'),
  party: z.string().optional().describe("The sender's role in it"),
  outsiderTo: z.string().optional().describe('The case that its mail is about, although the sender is no party to it'),
  trigger: z.string().optional(),
  purpose: z.string().optional().describe('The first of `purposes`'),
  purposes: z.array(z.string()).optional().describe('One for each request in the mail that has a purpose, in order'),
  startedBy: z.string(),
  parent: z.string().optional().describe('The run that delegated to this one or started it'),
  read: z.array(nodeRef),
  wrote: z.array(writeRef).describe('By tools, without threads and mail; the first 1,000'),
  replies: z.array(z.string()),
  mails: z.array(z.string()).optional().describe('What it has written to others than its sender'),
  refusedCalls: z.int().describe('Tool calls that were refused for lack of rights'),
  pending: z
    .object({
      ...{ step: z.string(), tool: z.string(), input: z.unknown(), reason: z.string() },
      by: z.array(z.string()).optional().describe('Who may approve it, if its rules say'),
      mayApprove: z.boolean().optional().describe('Whether the caller may'),
    })
    .optional()
    .describe('The call that waits for a person'),
  waitingDelegate: z.string().optional().describe("The delegate of a user's task whose `pending` holds it up"),
  approvals: z.array(
    z.object({ tool: z.string(), approved: z.boolean(), by: z.string(), at: z.string(), note: z.string().optional() }),
  ),
  needsPerson: z.boolean().describe('It is in the list of what people must look at'),
  urgent: z.boolean().optional().describe('A step handed it over as urgent'),
  assignee: z.string().optional().describe("A user's id or a group's path"),
  notes: z
    .array(z.object({ by: z.string(), at: z.string(), text: z.string() }))
    .optional()
    .describe('Among staff'),
  dueAt: z.string().optional().describe("While it waits for a person: when its mailbox's `target` runs out"),
  mayAct: z.boolean().optional().describe('Whether the caller may review, answer, assign or undo it'),
  review: z.enum(REVIEW_STATES).optional().describe('Absent if nobody has to confirm what it did'),
  reviewed: z.object({ by: z.string(), at: z.string(), note: z.string().optional() }).optional(),
  isExample: z.boolean().optional().describe('A person has said what is right for its mail, and rehearsals go by that'),
  pinned: z.boolean().optional().describe("As an example it outlives its mailbox's `keepDays`"),
  spotCheck: z.enum(SPOT_CHECK_STATES).optional().describe('It went out unreviewed, and was picked to be checked'),
  spotChecked: z.object({ by: z.string(), at: z.string(), note: z.string().optional() }).optional(),
  setAside: z.string().optional().describe('Why its mail was not handled. A retry handles it anyway'),
  handled: z.object({ by: z.string(), at: z.string(), note: z.string().optional() }).optional(),
  undone: undoReportSchema.extend({ by: z.string(), at: z.string() }).optional(),
  summary: z.string().optional(),
  usage,
  createdAt: z.string(),
  finishedAt: z.string().optional(),
  temporalUrl: z.string().optional(),
});
export type Run = z.infer<typeof runSchema>;

export const stepSchema = z.object({
  id: z.string(),
  kind: z.enum(['purpose', 'instructions', 'reading', 'model', 'tool', 'review', 'message', 'compaction']),
  label: z.string(),
  at: z.string(),
  tool: z.string().optional(),
  input: z.unknown().optional(),
  text: z.string().optional().describe('What the model said, or the tool answered'),
  isError: z.boolean().optional(),
  refused: z.boolean().optional(),
  childRun: z.string().optional(),
  model: z.string().optional().describe('The model that answered'),
  read: z.array(nodeRef),
  wrote: z.array(writeRef),
  usage: usage.optional(),
});
export type Step = z.infer<typeof stepSchema>;

/** `text` events carry what the model is writing; the `step` event of that turn supersedes them. */
export type RunEvent = { type: 'run'; run: Run } | { type: 'step'; step: Step } | { type: 'text'; text: string };

export interface RunDay {
  /** `YYYY-MM-DD`. */
  day: string;
  runs: number;
  withoutPerson: number;
  meanSeconds: number;
  costUsd: number;
}
