import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { cleanPath } from '../../mesh/paths.js';
import { newRecordOf } from '../new-record.js';
import { checkRoleFields, readableOf } from '../party-limits.js';
import { text, type StepKind } from './kind.js';

const schema = z
  .strictObject({ nodeType: text, namespace: text, name: text.optional() })
  .describe('Creates a node from the facts that its schema names, and sets `created`');

export const create: StepKind<typeof schema> = {
  schema,
  form: 'create: {nodeType, namespace, name}, where name is optional',
  usesAnyFact: true,
  async perform(given, { request, key }) {
    const { facts, occasion } = request;
    const nodeType = request.render(given.nodeType);
    const type = await request.readings.type(nodeType);
    if (request.repeatedTypes.has(JSON.stringify(readableOf(type.content ?? {})))) {
      throw new MeshflowError(
        'conflict',
        `the message changes no required field that its thread gave, so a new ${type.name} could be a duplicate.`,
      );
    }
    const name = request.render(given.name ?? '') || occasion.subject?.trim();
    const namespace = cleanPath(request.render(given.namespace));
    const { node, origins } = newRecordOf({ type, nodeType, namespace, name, facts, seed: occasion.seed });
    checkRoleFields(type.content ?? {}, node.content ?? {}, facts, (field) => field);
    request.wrote('created', await request.effects.create(key, node, origins), origins);
    if (type.content?.parties) facts.set('case', facts.values.created, { kind: 'rule' });
  },
  faults: async ({ nodeType }, references) => [await references.type('create', nodeType)],
  sets: async ({ nodeType }, scope, isSure) => scope.set('created', isSure, await scope.use(nodeType)),
};
