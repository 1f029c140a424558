import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Place } from '../../../mesh/addresses/locate.js';
import { locateApi, pathOfPage } from '../addresses.js';
import { useGet } from '../api/use-load.js';
import { Area } from '../node/document.js';
import { Loaded } from '../ui/states.js';

export const isFramed = window.top !== window.self;

/** An area inside another site. It only shows: whatever is clicked opens in a tab of its own. */
export function FramedArea(): VNode {
  const place = useGet<Place>(locateApi(pathOfPage(location.pathname)));
  useEffect(() => document.head.append(Object.assign(document.createElement('base'), { target: '_blank' })), []);
  return (
    <main class="framed stack">
      <Loaded from={place}>
        {({ path, node, area, areas }) => (
          <>
            <div class="spread">
              <h1>
                {node?.name}: {areas.find((link) => link.area === area)?.title}
              </h1>
              <a href={location.href}>Open in Meshflow</a>
            </div>
            <Area path={path} name={area} />
          </>
        )}
      </Loaded>
    </main>
  );
}
