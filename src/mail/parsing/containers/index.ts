import type { Format } from '../file-types.js';
import { readHeaders } from '../headers.js';
import type { Enclosure, Opened, Room } from '../letter.js';
import { parseMime } from '../mime.js';
import { openCompoundFile } from './msg.js';
import { openPkcs7 } from './smime.js';
import { openTnef } from './tnef.js';
import { openZip } from './zip.js';

export interface Container extends Enclosure {
  format: Format;
  room: Room;
}

/** Opens one layer. Throws for a damaged container. */
export async function open({ format, room, ...file }: Container): Promise<Opened> {
  switch (format) {
    case 'zip':
      return openZip(file.data, room);
    case 'compound':
      return openCompoundFile(file.data, room);
    case 'tnef':
      return openTnef(file);
    case 'pkcs7':
      return openPkcs7(file);
    case 'entity':
      return { letter: (await parseMime(file.data)).letter };
    case 'message': {
      const { email, letter } = await parseMime(file.data);
      const { from, date, subject } = readHeaders(email);
      return { letter: { ...letter, heading: { from, date, subject } } };
    }
  }
}
