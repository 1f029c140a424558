import type { VNode } from 'preact';
import type { MeshNode } from '../../../mesh/node.js';
import { idOf } from '../../../mesh/paths.js';
import { nodePage } from '../addresses.js';
import { typeLabelOf } from '../api/lookups.js';
import { UncheckedBadge } from '../review/unchecked.js';
import { Age } from '../ui/layout.js';
import { NodeIcon } from '../ui/node-icon.js';

export type NodeRow = Pick<MeshNode, 'path' | 'name'> & Partial<MeshNode>;

export function NodeRows({ nodes, showsPaths }: { nodes: NodeRow[]; showsPaths?: boolean }): VNode {
  return (
    <ul class="rows">
      {nodes.map(({ path, name, nodeType, category, icon, description, lastModified, unchecked }) => (
        <li key={path}>
          <a class="row" href={nodePage(path)}>
            <NodeIcon nodeType={nodeType} icon={icon ?? undefined} />
            <span class="main">
              <strong>{name}</strong>
              <small>{showsPaths ? path : (description ?? (idOf(path) !== name && idOf(path)))}</small>
            </span>
            <span class="side">{typeLabelOf({ nodeType, category })}</span>
            {lastModified && <Age of={lastModified} />}
          </a>
          {unchecked && <UncheckedBadge path={path} />}
        </li>
      ))}
    </ul>
  );
}
