import { readFileSync } from 'node:fs';
import { describe, expect, it } from '@jest/globals';
import { lessonFor, matchRequests, tellingSentence } from '../../../src/reading/index.js';
import { dealQueries } from '../../../bench/learning/queries.js';
import { describeShared, sharedPath } from '../../support/shared.js';
import { bare, inbound } from './threads.js';
import type { KnownMail, Lesson, SortingTask } from '../../../src/reading/index.js';

type Purposes = SortingTask['purposes'];

const PURPOSES = [
  {
    id: 'repair',
    description: 'A tenant reports something broken in a flat.',
    examples: ['The heating is not working.', 'Our tap is leaking, please fix it.', 'The window is broken.'],
  },
  {
    id: 'parking',
    description: 'A tenant wants to rent a parking space.',
    examples: ['I would like to rent a parking space.', 'Is a garage free for my car?', 'Do you have a bay to let?'],
  },
];

let mails = 0;
const known = (purpose: string, ...sentences: string[]): KnownMail => ({
  id: `mail${mails++}`,
  purposes: [purpose],
  post: bare(inbound(sentences.join(' '))),
  sentences,
});

const taught = (purposes: Purposes, id: string, { examples }: Lesson) =>
  purposes.map((one) =>
    one.id === id ? { ...one, examples: [...one.examples, ...examples.map(({ text }) => text)] } : one,
  );

const sorted = async ({ post }: KnownMail, purposes: Purposes) =>
  (await matchRequests({ post, purposes })).map(({ purpose }) => purpose).join();

/** Holds the lesson against the matcher itself. */
async function outcomeOf(purposes: Purposes, id: string, all: KnownMail[]) {
  const lesson = await lessonFor(purposes, id, all);
  if (!lesson) return undefined;
  const after = taught(purposes, id, lesson);
  const outcome = { lesson, after, changed: [] as string[], fixes: 0, breaks: 0 };
  for (const mail of all) {
    const [was, is] = [await sorted(mail, purposes), await sorted(mail, after)];
    if (was === is) continue;
    outcome.changed.push(mail.id);
    outcome.fixes += Number(is === mail.purposes.join());
    outcome.breaks += Number(was === mail.purposes.join());
  }
  return outcome;
}

const CHATTY = [
  'I hope you had a pleasant weekend.',
  'We moved here last spring with our two children.',
  'Could you get rid of the wasps nesting under the balcony?',
  'Thank you for your patience.',
];

