import { extname } from 'node:path';
import { fileTypeFromBuffer } from 'file-type';
import { extension, extensions, lookup, types } from 'mime-types';
import { oneLine } from './headers.js';
import type { Enclosure, Part } from './letter.js';
import { typeOfText } from './text-types.js';

/** How a file is opened. A zip or a compound file may turn out to be a document. */
export type Format = 'zip' | 'compound' | 'tnef' | 'pkcs7' | 'message' | 'entity';

const UNKNOWN = 'application/octet-stream';
const TNEF = 'application/vnd.ms-tnef';
const TEXT_HEAD_BYTES = 16 * 1024;
/** Pictures can begin with a long colour profile. */
const HEAD_BYTES = 256 * 1024;

/** By their first bytes in hex. PKCS #7 is a sequence that begins with its object identifier. */
const CONTAINERS: [start: RegExp, format: Format, mediaType?: string][] = [
  [/^504b(0304|0506|0708)/, 'zip'],
  [/^d0cf11e0a1b11ae1/, 'compound'],
  [/^789f3e22/, 'tnef', TNEF],
  [/^30(..){1,5}06(092a864886f70d0107|0b2a864886f70d010910)/, 'pkcs7'],
];
const RIGHTS_PROTECTED = /^76e80460c411e386/;

const LABELLED_CONTAINER = /^application\/((x-)?zip(-compressed)?|(vnd\.)?ms-(tnef|outlook)|(x-)?pkcs7-mime)$/;
const SIGNATURE = /^application\/(x-)?(pkcs7|pgp)-signature$/;
const ARCHIVES = new Set([
  '7z',
  'rar',
  'tar',
  'gz',
  'tar.gz',
  'bz2',
  'xz',
  'zst',
  'lz',
  'lz4',
  'lzh',
  'Z',
  'cab',
  'arj',
]);
/** Without a name these would not count as attachments. */
const WORTH_A_NAME = /^image\/|^application\/(pdf|msword|vnd\.(ms-excel|openxml|oasis))|^text\/(csv|tab-)/;

/** Names and types a file by its bytes, and by its labels only where those say nothing. */
export async function identify(file: Enclosure): Promise<{ part: Part; format?: Format }> {
  const head = file.data.subarray(0, HEAD_BYTES);
  const start = head.toString('hex', 0, 20);
  const [, format, mediaType] = CONTAINERS.find(([pattern]) => pattern.test(start)) ?? [];
  if (format) return { part: retyped(file, mediaType), format };
  if (RIGHTS_PROTECTED.test(start)) return unreadable(retyped(file), 'is encrypted by Microsoft Purview');

  const label = labelOf(file);
  const text = typeOfText(head.subarray(0, TEXT_HEAD_BYTES), { label, named: typeByName(file.name) });
  const found = text ? undefined : await fileTypeFromBuffer(head).catch(() => undefined);
  const part = retyped(file, text ? text.mediaType : found?.mime, found?.ext);
  if (text?.format) return { part, format: text.format };
  if (text?.isEncrypted || found?.ext === 'pgp' || (!found && /\.(pgp|gpg)$/i.test(part.name ?? '')))
    return unreadable(part, 'is encrypted with PGP');
  if (part.mediaType === 'application/pgp-encrypted') return unreadable(part, 'is encrypted with PGP');
  if (found && ARCHIVES.has(found.ext)) return unreadable(part, `is a .${found.ext} archive, and only zip is opened`);
  if (/^message\/(rfc822|global)$/.test(part.mediaType)) return { part, format: 'message' };
  if (SIGNATURE.test(part.mediaType)) return { part: { ...part, isUnpacked: true } };
  const isDamaged =
    LABELLED_CONTAINER.test(part.mediaType) || (!found && !text && /^winmail\.dat$/i.test(part.name ?? ''));
  return isDamaged ? unreadable(part, 'is damaged') : { part };
}

const unreadable = (part: Part, why: string): { part: Part } => ({ part: { ...part, unreadable: why } });

/** The file as a part of the type that was found, or else of the type that it was labelled with. */
export function retyped(file: Enclosure, found?: string, foundExtension?: string): Part {
  const mediaType = found ?? labelOf(file);
  const isDecoration = file.isEmbedded && mediaType.startsWith('image/');
  const name = oneLine(file.name) ?? (WORTH_A_NAME.test(mediaType) && !isDecoration ? 'attachment' : undefined);
  const usual = foundExtension ?? (mediaType === UNKNOWN || mediaType === TNEF ? false : extension(mediaType));
  const isRenamed = name && usual && (found ? !fits(name, mediaType, usual) : !extname(name));
  return { name: isRenamed ? `${stemOf(name)}.${usual}` : name, mediaType, data: file.data };
}

function fits(name: string, mediaType: string, usual: string): boolean {
  const own = extname(name).slice(1).toLowerCase();
  return name.toLowerCase().endsWith(`.${usual.toLowerCase()}`) || Boolean(extensions[mediaType]?.includes(own));
}

/** What follows the last dot of "Report 12.03" belongs to the name. */
function stemOf(name: string): string {
  const own = extname(name);
  return /^\.[a-z]/i.test(own) && types[own.slice(1).toLowerCase()] ? name.slice(0, -own.length) : name;
}

function typeByName(name = ''): string | undefined {
  const type = lookup(extname(name.trim()));
  return type && type !== UNKNOWN ? type : undefined;
}

function labelOf({ name, mediaType = '' }: Enclosure): string {
  const declared = mediaType.toLowerCase();
  const isUntyped =
    /octet-?stream|download|unknown/.test(declared) || !/^[\w.+-]{1,60}\/[\w.+-]{1,120}$/.test(declared);
  return isUntyped ? (typeByName(name) ?? UNKNOWN) : declared;
}
