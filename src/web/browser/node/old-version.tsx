import type { VNode } from 'preact';
import type { MeshNode } from '../../../mesh/node.js';
import { nodeApi, nodePage } from '../addresses.js';
import { useGet } from '../api/use-load.js';
import { formatMoment } from '../format.js';
import { RunsOf } from '../inbox/runs-of.js';
import { Loaded, Notice } from '../ui/states.js';
import { Content } from './content.js';

/** A node as a run read or wrote it. */
export function OldVersion({ path, version, current }: { path: string; version: number; current?: number }): VNode {
  return (
    <Loaded from={useGet<MeshNode>(nodeApi(path, { version }))}>
      {(node) => (
        <>
          <Notice tone={version === current ? 'neutral' : 'warn'}>
            This is version {version}, of {formatMoment(node.lastModified)}.{' '}
            {version === current
              ? 'It is the current one.'
              : current
                ? 'It has changed since.'
                : 'It has been deleted since.'}{' '}
            <a href={nodePage(path, version === current ? {} : { tab: 'history' })}>
              {version === current ? 'Open its page' : 'See its history'}
            </a>
          </Notice>
          <Content node={node} />
          <RunsOf title="Runs that read this version" filter={{ read: path, version }} />
        </>
      )}
    </Loaded>
  );
}
