import { Constructed, fromBER, ObjectIdentifier, OctetString, type AsnType } from 'asn1js';
import type { Enclosure, Opened } from '../letter.js';
import { parseMime } from '../mime.js';

const SIGNED = '1.2.840.113549.1.7.2';
/** Enveloped, encrypted and authenticated enveloped data. */
const ENCRYPTED = new Set(['1.2.840.113549.1.7.3', '1.2.840.113549.1.7.6', '1.2.840.113549.1.9.16.1.23']);
const MIME_HEADERS = /^(?:[\w-]+:.*\r?\n(?:[ \t].*\r?\n)*)*?content-type:/i;

/** Takes out what was signed (RFC 5652). The signature is not checked, and so proves nothing about the sender. */
export async function openPkcs7({ name, mediaType = '', data }: Enclosure): Promise<Opened> {
  const { offset, result } = fromBER(data, { maxContentLength: data.length, maxNodes: data.length });
  const type = descend(result, 0);
  // Nothing of the message is lost with a damaged signature.
  if (offset < 0 && mediaType.endsWith('pkcs7-signature')) return { letter: { files: [] } };
  if (offset < 0 || !(type instanceof ObjectIdentifier)) throw new Error(result.error);
  if (ENCRYPTED.has(type.getValue())) return { unreadable: 'is encrypted with S/MIME' };
  if (type.getValue() !== SIGNED) return { unreadable: 'is a kind of S/MIME that is not opened' };

  // ContentInfo.content, SignedData, encapContentInfo, eContent and its octets.
  const octets = descend(result, 1, 0, 2, 1, 0);
  if (!octets) return { letter: { files: [] } };
  if (!(octets instanceof OctetString)) throw new Error('The signed content is not a string of bytes');
  const content = Buffer.from(octets.getValue());
  if (MIME_HEADERS.test(content.toString('latin1', 0, 16 * 1024))) return { letter: (await parseMime(content)).letter };
  // A single file is signed in the same way, as invoice.pdf.p7m.
  return { letter: { files: [{ name: name?.replace(/\.p7m$/i, '') ?? 'signed', data: content }] } };
}

function descend(root: AsnType, ...path: number[]): AsnType | undefined {
  return path.reduce<AsnType | undefined>(
    (node, index) => (node instanceof Constructed ? node.valueBlock.value[index] : undefined),
    root,
  );
}
