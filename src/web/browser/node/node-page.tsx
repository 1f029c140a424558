import { Pencil, Plus, SearchX } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { MeshNode } from '../../../mesh/node.js';
import { idOf, parentOf } from '../../../mesh/paths.js';
import type { Place } from '../../../mesh/unified/locate.js';
import { locateApi, nodeApi, nodePage, pathOfPage, searchPage, withQuery } from '../addresses.js';
import { request } from '../api/client.js';
import { typeIdOf, typeLabelOf, useRights } from '../api/lookups.js';
import { useGet } from '../api/use-load.js';
import { CaseView } from '../cases/case-view.js';
import { StandingView } from '../cases/standing.js';
import { EditNode } from '../editor/edit-node.js';
import { UncheckedNotice } from '../review/unchecked.js';
import { ConfirmButton } from '../ui/controls.js';
import { Age, Badge, PageHeader, Tabs, type Tab } from '../ui/layout.js';
import { NodeIcon } from '../ui/node-icon.js';
import { Empty, Loaded, Notice } from '../ui/states.js';
import { Area } from './document.js';
import { Children } from './children.js';
import { Files } from './files.js';
import { History } from './history.js';
import { OldVersion } from './old-version.js';
import { Overview } from './overview.js';
import { Part } from './part.js';
import { Why } from './why.js';

const OWN_TABS = { files: 'Files', history: 'History', why: 'Why is this so?' };
const WRITTEN_BY_THE_PLATFORM = ['Email', 'Thread', 'ThreadMessage', 'ApiToken'];

export function NodePage(): VNode {
  const address = pathOfPage(useLocation().path);
  return (
    <Loaded from={useGet<Place>(locateApi(address))}>{(place) => <PlaceView place={place} address={address} />}</Loaded>
  );
}

function PlaceView({ place, address }: { place: Place; address: string }): VNode {
  const { tab, version } = useLocation().query;
  const { kind, node, path, trail } = place;
  if (kind === 'absent') return <NotFound path={path} />;
  return (
    <>
      <PageHeader
        title={node?.name ?? idOf(path)}
        icon={<NodeIcon nodeType={node?.nodeType} icon={node?.icon} />}
        trail={trail.slice(0, -1).map((step) => ({ href: nodePage(step.path), name: step.name.replace(/^_/, '') }))}
        actions={kind !== 'deleted' && tab !== 'edit' && !version && <Actions path={path} node={node} />}
      >
        {place.isCase && <strong>{idOf(path)}</strong>}
        {node && <Byline node={node} />}
      </PageHeader>
      {node?.unchecked && <UncheckedNotice path={path} />}
      {version ? (
        <OldVersion path={path} version={Number(version)} current={node?.version} />
      ) : (
        <Body place={place} address={address} tab={tab} />
      )}
    </>
  );
}

function Body({ place, address, tab }: { place: Place; address: string; tab?: string }): VNode {
  const { kind, node, path, area = 'Overview' } = place;
  if (kind === 'part') return <Part path={address} />;
  if (kind === 'deleted') {
    return (
      <>
        <Notice tone="warn">This was deleted or moved. To bring back what was deleted, restore a version.</Notice>
        <History path={path} />
      </>
    );
  }
  if (!node) return <Children path={path} />;
  const standing = ['Trigger', 'Connection'].includes(typeIdOf(node)) && <StandingView path={path} />;
  if (tab === 'edit')
    return (
      <>
        {standing}
        <EditNode key={path} node={node} typePath={place.typePath} />
      </>
    );

  const ownTab = kind === 'file' ? 'files' : Object.keys(OWN_TABS).find((name) => name === tab);
  return (
    <>
      <Tabs
        label="Views"
        tabs={tabsOf(place)}
        current={ownTab ? nodePage(path, { tab: ownTab }) : areaPage(path, area)}
      />
      {ownTab === 'files' && <Files path={path} />}
      {ownTab === 'history' && <History path={path} current={node.version} />}
      {ownTab === 'why' && <Why path={path} />}
      {!ownTab && area !== 'Overview' && <Area path={path} name={area} />}
      {!ownTab && area === 'Overview' && (
        <>
          {standing}
          <Overview node={node} />
          {place.isCase && <CaseView path={path} />}
          {typeIdOf(node) !== 'Thread' && (
            <Children
              path={path}
              query={place.childrenQuery}
              isOptional={node.content !== undefined && Object.keys(node.content).length > 0}
            />
          )}
        </>
      )}
    </>
  );
}

const areaPage = (path: string, area: string): string => nodePage(area === 'Overview' ? path : `${path}/${area}`);

function tabsOf({ path, areas }: Place): Tab[] {
  return [
    ...areas.map(({ area, title }) => ({ href: areaPage(path, area), label: title })),
    ...Object.entries(OWN_TABS).map(([tab, label]) => ({ href: nodePage(path, { tab }), label })),
  ];
}

function Byline({ node }: { node: MeshNode }): VNode {
  return (
    <>
      <Badge>{typeLabelOf(node)}</Badge>
      {node.state && node.state !== 'Active' && <Badge tone="warn">{node.state}</Badge>}
      <span>
        Version {node.version}, by {node.lastModifiedBy}, <Age of={node.lastModified} />
      </span>
    </>
  );
}

function Actions({ path, node }: { path: string; node?: MeshNode }): VNode | null {
  const { route } = useLocation();
  const may = useRights(path);
  if (node && WRITTEN_BY_THE_PLATFORM.includes(typeIdOf(node))) return null;
  async function remove({ version }: MeshNode): Promise<void> {
    await request(nodeApi(path), { method: 'DELETE', headers: { 'If-Match': `"${version}"` } });
    route(nodePage(parentOf(path)));
  }
  return (
    <>
      {node && may('Delete') && (
        <ConfirmButton isQuiet label="Delete" question={`Delete ${node.name}?`} act={() => remove(node)}>
          Everything below it is deleted too. The history stays, so each node can be restored from its own address.
        </ConfirmButton>
      )}
      {may('Create') && (
        <a class="button" href={withQuery('/_new', { in: path })}>
          <Plus /> New
        </a>
      )}
      {node && may('Update') && (
        <a class="button" href={nodePage(path, { tab: 'edit' })}>
          <Pencil /> Edit
        </a>
      )}
    </>
  );
}

function NotFound({ path }: { path: string }): VNode {
  return (
    <>
      <PageHeader title="Not found" />
      <Empty icon={SearchX} title={`Nothing is at ${path}`}>
        It does not exist, or you may not read it. <a href={searchPage(idOf(path))}>Search for it</a>, or ask an admin
        for access.
      </Empty>
    </>
  );
}
