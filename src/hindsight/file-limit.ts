// The portal and the CLI ask too, before they encode and send what would be refused.
import { MeshflowError } from '../common/errors.js';

const MAX_MEGABYTES = 32;

export function checkEditBytes(total: number): void {
  if (total <= MAX_MEGABYTES * 1024 * 1024) return;
  throw new MeshflowError(
    'too_large',
    `The files of a rehearsal may have ${MAX_MEGABYTES} MB in all. Rehearse fewer at a time, or split the file.`,
  );
}
