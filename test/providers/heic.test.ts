import { expect, it } from '@jest/globals';
import { decode } from 'jpeg-js';
import { showFile } from '../../src/providers/files/shown-files.js';
import { attachmentKind } from '../../src/providers/attachment-kind.js';
import { HEIC } from '../support/containers.js';

function blockOf(bytes: Buffer) {
  const file = { name: 'a.heic', mediaType: 'image/heic', size: bytes.length, read: async () => bytes };
  return showFile(file, { kind: 'image', tokens: 5000 }, { pictures: true, pdfs: true });
}

it('a HEIC photo is shown as a smaller JPEG of the same picture', async () => {
  const source = (await blockOf(HEIC)) as { mediaType: string; base64: string };
  const { width, height, data } = decode(Buffer.from(source.base64, 'base64'));
  const colourAt = (x: number) => [...data.subarray(x * 4, x * 4 + 3)].map((channel) => Math.round(channel / 255));
  expect([source.mediaType, width, height]).toEqual(['image/jpeg', 1000, 32]);
  expect([colourAt(400), colourAt(600)]).toEqual([
    [1, 0, 0],
    [0, 0, 1],
  ]);
});

it('a damaged one is not shown', async () => {
  expect(await blockOf(HEIC.subarray(0, 100))).toBeUndefined();
});

it('one that was stored without its type counts as a photo, and so is kept with the record', () => {
  expect(attachmentKind({ name: 'IMG_1.HEIC', mediaType: 'application/octet-stream' })).toBe('image');
});
