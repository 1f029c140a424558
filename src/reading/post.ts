// Fetches what the files of a thread say.
import { isRefusal } from '../common/errors.js';
import type { Mesh, StoredFile } from '../mesh/mesh.js';
import { bytesOf } from '../mesh/unified/file-text.js';
import { NO_TEXT_IN_PDF, textOfFile } from '../mesh/unified/index.js';
import { attachmentKind } from '../providers/attachment-kind.js';
import type { ThreadMail } from '../providers/model.js';
import type { Post } from './reading.js';

const MAX_DOCUMENTS = 20;
const MAX_PICTURES = 10;
const MAX_CHARACTERS = { each: 20_000, all: 60_000 };
/** A list is parsed whole to get at its start, which is not worth it for a large one. */
const LIST_START = { lines: 6, characters: 1000, fileBytes: 1_000_000 };
const LIST_NAME = /\.(?:[ct]sv|jsonl?|ndjson|xml|xls[xmb]?|ods)$/i;
const LIST_TYPE = /[/+-](?:csv|tab-separated-values|json|ndjson|xml)$|spreadsheet|ms-excel/;

type MailFile = NonNullable<ThreadMail['attachments']>[number] & { incidental?: boolean; unreadable?: string };

export const filesOf = (mail: ThreadMail): MailFile[] =>
  ([mail.attachments ?? [], mail.parts ?? []].flat() as MailFile[]).filter(({ incidental }) => !incidental);

/** Where the limits leave files out, they are those of the oldest mail. */
export async function postOf(mesh: Mesh, thread: ThreadMail[]): Promise<Post> {
  const post: Post = { thread, documents: [], pictures: [] };
  let [room, opened] = [MAX_CHARACTERS.all, 0];

  for (const mail of thread.filter(({ direction }) => direction === 'Inbound').reverse()) {
    for (const file of filesOf(mail).filter(({ unreadable }) => !unreadable)) {
      const { path, name, mediaType, size } = file;
      const open = (): Promise<StoredFile | undefined> =>
        mesh.file(mail.path, path.slice(`${mail.path}/content/`.length));
      const isImage = attachmentKind(file) === 'image';
      if (!isImage && (room <= 0 || opened++ >= MAX_DOCUMENTS)) continue;

      const text = isImage ? undefined : await textOf(file, open);
      if (isImage || text === NO_TEXT_IN_PDF) {
        const read = (): Promise<Buffer> => open().then((stored) => (stored ? bytesOf(stored) : Buffer.alloc(0)));
        if (post.pictures.length < MAX_PICTURES) post.pictures.push({ path, name, mediaType, size, read });
      } else if (text !== undefined) {
        const kept = text.slice(0, Math.min(room, MAX_CHARACTERS.each));
        room -= kept.length;
        post.documents.push({ path, name, text: kept, isCut: isList(file) || kept.length < text.length });
      }
    }
  }
  return post;
}

const isList = ({ name, mediaType }: MailFile): boolean => LIST_NAME.test(name) || LIST_TYPE.test(mediaType);

async function textOf(file: MailFile, open: () => Promise<StoredFile | undefined>): Promise<string | undefined> {
  if (isList(file) && file.size > LIST_START.fileBytes) return '';
  try {
    const stored = await open();
    const text = stored && (await textOfFile(stored));
    return isList(file) ? text?.slice(0, LIST_START.characters).split('\n', LIST_START.lines).join('\n') : text;
  } catch (error) {
    if (isRefusal(error)) return undefined;
    throw error;
  }
}
