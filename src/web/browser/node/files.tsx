import { File as FileIcon, Paperclip } from 'lucide-preact';
import type { VNode } from 'preact';
import type { FileInfo } from '../../../mesh/mesh.js';
import { encodePath, fileApi } from '../addresses.js';
import { request, type Items } from '../api/client.js';
import { useRights } from '../api/lookups.js';
import { useAction } from '../api/use-action.js';
import { useGet } from '../api/use-load.js';
import { formatSize } from '../format.js';
import { FileDrop } from '../ui/file-drop.js';
import { Empty, Failure, Loaded } from '../ui/states.js';

export function Files({ path }: { path: string }): VNode {
  const files = useGet<Items<FileInfo>>(`/api/files/${encodePath(path)}`);
  const may = useRights(path);
  const action = useAction();
  const urlOf = (name: string): string => fileApi(`${path}/content/${name}`);
  async function upload(chosen: File[]): Promise<void> {
    for (const body of chosen) await request(urlOf(body.name), { method: 'PUT', body });
  }
  return (
    <>
      <Loaded from={files}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={Paperclip} title="No files">
              Files that belong to this node show here, and agents can read them.
            </Empty>
          ) : (
            <ul class="rows">
              {items.map(({ name, size }) => (
                <li key={name}>
                  <a class="row" href={urlOf(name)} target="_blank">
                    <FileIcon class="node-icon" />
                    <span class="main">
                      <strong>{name}</strong>
                    </span>
                    <small>{formatSize(size)}</small>
                  </a>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      <Failure problem={action.problem} />
      {may('Update') && (
        <FileDrop
          label={action.busy ? 'Uploading…' : 'Drop files here, or choose them'}
          multiple
          onFiles={(chosen) => action.run(() => upload(chosen))}
        />
      )}
    </>
  );
}
