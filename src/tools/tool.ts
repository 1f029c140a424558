import type { z } from 'zod';
import type { JsonObject } from '../common/json.js';
import type { Change, Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import type { CaseActs } from './case-acts.js';
import type { Clearance } from './guarded-writes.js';

/** The run that makes a call. */
export interface CallingRun {
  id: string;
  /** The same on every attempt of this call, and different from any other call's. */
  callKey: string;
  /** Nothing may leave the mesh view: no mail, no job, no outside call. */
  isRehearsal: boolean;
  /** A model reads the answer, and can edit no rule. So pages and schemas come in their shortest form. */
  followsRules?: boolean;
  /** The call is only tried, to see what it would write. It starts nothing. */
  isPreview?: boolean;
  /** What the call may write under the run's `approve` rules. `mesh` is held to it already, and so must a job be. */
  clearance?: Clearance;
  /** `pass` counts the run's fresh starts, each of which may answer the mail. */
  mail?: { mailbox: string; email: string; thread: string; pass: number };
  cases?: CaseActs<ToolResult>;
  /** Starts a type's `afterImport` skill for each record, as runs of their own. Safe to repeat. */
  startAfterImport(skill: string, recordPaths: string[]): Promise<void>;
}

export interface ToolContext {
  /** Bound to the caller, and the only way to the mesh. */
  mesh: Mesh;
  surface: 'agent' | 'mcp';
  baseUrl: string;
  contextPath?: string;
  run?: CallingRun;
  /** The client's `Idempotency-Key`, for a call from outside a run. */
  idempotencyKey?: string;
  signal?: AbortSignal;
}

export type ExtraBlock =
  | { type: 'text'; text: string }
  | { type: 'resource'; resource: { uri: string; mimeType: string; text: string } }
  | { type: 'resource_link'; uri: string; name: string; mimeType?: string };

export interface ToolResult {
  text: string;
  isError?: boolean;
  /** The call failed for lack of rights. */
  refused?: boolean;
  /** Some of what it was given was not taken, which the sender or a person must hear of. */
  isPartial?: boolean;
  /** Blocks that go before and after the text. Agents get only those that are text. */
  before?: ExtraBlock[];
  after?: ExtraBlock[];
  structured?: JsonObject;
  /** The node that the call has made or changed. */
  node?: MeshNode;
  /** Hands the work to a person for this reason, once the turn's calls are answered. */
  handOver?: string;
  /** It failed, and may have taken effect all the same. */
  isUnknown?: boolean;
  /** What the run is to say to the sender of its mail. */
  reply?: string;
  /** The mail, the wait or the notice that it stands for, as a rehearsal compares it. */
  act?: JsonObject;
  /** The paths of the mail that it has stored. */
  mails?: string[];
  /** The paths of the files in that mail. Its recipient looks at them. */
  filesPassedOn?: string[];
  /** The paths named by the rules that the call has read. */
  pointers?: string[];
  /** A run that the call started, for the step to link to. */
  startedRun?: string;
}

/**
 * - `read` and `write` touch only the mesh, and may be repeated.
 * - `slow` does too, but may take minutes.
 * - `outside` reaches another system. It is never repeated: an unknown outcome goes to a person.
 * - `outside-read` reaches another system and may be repeated.
 */
export type Effect = 'read' | 'write' | 'slow' | 'outside' | 'outside-read';

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  /** What agents call it. */
  name: string;
  /** What MCP lists it as. Absent for a tool that only agents have. */
  mcpName?: string;
  title: string;
  description: string;
  input: Input;
  /** Offered in place of `input`, for a tool whose schema comes from elsewhere. */
  inputSchema?: JsonObject;
  output?: z.ZodObject;
  effect: Effect;
  /** Its writes come after it has returned, so a rule that names it asks whatever its condition. */
  writesLater?: boolean;
  /** Although it is `outside`: the other system does it once, however often it is asked. */
  isRepeatable?: boolean;
  destructive?: boolean;
  /** It sets an agent or a skill to work, which may change anything and call outside systems. */
  startsWork?: boolean;
  idempotent?: boolean;
  /** For a tool that makes one commit: its result, known from that alone. A run then stores the two together. */
  resultOf?: (change: Change) => ToolResult;
  /** A thrown refusal becomes an error reply. Anything else thrown makes a run try the call again. */
  run(input: z.output<Input>, context: ToolContext): Promise<ToolResult | string>;
}

export function defineTool<Input extends z.ZodObject>(tool: Tool<Input>): Tool {
  return tool;
}
