import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { readingAnswer } from '../support/answers.js';
import { resultsOf, say, together, use, type ApiRequest } from '../support/anthropic.js';
import { labelsOf } from '../support/history.js';
import { startScripted, type Script, type Scripted } from '../support/scripted.js';
import { CREATE_FAULT, FAULT, FILING, MAILBOX, openDesk, type Desk } from './desk.js';

let work: Scripted;
let desk: Desk;

const PRINTER = { values: { [FAULT]: { device: 'printer' } } };
const reply = (body: string) => use('Reply', { body });
const create = (content: object) => use('Create', { node: { name: 'A fault', nodeType: FAULT, content } });
const runPage = (id: string) => use('RunPage', { path: `@/Desk/Pages/${id}` });
const openingOf = (request: ApiRequest) => request.messages[0]!.content.map(({ text }) => text).join('');

async function handle(script: Script, body = 'My printer is broken, and I would like you to look at it.') {
  const cue = work.scriptAll(script);
  const run = await desk.post(`${body}\n\n${cue}`);
  return { run, calls: work.requestsOf(cue), turns: work.turnsOf(cue), replies: await desk.repliesOf(run) };
}

beforeAll(async () => {
  work = await startScripted();
  desk = await openDesk(work);
  await desk.page('terms', '# Terms\n\nRepairs are "free" for a year.');
  await desk.page('filing', '', FILING);
  await desk.page('internal', '', [{ set: { device: 'nothing', status: 'Paid' } }, CREATE_FAULT]);
  await desk.page('refer', '', [{ escalate: { reason: 'For the workshop.', reply: 'The workshop will call.' } }]);
  await desk.purpose('help', `File it as @/${FAULT}/schema/ says, under @/Desk/Pages/terms.`);
  await desk.purpose('route', 'Use @/Desk/Pages/filing or @/Desk/Pages/refer. Mind @/Desk/Pages/terms.');
  await desk.purpose('fault', '', FILING);
});
afterAll(async () => {
  await work.stop();
  expect(work.anthropic.refusals).toEqual([]);
});

describe('an agent on a page of prose', () => {
  it('ends the run with its reply, and no call is paid for after that', async () => {
    const turns = [create({ device: 'printer' }), reply('It is filed.'), say('Never asked for.')];
    const { run, calls, replies } = await handle({ requests: ['help'], turns });
    expect(run).toMatchObject({ status: 'done', summary: 'It is filed.', wrote: [{ operation: 'create' }] });
    expect([calls.length, replies]).toEqual([3, ['It is filed.']]);
  });

  it('cannot reply in the turn in which a write failed', async () => {
    const turns = [together(reply('It is filed.'), create({})), reply('Which device is it?')];
    expect(await handle({ requests: ['help'], turns })).toMatchObject({
      run: { wrote: [] },
      replies: ['Which device is it?'],
    });
  });

  it('has from the start the schema and the one page that its instructions point to', async () => {
    const { run, turns } = await handle({ requests: ['help'], turns: [reply('Hello.')] });
    const opening = openingOf(turns[0]!);
    expect(opening).toContain('# Terms\n\nRepairs are "free" for a year.');
    expect(opening).toContain('"device":{"type":"string"}');
    expect(run.read.map(({ path }) => path)).toEqual(expect.arrayContaining(['Desk/Pages/terms', FAULT]));
  });

  it('chooses among several pages itself, and gets them as Markdown with no steps and no word lists', async () => {
    const paths = ['Desk/Pages/terms', 'Desk/Pages/filing', `${FAULT}/schema/`, FAULT];
    const gets = together(...paths.map((path) => use('Get', { path })));
    const { turns } = await handle({ requests: ['route'], turns: [gets, reply('Hello.')] });
    expect(openingOf(turns[0]!)).not.toContain('Repairs');
    const [terms, filing, ...schemas] = resultsOf(turns[1]!);
    expect(terms).toBe('# Terms\n\nRepairs are "free" for a year.');
    expect(filing).toMatch(/^This page has steps\..*RunPage with Desk\/Pages\/filing\.$/);
    expect(schemas).toEqual(Array(2).fill(expect.stringContaining('"device":{"type":"string"}')));
  });

  it('is shown no word lists with a write that its schema refuses', async () => {
    const { turns } = await handle({ requests: ['help'], turns: [create({ device: 5 }), reply('Hello.')] });
    expect(resultsOf(turns[1]!)[0]).toMatch(/^Error.*"device":\{"type":"string"\}/s);
  });

  it.each([
    ['one call', use('Escalate', { reason: 'It is old.', reply: 'A colleague will write.' })],
    ['two calls of one turn', together(reply('A colleague will write.'), use('Escalate', { reason: 'It is old.' }))],
  ])('answers and hands over, in %s', async (_how, turn) => {
    const { run, turns, replies } = await handle({ requests: ['help'], turns: [turn] });
    expect(run).toMatchObject({ status: 'escalated', summary: 'It is old.', needsPerson: true });
    expect([turns.length, replies]).toEqual([1, ['A colleague will write.']]);
  });

  it('has intake, purpose, instructions and each call as labelled steps in Temporal', async () => {
    const looks = together(use('Get', { path: 'Agent/Mail' }), use('Search', { query: 'nodeType:Skill' }));
    const { run } = await handle({ requests: ['help'], turns: [looks, create({ device: 'fax' }), reply('Filed.')] });
    expect(await labelsOf(work.platform.connections.temporal, run.id)).toEqual([
      ...['Take in the message', 'Detect the purpose', 'Load the instructions', 'Brief the agent'],
      ...[
        'Decide what to do (turn 1)',
        'Get Agent/Mail',
        'Search',
        'Decide what to do (turn 2)',
        'Create',
        'Open the case',
      ],
      ...['Decide what to do (turn 3)', 'Reply'],
    ]);
  });
});

