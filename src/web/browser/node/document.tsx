import type { VNode } from 'preact';
import type { AreaPayload } from '../../../mesh/addresses/areas.js';
import type { Place } from '../../../mesh/addresses/locate.js';
import { fileApi, locateApi, nodeApi, nodePage } from '../addresses.js';
import { request } from '../api/client.js';
import { useGet, useLoad } from '../api/use-load.js';
import { Markdown } from '../markdown/markdown.js';
import { resolvePath } from '../markdown/references.js';
import { Loaded } from '../ui/states.js';
import { AreaData } from './area-data.js';
import { Part } from './part.js';

/** Pages may embed each other, or themselves. Any deeper, an embed is a link. */
const MAX_DEPTH = 2;
const PICTURE = /\.(png|jpe?g|gif|webp|avif)$/i;

/** Markdown whose `@@` embeds are shown in place. */
export function Document({ text, from, depth = 0 }: { text: string; from: string; depth?: number }): VNode {
  const embed = (written: string): VNode => <Embed written={written} from={from} depth={depth + 1} />;
  return <Markdown text={text} from={from} embed={depth < MAX_DEPTH ? embed : undefined} />;
}

export function Area({ path, name = 'Overview', depth }: { path: string; name?: string; depth?: number }): VNode {
  return (
    <Loaded from={useGet<AreaPayload>(nodeApi(`${path}/area/${name}`))}>
      {(area) =>
        area.kind === 'markdown' ? (
          <Document text={area.markdown} from={path} depth={depth} />
        ) : (
          <AreaData area={area} />
        )
      }
    </Loaded>
  );
}

export function Embed({ written, from = '', depth = 1 }: { written: string; from?: string; depth?: number }): VNode {
  return (
    <Loaded from={useLoad(`${from} ${written}`, () => findTarget(written, from))}>
      {({ address, place: { kind, path, node, area } }) => (
        <figure class="embed">
          <figcaption>
            <a href={nodePage(address)}>{kind === 'node' ? node?.name : address}</a>
            {(kind === 'absent' || kind === 'deleted') && ' was not found.'}
          </figcaption>
          {(kind === 'node' || kind === 'area') && <Area path={path} name={area} depth={depth} />}
          {kind === 'file' && PICTURE.test(address) && <img src={fileApi(address)} alt={address} />}
          {(kind === 'part' || (kind === 'file' && !PICTURE.test(address))) && <Part path={address} />}
        </figure>
      )}
    </Loaded>
  );
}

/** Beside the node first, and then from the root, which is how agents' instructions name what they include. */
async function findTarget(written: string, from: string): Promise<{ address: string; place: Place }> {
  const address = resolvePath(written, from);
  const place = await request<Place>(locateApi(address));
  return place.kind === 'absent' && from && !written.startsWith('/') ? findTarget(written, '') : { address, place };
}
