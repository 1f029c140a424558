// The layout of [MS-OXTNEF]. The one library for it, node-tnef, gives neither the RTF text nor long file names, and
// takes a file that is cut short for a whole one.

/** A message or one of its attachments. */
export interface Item {
  attributes: Map<number, Buffer>;
  properties: Map<number, { type: number; value: Buffer }>;
}

export const UNICODE = 0x001f;

const SIGNATURE_AND_KEY_BYTES = 6;
/** Less than this at the end is padding, such as a line break. */
const MIN_ATTRIBUTE_BYTES = 11;
const MESSAGE_LEVEL = 1;
const NEXT_ATTACHMENT = 0x9002;
const PROPERTY_LISTS = new Set([0x9003, 0x9005]);
const FIRST_NAMED_PROPERTY = 0x8000;
const MULTIPLE = 0x1000;
const VARIABLE_TYPES = new Set([0x000d, 0x001e, UNICODE, 0x0102]);
const EIGHT_BYTE_TYPES = new Set([0x0005, 0x0006, 0x0007, 0x0014, 0x0040]);
const GUID = { type: 0x0048, bytes: 16 };

class Cursor {
  constructor(public rest: Buffer) {}

  take(length: number): Buffer {
    if (length > this.rest.length) throw new Error('The TNEF data is cut short');
    const taken = this.rest.subarray(0, length);
    this.rest = this.rest.subarray(length);
    return taken;
  }

  number(bytes: number): number {
    return this.take(bytes).readUIntLE(0, bytes);
  }

  /** Bytes that follow their length, and are padded to a multiple of four. */
  counted(): Buffer {
    const value = this.take(this.number(4));
    this.take(Math.min(-value.length & 3, this.rest.length));
    return value;
  }
}

const newItem = (): Item => ({ attributes: new Map(), properties: new Map() });

export function readTnef(data: Buffer): { message: Item; attachments: Item[] } {
  const cursor = new Cursor(data.subarray(SIGNATURE_AND_KEY_BYTES));
  const message = newItem();
  const attachments: Item[] = [];
  do {
    const [level, id] = [cursor.number(1), cursor.number(4) & 0xffff];
    const value = cursor.take(cursor.number(4));
    // Outlook itself writes wrong checksums for some attributes.
    cursor.take(2);
    if (id === NEXT_ATTACHMENT) attachments.push(newItem());
    const item = level === MESSAGE_LEVEL ? message : attachments.at(-1);
    if (!item || level > 2) throw new Error('A TNEF attribute belongs to nothing');
    if (PROPERTY_LISTS.has(id)) readProperties(new Cursor(value), item);
    else item.attributes.set(id, value);
  } while (cursor.rest.length >= MIN_ATTRIBUTE_BYTES);
  return { message, attachments };
}

function readProperties(cursor: Cursor, { properties }: Item): void {
  for (let left = cursor.number(4); left > 0; left -= 1) {
    const [tag, id] = [cursor.number(2), cursor.number(2)];
    if (id >= FIRST_NAMED_PROPERTY) {
      cursor.take(GUID.bytes);
      const hasName = cursor.number(4) !== 0;
      if (hasName) cursor.counted();
      else cursor.take(4);
    }
    const type = tag & ~MULTIPLE;
    const isVariable = VARIABLE_TYPES.has(type);
    const size = type === GUID.type ? GUID.bytes : EIGHT_BYTE_TYPES.has(type) ? 8 : 4;
    for (let values = isVariable || tag & MULTIPLE ? cursor.number(4) : 1; values > 0; values -= 1) {
      properties.set(id, { type, value: isVariable ? cursor.counted() : cursor.take(size) });
    }
  }
}
