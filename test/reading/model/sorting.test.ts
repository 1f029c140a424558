import { expect, it } from '@jest/globals';
import { sortingQuestion } from '../../../src/reading/index.js';
import { bare, inbound } from '../matcher/threads.js';

const [FIRST, SECOND, PARKING] = ['LFT-204 jammed.', 'LFT-300 is dark.', 'May I rent a garage?'];
const purposes = ['repair', 'parking'].map((id) => ({ id, description: '', examples: [] }));

const questionOn = (body: string) => sortingQuestion({ purposes, post: bare(inbound(body)) });
function sort(given: [purpose: string, ...words: string[]][], body = `${FIRST} ${SECOND} ${PARKING}`) {
  const requests = given.map(([purpose, ...words]) => ({ reason: 'So it says.', purpose, words }));
  const read = questionOn(body).read(JSON.stringify({ requests }));
  return read?.map(({ purpose, words }) => [purpose, ...words]);
}

it('takes a single request for the whole mail', () => expect(sort([['Repair', FIRST]])).toEqual([['repair']]));

it('gives each of several requests its purpose and its words as they stand', () => {
  expect(
    sort([
      ['repair', 'lft-204 jammed.'],
      ['repair', SECOND],
      ['none', 'May I … garage?'],
    ]),
  ).toEqual([
    ['repair', FIRST],
    ['repair', SECOND],
    [undefined, PARKING],
  ]);
});

it('has one request with no purpose for a mail that asks for nothing', () => expect(sort([])).toEqual([[undefined]]));

it('leaves a request whose words are not in the mail to a person', () => {
  expect(
    sort([
      ['repair', FIRST],
      ['parking', 'I want two garages.'],
    ]),
  ).toEqual([['repair', FIRST], [undefined]]);
});

it('does not do the same words twice', () => {
  expect(
    sort([
      ['repair', FIRST],
      ['repair', FIRST],
    ]),
  ).toEqual([
    ['repair', FIRST],
    [undefined, FIRST],
  ]);
});

it('leaves the requests beyond the fifth to a person', () => {
  const faults = Array.from({ length: 7 }, (_, index) => `LFT-10${index} jammed.`);
  const requests = sort(
    faults.map((words) => ['repair', words]),
    faults.join(' '),
  );
  expect(requests?.slice(4)).toEqual([
    ['repair', faults[4]],
    [undefined, ...faults.slice(5)],
  ]);
});

it('leaves the unread end of a long mail to a person', () => {
  expect(sort([['repair']], `${FIRST} ${'There is more. '.repeat(5000)}`)).toEqual([['repair'], [undefined]]);
});

it.each(['', 'repair', '{}', '{"requests": [{}]}', '{"requests": [{"purpose": "refund", "words": []}]}'])(
  'takes %j for no answer',
  (text) => expect(questionOn(FIRST).read(text)).toBeUndefined(),
);

it('keeps the mail out of the system prompt, so that all mail shares it', () => {
  expect(questionOn(FIRST).request.system).toBe(questionOn(PARKING).request.system);
});
