// Saved mail for the tests of trials.
import { randomUUID } from 'node:crypto';
import { letter } from '../support/letter.js';

export const SHOP = 'shop@shop.example';

let minutes = 0;

/** Each is ten minutes younger than the one before. */
export function oldMail(from: string, body: string, headers: Record<string, string | undefined> = {}) {
  const id = `<${randomUUID()}@example.org>`;
  const date = new Date(Date.UTC(2026, 2, 1, 0, (minutes += 10))).toUTCString();
  const raw = letter({ From: from, To: SHOP, Subject: 'Hello', Date: date, 'Message-ID': id, body, ...headers });
  return { id, from, raw };
}
export type OldMail = ReturnType<typeof oldMail>;

export const inReplyTo = (...mails: OldMail[]) => ({
  Subject: 'Re: Hello',
  'In-Reply-To': mails.at(-1)!.id,
  References: mails.map(({ id }) => id).join(' '),
});

export const answerTo = (mail: OldMail, body: string, from = SHOP) =>
  oldMail(from, body, { To: mail.from, ...inReplyTo(mail) });

export function mboxOf(mails: { raw: Buffer }[], postmark = 'From 17@xxx Mon Mar 02 09:00:00 +0000 2026'): Buffer {
  const entries = mails.map(({ raw }) => `${postmark}\r\n${raw.toString('latin1').replace(/^(>*From )/gm, '>$1')}\r\n`);
  return Buffer.from(entries.join(''), 'latin1');
}

export const ABOUT_INVOICES = [
  'Could you send me a copy of the invoice?',
  'Please send a copy of my last invoice.',
  'We need another copy of the invoice for our accounts.',
  'Can I get a copy of the invoice by mail?',
];
