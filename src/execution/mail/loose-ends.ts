// Keeps a mail's run from answering, or ending, as if all were done while part of the mail has been passed over.
import { takesReplies } from '../../mail/email.js';
import type { ThreadMail } from '../../providers/model.js';
import type { Outcome } from '../../rules/effects.js';
import { requestOf } from '../../runs/entry-data.js';
import type { Course } from '../course.js';
import { describeUnread, remedyFor, unreadFiles } from './unread-files.js';

interface LooseEnds {
  /** Each puts the run in front of a person. */
  looseEnds: string[];
  /** Each keeps its reply from going out unread. */
  doubts: string[];
  /** Set if its files were not read and nothing was written, so that no reply can be right. */
  unseen?: { files: string; remedy: string };
}

export async function looseEndsOf(
  course: Course,
  mail: ThreadMail | undefined,
  outcomes: Outcome[],
): Promise<LooseEnds> {
  const { run, journal } = course;
  const entries = journal.all();
  const written = await Promise.all(outcomes.map((_, request) => hasWritten(course, request)));
  // What an earlier attempt has stored counts for a mail with one request.
  const wasAnswered = outcomes.length === 1 && entries.some(({ reply }) => reply !== undefined);
  const answers = ({ replies }: Outcome): boolean => wasAnswered || (replies.length > 0 && takesReplies(mail ?? {}));
  const isAnswered = outcomes.some(answers);
  const isHandedOver = outcomes.every(({ handOver }) => handOver);

  const unread = isHandedOver && !isAnswered ? [] : await unreadFiles(course, mail);
  const files = unread.length > 0 && describeUnread(unread);
  const away = [...new Set(entries.flatMap(({ toolsAway = [] }) => toolsAway))];
  const tools =
    away.length > 0 && `The agent had to do without ${away.join(', ')}: its server was away, or has no such tool.`;
  const idle = outcomes.filter((outcome, request) => !outcome.handOver && !answers(outcome) && !written[request]);
  const looseEnds = [
    tools,
    files,
    !isAnswered &&
      entries.some(({ isPartial }) => isPartial) &&
      'Part of a list was not taken, and the sender has not been told.',
    idle.length > 0 && `Nothing was written or answered${outcomes.length > 1 ? ' for one of its requests' : ''}.`,
  ];
  // Bulk mail that has led to nothing is likelier a newsletter that looks like a request than one.
  const bulk = run.bulk && !written.includes(true) && `It is ${run.bulk}, and has led to no record.`;
  // A hand-over with an acknowledgement leaves the files to the person, as the reply says.
  const isBlind = files && !isHandedOver;
  return {
    looseEnds: looseEnds.filter((text) => text !== false),
    doubts: [tools, isBlind && files, bulk].filter((text) => typeof text === 'string'),
    unseen: isBlind && !written.includes(true) ? { files, remedy: remedyFor(unread) } : undefined,
  };
}

/** Whether the request has written a record or a mail or set a wait, itself or through a run that it started. */
export async function hasWritten({ journal, services, run }: Course, request: number): Promise<boolean> {
  const entries = journal.all().filter(({ key }) => requestOf(key) === request);
  if (entries.some(({ wrote, mails, setsWait }) => wrote?.length || mails || setsWait)) return true;
  if (!entries.some(({ acts }) => acts)) return false;
  const byDelegate = { ancestors: run._id, order: { $gte: run.beganAt ?? 0 }, 'wrote.0': { $exists: true } };
  return (await services.runs.countDocuments(byDelegate, { limit: 1 })) > 0;
}
