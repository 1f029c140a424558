import { Webhook, WebhookVerificationError } from 'standardwebhooks';
import { MeshflowError } from '../common/errors.js';
import { type Environment, readSecret } from '../mail/servers/secrets.js';
import { SYSTEM } from '../mesh/caller.js';
import { partitionOf, samePath } from '../mesh/paths.js';
import { type Case, caseAt, numberOf } from './case.js';
import { citedIn, numbersIn } from './cited.js';
import { startEvent, toPerson } from './events.js';
import type { CaseParts } from './parts.js';
import type { Wait } from './records.js';
import { eventOfTrigger } from './trigger-event.js';
import { isInForce, type Trigger } from './trigger-type.js';
import { answer, OPEN_WAIT, openWaitFor } from './waits.js';

export interface Delivery {
  path: string;
  headers: Record<string, string>;
  body: string;
}

/** Gives the id of its run, which is the same for the same `webhook-id`. */
export async function receiveHook(parts: CaseParts, env: Environment, delivery: Delivery): Promise<string> {
  const nodes = await parts.store.instancesOf('Trigger');
  const trigger = nodes.filter(({ path }) => samePath(path, delivery.path)).find(isInForce);
  const secretEnv = trigger?.content.on.webhook?.secretEnv;
  if (!trigger || !secretEnv) throw unsigned();
  const payload = verified(readSecret(env, secretEnv), delivery);
  const event = eventOfTrigger(trigger, { key: delivery.headers['webhook-id'] ?? '', facts: { payload } });

  while (!(await parts.runs.findOne({ _id: event.id }))) {
    const awaited = await awaitedBy(parts, trigger, delivery.body);
    if (!awaited) {
      const outcome = event.cause.page
        ? undefined
        : toPerson(
            `${trigger.path} was called, but its body cites no one case that waits for it. The call was: ${delivery.body.slice(0, 500)}`,
          );
      await startEvent(parts, { ...event, outcome });
      continue;
    }
    const { found, wait } = awaited;
    const page = wait.then ?? event.cause.page;
    const own = {
      ...{
        ...event,
        title: `${event.title}: ${numberOf(found)}`,
        cause: { ...event.cause, page, case: found.node.path },
      },
      mandator: wait.then ? wait.mandator : event.mandator,
      outcome: page ? undefined : ({ status: 'done', summary: 'The wait has its answer.' } as const),
    };
    await startEvent(parts, own, (session) => answer(parts, wait, event.id, session));
  }
  return event.id;
}

/** It says no more for a trigger that does not exist, so that nobody can look for one. */
function unsigned(): MeshflowError {
  return new MeshflowError(
    'unauthenticated',
    "The signature does not hold. Sign the exact body by the Standard Webhooks scheme, with this trigger's secret and the present time.",
  );
}

function verified(secret: string, { body, headers }: Delivery): unknown {
  try {
    return new Webhook(secret).verify(body, headers);
  } catch (error) {
    if (error instanceof WebhookVerificationError) throw unsigned();
    if (error instanceof SyntaxError) throw new MeshflowError('invalid_input', 'The body is not JSON.');
    throw new MeshflowError('misconfigured', "The trigger's secret must be base64, with or without whsec_ before it.");
  }
}

/** The one waiting case that the call cites or, if it cites none at all, the only one that waits. */
async function awaitedBy(
  parts: CaseParts,
  { path }: Trigger,
  body: string,
): Promise<{ found: Case; wait: Wait } | undefined> {
  const mesh = parts.store.as(SYSTEM, { isBrief: true });
  const types = await mesh.caseTypes();
  const paths =
    numbersIn(body, types).length > 0
      ? await citedIn(mesh, partitionOf(path), body, types)
      : (await parts.waits.find({ from: path, ...OPEN_WAIT }, { limit: 2 }).toArray()).map(({ caseKey }) => caseKey);
  const awaited = [];
  for (const candidate of new Set(paths)) {
    const found = await caseAt(mesh, candidate);
    const wait = found && (await openWaitFor(parts, found, [path]));
    if (found && wait) awaited.push({ found, wait });
  }
  return awaited.length === 1 ? awaited[0] : undefined;
}