describe('an agent that asks for a page to be run', () => {
  it("gets its facts, and the page's reply goes out unless it words its own", async () => {
    const script = { requests: ['route'], reading: PRINTER };
    const { run, turns, replies } = await handle({ ...script, turns: [runPage('filing'), say('Filed.')] });
    const [record] = await desk.recordsOf(run);
    expect(JSON.parse(resultsOf(turns[1]!)[0]!)).toMatchObject({
      facts: { device: 'printer', created: { ticket: record.ticket } },
      reply: replies[0],
    });
    expect(replies).toEqual([expect.stringContaining(`printer as ${record.ticket}`)]);
    expect((await handle({ ...script, turns: [runPage('filing'), reply('Mine.')] })).replies).toEqual(['Mine.']);
  });

  it('cannot talk its way past a hand-over of that page', async () => {
    const turns = [together(runPage('refer'), reply('All is settled.')), create({ device: 'printer' })];
    expect(await handle({ requests: ['route'], turns })).toMatchObject({
      run: { status: 'escalated', summary: 'For the workshop.', wrote: [] },
      replies: ['The workshop will call.'],
    });
  });

  it('is refused one that its instructions do not point to, although it has read it', async () => {
    const turns = [use('Get', { path: 'Desk/Pages/internal' }), runPage('internal'), say('Refused.')];
    expect((await handle({ requests: ['route'], turns })).run).toMatchObject({ wrote: [], refusedCalls: 1 });
  });

  it('may run a skill for a user, with words of its own', async () => {
    const steps = [{ set: { loud: '{{ arguments | upcase }}' } }];
    await work.put('Desk/Skill/shout', { name: 'Shout', nodeType: 'Skill', content: { steps } });
    const call = use('RunPage', { path: 'Desk/Skill/shout', words: 'hello' });
    const task = work.script(call, (request) => say(resultsOf(request)[0]!));
    expect((await work.start({ task, contextPath: 'Desk' })).summary).toBe('{"facts":{"loud":"HELLO"}}');
  });
});

describe('an agent step', () => {
  beforeAll(async () => {
    const content = { instructions: 'You advise.', maxTurns: 1 };
    await work.put('Desk/Agent/Adviser', { name: 'Adviser', nodeType: 'Agent', content });
    const ask = { task: 'Say how to mend the {{ device }}.', agent: 'Adviser', as: 'advice' };
    await desk.purpose('advice', '', [{ extract: FAULT }, { agent: ask }, CREATE_FAULT, { reply: '{{ advice }}' }]);
    await desk.purpose('thanks', '', [{ extract: FAULT }, CREATE_FAULT, { agent: 'Thank the sender.' }]);
  });

  it('gives the named agent its task and the facts, and its answer becomes a fact', async () => {
    const { run, turns, replies } = await handle({ requests: ['advice'], reading: PRINTER, turns: [say('Shake it.')] });
    expect(JSON.stringify(turns[0]!.system)).toContain('You advise.');
    expect(openingOf(turns[0]!)).toMatch(/Say how to mend the printer\..*"device":"printer"/s);
    expect(turns[0]!.tools!.map(({ name }) => name)).not.toContain('Reply');
    expect([await desk.recordsOf(run), replies]).toMatchObject([[{ advice: 'Shake it.' }], ['Shake it.']]);
  });

  it('may word the reply', async () => {
    const { run, replies } = await handle({ requests: ['thanks'], reading: PRINTER, turns: [reply('Thank you.')] });
    expect([run.status, run.wrote.length, replies]).toEqual(['done', 1, ['Thank you.']]);
  });

  it('ends the page if it hands over', async () => {
    const turns = [use('Escalate', { reason: 'No idea.' })];
    expect(await handle({ requests: ['advice'], reading: PRINTER, turns })).toMatchObject({
      run: { status: 'escalated', summary: 'No idea.', wrote: [] },
      replies: [],
    });
  });
});

