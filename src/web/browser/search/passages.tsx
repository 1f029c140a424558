import type { VNode } from 'preact';
import { plural } from '../../../common/plural.js';
import type { Passage, Unindexed } from '../../../mesh/passage.js';
import { placeOfPassage, withoutHeading } from '../../../mesh/passages/wording.js';
import { fileApi, nodePage, withQuery } from '../addresses.js';
import { useGet } from '../api/use-load.js';
import { Badge, Section } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';

const STATUS = { waiting: 'Waits', partly: 'In part', failed: 'Not indexed' };

/** To the page of the file, or else to the node. */
export function PassageLink({ passage }: { passage: Passage }): VNode {
  const { path, file, page, isFromMail, isScanned } = passage;
  return (
    <span class="cluster">
      {file ? (
        <a
          href={`${fileApi(`${path}/content/${file}`)}${page ? `#page=${page}` : ''}`}
          target="_blank"
          rel="noreferrer"
        >
          {placeOfPassage(passage)}
        </a>
      ) : (
        <a href={nodePage(path)}>{placeOfPassage(passage)}</a>
      )}
      {isFromMail && <Badge tone="warn">Came by mail</Badge>}
      {isScanned && <Badge tone="warn">Read from a scan</Badge>}
    </span>
  );
}

export function FoundPassages({ q }: { q: string }): VNode {
  const found = useGet<{ items: Passage[] }>(withQuery('/api/passages', { q, limit: 8 }));
  return (
    <Section title="Passages">
      <Loaded from={found}>
        {({ items }) =>
          items.length === 0 ? (
            <p class="muted">No passage of a page or a file matches.</p>
          ) : (
            <ul class="card passages">
              {items.map((passage) => (
                <li key={`${passage.path} ${passage.file} ${passage.index}`}>
                  <PassageLink passage={passage} />
                  <p class="text">{withoutHeading(passage)}</p>
                  <a class="muted" href={nodePage(passage.path)}>
                    <small>{passage.path}</small>
                  </a>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}

/** What a search at the path does not see, or with `isExact` that of the node alone. */
export function NotIndexed({ path = '', isExact }: { path?: string; isExact?: boolean }): VNode | null {
  const all = useGet<{ items: Unindexed[] }>(withQuery('/api/passages/unindexed', { basePath: path }), {
    everyMs: 10_000,
  });
  const items = all.data?.items.filter((item) => !isExact || item.path === path) ?? [];
  if (items.length === 0) return null;
  return (
    <details class="fold" open={isExact}>
      <summary>Search does not see all of {plural(items.length, 'file')}</summary>
      <ul class="card passages">
        {items.map(({ path: holder, file, status, reason }) => (
          <li key={`${holder} ${file}`}>
            <span class="cluster">
              {isExact ? <strong>{file ?? holder}</strong> : <a href={nodePage(holder)}>{file ?? holder}</a>}
              <Badge tone={status === 'waiting' ? 'neutral' : 'warn'}>{STATUS[status]}</Badge>
            </span>
            <small class="muted">{reason}</small>
          </li>
        ))}
      </ul>
    </details>
  );
}