describe('a lesson', () => {
  it('takes the telling sentence of a mail, and so gets the next such mail right', async () => {
    const mail = known('repair', ...CHATTY);
    const next = known('repair', 'There are wasps under our balcony.');
    const { lesson, after } = (await outcomeOf(PURPOSES, 'repair', [mail, known('parking', 'Is a garage free?')]))!;
    expect(lesson).toEqual({ examples: [{ text: CHATTY[2], from: mail.id }], affects: [mail.id] });
    expect([await sorted(next, PURPOSES), await sorted(next, after)]).toEqual(['', 'repair']);
  });

  it('leaves out a sentence that would break confirmed mail', async () => {
    const wasps = known('repair', 'Wasps are nesting under the balcony.');
    const mislabelled = known('repair', 'Any carport for our camper van to rent?');
    const confirmed = known('parking', 'Any carport for our camper van to rent, please?');
    const outcome = await outcomeOf(PURPOSES, 'repair', [mislabelled, wasps, confirmed]);
    expect(outcome).toMatchObject({ lesson: { examples: [{ from: wasps.id }] }, fixes: 1, breaks: 0 });
  });

  it('is offered although it breaks a mail, if it fixes more', async () => {
    const corrected = [1, 2, 3].map(() => known('repair', 'Any carport for our camper van to rent?'));
    const confirmed = known('parking', 'Any carport for our camper van to rent?');
    const outcome = await outcomeOf(PURPOSES, 'repair', [...corrected, confirmed]);
    expect(outcome).toMatchObject({ lesson: { examples: [expect.anything()] }, fixes: 3, breaks: 1 });
  });

  it('stays small, however many and long the mails are', async () => {
    const pests = 'wasps mice rats moths ants pigeons beetles spiders hornets fleas slugs martens'.split(' ');
    const all = pests.map((pest) => known('repair', `We have ${pest} ${'in the attic and the cellar, '.repeat(20)}.`));
    const { lesson, fixes } = (await outcomeOf(PURPOSES, 'repair', all))!;
    expect(lesson.examples.length).toBeLessThanOrEqual(8);
    expect(Math.max(...lesson.examples.map(({ text }) => text.length))).toBeLessThanOrEqual(300);
    expect(fixes).toBe(pests.length);
  });

  it.each([
    ['all its mail is right', 'repair', known('repair', 'The tap is broken.')],
    ['the mail has no sentence that may stand in a rule', 'repair', { ...known('repair', 'Wasps!'), sentences: [] }],
    ['the sentence is an example already', 'repair', known('repair', 'is a garage free for my car')],
    ['the purpose is gone', 'pests', known('pests', 'Wasps are nesting here.')],
  ])('is none if %s', async (_, id, mail) => expect(await lessonFor(PURPOSES, id, [mail])).toBeUndefined());

  it('affects just the mails that the matcher then sorts otherwise, in whatever order the purposes come', async () => {
    const whole: Purposes = ['claim', 'inquiry', 'request'].map((id) => ({
      ...JSON.parse(readFileSync(`seeds/Insurance/Purpose/${id}.json`, 'utf8')).content,
      id,
    }));
    const purposes = whole.map((one) => ({ ...one, examples: one.examples.slice(0, 5) }));
    const all = whole.flatMap(({ id, examples }) => examples.slice(5, 45).map((text) => known(id, text)));
    const { lesson, changed, fixes, breaks } = (await outcomeOf(purposes, 'claim', all))!;
    expect(lesson.affects).toEqual(changed);
    expect(fixes).toBeGreaterThan(breaks);
    expect(await lessonFor(purposes.toReversed(), 'claim', all)).toEqual(lesson);
  });
});

describe('the telling sentence', () => {
  it('is the one that asks, among pleasantries', () =>
    expect(tellingSentence(known('repair', ...CHATTY), PURPOSES, 'repair')).toBe(CHATTY[2]));

  it.each([
    ['repair', 'The heating rattles at night.'],
    ['parking', 'My car needs a garage.'],
  ])('is the one that is like the examples of %s', (id, sentence) => {
    const mail = known(id, 'We are back from Spain.', 'The heating rattles at night.', 'My car needs a garage.');
    expect(tellingSentence(mail, PURPOSES, id)).toBe(sentence);
  });

  it('is the one that the subject names', () => {
    const sentences = ['We are back from Spain.', 'Wasps are everywhere.', 'The children start school soon.'];
    const post = bare(inbound(sentences.join(' '), { subject: 'Wasps' }));
    expect(tellingSentence({ ...known('repair', ...sentences), post }, PURPOSES, 'repair')).toBe(sentences[1]);
  });

  it.each([[[]], [['Hello.', 'It is me.']], [['The window is broken!']]])('is none among %j', (sentences) =>
    expect(tellingSentence(known('repair', ...sentences), PURPOSES, 'repair')).toBeUndefined(),
  );
});

describeShared('Banking77', () => {
  it('is sorted well by 77 purposes of about 30 examples', async () => {
    const deal = await dealQueries(sharedPath('mail/banking77/train.csv'), { seed: 5, heldOut: 500 });
    for (const { purpose, text } of deal.stream.slice(0, 2100)) deal.examples.get(purpose)!.push(text);
    const purposes = [...deal.examples].map(([id, examples]) => ({ id, description: '', examples }));
    let [right, wrong] = [0, 0];
    for (const { purpose, text } of deal.heldOut) {
      const given = await sorted(known(purpose, text), purposes);
      right += Number(given === purpose);
      wrong += Number(given !== '' && !given.startsWith(purpose));
    }
    expect(right / 500).toBeGreaterThan(0.78);
    expect(wrong / 500).toBeLessThan(0.14);
  });
});