describe('a page of steps', () => {
  it('costs two model calls, and its steps count as no turns', async () => {
    const content = { baseAgent: 'Agent/Mail', maxTurns: 2 };
    await work.put('Desk/Agent/Brief', { name: 'Brief', nodeType: 'Agent', content });
    await work.patch(MAILBOX, { content: { agent: 'Desk/Agent/Brief' } });
    const routine = await handle({ requests: ['fault'], reading: PRINTER });
    const led = await handle({ requests: ['route'], reading: PRINTER, turns: [runPage('filing'), say('Filed.')] });
    await work.patch(MAILBOX, { content: { agent: null } });
    const filed = { status: 'done', agent: 'Desk/Agent/Brief', wrote: [{}], replies: [expect.any(String)] };
    expect([routine.run, led.run]).toMatchObject([filed, filed]);
    expect([routine.calls.length, routine.turns.length]).toEqual([2, 0]);
  });

  it('is stopped by its prose before its first write, at no further call', async () => {
    await desk.purpose('guarded', 'Anything that smokes goes to a person.', FILING);
    const { run, calls } = await handle({ requests: ['guarded'], reading: { ...PRINTER, veto: 'It smokes.' } });
    expect(run).toMatchObject({ status: 'escalated', wrote: [], replies: [] });
    expect(run.summary).toBe('The prose of Desk/Pages/guarded sends this to a person: It smokes.');
    expect(calls.map(({ system }) => JSON.stringify(system).includes('Anything that smokes'))).toEqual([false, true]);
    expect((await handle({ requests: ['guarded'], reading: PRINTER })).run.wrote).toHaveLength(1);
  });

  it('that reads nothing has its prose asked in a call of its own', async () => {
    await desk.purpose('hours', 'Complaints go to a person.', [{ reply: 'We open at nine.' }]);
    const { run, calls } = await handle({ requests: ['hours'], reading: { veto: 'It is a complaint.' } });
    expect([run.status, run.replies, calls.length]).toEqual(['escalated', [], 2]);
  });
});

describe('a mail with several requests', () => {
  const PARTS = ['My printer is broken.', 'My scanner makes a noise.', 'Do you sell paper?'];
  const requestsFor = (...purposes: string[]) => purposes.map((purpose, at) => ({ purpose, words: [PARTS[at]!] }));
  const reading = (request: ApiRequest) => {
    const device = /printer|scanner/.exec(JSON.parse(openingOf(request)).thisRequest.words[0])![0];
    return say(readingAnswer({ values: { [FAULT]: { device } } }));
  };

  it('gets a record for each, and one reply in their order', async () => {
    const script = { requests: requestsFor('fault', 'fault', 'help'), reading, turns: [reply('We sell paper.')] };
    const { run, turns, replies } = await handle(script, PARTS.join(' '));
    expect(run).toMatchObject({ status: 'done', purpose: 'fault', purposes: ['fault', 'fault', 'help'] });
    expect(await desk.recordsOf(run)).toMatchObject([{ device: 'printer' }, { device: 'scanner' }]);
    expect(replies).toEqual([expect.stringMatching(/^We.*printer.*\n\nWe.*scanner.*\n\nWe sell paper\.$/)]);
    expect(openingOf(turns[0]!)).toContain('"yours":["Do you sell paper?"]');
  });

  it('has the others done and answered if one has no purpose, which goes to a person', async () => {
    const { run, replies } = await handle({ requests: requestsFor('none', 'fault'), reading }, PARTS.join(' '));
    expect(run).toMatchObject({ status: 'escalated', summary: expect.stringContaining(PARTS[0]!) });
    expect([await desk.recordsOf(run), replies]).toMatchObject([
      [{ device: 'scanner' }],
      [expect.stringContaining('scanner')],
    ]);
  });
});

describe("a step's reply to mail in another language", () => {
  const GERMAN =
    'Guten Tag, unser Drucker ist seit gestern kaputt und wir können nicht mehr arbeiten. Bitte helfen Sie.';
  const script = { requests: ['language'], reading: { values: { [FAULT]: { device: 'Drucker' } } } };
  const english = 'Thank you for your report. We will look at the Drucker within 3 days.';
  const translated = (translation: string) => handle({ ...script, translation }, GERMAN);

  beforeAll(() =>
    desk.purpose('language', '', [{ extract: FAULT }, { reply: english.replace('Drucker', '{{ device }}') }]),
  );

  it('is translated, in a third call', async () => {
    const german = 'Danke für Ihre Meldung. Wir sehen uns den Drucker binnen 3 Tagen an.';
    const { calls, replies } = await translated(german);
    expect([calls.length, replies]).toEqual([3, [german]]);
  });

  it.each(['Wir sehen uns das Gerät binnen 3 Tagen an.', 'Wir sehen uns den Drucker binnen 2 Tagen an.'])(
    'goes as written if the translation changes a value: %s',
    async (translation) => expect((await translated(translation)).replies).toEqual([english]),
  );

  it('is never reworded if the page has a text for each language', async () => {
    await desk.purpose('both', '', [{ reply: { en: 'Thank you for your mail.', de: 'Danke für Ihre Nachricht.' } }]);
    const { calls, replies } = await handle({ requests: ['both'], translation: 'Never asked for.' }, GERMAN);
    expect([calls.length, replies]).toEqual([1, ['Danke für Ihre Nachricht.']]);
  });
});
