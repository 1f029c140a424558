// Fetches what the files of a thread say.
import { unlessRefused } from '../common/errors.js';
import type { Mesh, StoredFile } from '../mesh/mesh.js';
import { bytesOf } from '../mesh/file-reading/file-text.js';
import { NO_TEXT_IN_PDF, textOfFile } from '../mesh/file-reading/file-text.js';
import { textWithScans, type ScannedText } from '../mesh/file-reading/scanned-text.js';
import type { ScanLimits } from '../mesh/file-reading/scans/index.js';
import { attachmentKind } from '../providers/attachment-kind.js';
import type { ThreadMail } from '../providers/model.js';
import { formOf } from './form.js';
import type { Post } from './reading.js';

const MAX_DOCUMENTS = 20;
const MAX_PICTURES = 10;
const MAX_CHARACTERS = { each: 20_000, all: 60_000 };
/** For all the files of a thread. */
const SCANS = { maxPages: 20, seconds: 300 };
/** A list is parsed whole to get at its start, which is not worth it for a large one. */
const LIST_START = { lines: 6, characters: 1000, fileBytes: 1_000_000 };
const LIST_NAME = /\.(?:[ct]sv|jsonl?|ndjson|xml|xls[xmb]?|ods)$/i;
const LIST_TYPE = /[/+-](?:csv|tab-separated-values|json|ndjson|xml)$|spreadsheet|ms-excel/;

type MailFile = NonNullable<ThreadMail['attachments']>[number] & { incidental?: boolean; unreadable?: string };

export const filesOf = (mail: ThreadMail): MailFile[] =>
  ([mail.attachments ?? [], mail.parts ?? []].flat() as MailFile[]).filter(({ incidental }) => !incidental);

/** Where the limits leave files out, they are those of the oldest mail. `readsScans` is for a reader without eyes. */
export async function postOf(mesh: Mesh, thread: ThreadMail[], { readsScans = false } = {}): Promise<Post> {
  const post: Post = { thread, documents: [], pictures: [] };
  let [room, opened, pagesLeft] = [MAX_CHARACTERS.all, 0, readsScans ? SCANS.maxPages : 0];
  const deadline = performance.now() + SCANS.seconds * 1000;

  for (const mail of thread.filter(({ direction }) => direction === 'Inbound').reverse()) {
    for (const file of filesOf(mail).filter(({ unreadable }) => !unreadable)) {
      const { path, name, mediaType, size } = file;
      const open = (): Promise<StoredFile | undefined> =>
        mesh.file(mail.path, path.slice(`${mail.path}/content/`.length));
      const isImage = attachmentKind(file) === 'image';
      if (!isImage && (room <= 0 || opened++ >= MAX_DOCUMENTS)) continue;

      const limits = { maxPages: room > 0 ? pagesLeft : 0, seconds: (deadline - performance.now()) / 1000 };
      const {
        text,
        isScanned,
        isForm,
        unread = [],
        pagesRead = 0,
      } = (await textOf(file, open, limits).catch(unlessRefused)) ?? {};
      pagesLeft -= pagesRead;
      if (!isScanned && (isImage || text === NO_TEXT_IN_PDF)) {
        const read = (): Promise<Buffer> => open().then((stored) => (stored ? bytesOf(stored) : Buffer.alloc(0)));
        if (post.pictures.length < MAX_PICTURES) post.pictures.push({ path, name, mediaType, size, read });
      } else if (text !== undefined) {
        const kept = text.slice(0, Math.min(room, MAX_CHARACTERS.each));
        room -= kept.length;
        const isCut = (isList(file) && !isForm) || kept.length < text.length || unread.length > 0;
        post.documents.push({
          path,
          name,
          text: kept,
          isCut,
          ...(isScanned && { isScanned }),
          ...(isForm && { isForm }),
        });
      }
    }
  }
  return post;
}

export const isList = ({ name, mediaType }: MailFile): boolean => LIST_NAME.test(name) || LIST_TYPE.test(mediaType);

async function textOf(
  file: MailFile,
  open: () => Promise<StoredFile | undefined>,
  limits: ScanLimits,
): Promise<Partial<ScannedText & { isForm: boolean }> | undefined> {
  const [kind, readsScans] = [attachmentKind(file), limits.maxPages > 0];
  if (kind === 'image' && !readsScans) return undefined;
  if (isList(file) && file.size > LIST_START.fileBytes) return { text: '' };
  const stored = await open();
  if (!stored) return undefined;
  if (kind && readsScans) return textWithScans(stored, limits);
  const text = await textOfFile(stored);
  if (!text || !isList(file)) return { text };
  const form = formOf(text);
  if (form) return { text: form, isForm: true };
  return { text: text.slice(0, LIST_START.characters).split('\n', LIST_START.lines).join('\n') };
}
