import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useState } from 'preact/hooks';
import { latinSlugOf } from '../../../common/slug.js';
import type { Rehearsal } from '../../../hindsight/reports.js';
import type { TypeNode } from '../../../mesh/node-type.js';
import type { NodeInput } from '../../../mesh/node.js';
import { isWithin, parentOf, partitionOf } from '../../../mesh/paths.js';
import { nodePage, searchApi, withQuery } from '../addresses.js';
import { callTool, type Items } from '../api/client.js';
import { useMe } from '../api/lookups.js';
import { useGet } from '../api/use-load.js';
import { randomId } from '../format.js';
import { PageHeader } from '../ui/layout.js';
import { NodeIcon } from '../ui/node-icon.js';
import { Loaded } from '../ui/states.js';
import { Editor } from './editor.js';
import { noteSaved } from './saved-notice.js';

/** The platform or the settings make these, or they belong at the root. */
const NOT_OFFERED = [
  'Email',
  'Thread',
  'ThreadMessage',
  'ApiToken',
  'ActivityLog',
  'AccessAssignment',
  'PartitionAccessPolicy',
  'User',
  'Space',
];

export function NewNodePage(): VNode {
  const { in: namespace = '', type } = useLocation().query;
  const types = useGet<Items<TypeNode>>(searchApi('nodeType:NodeType context:create sort:name', { limit: 200 }));
  const chosen = types.data?.items.find(({ path }) => path === type);
  return (
    <>
      <PageHeader
        title={chosen ? `New ${chosen.name}` : 'What do you want to add?'}
        trail={namespace ? [{ href: nodePage(namespace), name: namespace }] : []}
      />
      <Loaded from={useMe() ? types : {}}>
        {({ items }) =>
          chosen ? (
            <NewNode key={chosen.path} type={chosen} namespace={namespace} />
          ) : (
            <TypeChoice types={items} namespace={namespace} />
          )
        }
      </Loaded>
    </>
  );
}

function TypeChoice({ types, namespace }: { types: TypeNode[]; namespace: string }): VNode {
  const fits = ({ id, path, content }: TypeNode): boolean =>
    !NOT_OFFERED.includes(id) &&
    ['NodeType', partitionOf(namespace)].includes(partitionOf(path)) &&
    (content?.restrictedToNamespaces?.some((top) => isWithin(namespace, top)) ?? true);
  const belongsHere = ({ content }: TypeNode): number => Number(content?.defaultNamespace === namespace);
  return (
    <ul class="rows">
      {types
        .filter(fits)
        .sort((one, other) => belongsHere(other) - belongsHere(one))
        .map(({ path, name, description, content }) => (
          <li key={path}>
            <a class="row" href={withQuery('/_new', { in: namespace, type: path })}>
              <NodeIcon nodeType={path} />
              <span class="main">
                <strong>{name}</strong>
                <small>{description ?? content?.description}</small>
              </span>
            </a>
          </li>
        ))}
    </ul>
  );
}

function NewNode({ type, namespace }: { type: TypeNode; namespace: string }): VNode {
  const { route } = useLocation();
  const [fallbackId] = useState(randomId);
  const initial = {
    namespace,
    name: '',
    nodeType: parentOf(type.path) === 'NodeType' ? type.id : type.path,
    content: type.content?.defaultValues,
  };
  const withId = (draft: NodeInput): NodeInput =>
    type.content?.numbering ? draft : { ...draft, id: latinSlugOf(draft.name).slice(0, 100) || fallbackId };
  async function create(node: NodeInput, checked?: Rehearsal): Promise<void> {
    const reply = await callTool('create', { node: JSON.stringify(node) });
    const path = reply.replace(/^Created: /, '');
    noteSaved(path, checked);
    route(nodePage(path));
  }
  return (
    <Editor
      isNew
      keptAs={`new ${type.path} in ${namespace}`}
      initial={initial}
      type={type.content}
      complete={withId}
      save={create}
      backTo={nodePage(namespace)}
    />
  );
}
