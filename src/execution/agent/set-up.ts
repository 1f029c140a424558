import { pointersIn, resolveAgent, systemPrompt } from '../../agents/index.js';
import { isRefusal, MeshflowError } from '../../common/errors.js';
import type { AgentTask } from '../../rules/effects.js';
import type { Prompt } from '../../runs/prompts.js';
import { offerOf } from '../../tools/call-tool.js';
import { powersOf, type Powers } from '../begin.js';
import { outsideOffers } from '../calls/make-call.js';
import type { Course } from '../course.js';
import type { Matter } from '../page-effects.js';
import { openingOf } from './opening.js';

const DEFAULT_MAX_TURNS = 100;

/** What stays the same for a whole conversation, since a model's signed thinking is bound to it. */
export interface Setup {
  /** The hash of the system prompt and the tools. */
  prompt: string;
  opening: string;
  powers: Powers;
  maxTurns: number;
  /** The paths that its instructions name. */
  pointers: string[];
  /** How much of the inbox was there before it, and is not for it. */
  heard?: number;
}

export async function setUp(course: Course, prefix: string, matter: Matter, task: AgentTask): Promise<Setup & Prompt> {
  const { services, run, world } = course;
  const asksOutside = run.outsideTools?.length !== 0 && !world.view;
  const plan = { label: 'Brief the agent', pace: asksOutside ? 'slow' : 'read' } as const;

  const { data } = await course.enter<Setup | { fault: string }>(`${prefix}setup`, plan, async () => {
    const { mesh, read } = course.session({ isBrief: true });
    const { scope } = matter.powers;
    const name = task.agent ?? run.agentName;
    const agent = await resolveAgent(mesh, scope, name, services.registeredTools).catch((error: unknown) => {
      if (task.agent && isRefusal(error)) return error;
      throw error;
    });
    if (agent instanceof Error) return { data: { fault: agent.message } };

    const own = await powersOf(course, agent, scope);
    // Another agent lifts none of the rules that the run's own is held to.
    const powers = task.agent ? { ...own, approve: [...matter.powers.approve, ...agent.approve] } : own;
    const names = powers.tools.filter((tool) => tool !== 'Reply' || !task.givesFact);
    const outside = await outsideOffers(course, scope);
    const tools = [
      ...names.flatMap((tool) => services.catalogue.find(tool, 'agent') ?? []).map(offerOf),
      ...outside.offers,
    ];
    const system = await systemPrompt(mesh, { agent, scope });
    const { opening, rules } = await openingOf(course, mesh, matter, task);
    const warnings = [...agent.warnings, ...outside.warnings].map((warning) => `Warning: ${warning}`);
    return {
      shown: { kind: 'instructions', label: `Instructions: ${agent.path}`, text: [opening, ...warnings].join('\n\n') },
      data: {
        ...{ prompt: await services.prompts.put({ system, tools }), powers },
        maxTurns: agent.maxTurns ?? DEFAULT_MAX_TURNS,
        pointers: pointersIn([system, ...rules].join('\n')),
        heard: matter.isChat ? undefined : course.run.inbox.length,
        opening,
      },
      read,
      toolsAway: (run.outsideTools ?? []).filter((listed) => !tools.some((offer) => offer.name === listed)),
    };
  });
  if ('fault' in data) throw new MeshflowError('not_found', data.fault);
  return { ...data, ...(await services.prompts.get<Prompt>(data.prompt)) };
}
