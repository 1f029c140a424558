import { randomId } from '../format.js';

export interface Letter {
  from: string;
  to: string;
  subject: string;
  body: string;
}

/** A raw message, with its headers in UTF-8 as RFC 6532 allows. */
export function composeMessage({ from, to, subject, body }: Letter): Blob {
  // "Yesterday" in the text counts from the writer's own day, so the date keeps their offset.
  const [weekday, month, day, year, time, zone = ''] = new Date().toString().split(' ');
  const headers = {
    From: from,
    To: to,
    Subject: subject,
    Date: `${weekday}, ${day} ${month} ${year} ${time} ${zone.replace('GMT', '')}`,
    'Message-ID': `<${randomId()}@try.invalid>`,
    'MIME-Version': '1.0',
    'Content-Type': 'text/plain; charset=utf-8',
    'Content-Transfer-Encoding': '8bit',
  };
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value.replace(/\s+/g, ' ')}`);
  return new Blob([[...lines, '', ...body.split(/\r?\n/), ''].join('\r\n')]);
}
