import { z } from 'zod';
import { MeshflowError } from '../common/errors.js';
import type { EmailContent, Mail, MailboxContent } from '../mail/index.js';
import { SYSTEM } from '../mesh/caller.js';
import type { MeshStore } from '../mesh/mesh.js';
import { defineTool, type Tool } from './tool.js';

const OUTCOMES = {
  draft: 'The reply is stored as a draft, for a person to send.',
  approve: 'The reply is stored, and is sent once a person approves it.',
  send: 'The reply is stored and will be sent.',
};

export function replyTool({ mail, store }: { mail: Pick<Mail, 'storeReply'>; store: MeshStore }): Tool {
  return defineTool({
    name: 'Reply',
    title: 'Reply to the sender',
    description:
      'Answers the sender of the mail at hand, in their thread. It goes to nobody else. ' +
      'First Get each attachment that you have not seen, or the mail goes to a person. ' +
      'A mail gets one reply, so finish the work first and then say everything at once, in the language of their mail.',
    input: z.object({
      body: z.string().trim().min(1).describe('The whole reply, as plain text without a subject line'),
    }),
    effect: 'write',
    async run({ body }, { run }) {
      if (!run?.mail) throw new MeshflowError('forbidden', 'Only a run that a mail started can reply.');
      const check = await run.mail.checkReply();
      if (check.verdict === 'drop') return 'Nothing is sent, since this sender takes no replies. That is no fault.';
      if (check.verdict === 'hand-over')
        return { text: check.reason, ends: { status: 'escalated', summary: check.reason } };
      if (run.isRehearsal) return { text: OUTCOMES.draft, reply: { path: '', delivery: 'draft' } };
      const { email } = run.mail;
      const system = store.as(SYSTEM);
      const mailbox = await system.get<MailboxContent>((await system.get<EmailContent>(email))?.content?.mailbox ?? '');
      const delivery = check.verdict === 'keep-as-draft' ? 'draft' : (mailbox?.content?.replies ?? 'draft');
      const isReleased = delivery === 'send';
      const path = await mail.storeReply({ email, body, key: run.callKey, author: { runId: run.id }, isReleased });
      return { text: OUTCOMES[delivery], reply: { path, delivery } };
    },
  });
}
