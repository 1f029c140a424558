import { z } from 'zod';
import { approvalRulesSchema } from '../agents/index.js';
import { secretName } from '../common/variables.js';
import type { MeshNode } from '../mesh/node.js';
import { idOf, samePath } from '../mesh/paths.js';

const oauth = z.strictObject({
  provider: z.enum(['google', 'microsoft']),
  clientId: z.string().min(1),
  clientSecretEnv: secretName.optional(),
  refreshTokenEnv: secretName.optional().describe('Without it, Microsoft 365 is signed in to as an application'),
  tenant: z.string().optional().describe('The Microsoft 365 tenant'),
  tokenUrl: z.url().optional().describe("In place of the provider's own token endpoint"),
});
export type OAuthSettings = z.infer<typeof oauth>;

const server = z.strictObject({
  host: z.string().min(1),
  port: z.int().min(1).max(65535).optional(),
  secure: z
    .boolean()
    .optional()
    .describe('TLS from the first byte, as by default on ports 993 and 465; otherwise STARTTLS, except on loopback'),
  user: z.string().optional().describe("By default the mailbox's address"),
  passwordEnv: secretName.optional(),
  oauth: oauth.optional(),
});
export type ServerSettings = z.infer<typeof server>;

const imap = server.extend({
  folder: z.string().min(1).optional().describe('INBOX by default'),
  since: z
    .union([z.iso.date(), z.iso.datetime({ offset: true }), z.literal('all')])
    .optional()
    .describe(
      'Mail that arrived earlier is left alone. An ISO date or time, or all; by default, when the mailbox was added',
    ),
  moveTo: z.string().min(1).optional().describe('The folder that stored mail is moved to'),
  sentFolder: z
    .union([z.string().min(1), z.literal(false)])
    .optional()
    .describe('The one that the server marks as Sent by default. With false, none is read or written'),
});
export type ImapSettings = z.infer<typeof imap>;

export const replyModeSchema = z.enum(['draft', 'approve', 'send']);
export type ReplyMode = z.infer<typeof replyModeSchema>;

const DEFAULT_LIMITS = { perRun: 1, perThreadPerDay: 10, perSenderPerDay: 20, perHour: 1800 };
export type ReplyLimits = typeof DEFAULT_LIMITS;

const limit = z.int().min(1).optional();

const bareAddress = z.string().regex(/^[^\s@<>,;]+@[^\s@<>,;]+$/, 'must be a bare address, such as desk@example.com');

export const isBareAddress = (text: string): boolean => bareAddress.safeParse(text).success;

export const mailboxSchema = z.strictObject({
  address: bareAddress.describe('Where people write, and the sender of replies'),
  agent: z.string().optional().meta({ description: 'The agent of its runs; Agent/Mail by default', pathOf: 'Agent' }),
  writes: z
    .array(z.string())
    .optional()
    .meta({ description: 'The node types that its runs may create and change; none by default', pathOf: 'NodeType' }),
  replies: replyModeSchema
    .optional()
    .describe('Whether mail is reviewed (draft, the default, or approve) or not (send)'),
  sendFor: z
    .array(z.string().min(1))
    .optional()
    .meta({ description: 'The purposes whose replies are sent without review', pathOf: 'Purpose' }),
  autonomy: z
    .strictObject({
      bound: z.number().min(0.5).max(0.999).optional().describe('The share that must be proven right; 0.95 by default'),
      checkEvery: z.int().min(0).optional().describe('One sent mail in so many is checked; 10 by default, 0 for none'),
    })
    .optional()
    .describe('When a purpose is offered for sendFor, and how it is checked there'),
  approve: approvalRulesSchema,
  tools: z.array(z.string()).optional().describe('The outside tools that its runs may call; none by default'),
  imap: imap.optional().describe('The server that it reads'),
  smtp: server.optional().describe('The server that it sends through'),
  authservId: z.string().min(1).optional().describe('The receiving server whose DMARC verdict is trusted'),
  relays: z.array(bareAddress).optional().describe('The groups and web forms that are trusted to name a writer'),
  target: z.string().optional().describe('How soon a person should deal with a mail, such as 4h or 2 working days'),
  keepDays: z
    .int()
    .min(1)
    .optional()
    .describe('A settled conversation is erased this many days after its last mail. By default, never'),
  dailyBudgetUsd: z
    .number()
    .positive()
    .optional()
    .describe('What its runs may spend on a model in a day; MESHFLOW_DAILY_BUDGET_USD by default'),
  limits: z
    .strictObject({ perRun: limit, perThreadPerDay: limit, perSenderPerDay: limit, perHour: limit })
    .optional()
    .describe('How many replies a run may write, and how many may go out'),
});
export type MailboxContent = z.infer<typeof mailboxSchema>;

export type MailboxNode = MeshNode<MailboxContent> & { content: MailboxContent };

export interface Identity {
  /** What its mail is filed under. A move keeps it, and a copy or a newcomer at its old path gets another. */
  key: string;
  /** The `pathKey`s of that and of any that it has had before. */
  keys: string[];
  /** When it was given a folder to read, and each time another. */
  connectedAt: string[];
}

export type Mailbox = MailboxNode & Identity;

export const limitsOf = (mailbox: Mailbox): ReplyLimits => ({ ...DEFAULT_LIMITS, ...mailbox.content.limits });

/** An entry of `sendFor` is a purpose's id or its path. */
export const namesPurpose = (entry: string, purpose: string): boolean => samePath(idOf(entry), purpose);

/** Whether the mailbox has been told to send for every one of the purposes. */
export function sendsFor({ sendFor = [] }: MailboxContent, purposes: string[] = []): boolean {
  return purposes.length > 0 && purposes.every((purpose) => sendFor.some((entry) => namesPurpose(entry, purpose)));
}

export const folderOf = (settings: ImapSettings): string => settings.folder ?? 'INBOX';
