import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import { isTemplate, renderValue } from '../template.js';
import { text, type StepKind } from './kind.js';

const schema = z
  .strictObject({
    to: text,
    cc: z.union([text, z.array(text)]).optional(),
    subject: text.optional(),
    text,
    files: z.union([z.boolean(), text, z.array(text)]).optional(),
    case: text.optional(),
  })
  .describe('Mails a role of the case, or an address that is written out');

const ONE_ADDRESS = /^[^\s@<>,;{}]+@[^\s@<>,;{}]+$/;

export const send: StepKind<typeof schema> = {
  schema,
  form: 'send: {to, text, cc, subject, files, case}, where only to and text are required',
  perform({ to, cc, subject, text, files, case: ownCase }, { request, key }) {
    /** A template could take an address from the mail. */
    const recipient = (written: string): string => {
      const given = request.render(written);
      if (!isTemplate(written) || !given.includes('@')) return given;
      throw new MeshflowError('forbidden', `${written} gives an address. Name a role, or write the address out.`);
    };
    const input = {
      to: recipient(to),
      cc: cc === undefined ? undefined : [cc].flat().map(recipient),
      subject: request.renderIfGiven(subject),
      text: request.renderIfGiven(text),
      files:
        typeof files === 'boolean'
          ? files
          : files && [renderValue(files, request.facts.values)].flat(2).filter(Boolean).map(pathOf),
      case: request.casePath(ownCase),
    };
    return request.effects.act(key, { tool: 'Send', input });
  },
  faults: ({ to, cc = [] }, references) =>
    Promise.all(
      [to, cc].flat().map(async (name) => {
        if (!name.includes('@')) return references.role('send', name);
        return ONE_ADDRESS.test(name) ? undefined : `send: '${name}' is neither a role nor one address written out.`;
      }),
    ),
};

/** A file is named by its path, or is one of `email.attachments`. */
function pathOf(file: unknown): unknown {
  return isObject(file) ? file.path : file;
}
