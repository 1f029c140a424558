import MailComposer from 'nodemailer/lib/mail-composer';
import type { EmailContent } from '../email.js';

const AUTOMATIC_HEADERS = { 'Auto-Submitted': 'auto-replied', 'X-Auto-Response-Suppress': 'All' };

/** Header values were reduced to one line when the mail was read, and the composer encodes them again. */
export function compose(reply: EmailContent): Promise<Buffer> {
  return new MailComposer({
    from: { name: '', address: reply.from },
    to: { name: '', address: reply.to },
    subject: reply.subject,
    text: reply.body,
    messageId: reply.internetMessageId,
    inReplyTo: reply.references?.at(-1),
    references: reply.references,
    headers: reply.automated ? AUTOMATIC_HEADERS : {},
    disableFileAccess: true,
    disableUrlAccess: true,
  })
    .compile()
    .build();
}
