import type { Setup } from '../../../execution/agent/set-up.js';
import type { Prompts } from '../../../runs/prompts.js';
import type { RunRecord } from '../../../runs/run-record.js';
import type { Carried } from './carried.js';
import { callsOf, powersIn, type OldSetup, type OldStep } from './old-steps.js';

/**
 * A model's run stays a conversation, also where its page has steps, since nobody can tell which of them it has taken.
 * Its turns and calls have the keys that an agent's have today.
 */
export async function carryConversation(
  prompts: Prompts,
  run: RunRecord,
  steps: OldStep[],
  old: OldSetup,
): Promise<Carried> {
  const { system, tools, opening, briefing, maxTurns } = old;
  const powers = powersIn(old);
  const setup: Setup = { prompt: await prompts.put({ system, tools }), opening, powers, maxTurns, pointers: [] };
  const prose = { path: briefing.procedure?.path ?? '', steps: [], prose: '' };
  const unanswered = callsOf(steps).filter(({ result }) => !result);
  return {
    steps: steps.map((step) => (step.key === 'setup' ? { ...step, data: setup } : step)),
    added: [
      run.kind === 'mail'
        ? { key: 'instructions', data: { page: await prompts.put(prose) } }
        : { key: 'skill', data: { facts: briefing.facts } },
    ],
    begunCalls: unanswered.map(({ key }) => ({ key, as: key })),
  };
}
