import { describe, expect, it } from '@jest/globals';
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

describe('the examples that a model is shown', () => {
  const FIRST_THREE = ['The tap leaks.', 'The lift is stuck.', 'The window is broken.'];
  const WASPS = 'Wasps are nesting under the balcony.';
  const withExamples = (repair: string[], parking: string[] = []) => [
    { id: 'repair', description: '', examples: [...FIRST_THREE, ...repair] },
    {
      id: 'parking',
      description: '',
      examples: ['A garage, please.', 'Is a bay free?', 'I need to park.', ...parking],
    },
  ];
  const requestFor = (given: typeof purposes | ReturnType<typeof withExamples>, body: string) => {
    const { system, messages } = sortingQuestion({ purposes: given, post: bare(inbound(body)) }).request;
    return { system, ...JSON.parse((messages[0] as { text: string }).text) };
  };
  const filler = (count: number) => Array.from({ length: count }, (_, n) => `The balcony door ${n} squeaks.`);

  it('are the first three of each purpose, and apart from the mail those of the rest that are most like it', () => {
    const given = withExamples([...filler(100), WASPS, ...filler(100)], ['Wasps live in my carport.', 'A van?']);
    const { system, ourExamples, message } = requestFor(given, 'We have wasps on the balcony.');
    expect(system).toContain(JSON.stringify(FIRST_THREE));
    expect(ourExamples).toHaveLength(8);
    expect(ourExamples).toContainEqual({ purpose: 'repair', example: WASPS });
    expect(ourExamples).toContainEqual({ purpose: 'parking', example: 'Wasps live in my carport.' });
    expect(message.text).toBe('We have wasps on the balcony.');
  });

  it('cost no more as they grow in number and length', () => {
    const [few, many] = [10, 2000].map((count) => requestFor(withExamples(filler(count)), 'The balcony is wet.'));
    expect(many.system).toBe(few.system);
    expect(many.ourExamples).toHaveLength(few.ourExamples.length);
    const long = [{ id: 'repair', description: '', examples: Array(20).fill('balcony '.repeat(5000)) }];
    expect(JSON.stringify(requestFor(long, 'The balcony is wet.')).length).toBeLessThan(few.system.length + 4000);
  });

  it('stay the same for mail that is unlike a new one', () => {
    const body = 'Our door squeaks.';
    expect(requestFor(withExamples([...filler(20), WASPS]), body)).toEqual(requestFor(withExamples(filler(20)), body));
  });
});
