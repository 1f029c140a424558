import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { extract } from 'tar';
import type { Download } from './program.js';

/** Fetches an archive, checks it against its makers' sums, and unpacks the one file `command` into `binFolder`. */
export async function downloadProgram(download: Download, command: string, binFolder: string): Promise<void> {
  const name = basename(download.archiveUrl);
  const expected = await publishedChecksum(download.checksumsUrl, name);
  await mkdir(binFolder, { recursive: true });
  const archive = join(binFolder, name);
  if ((await saveAndHash(download.archiveUrl, archive)) !== expected) {
    throw new Error(`${name} does not match its published checksum`);
  }
  await extract({
    file: archive,
    cwd: binFolder,
    preserveOwner: false,
    filter: (path) => basename(path) === command,
    onReadEntry: (entry) => void (entry.path = command),
  });
  await rm(archive);
}

async function publishedChecksum(url: string, name: string): Promise<string> {
  const lines = (await (await get(url)).text()).split('\n').map((line) => line.trim().split(/\s+\*?/));
  const checksum = lines.find(([, file]) => file === name)?.[0];
  if (!checksum) throw new Error(`${url} has no checksum for ${name}`);
  return checksum.toLowerCase();
}

async function saveAndHash(url: string, file: string): Promise<string> {
  const hash = createHash('sha256');
  const body = (await get(url)).body as AsyncIterable<Uint8Array>;
  await pipeline(async function* () {
    for await (const chunk of body) {
      hash.update(chunk);
      yield chunk;
    }
  }, createWriteStream(file));
  return hash.digest('hex');
}

async function get(url: string): Promise<Response> {
  const response = await fetch(url).catch((cause: unknown) => {
    throw new Error(`${url} cannot be reached`, { cause });
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}
