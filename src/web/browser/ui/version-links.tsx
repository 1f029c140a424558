import type { VNode } from 'preact';
import type { NodeRef } from '../../../mesh/node.js';
import { nodePage } from '../addresses.js';

export function VersionLinks({ to, nameOf }: { to: NodeRef[]; nameOf?: (path: string) => string }): VNode {
  return (
    <ul class="values">
      {to.map(({ path, version }) => (
        <li key={path}>
          <a href={nodePage(path, { version })} title={path}>
            {nameOf?.(path) ?? path} <span class="version">v{version}</span>
          </a>
        </li>
      ))}
    </ul>
  );
}
