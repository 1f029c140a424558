// A business that hides nothing: it has no unique field and looks for no duplicate, so a repeated write is a second record.
import { letter } from '../test/support/letter.js';

export const IMAP_USER = 'depot';

const REQUEST = 'Please collect a parcel from our door.';
/** More than one, so that a sender's next mail has to be started by the end of the last. */
const MESSAGES_PER_SENDER = 2;

export interface Message {
  /** Unique, and repeated by its record and its reply. */
  subject: string;
  raw: Buffer;
}

export function messagesOf(count: number): Message[] {
  return Array.from({ length: count }, (_, index) => {
    const subject = `Parcel ${index + 1}`;
    const From = `sender${Math.floor(index / MESSAGES_PER_SENDER)}@example.org`;
    return { subject, raw: letter({ From, To: 'depot@example.com', Subject: subject, body: REQUEST }) };
  });
}

/** By path, in the order in which they can be saved. */
export function businessNodes(servers: { imap: object; smtp: object }): Record<string, object> {
  return {
    Depot: { name: 'Depot', nodeType: 'Space' },
    'NodeType/Pickup': {
      name: 'Pickup',
      nodeType: 'NodeType',
      content: {
        numbering: { field: 'reference', pattern: 'PU-{number}' },
        owners: ['customer'],
        schema: {
          type: 'object',
          properties: { reference: { type: 'string' }, subject: { type: 'string' }, customer: { type: 'string' } },
        },
      },
    },
    'Depot/Instructions': {
      name: 'Book a pickup',
      nodeType: 'Instructions',
      content: {
        steps: [
          { set: { subject: '{{ email.subject }}' } },
          { create: { nodeType: 'Pickup', namespace: 'Depot/Pickups' } },
          { reply: 'It is booked as {{ created.reference }}.' },
        ],
      },
    },
    'Depot/pickup': {
      name: 'Pickup',
      nodeType: 'Purpose',
      content: {
        description: 'Asks us to collect a parcel.',
        examples: [REQUEST, 'Can you collect our parcel?', 'A parcel is waiting at the door.'],
        instructions: 'Depot/Instructions',
      },
    },
    'Depot/desk': {
      name: 'Desk',
      nodeType: 'Mailbox',
      content: {
        address: 'depot@example.com',
        writes: ['Pickup'],
        replies: 'send',
        limits: { perHour: 1_000_000 },
        ...servers,
      },
    },
  };
}
