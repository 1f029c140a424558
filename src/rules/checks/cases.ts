// Roles and durations that a step names, and that cannot be right.
import { messageOf } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import { durationOf } from '../../common/working-time.js';
import { isOfType } from '../../mesh/types/type-name.js';
import type { Surroundings } from '../../mesh/surroundings.js';
import type { Step } from '../schema.js';
import { isTemplate } from '../template.js';
import { didYouMean } from './did-you-mean.js';
import { nodeAt } from './pages.js';

export async function caseFaults({ send, expect }: Step, around: Surroundings): Promise<string[]> {
  if (!send && !expect) return [];
  const types = await around.all('NodeType');
  const roles = types.flatMap(({ content }) =>
    isObject(content) && isObject(content.parties) ? Object.keys(content.parties) : [],
  );
  const roleFault = (place: string, role: string): string[] =>
    isTemplate(role) || roles.includes(role)
      ? []
      : [`${place}: no type has the role '${role}'.${didYouMean(role, roles) || " Add it to the type's parties."}`];

  const faults = [send?.to ?? [], send?.cc ?? []].flat().flatMap((to) => {
    if (!to.includes('@')) return roleFault('send', to);
    return /^[^\s@<>,;{}]+@[^\s@<>,;{}]+$/.test(to)
      ? []
      : `send: '${to}' is neither a role nor one address written out.`;
  });
  if (!expect) return faults;

  const { from, within } = expect;
  if (from !== undefined && !from.includes('/')) faults.push(...roleFault('expect', from));
  else if (from !== undefined && !isTemplate(from)) {
    const trigger = await nodeAt(around, from);
    const isHook = trigger && isOfType(trigger, 'Trigger') && JSON.stringify(trigger.content).includes('"webhook"');
    if (!isHook)
      faults.push(`expect: there is no webhook Trigger at ${from}. Name a role, or save that trigger first.`);
  }
  try {
    if (!isTemplate(within)) durationOf(within);
  } catch (error) {
    faults.push(`expect: ${messageOf(error)}`);
  }
  return faults;
}
