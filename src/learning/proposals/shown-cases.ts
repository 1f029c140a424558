// What a model is shown of a mail that people have dealt with.
import type { JsonObject } from '../../common/json.js';
import { decisionsOf } from '../../hindsight/agreement.js';
import { expectedOf } from '../../hindsight/examples.js';
import { familyOf } from '../../hindsight/family.js';
import { answersByHand } from '../../mail/thread-since.js';
import { SYSTEM } from '../../mesh/caller.js';
import { lettersOf, ownAndForwarded } from '../../reading/matcher/text/letters.js';
import type { RunRecord } from '../../runs/run-record.js';
import { findingsOf, handOversOf, repliesIn } from '../../runs/entry-data.js';
import { wordsOfRun } from './known-mails.js';
import type { ProposalParts } from './parts.js';
import type { Subject } from './records.js';

const MAX_CHARACTERS = 1_500;

const cut = (text?: string): string | undefined => text?.slice(0, MAX_CHARACTERS) || undefined;

export async function shownCase(parts: ProposalParts, run: RunRecord, { kind, name }: Subject): Promise<JsonObject> {
  const letter = lettersOf((await wordsOfRun(parts, run)).thread).at(-1);
  const mail = { subject: cut(letter?.subject), text: cut(ownAndForwarded(letter).join('\n').trim()) };
  const note = cut(run.reviewed?.note);
  const all = await parts.entries.all(run._id);
  const family = await familyOf(parts.runs, run);

  if (name !== undefined) {
    const isNamed = (field: string): boolean => field === name || field.endsWith(`.${name}`);
    const right = [...(await decisionsOf(parts, family))].findLast(([field]) => isNamed(field))?.[1] ?? null;
    const read = findingsOf(
      all.filter(({ pass }) => pass === run.pass - 1),
      0,
    ).find((finding) => finding.name === name);
    return { mail, rulesRead: read && (read.value ?? null), right, note };
  }
  const [byHand] = await answersByHand(parts.store.as(SYSTEM), run);
  const edited = (await expectedOf(parts, family))?.reply;
  const ofPerson = { personsReply: cut(edited?.text ?? byHand?.content.body), note };
  if (kind === 'unsorted') return { mail, ...ofPerson };
  const own = all.filter(({ pass }) => pass === run.pass);
  const handedOver = cut(
    handOversOf(own)
      .map(({ reason }) => reason)
      .join(' '),
  );
  return {
    mail,
    rulesReply: cut(edited?.draft ?? repliesIn(own)[0]),
    handedOver,
    isRefused: run.undone && true,
    ...ofPerson,
  };
}
