import { z } from 'zod';

export { MAX_MESSAGE_BYTES } from './message-limit.js';

/** The name of the raw message among an Email's files. */
export const RAW_FILE = 'raw.eml';

const REPLY_STATUSES = ['Draft', 'Sending', 'Sent', 'Failed', 'Unknown'] as const;
export type ReplyStatus = (typeof REPLY_STATUSES)[number];

const file = z.object({
  name: z.string(),
  mediaType: z.string(),
  size: z.int(),
  path: z.string().describe('Where Get and ImportRecords read it'),
  unreadable: z.string().optional().describe('Why what it holds cannot be known'),
  incidental: z.boolean().optional().describe('A logo, a signature, or a container whose content is listed by itself'),
});
export type EmailFile = z.infer<typeof file>;

export const emailSchema = z.object({
  direction: z.enum(['Inbound', 'Outbound']),
  mailbox: z.string(),
  correspondent: z.string().describe('The outside party: the sender of inbound mail, the recipient of a reply'),
  from: z.string().optional().describe('The writer'),
  fromName: z.string().optional(),
  via: z.string().optional().describe('The group, web form or member of staff that passed it on'),
  to: z.string().optional().describe('Addresses, separated by commas'),
  cc: z.string().optional(),
  subject: z.string().optional(),
  body: z.string().describe('The readable text, with that of attached messages'),
  date: z.string().describe("ISO 8601, with the sender's own offset"),
  internetMessageId: z.string().optional(),
  references: z.array(z.string()).optional().describe('The Message-IDs of the mail before it, oldest first'),
  attachments: z.array(file),
  parts: z.array(file).optional().describe('Parts without a file name'),
  automated: z.boolean().describe('A program made it, or sent it to many'),
  takesReplies: z.boolean().optional().describe('Whether a run may answer it. By default, unless it is automated'),
  threadPath: z.string(),
  replyTo: z.string().optional().describe('The path of the Email that it answers'),
  status: z.enum(REPLY_STATUSES).optional(),
  problem: z.string().optional().describe('Why a reply is not sent'),
  sentBy: z.string().optional().describe('The person who wrote or released a reply'),
});
export type EmailContent = z.infer<typeof emailSchema>;

export const takesReplies = (email: Partial<EmailContent>): boolean => email.takesReplies ?? !email.automated;

export const emailNamespace = (space: string): string => `${space}/_Email`;
export const threadNamespace = (space: string): string => `${space}/_Thread`;

export const titleOf = (subject: string | undefined): string => subject?.trim() || '(no subject)';

/** For a reply that was released and has not gone out. */
export function describeUnsent(path: string, { status, problem }: Partial<EmailContent> = {}): string {
  return status === 'Unknown'
    ? `The reply ${path} may or may not have arrived. ${problem ?? ''} Check, and settle it.`
    : `The reply ${path} could not be sent. ${problem ?? ''} Retry the run to send it again.`;
}
