import type { Agent, Scope } from '../agents/agent.js';
import { scopeOf, systemPrompt } from '../agents/index.js';
import type { Mesh } from '../mesh/mesh.js';
import type { ToolOffer } from '../providers/model.js';
import type { RunRecord } from '../runs/record.js';
import { BEFORE_TURNS } from '../runs/step-log.js';
import { offerOf } from '../tools/call-tool.js';
import { checkRules } from './approval.js';
import { openAfterImport, openMail, openTask, type Opening } from './opening.js';
import { agentOf } from './prepare.js';
import { recordedOffers } from './recording.js';
import type { Services } from './services.js';
import { openSession } from './session.js';
import { purposeKey, SETUP_KEY, type PurposeData, type Setup } from './step-data.js';
import { GO_ON, type Progress } from './wire.js';

const DEFAULT_MAX_TURNS = 100;
const AFTER_IMPORT_TOOLS = ['Get', 'Search', 'Create', 'Update', 'Patch', 'EditContent', 'Escalate'];

type Loaded = Omit<Setup, 'opening' | 'briefing' | 'maxTurns'> & {
  opening: Opening;
  maxTurns?: number;
  warnings: string[];
};

/** Stores the prompt, the tools and the opening message, which then stay as they are. */
export async function loadInstructions(services: Services, run: RunRecord): Promise<Progress> {
  if (await services.steps.get(run, SETUP_KEY)) return GO_ON;
  const { mesh, read } = openSession(services.store, run, { isBrief: true });
  const load = run.kind === 'afterImport' ? forAfterImport : forAgent;
  const { opening, warnings, maxTurns = DEFAULT_MAX_TURNS, ...rest } = await load(services, run, mesh);
  checkRules(services, rest.approve);
  const { text, briefing } = opening;
  await services.steps.add<Setup>(run, {
    key: SETUP_KEY,
    turn: BEFORE_TURNS,
    shown: {
      kind: 'instructions',
      label: `Instructions: ${briefing.procedure?.path ?? run.agent}`,
      text: [text, ...[...warnings, ...opening.warnings].map((warning) => `Warning: ${warning}`)].join('\n\n'),
    },
    data: { ...rest, opening: text, briefing, maxTurns },
    read,
  });
  return GO_ON;
}

async function forAgent(services: Services, run: RunRecord, mesh: Mesh): Promise<Loaded> {
  const { agent, scope } = await agentOf(services, mesh, run);
  const outside = await outsideOffers(services, run, scope);
  return {
    system: await systemPrompt(mesh, { agent, scope }),
    tools: [...ownOffers(services, toolNames(agent, run)), ...outside.offers],
    opening:
      run.kind === 'mail'
        ? await openMail(mesh, run, await instructionsOf(services, run))
        : await openTask(mesh, run, scope),
    tier: agent.tier,
    maxTurns: agent.maxTurns,
    scope,
    approve: [...run.approve, ...agent.approve],
    warnings: [...agent.warnings, ...outside.warnings],
  };
}

async function forAfterImport(services: Services, run: RunRecord, mesh: Mesh): Promise<Loaded> {
  const scope = await scopeOf(mesh, run.contextPath);
  const opening = await openAfterImport(mesh, run, scope);
  return {
    system: '',
    tools: ownOffers(services, AFTER_IMPORT_TOOLS),
    opening,
    tier: 'light',
    scope,
    approve: run.approve,
    warnings: [],
  };
}

function toolNames(agent: Agent, run: RunRecord): string[] {
  return run.kind === 'mail' ? [...agent.tools, 'Reply'] : agent.tools;
}

function ownOffers({ catalogue }: Services, names: string[]): ToolOffer[] {
  return names.flatMap((name) => catalogue.find(name, 'agent') ?? []).map(offerOf);
}

async function outsideOffers(
  services: Services,
  run: RunRecord,
  scope: Scope,
): Promise<{ offers: ToolOffer[]; warnings: string[] }> {
  const allowed = ({ name }: ToolOffer): boolean => run.outsideTools?.includes(name) ?? true;
  if (run.outsideTools?.length === 0) return { offers: [], warnings: [] };
  if (run.rehearsal) {
    const recorded = await recordedOffers(services, run);
    return {
      offers: recorded.filter(({ name }) => !services.catalogue.find(name, 'agent')).filter(allowed),
      warnings: [],
    };
  }
  const { tools, warnings } = await services.outside.tools(scope);
  return { offers: tools.map(offerOf).filter(allowed), warnings };
}

async function instructionsOf({ steps }: Services, run: RunRecord): Promise<string> {
  const first = await steps.get<PurposeData>(run, purposeKey(1));
  return first?.data.instructions ?? (await steps.get<PurposeData>(run, purposeKey(2)))?.data.instructions ?? '';
}
