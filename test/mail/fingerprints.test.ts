import { expect, it } from '@jest/globals';
import { readMessage } from '../../src/mail/parsing/message.js';
import { bulkyLetter, letter, multipart, part } from '../support/letter.js';

const fixed = (fields: Record<string, string>) => letter({ 'Message-ID': '<one@example.org>', ...fields });
const mixed = (...parts: string[]) => fixed(multipart('mixed', ...parts));
const [plain, html] = [part('text/plain', 'One\r\nTwo'), part('text/html', '<p>One <a href="x">Two</a></p>')];

const MESSAGES = {
  'plain text': fixed({}),
  'bare carriage returns': Buffer.from(fixed({ body: 'One\r\nTwo' }).toString().replaceAll('\n', '')),
  alternatives: fixed(multipart('alternative', plain, html)),
  'HTML with a plain footer': mixed(html, plain),
  'an inline text file': mixed(plain, part('text/plain', 'a,b', 'Content-Disposition: inline;\r\n filename="ä.csv"')),
  'a text file named by its type': mixed(plain, part('text/plain; name=a.csv', 'a,b')),
  'a file without a name': mixed(plain, part('application/octet-stream', '%PDF-1.4')),
  'an attached message': mixed(plain, part('message/rfc822', fixed({}))),
  'a large file': bulkyLetter(1, { 'Message-ID': '<one@example.org>' }),
};

// Release 0.1.0 gave these values. With any other, mail that it stored or erased would be handled again.
it.each<[keyof typeof MESSAGES, string]>([
  ['plain text', 'cc575cc03048b5308e4e4f646d6be70cd56fbf0effcc74b0263eaec01a8afae3'],
  ['bare carriage returns', '2fd37de505cfaff7b926858c97f5e302e35ab7f9c970410a21d687df5ed7e974'],
  ['alternatives', 'aef725ad0d5fba18b0fe3d3d7e2e2f4fd19efba2fa8f8f4713501842af467c14'],
  ['HTML with a plain footer', '979e1948ab299485cbd7cba27b6303a6c05a24dbd9a091792b577c8ed453c606'],
  ['an inline text file', 'b95466f725fbaa6546432614e2e922bfacc49302c31e75c125a0d0f659edfbf9'],
  ['a text file named by its type', 'd38863ff2f671f22a9f8326ea83390f322a8b594bfdf81656c7d8fcac6658793'],
  ['a file without a name', '903c9c7ffd187850b4df4051ba6fca0a547ac499c432b66c0ed6364aee16350f'],
  ['an attached message', '07cd1152b70713d66997c6788a1197b936e5ae4654d7051cbfc54b2d2a8e093f'],
  ['a large file', '56b3aa9297fdf737492ccf7ed28a80acd5c9be26fd17d583978b240e40b9ccfd'],
])('a message with %s keeps its fingerprint', async (kind, fingerprint) => {
  expect((await readMessage(MESSAGES[kind])).fingerprint).toBe(fingerprint);
});
