import { z } from 'zod';
import { AGENT_TYPES, checkApprovalRules } from '../agents/index.js';
import { MeshflowError } from '../common/errors.js';
import { isObject } from '../common/json.js';
import { durationOf } from '../common/working-time.js';
import type { BuiltInType } from '../mesh/node-type.js';
import type { MeshNode } from '../mesh/node.js';
import { cleanPath } from '../mesh/paths.js';
import type { Surroundings } from '../mesh/surroundings.js';
import { CORE_TYPES } from '../mesh/types/core-types.js';
import { BuiltIns } from '../mesh/types/type-set.js';
import { checkProcedure, stepsSchema } from '../rules/index.js';
import { THREAD_TYPES } from '../runs/node-types.js';
import { emailSchema, type EmailFile } from './email.js';
import { imapPlaceOf } from './identity/imap-place.js';
import { keepConnected } from './mailbox-import.js';
import { folderOf, mailboxSchema, type MailboxContent } from './mailbox.js';

const purposeSchema = z.strictObject({
  description: z.string().describe('The kind of message that has this purpose'),
  examples: z.array(z.string()).optional().describe('Short sample messages'),
  instructions: z.string().meta({ description: 'The path of the Instructions node to follow', pathOf: 'Instructions' }),
});
export type PurposeContent = z.infer<typeof purposeSchema>;

const instructionsSchema = z.strictObject({
  content: z.string().optional().describe('Markdown for the model: judgement, exceptions, tone'),
  steps: stepsSchema.optional(),
});

export function isAdminsMatter({ content }: MeshNode<unknown>): boolean {
  return (
    isObject(content) &&
    [content.imap, content.smtp, content.relays, content.keepDays].some((setting) => setting !== undefined)
  );
}

function movedEmail({ content }: MeshNode, follow: (path: string) => string): MeshNode['content'] {
  const email = emailSchema.safeParse(content).data;
  if (!email || !isObject(content)) return content;
  const { mailbox, threadPath, replyTo, attachments, parts } = email;
  const moved = (file: EmailFile): EmailFile => ({ ...file, path: follow(file.path) });
  return {
    ...content,
    mailbox: follow(mailbox),
    threadPath: follow(threadPath),
    attachments: attachments.map(moved),
    ...(replyTo && { replyTo: follow(replyTo) }),
    ...(parts && { parts: parts.map(moved) }),
  };
}

function checkMailbox(node: MeshNode): void {
  const { imap, approve, target, writes = [] } = (node.content ?? {}) as Partial<MailboxContent>;
  if (imap && imap.moveTo?.toLowerCase() === folderOf(imap).toLowerCase()) {
    throw new MeshflowError('invalid_input', 'imap.moveTo names the folder that is read. Name another, or none.');
  }
  const builtIns = new BuiltIns([...CORE_TYPES, ...AGENT_TYPES, ...THREAD_TYPES, ...MAIL_TYPES]);
  const builtIn = writes.find((nodeType) => builtIns.find(nodeType));
  if (builtIn) {
    throw new MeshflowError(
      'invalid_input',
      `Mail may never write the built-in type ${builtIn}. Take it out of writes.`,
    );
  }
  if (target !== undefined) durationOf(target);
  checkApprovalRules(approve);
}

async function danglingInstructions({ content }: MeshNode, around: Surroundings): Promise<string | undefined> {
  const path = purposeSchema.loose().safeParse(content).data?.instructions;
  if (path === undefined || (await around.get(cleanPath(path)))) return undefined;
  return `instructions: there is no page at ${path}, so this purpose's mail goes to a person. Correct the path, or add the page.`;
}

export const MAIL_TYPES: BuiltInType[] = [
  {
    id: 'Mailbox',
    content: { description: 'An address whose mail is handled in its space.', schema: z.toJSONSchema(mailboxSchema) },
    isResident: true,
    isRule: true,
    hiddenWhenConfined: true,
    needsAdmin: isAdminsMatter,
    imported: keepConnected,
    exclusive: {
      field: 'imap',
      valueIn: (node) => imapPlaceOf(node)?.whole,
      problem: (holder = 'Another mailbox') =>
        `${holder} reads this folder already, so each message would be handled twice. Change that mailbox, or name another folder.`,
    },
    check: checkMailbox,
  },
  {
    id: 'Purpose',
    content: { description: 'One reason why people write.', schema: z.toJSONSchema(purposeSchema) },
    isResident: true,
    isRule: true,
    importWarning: danglingInstructions,
  },
  {
    id: 'Instructions',
    content: { description: 'How to handle one kind of work.', schema: z.toJSONSchema(instructionsSchema) },
    isRule: true,
    checkPage: checkProcedure,
  },
  {
    id: 'Email',
    content: { description: 'A message or a reply.', schema: z.toJSONSchema(emailSchema), owners: ['correspondent'] },
    moved: movedEmail,
    platformOnly: 'Mail comes in through a mailbox or POST /api/emails. To change a draft, send it with a new body.',
  },
];
