import { z } from 'zod';
import { DELEGATION, RUN_PAGE } from '../agents/agent.js';
import { MeshflowError } from '../common/errors.js';
import type { Runs } from '../runs/run-service.js';
import type { Starter } from '../runs/starter.js';
import { resolvePath } from './path-argument.js';
import { defineTool, type Tool, type ToolContext } from './tool.js';

const POLL_HINT = 'Poll with get: content.status is Idle when done, and content.summary has the outcome.';
const NOT_YET = 'Nothing is started in a preview.';

const escalate = defineTool({
  name: 'Escalate',
  title: 'Hand over to a person',
  description: 'Ends your work and hands it to a person. Say what you established and what they must decide.',
  input: z.object({
    reason: z.string(),
    reply: z.string().trim().optional().describe('For mail: an answer to the sender as well'),
  }),
  effect: 'read',
  run: ({ reason, reply }, { run }) =>
    Promise.resolve({ text: 'Escalated.', handOver: reason, reply: run?.mail && reply }),
});

/** The agent's loop carries it out, since a page's steps are steps of the run. */
const runPage = defineTool({
  name: RUN_PAGE,
  title: 'Run the steps of a page',
  description: 'Has code run the steps of a page or a skill, and gives the facts that they set.',
  input: z.object({
    path: z.string(),
    words: z.string().optional().describe('For a skill: what would follow its /name'),
  }),
  effect: 'read',
  run: () => Promise.reject(new MeshflowError('invalid_input', 'Only an agent calls RunPage. A page uses `load`.')),
});

function optionalPath(argument: string | undefined, context: ToolContext): Promise<string | undefined> {
  return argument?.trim() ? resolvePath(argument, context) : Promise.resolve(undefined);
}

export function runTools({ runs, starter }: { runs: Runs; starter: Starter }): Tool[] {
  const startRun = defineTool({
    name: 'StartRun',
    mcpName: 'start_run',
    title: 'Start a run',
    description: 'Has an agent do a task in the background. The task may begin with /skill.',
    input: z.object({ task: z.string(), agentName: z.string().optional(), contextPath: z.string().optional() }),
    effect: 'write',
    startsWork: true,
    async run({ task, agentName, contextPath }, context) {
      if (context.run?.isPreview) return NOT_YET;
      const { id } = await runs.start(context.mesh.caller, {
        task,
        agentName,
        contextPath: (await optionalPath(contextPath, context)) ?? context.contextPath,
        idempotencyKey: context.run?.callKey ?? context.idempotencyKey,
        parentRunId: context.run?.id,
      });
      return { text: JSON.stringify({ runId: id }), startedRun: id };
    },
  });

  const delegate = defineTool({
    name: DELEGATION,
    title: 'Delegate',
    description: 'Gives a task to another agent and returns its final answer. Several calls in one turn run at once.',
    input: z.object({
      agentName: z.string(),
      task: z.string().describe('All that it needs to know: it sees nothing of this conversation'),
      context: z.string().optional().describe('The path of the node to work on'),
    }),
    effect: 'write',
    async run({ agentName, task, context: contextPath }, context) {
      const { run } = context;
      if (!run) throw new MeshflowError('invalid_input', 'Only a run can delegate. Use start_run.');
      if (run.isPreview) return NOT_YET;
      const request = { agentName, task, contextPath: await optionalPath(contextPath, context) };
      return { text: '', startedRun: (await starter.delegate(run.id, run.callKey, request))._id };
    },
  });

  const startThread = defineTool({
    name: 'StartThread',
    mcpName: 'start_thread',
    title: 'Start a conversation',
    description: 'Starts a conversation with an agent and returns at once.',
    input: z.object({
      namespacePath: z.string(),
      message: z.string(),
      agentName: z.string().optional(),
      contextPath: z.string().optional(),
    }),
    effect: 'write',
    startsWork: true,
    async run({ message, namespacePath, agentName, contextPath = namespacePath }, { mesh, idempotencyKey }) {
      const run = await runs.start(mesh.caller, {
        task: message,
        namespacePath,
        agentName,
        contextPath,
        idempotencyKey,
      });
      return JSON.stringify({
        status: 'Started',
        threadPath: run.thread,
        agentName: run.agent,
        runId: run.id,
        hint: POLL_HINT,
      });
    },
  });

  const submitMessage = defineTool({
    name: 'SubmitMessage',
    mcpName: 'submit_message',
    title: 'Continue a conversation',
    description: 'Adds a message to a thread and returns at once.',
    input: z.object({ threadPath: z.string(), message: z.string(), agentName: z.string().optional() }),
    effect: 'write',
    startsWork: true,
    async run({ threadPath, message, agentName }, { mesh, idempotencyKey }) {
      const run = await runs.start(mesh.caller, { task: message, threadPath, agentName, idempotencyKey });
      return JSON.stringify({ status: 'Submitted', threadPath: run.thread, runId: run.id, hint: POLL_HINT });
    },
  });

  const getRun = defineTool({
    name: 'GetRun',
    mcpName: 'get_run',
    title: 'Read a run',
    description: "A run's status and summary, and what it read and wrote.",
    input: z.object({ runId: z.string() }),
    effect: 'read',
    run: async ({ runId }, { mesh }) => JSON.stringify(await runs.get(mesh.caller, runId)),
  });

  return [startRun, delegate, escalate, runPage, startThread, submitMessage, getRun];
}
