// The depot's model. It decides from the request alone, so a call that is repeated gets the same answer.
import { isReading, isSorting, readingAnswer, sortingAnswer } from '../test/support/answers.js';
import { say, turnOf, use, type Answer, type ApiRequest } from '../test/support/anthropic.js';
import { PICKUPS, replyFor } from './business.js';

export function answer(request: ApiRequest): Answer {
  const opening = request.messages[0]!.content.map(({ text }) => text).join('\n');
  const [, purpose = '', stated = ''] = /collect our (\w+) .*? weighs (\d+) kg/.exec(opening) ?? [];
  const ofCase = /(?:Please|I will) (haul|drive)/.exec(opening)?.[1];
  if (isSorting(request)) return say(sortingAnswer(ofCase ?? purpose));
  if (isReading(request)) {
    return say(readingAnswer({ values: { Pickup: { weight: { value: Number(stated), words: `${stated} kg` } } } }));
  }

  const corrected = /A person has checked the mail.*\n.*"weight":(\d+)/.exec(opening)?.[1];
  const content = { subject: /Order \d+/.exec(opening)?.[0], weight: Number(corrected ?? stated) };
  return [
    use('Search', { query: `namespace:${PICKUPS}` }),
    use('Create', { node: JSON.stringify({ namespace: PICKUPS, nodeType: 'Pickup', name: 'A pickup', content }) }),
    use('Reply', { body: replyFor(content.weight) }),
  ][turnOf(request)]!;
}
