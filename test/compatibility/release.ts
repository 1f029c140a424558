import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { packagePath } from '../../src/runtime/package-path.js';
import type { Answers } from './answers.js';
import type { Surface } from './breaks.js';
import type { Dump } from './dump.js';
import type { SavedHistory } from './histories.js';
import type { Landmarks } from './scenario.js';

/** What a release offered and stored. */
export interface Release {
  surface: Surface;
  database: Dump;
  histories: SavedHistory[];
  answers: Answers;
  landmarks: Landmarks;
}

const FOLDER = packagePath('test/fixtures/releases');
const PACKING = { params: { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 } };

export const recordedVersions = () => readdirSync(FOLDER);

/** The surface is plain text, so that a review shows what a release adds. */
export function writeRelease(version: string, { surface, ...stored }: Release): void {
  mkdirSync(join(FOLDER, version), { recursive: true });
  writeFileSync(join(FOLDER, version, 'surface.txt'), `${surface.join('\n')}\n`);
  writeFileSync(join(FOLDER, version, 'stored.json.br'), brotliCompressSync(JSON.stringify(stored), PACKING));
}

export function readRelease(version: string): Release {
  return {
    surface: readFileSync(join(FOLDER, version, 'surface.txt'), 'utf8')
      .trimEnd()
      .split('\n'),
    ...JSON.parse(brotliDecompressSync(readFileSync(join(FOLDER, version, 'stored.json.br'))).toString()),
  };
}
