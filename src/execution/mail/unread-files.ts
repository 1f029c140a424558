// Which files of a mail its run has not looked into.
import { unlessRefused } from '../../common/errors.js';
import type { EmailFile } from '../../mail/email.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { Mesh } from '../../mesh/mesh.js';
import { idOf, samePath } from '../../mesh/paths.js';
import { NO_TEXT_IN_PDF, textOfFile } from '../../mesh/file-reading/file-text.js';
import { attachmentKind } from '../../providers/attachment-kind.js';
import type { ThreadMail } from '../../providers/model.js';
import { isList } from '../../reading/index.js';
import type { Course } from '../course.js';

/** A sound picture or PDF that lies with a record that the run wrote does not count: that record's handler finds it. */
export async function unreadFiles({ journal, services }: Course, mail?: ThreadMail): Promise<EmailFile[]> {
  const entries = journal.all();
  const read = entries.flatMap(({ filesRead = [] }) => filesRead);
  const isRead = ({ path, unreadable }: EmailFile): boolean =>
    !unreadable && read.some((other) => samePath(other, path));
  const candidates = filesOf(mail).filter((file) => !file.incidental && !isRead(file));
  if (!mail || !entries.some(({ keptFiles }) => keptFiles)) return candidates;

  const unread: EmailFile[] = [];
  for (const file of candidates) {
    const isKept = mail.attachments?.includes(file) && (await isSound(services.store.as(SYSTEM), mail, file));
    if (!isKept) unread.push(file);
  }
  return unread;
}

export function describeUnread(files: EmailFile[]): string {
  const named = files
    .slice(0, 5)
    .map(({ name, unreadable }) => `"${name}"${unreadable ? `, which ${unreadable}` : ''}`);
  const more = files.length > named.length ? `; and ${files.length - named.length} more` : '';
  return `${files.length === 1 ? 'A file was' : 'Files were'} not read: ${named.join('; ')}${more}.`;
}

export function remedyFor(files: EmailFile[]): string {
  const byHand = `Open the ${files.length === 1 ? 'file' : 'files'} and answer by hand.`;
  const hasList = files.some((file) => !file.unreadable && isList(file));
  return hasList ? `${byHand} To have lists taken in, let the page call ImportRecords.` : byHand;
}

export function filesOf(mail?: ThreadMail): EmailFile[] {
  return [mail?.attachments ?? [], mail?.parts ?? []].flat() as EmailFile[];
}

export function hasFiles(thread: ThreadMail[]): boolean {
  return thread.some((mail) => filesOf(mail).some(({ incidental }) => !incidental));
}

async function isSound(mesh: Mesh, mail: ThreadMail, file: EmailFile): Promise<boolean> {
  const kind = file.unreadable ? undefined : attachmentKind(file);
  if (kind !== 'pdf') return kind === 'image';
  const stored = await mesh.file(mail.path, idOf(file.path));
  const text = stored && (await textOfFile(stored).catch(unlessRefused));
  return text !== undefined && text !== NO_TEXT_IN_PDF;
}
