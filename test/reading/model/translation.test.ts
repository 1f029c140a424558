import { describe, expect, it } from '@jest/globals';
import { senderLanguage, translationQuestion } from '../../../src/reading/index.js';
import { bare, inbound, outbound } from '../matcher/threads.js';

describe('a translation', () => {
  const text = 'Job J-17 at North gate costs 380.50. Write to desk@example.com within 14 days.';
  const german = 'Auftrag J-17 an North gate kostet 380.50. Schreiben Sie binnen 14 Tagen an desk@example.com.';
  const question = translationQuestion({ text, values: ['J-17', 'North gate', '380.50', 'unused'], language: 'de' });
  const sent = (translation: string) => question.read(JSON.stringify({ translation }));

  it('goes out if it keeps every value', () => expect(sent(german)).toBe(german));

  it.each([
    ['North gate', 'Nordtor'],
    ['J-17', 'J-170'],
    ['380.50', '380,50'],
    ['14 Tagen', '30 Tagen'],
    ['desk@', 'eve@'],
    ['kostet', 'kostet laut https://pay.example.org'],
    ['Auftrag', 'Wir zahlen 5000. Auftrag'],
    [german, ' '],
  ])('gives way to the original if %j becomes %j', (from, to) => expect(sent(german.replace(from, to))).toBe(text));

  it.each(['', german, '{"translation": null}'])('is none in %j', (answer) => {
    expect(question.read(answer)).toBeUndefined();
  });
});

describe("the sender's language", () => {
  const GERMAN = 'Der Aufzug steht seit gestern still, bitte schicken Sie jemanden.';

  it.each([
    [GERMAN, 'de'],
    ['The lift has been stuck since yesterday, please send someone.', 'en'],
    ["L'ascenseur est en panne depuis hier, merci d'envoyer quelqu'un.", 'fr'],
    ['昨日からエレベーターが止まっています。', 'ja'],
    ['Garage door', undefined],
    ['LFT-204, 03.03.2026', undefined],
  ])('of %j is %s', (text, language) => expect(senderLanguage(bare(inbound(text)))).toBe(language));

  it('comes from an earlier mail if the last shows none, and never from our reply', () => {
    const question = 'Thank you for your message. Which of the lifts in the building is it?';
    expect(senderLanguage(bare(inbound(GERMAN), outbound(question), inbound(`LFT-204\n\n> ${question}`)))).toBe('de');
  });

  it('is not that of a forwarded message', () => {
    const heading = '--- Forwarded message ---\nFrom: b@example.org\nDate: Tue, 3 Mar 2026 at 16:02\nSubject: Aufzug';
    const body = `Could you please have a look at this for us?\n\n${heading}\n\n${GERMAN} ${GERMAN}`;
    expect(senderLanguage(bare(inbound(body, { subject: 'Fwd: Aufzug' })))).toBe('en');
  });
});
