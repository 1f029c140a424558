import { isUtf8 } from 'node:buffer';
import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { fileTypeFromBuffer } from 'file-type';
import { fromBufferPromise, getFileNameLowLevel, type Entry } from 'yauzl';
import { PAST_LIMIT, type Enclosure, type Opened, type Room } from '../letter.js';

const ZIP = 'application/zip';
const UTF8_FLAG = 0x800;
/** Office, OpenDocument and iWork files are zip files too. */
const DOCUMENT_MARK = /^(\[Content_Types\]\.xml|mimetype|xl\/workbook\.xml|word\/document\.xml|Index\/Document\.iwa)$/;
/** Folders, and what macOS and Windows keep in them. */
const CLUTTER = /\/$|(^|\/)(__MACOSX\/|\._|(\.DS_Store|Thumbs\.db|desktop\.ini)$)/i;

/** The sizes that a zip file declares are checked first, and the library holds each entry to its own. */
export async function openZip(data: Buffer, room: Room): Promise<Opened> {
  const zip = await fromBufferPromise(data, { decodeStrings: false });
  const entries: { entry: Entry; path: string }[] = [];
  for await (const entry of zip.eachEntry()) {
    const path = pathOf(entry);
    if (DOCUMENT_MARK.test(path)) return { document: await documentType(data) };
    if (!CLUTTER.test(path)) entries.push({ entry, path });
  }
  if (entries.some(({ entry }) => entry.isEncrypted())) return { unreadable: 'is a zip file with a password' };
  if (!entries.every(({ entry }) => entry.canDecodeFileData()))
    return { unreadable: 'is a zip file with a kind of compression that is not opened' };
  const bytes = entries.reduce((sum, { entry }) => sum + entry.uncompressedSize, 0);
  if (bytes > room.bytes || entries.length > room.files) return { unreadable: PAST_LIMIT };

  const files: Enclosure[] = [];
  for (const { entry, path } of entries) {
    const content = await buffer(await zip.openReadStreamPromise(entry));
    if (crc32(content) !== entry.crc32) throw new Error(`${path} fails its checksum`);
    files.push({ name: path.slice(path.lastIndexOf('/') + 1), data: content });
  }
  return { letter: { files }, mediaType: ZIP };
}

/** macOS writes UTF-8 without saying so. */
function pathOf({ generalPurposeBitFlag, fileNameRaw, extraFields }: Entry): string {
  const flags = generalPurposeBitFlag | (isUtf8(fileNameRaw) ? UTF8_FLAG : 0);
  return getFileNameLowLevel(flags, fileNameRaw, extraFields, false);
}

async function documentType(data: Buffer): Promise<string | undefined> {
  const found = await fileTypeFromBuffer(data);
  return found?.mime === ZIP ? undefined : found?.mime;
}
