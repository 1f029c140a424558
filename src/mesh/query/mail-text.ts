import { typeNameOf } from '../type-name.js';
import type { Field } from './ast.js';

// Mail and chats are most of a mesh, and half of each is ids, paths and dates that nobody looks for as text.

const MAIL_TYPES = ['email', 'thread', 'threadmessage'];

/** All that free text looks at in a message or a thread: what people wrote, and who they are. */
export const MAIL_TEXT_FIELDS: Field[] = [
  'name',
  'description',
  'category',
  'content.subject',
  'content.body',
  'content.text',
  'content.summary',
  'content.correspondent',
  'content.from',
  'content.fromname',
  'content.via',
  'content.to',
  'content.authorname',
  'content.attachments.name',
];

export function isMailType(nodeType: string): boolean {
  return MAIL_TYPES.includes(typeNameOf({ nodeType }));
}

/** Under a `_` segment, where the platform keeps them. A search that leaves those out need not look their words up. */
export function isMail({ nodeType = '', path = '' }: { nodeType?: string; path?: string }): boolean {
  return path.includes('/_') && isMailType(nodeType);
}
