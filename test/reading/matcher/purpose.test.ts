import { describe, expect, it } from '@jest/globals';
import { matchRequests } from '../../../src/reading/index.js';
import type { ThreadMail } from '../../../src/providers/model.js';
import type { SortingTask } from '../../../src/reading/index.js';
import { bare, inbound, outbound } from './threads.js';

const repair = {
  id: 'repair',
  description: 'A tenant reports something broken in a flat.',
  examples: [
    'The heating in flat W-101 is not working.',
    'Our tap is leaking, please send someone to fix it.',
    'Die Heizung ist kaputt, bitte reparieren.',
  ],
};
const parking = {
  id: 'parking',
  description: 'A tenant wants to rent a parking space.',
  examples: [
    'I would like to rent a parking space from May.',
    'Is a garage free for my car?',
    'Je voudrais louer une place de parking.',
  ],
};

const choose = async (purposes: SortingTask['purposes'], thread: ThreadMail[], earlier?: SortingTask['earlier']) =>
  (await matchRequests({ purposes, post: bare(...thread), earlier }))[0]?.purpose;

describe.each([
  ['one purpose', [repair]],
  ['two purposes', [repair, parking]],
])('%s with three examples each', (_, purposes) => {
  it.each([
    'Hello,\nthe bathroom light in w 204 has been broken since Monday. Could you fix it?\nThanks, Ada',
    'The lift stopped working yesterday. My flat is W-310.',
    'Guten Tag, unsere Heizung bleibt seit gestern kalt. Wohnung W-118.',
    'Radiator leaking',
    'W-204: no hot water since 3 March.',
    'La chaudière est en panne.',
    'The handle snapped this morning, in W-17.',
  ])('knows: %j', async (text) => expect(await choose(purposes, [inbound(text)])).toBe('repair'));

  it.each([
    'Thank you so much, the heating is lovely now. Nothing more needed.',
    'Grow your business with our exclusive marketing offer. Book a demo!',
    'What time does the concert start on Saturday?',
    'I attach the minutes of the annual general meeting for your records.',
    'Wir laden Sie herzlich zu unserem Sommerfest ein.',
    '',
  ])('has none for: %j', async (text) => expect(await choose(purposes, [inbound(text)])).toBeUndefined());
});

it.each([
  ['The window cracked on Friday.', 'repair'],
  ['If the window cracked on Friday, who would pay?', 'advice'],
  ['Wenn das Fenster kaputt wäre, wer zahlt dann?', 'advice'],
])('tells what happened from what is only supposed: %s', async (text, purpose) => {
  const advice = {
    id: 'advice',
    description: 'A tenant asks about the rules.',
    examples: ['What if I lose my key?', 'Would I have to pay if we moved early?', 'Are pets allowed?'],
  };
  expect(await choose([repair, advice], [inbound(text)])).toBe(purpose);
});

describe('in a thread', () => {
  const report = 'Our tap is leaking and the heating is broken.';
  const after = (body: string, wroteRecords: boolean) =>
    choose([repair, parking], [inbound(report), outbound('Which flat?'), inbound(`${body}\n\n> ${report}`)], {
      purpose: 'repair',
      wroteRecords,
    });

  it.each(['W-204', 'The top one, sorry.', 'Thanks for the quick reply, it is W-204.'])(
    'an answer continues the purpose: %s',
    async (body) => {
      expect(await after(body, false)).toBe('repair');
    },
  );

  it.each(['Thanks!', 'Any news?', 'Ok'])('%s above a quoted report is no new report', async (body) => {
    expect(await after(body, true)).toBeUndefined();
  });

  it('a new matter gets its own purpose', async () => {
    expect(await after('Also, can I rent a parking space for my car?', true)).toBe('parking');
  });
});

it('leaves an everyday kind of mail to a purpose that is about it', async () => {
  const application = {
    id: 'application',
    description: 'Someone applies for a job.',
    examples: [
      'I am applying for the open position.',
      'Please find my CV attached.',
      'Application for the role of cook',
    ],
  };
  expect(
    await choose([application], [inbound('I would like to apply for a job with your company, CV attached.')]),
  ).toBe('application');
});

it('gives no purpose to an answer that takes the request back', async () => {
  const thread = [inbound('Our tap is leaking.'), outbound('Which flat?'), inbound('Never mind, W-101 is dry again.')];
  expect(await choose([repair, parking], thread, { purpose: 'repair', wroteRecords: false })).toBeUndefined();
});

describe('a part that is like another purpose', () => {
  const report = 'The heating in flat W-204 broke on 3 March and the tap is leaking.';
  const sort = (body: string) => matchRequests({ purposes: [repair, parking], post: bare(inbound(body)) });

  it.each([
    `${report} I would like to rent a parking space for my car.`,
    `${report} Also, is a garage free for my car?`,
    `${report.slice(0, -1)}, and I would like to rent a parking space for my car.`,
    `${report}\n\nRegards,\nAda\n\nPS I would like to rent a parking space for my car.`,
    'I would like to rent a parking space for my car. The heating broke on 3 March in W-204. Is a garage free?',
  ])('is a request of its own, for a person: %j', async (body) => {
    const [first, second, ...more] = await sort(body);
    expect([first?.purpose, second?.purpose, more]).toEqual([expect.any(String), undefined, []]);
    expect(second?.words).toEqual([expect.stringMatching(first?.purpose === 'repair' ? /my car/ : /heating/)]);
  });

  it.each(['Please send someone.', 'Do you need photos?', 'My car is in the garage.'])(
    'is not seen in: %s',
    async (more) => expect(await sort(`${report} ${more}`)).toMatchObject([{ purpose: 'repair', words: [] }]),
  );
});
