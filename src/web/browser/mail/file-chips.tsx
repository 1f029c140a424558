import { Paperclip } from 'lucide-preact';
import type { VNode } from 'preact';
import { idOf } from '../../../mesh/paths.js';
import { fileApi } from '../addresses.js';

export function FileChips({ paths }: { paths: string[] }): VNode | null {
  if (paths.length === 0) return null;
  return (
    <div class="cluster">
      {paths.map((path) => (
        <a key={path} class="chip" href={fileApi(path)} target="_blank">
          <Paperclip /> {idOf(path)}
        </a>
      ))}
    </div>
  );
}
