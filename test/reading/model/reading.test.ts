import { describe, expect, it } from '@jest/globals';
import { readingQuestion } from '../../../src/reading/index.js';
import { taskOf } from './answers.js';

const MAIL = 'LFT-204 jammed, and two people are trapped.';

describe('a judgement', () => {
  const judges = { trapped: { ask: 'Is anyone trapped?' }, side: { ask: 'Which side?', choices: ['north', 'south'] } };
  const judged = (...judgements: object[]) =>
    readingQuestion(taskOf(MAIL, { extracts: {}, judges })).read(JSON.stringify({ judgements }))?.judgements;

  it('is true, false or a choice, with its words if they are in the mail', () => {
    const trapped = { name: 'trapped', words: 'people are trapped', answer: true };
    expect(judged(trapped, { name: 'side', words: 'in the sun', answer: 'South' })).toEqual({
      trapped: { value: true, words: 'people are trapped' },
      side: { value: 'south' },
    });
    expect(judged({ ...trapped, words: '', answer: false })?.trapped).toEqual({ value: false });
  });

  it('is asked with its first and its newest examples, and no more as they grow', () => {
    const systemOf = (count: number) => {
      const examples = Array.from({ length: count }, (_, n) => `We are stuck on floor ${1000 + n}.`);
      return readingQuestion(taskOf(MAIL, { judges: { trapped: { ask: 'Trapped?', examples } } })).request.system;
    };
    expect(systemOf(500)).toMatch(/floor 1000\..*floor 1492\..*floor 1499\./);
    expect(systemOf(500)).toHaveLength(systemOf(20).length);
  });

  it.each([[[null]], [['maybe']], [[]], [[true, false]]])('goes to a person if the answers are %j', (answers) => {
    const given = answers.map((answer) => ({ name: 'trapped', words: '', answer }));
    expect(judged(...given)?.trapped).toEqual({ fault: 'The model is unsure: Is anyone trapped?' });
  });
});

describe('the prose', () => {
  const prose = [{ path: 'S/Faults', text: 'If somebody is trapped, a person takes over.' }];
  const question = (asksVeto: boolean) => readingQuestion(taskOf(MAIL, { extracts: {}, prose, asksVeto }));
  const answer = (toPerson: boolean) => JSON.stringify({ veto: { reason: 'People are trapped.', toPerson } });

  it('guides the reading, apart from the mail', () => {
    expect(question(false).request.system).toContain(prose[0]?.text);
    expect(question(false).request.system).not.toContain(MAIL);
  });

  it('sends a mail to a person only if that was asked and answered', () => {
    expect(question(true).read(answer(true))?.veto).toBe('People are trapped.');
    expect(question(true).read(answer(false))).toEqual({ extractions: {}, judgements: {}, filesRead: [] });
    expect(question(false).read(answer(true))).not.toHaveProperty('veto');
  });

  it('is not passed by an answer that leaves it out', () => expect(question(true).read('{}')).toBeUndefined());
});

describe('an answer', () => {
  const question = readingQuestion(taskOf(MAIL));
  const whole = JSON.stringify({ values: [{ record: 'Job', field: 'unit', words: 'LFT-204', value: 'LFT-204' }] });

  it.each(['', 'I cannot help.', 'null', '[]', '{}', '{"values": "none"}', '{"values": [7]}', whole.slice(0, -2)])(
    'is no reading if it is %j',
    (text) => expect(question.read(text)).toBeUndefined(),
  );

  it('may come in a fence', () => {
    expect(question.read(`\`\`\`json\n${whole}\n\`\`\``)?.extractions.Job).toMatchObject({
      values: { unit: 'LFT-204' },
    });
  });
});

it('gives a mail that was not read to its end to a person', () => {
  const task = taskOf('The porter has more to say. '.repeat(3000), { judges: { urgent: { ask: 'Is it urgent?' } } });
  const answer = { values: [], judgements: [{ name: 'urgent', words: '', answer: false }] };
  const tooLong = { fault: expect.stringContaining('too long') };
  expect(readingQuestion(task).read(JSON.stringify(answer))).toMatchObject({
    extractions: { Job: tooLong },
    judgements: { urgent: tooLong },
  });
});
