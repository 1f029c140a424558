import MailComposer from 'nodemailer/lib/mail-composer';
import type { EmailContent } from '../email.js';

export interface Enclosure {
  filename: string;
  contentType: string;
  content: Buffer;
}

export const copiesOf = ({ cc }: EmailContent): string[] => cc?.split(', ') ?? [];

/** Header values were reduced to one line when the mail was read, and the composer encodes them again. */
export function compose(reply: EmailContent, attachments: Enclosure[] = []): Promise<Buffer> {
  const headers = {
    'Auto-Submitted': reply.replyTo ? 'auto-replied' : 'auto-generated',
    'X-Auto-Response-Suppress': 'All',
  };
  return new MailComposer({
    attachments,
    cc: copiesOf(reply).map((address) => ({ name: '', address })),
    from: { name: '', address: reply.from },
    to: { name: '', address: reply.to },
    subject: reply.subject,
    text: reply.body,
    messageId: reply.internetMessageId,
    inReplyTo: reply.references?.at(-1),
    references: reply.references,
    headers: reply.automated ? headers : {},
    disableFileAccess: true,
    disableUrlAccess: true,
  })
    .compile()
    .build();
}
