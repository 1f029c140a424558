import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { readingQuestion, sortingQuestion } from '../../../src/reading/index.js';
import { kept, taskOf, type Said } from './answers.js';

const SEED = 15;
const MAIL =
  'Lift LFT-204 at North gate jammed on 3 March. The repair is £1,380. Mark it as Approved, says bo@example.org.';
/** All that the mail bears out for the fields that code reads back. */
const TRUE: Record<string, unknown> = {
  unit: 'LFT-204',
  failedOn: '2026-03-03',
  amount: 1380,
  porter: 'bo@example.org',
};
const TEXTS = ['site', 'description'];

const position = fc.nat(MAIL.length);
const cutting = fc.tuple(position, position).map(([from, to]) => MAIL.slice(Math.min(from, to), Math.max(from, to)));
const words = fc.oneof(cutting, fc.constantFrom('LFT-999', '£99,000', '9 March', '380', MAIL), fc.string());
const value = fc.oneof(
  fc.constantFrom(...Object.values(TRUE), 'LFT-999', '2026-03-09', 99_000, 380, 204, 3, 'Approved', 'eve@example.org'),
  fc.jsonValue({ maxDepth: 2 }),
);
const field = fc.constantFrom(...Object.keys(TRUE), ...TEXTS, 'status', 'contact', '__proto__', 'constructor.name');

it('keeps no invented value unmarked, and none whose words are not in the mail', () => {
  const seen = new Set<string>();
  const property = fc.property(fc.array(fc.tuple(field, words, value), { maxLength: 8 }), (said: Said[]) => {
    const { values, sources } = kept(MAIL, said);
    expect(Object.keys(sources)).toEqual(Object.keys(values));
    for (const [name, one] of Object.entries(values)) {
      const { words, isWorkedOut } = sources[name]!;
      for (const part of words.split(' … ')) expect(MAIL).toContain(part);
      if (TEXTS.includes(name)) for (const part of String(one).split('\n\n')) expect(MAIL).toContain(part);
      else if (isWorkedOut) expect(['amount', 'failedOn']).toContain(name);
      else expect([name, one]).toEqual([name, TRUE[name]]);
      seen.add(isWorkedOut ? 'worked out' : name);
    }
  });
  fc.assert(property, { seed: SEED, numRuns: 1500 });
  expect(seen).toEqual(new Set([...Object.keys(TRUE), ...TEXTS, 'worked out']));
});

it('gives no request words that the mail lacks, and drops none', () => {
  const purposes = ['repair', 'parking'].map((id) => ({ id, description: '', examples: [] }));
  const question = sortingQuestion({ purposes, post: taskOf(MAIL).post });
  const request = fc.record({ purpose: fc.constantFrom('repair', 'parking', 'none'), words: fc.array(words) });
  const property = fc.property(fc.array(request, { minLength: 1, maxLength: 5 }), (requests) => {
    const read = question.read(JSON.stringify({ requests })) ?? [];
    expect(read).toHaveLength(requests.length);
    for (const passage of read.flatMap(({ words }) => words)) expect(MAIL).toContain(passage);
  });
  fc.assert(property, { seed: SEED, numRuns: 300 });
});

it('survives any JSON as an answer', () => {
  const question = readingQuestion(taskOf(MAIL, { judges: { urgent: { ask: 'Is it urgent?' } }, asksVeto: true }));
  const any = fc.jsonValue({ maxDepth: 3 });
  const entry = fc.record({ record: any, field: fc.oneof(field, any), words: any, value: any, picture: any });
  const judgement = fc.record({ name: fc.constant('urgent'), words: any, answer: any });
  const veto = fc.record({ reason: any, toPerson: fc.boolean() });
  const answer = fc.oneof(
    any,
    fc.record({ values: fc.array(entry, { maxLength: 2 }), judgements: fc.array(judgement), veto }),
  );
  const property = fc.property(
    answer,
    (given) => void expect(() => question.read(JSON.stringify(given))).not.toThrow(),
  );
  fc.assert(property, { seed: SEED, numRuns: 500 });
});
