import { piecesOf } from '../../../common/mbox.js';
import { MAX_MESSAGE_BYTES } from '../../../mail/message-limit.js';
import { withQuery } from '../addresses.js';
import { request } from '../api/client.js';

export const trialApi = (id: string): string => `/api/trials/${encodeURIComponent(id)}`;

export const trialPage = (id: string): string => `/_trials/${encodeURIComponent(id)}`;

/** A few megabytes at a time, so an archive of any size can be sent. */
export async function upload(id: string, files: File[], onSent: (bytes: number) => void): Promise<void> {
  let sent = 0;
  for (const file of files) {
    const name = file.webkitRelativePath || file.name;
    for await (const { bytes, before } of piecesOf(chunksOf(file), MAX_MESSAGE_BYTES)) {
      await request(withQuery(`${trialApi(id)}/files`, { name, before }), { body: new Blob([bytes]) });
      onSent((sent += bytes.length));
    }
  }
}

/** Safari cannot iterate a stream. */
async function* chunksOf(file: File): AsyncGenerator<Uint8Array> {
  const reader = file.stream().getReader();
  for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
}
