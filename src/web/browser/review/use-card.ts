import { useRef, useState } from 'preact/hooks';
import type { Card, Verdict } from '../../../review/card.js';
import { changesAmong, confirmationOf, isReleased, isSameField, type ValueEdit } from '../../../review/card-edits.js';
import type { Run } from '../../../runs/run-schema.js';
import { ApiError, post, request } from '../api/client.js';
import { useKept } from '../api/use-kept.js';
import { useGet, type Loading } from '../api/use-load.js';
import { useAnswer, useEditedReply } from '../mail/typed.js';
import { CHECK_MS, runApi } from '../run/use-run.js';
import { awaitsReview, waitsOnlyForReview } from './queue.js';

export const cardApi = (id: string): string => runApi(id, '/review');

export interface HeldCard extends Loading<Card> {
  /** The server has a newer one. */
  isOutdated: boolean;
  /** As it is now, for what is no part of the verdict: whose it is, and its notes. */
  latestRun?: Run;
  reload: () => Promise<void>;
}

/** A card that waits for a verdict stays as it was drawn until `reload`, so its stamp is that of what was seen. */
export function useCard(id: string | undefined): HeldCard {
  const { data: latest, problem } = useGet<Card>(id && cardApi(id), { everyMs: CHECK_MS });
  const held = useRef<{ card?: Card; lastChecked?: Card }>({}).current;
  const [, redraw] = useState<Card>();
  const run = held.card?.run;
  const isHeld = run && run.id === id && awaitsReview(run) && (!run.pending || waitsOnlyForReview(run));
  const isNews = latest !== held.lastChecked;
  if (!isHeld && (isNews || run?.id !== id)) held.card = held.lastChecked = latest;
  return {
    data: held.card,
    problem: held.card ? undefined : problem,
    latestRun: latest?.run,
    isOutdated: isNews && latest?.stamp !== held.card?.stamp,
    async reload() {
      held.card = await request<Card>(cardApi(id ?? ''));
      held.lastChecked = latest;
      redraw(held.card);
    },
  };
}

type MailEdit = NonNullable<Verdict['mails']>[number];

export interface Edits {
  values: ValueEdit[];
  /** Absent while it is the draft's own text. */
  reply?: string;
  /** The drafts to other parties whose text is changed. */
  mails: MailEdit[];
  setMail: (path: string, body: string) => void;
  setValue: (edit: ValueEdit) => void;
  setReply: (text: string | undefined) => void;
  /** Both give the run as the verdict left it. */
  confirm: (note?: string) => Promise<Run>;
  refuse: (details: Pick<Verdict, 'purpose' | 'note'>) => Promise<Run>;
}

/** What the reviewer has changed on a card. Every page that shows the draft shares it. */
export function useEdits(card: Card | undefined, reload: HeldCard['reload']): Edits {
  const id = card?.run.id ?? '';
  const [kept = [], keepValues] = useKept<ValueEdit[]>(`values/${id}`);
  const [reply, keepReply] = useEditedReply(id);
  const [answer, keepAnswer] = useAnswer(id);
  const [keptMails = [], keepMails] = useKept<MailEdit[]>(`mails/${id}`);
  const mails = keptMails.filter(({ path, body }) =>
    card?.mails.some((mail) => mail.path === path && mail.body !== body),
  );
  const values = card ? changesAmong(kept, card) : [];

  async function give(verdict: Verdict): Promise<Run> {
    const run = await post<Run>(cardApi(id), verdict).catch(async (error: unknown) => {
      if (error instanceof ApiError && error.problem.status === 409) await reload();
      throw error;
    });
    // What was meant for the draft is the start of the answer by hand.
    if (verdict.verdict === 'refuse' && !verdict.purpose) keepAnswer(answer ?? reply);
    if (verdict.verdict === 'confirm' && !isReleased(run)) await reload();
    else keepReply(undefined);
    keepValues(undefined);
    keepMails(undefined);
    return run;
  }

  return {
    values,
    reply,
    mails,
    setMail: (path, body) => keepMails([...mails.filter((mail) => mail.path !== path), { path, body }]),
    setValue: (edit) => keepValues([...values.filter((other) => !isSameField(other, edit)), edit]),
    setReply: (text) => keepReply(text === card?.reply?.body ? undefined : text),
    async confirm(note) {
      if (!card) throw new ApiError({ code: 'unavailable', detail: 'The review is still loading. Try again.' });
      const text = card.reply && reply;
      if (text?.trim() === '')
        throw new ApiError({
          code: 'invalid_input',
          detail: 'The reply is empty. Write one, or go back to the draft.',
        });
      return give({ ...confirmationOf(card, values, text), mails, note });
    },
    refuse: (details) => give({ verdict: 'refuse', stamp: card?.stamp, ...details }),
  };
}
