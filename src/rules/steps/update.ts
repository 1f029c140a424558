import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import { cleanPath, samePath } from '../../mesh/paths.js';
import { factOf } from '../facts.js';
import { renderObject } from '../template.js';
import { text, values, type StepKind } from './kind.js';

const schema = z
  .strictObject({ path: text, fields: values })
  .describe('Changes a node as Patch does, and sets `updated`');

export const update: StepKind<typeof schema> = {
  schema,
  form: 'update: {path, fields}',
  async perform(given, { request, key, frame }) {
    const { facts } = request;
    const path = cleanPath(request.render(given.path));
    if (!path) throw new MeshflowError('invalid_input', `the path ${given.path} is empty. Guard the step with a when.`);
    const origins = facts.originsIn(isObject(given.fields.content) ? given.fields.content : {}, frame.page.path);
    const fields = renderObject(given.fields, facts.values);
    await request.checkParties(given.fields, fields);
    const node = await request.effects.update(key, path, fields, origins);
    request.wrote('updated', node, origins);
    const { case: known } = facts.values;
    if (isObject(known) && samePath(String(known.path), node.path)) facts.set('case', factOf(node), { kind: 'rule' });
  },
  faults: ({ path, fields }, references) => references.patch(path, fields),
  sets: (_, scope, isSure) => scope.set('updated', isSure),
};
