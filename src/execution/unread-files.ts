// Which files of a mail its run has not looked into.
import { isRefusal } from '../common/errors.js';
import { isObject } from '../common/json.js';
import type { EmailFile } from '../mail/email.js';
import { SYSTEM } from '../mesh/caller.js';
import type { Mesh } from '../mesh/mesh.js';
import { cleanPath, idOf, samePath } from '../mesh/paths.js';
import { NO_TEXT_IN_PDF, textOfFile } from '../mesh/unified/index.js';
import { attachmentKind } from '../providers/attachment-kind.js';
import type { ThreadMail } from '../providers/model.js';
import type { RunRecord } from '../runs/record.js';
import { conversationBefore } from './conversation.js';
import type { Services } from './services.js';
import type { Transcript } from './step-data.js';

/**
 * A sound picture or PDF that lies with a record that the run wrote does not count: that record's handler finds it.
 * `transcript` holds all the steps of the run.
 */
export async function unreadFiles(services: Services, run: RunRecord, transcript: Transcript): Promise<EmailFile[]> {
  const mail = transcript.setup.briefing.thread.at(-1);
  const candidates = filesOf(mail).filter((file) => !file.incidental && !wasFetched(file, transcript));
  if (!mail || candidates.length === 0) return [];

  const mesh = services.store.as(SYSTEM);
  const shown = await pathsShownToModel(services, run, transcript);
  const records = transcript.steps.flatMap(({ wrote = [] }) => (wrote.length === 1 ? wrote : []));
  const kept = (await Promise.all(records.map(({ path }) => mesh.files(path).catch(unlessRefused)))).flat();
  const unread: EmailFile[] = [];
  for (const file of candidates.filter(({ path }) => !shown.includes(path))) {
    // A rehearsal copies no files.
    const isKept = run.rehearsal ? records.length > 0 : kept.some((copy) => copy?.size === file.size);
    if (!isKept || !(await isSound(mesh, mail, file))) unread.push(file);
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

export function filesOf(mail?: ThreadMail): EmailFile[] {
  return [mail?.attachments ?? [], mail?.parts ?? []].flat() as EmailFile[];
}

/** For a file without text, Get answers with its name, type and size. */
function wasFetched({ path, size, unreadable }: EmailFile, { steps }: Transcript): boolean {
  const names = (value: unknown): boolean => typeof value === 'string' && samePath(cleanPath(value), path);
  return (
    !unreadable &&
    steps.some(({ shown }) => {
      const { input, isError, text = '' } = shown ?? {};
      if (isError || !isObject(input) || !Object.values(input).some(names)) return false;
      return !text.startsWith(NO_TEXT_IN_PDF) && !new RegExp(`^\\{.{0,500}"size": ?${size}\\s*\\}`, 's').test(text);
    })
  );
}

async function pathsShownToModel(
  { model, store }: Services,
  run: RunRecord,
  transcript: Transcript,
): Promise<string[]> {
  const { messages } = conversationBefore(1, { ...run, compactedAt: undefined }, transcript, store.as(SYSTEM));
  const [opening] = messages;
  const offered = opening?.role === 'user' ? (opening.attachments ?? []) : [];
  const seen = (await model.filesSeen?.(messages)) ?? [];
  const files = transcript.setup.briefing.thread.flatMap((mail) => mail.attachments ?? []);
  return seen.flatMap((file) => files[offered.indexOf(file)]?.path ?? []);
}

async function isSound(mesh: Mesh, mail: ThreadMail, file: EmailFile): Promise<boolean> {
  const kind = file.unreadable ? undefined : attachmentKind(file);
  if (kind !== 'pdf') return kind === 'image';
  const stored = await mesh.file(mail.path, idOf(file.path));
  const text = stored && (await textOfFile(stored).catch(unlessRefused));
  return text !== undefined && text !== NO_TEXT_IN_PDF;
}

function unlessRefused(error: unknown): undefined {
  if (isRefusal(error)) return undefined;
  throw error;
}
