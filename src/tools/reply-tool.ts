import { z } from 'zod';
import { MeshflowError } from '../common/errors.js';
import { defineTool } from './tool.js';

/** It only words the reply. The run stores one for the whole mail, once all its work is done. */
export const replyTool = defineTool({
  name: 'Reply',
  title: 'Reply to the sender',
  description:
    'Answers the sender of the mail at hand, and ends your work. First Get each attachment that you have not seen, ' +
    'and see the results of your writes. Say everything at once, in the language of their mail.',
  input: z.object({ body: z.string().trim().min(1).describe('The whole reply, as plain text without a subject line') }),
  effect: 'read',
  run({ body }, { run }) {
    if (!run?.mail) throw new MeshflowError('forbidden', 'Only a run that a mail started can reply.');
    return Promise.resolve({ text: 'The reply is on its way.', reply: body });
  },
});
