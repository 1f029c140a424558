import { Pencil, Plus, SearchX } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { MeshNode } from '../../../mesh/node.js';
import { idOf, parentOf } from '../../../mesh/paths.js';
import type { Place } from '../../../mesh/addresses/locate.js';
import { isMailType } from '../../../mesh/query/mail-text.js';
import { locateApi, nodeApi, nodePage, pathOfPage, searchPage, withQuery } from '../addresses.js';
import { request } from '../api/client.js';
import { typeIdOf, typeLabelOf, useMe, useRights } from '../api/lookups.js';
import { useGet } from '../api/use-load.js';
import { CaseView } from '../cases/case-view.js';
import { StandingView } from '../cases/standing.js';
import { EditNode } from '../editor/edit-node.js';
import { SavedNotice } from '../editor/saved-notice.js';
import { useUnsaved } from '../editor/use-unsaved.js';
import { UncheckedNotice } from '../review/unchecked.js';
import { ConfirmButton } from '../ui/controls.js';
import { Age, Badge, PageHeader, Tabs, type Tab } from '../ui/layout.js';
import { NodeIcon } from '../ui/node-icon.js';
import { Empty, Loaded, Notice } from '../ui/states.js';
import { isAdminsNode } from './content.js';
import { Area } from './document.js';
import { Children } from './children.js';
import { Files } from './files.js';
import { History } from './history.js';
import { MoveButton } from './move.js';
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
  const [unsaved] = useUnsaved(path);
  const me = useMe();
  // The editor stays when its node goes.
  const opened = tab === 'edit' ? (node ?? unsaved?.origin?.base) : undefined;
  if (kind === 'absent' && !opened) return <NotFound path={path} />;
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
      {unsaved && tab !== 'edit' && (
        <Notice tone="warn">
          You have changes that are not saved. <a href={nodePage(path, { tab: 'edit' })}>Go on editing</a>
        </Notice>
      )}
      {opened && node && <Standing node={node} />}
      {opened ? (
        me && <EditNode key={path} opened={opened} node={node} typePath={place.typePath} />
      ) : version ? (
        <OldVersion path={path} version={Number(version)} current={node?.version} />
      ) : (
        <Body place={place} address={address} tab={tab} />
      )}
    </>
  );
}

function Body({ place, address, tab }: { place: Place; address: string; tab?: string }): VNode {
  const { kind, node, path, area = 'Overview' } = place;
  const mayChange = useMayChange(node)(useRights(tab === 'files' || kind === 'file' ? path : undefined)('Update'));
  if (kind === 'part') return <Part path={address} />;
  if (kind === 'deleted') {
    return (
      <>
        <Notice tone="warn">
          This was deleted or moved. Restoring a version brings it back, with all that was deleted along with it.
        </Notice>
        <History path={path} />
      </>
    );
  }
  if (!node) return <Children path={path} />;
  const ownTab = kind === 'file' ? 'files' : Object.keys(OWN_TABS).find((name) => name === tab);
  return (
    <>
      <Tabs
        label="Views"
        tabs={tabsOf(place)}
        current={ownTab ? nodePage(path, { tab: ownTab }) : areaPage(path, area)}
      />
      {ownTab === 'files' && <Files path={path} isMail={isMailType(node.nodeType)} mayChange={mayChange} />}
      {ownTab === 'history' && <History path={path} current={node.version} />}
      {ownTab === 'why' && <Why path={path} />}
      {!ownTab && area !== 'Overview' && <Area path={path} name={area} />}
      {!ownTab && area === 'Overview' && (
        <>
          <SavedNotice key={path} path={path} />
          <Standing node={node} />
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

function Standing({ node }: { node: MeshNode }): VNode | null {
  return ['Trigger', 'Connection'].includes(typeIdOf(node)) ? <StandingView path={node.path} /> : null;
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
  const mayChange = useMayChange(node);
  if (node && WRITTEN_BY_THE_PLATFORM.includes(typeIdOf(node))) return null;
  async function remove({ version }: MeshNode): Promise<void> {
    await request(nodeApi(path), { method: 'DELETE', headers: { 'If-Match': `"${version}"` } });
    route(nodePage(parentOf(path)));
  }
  return (
    <>
      {node && mayChange(may('Delete')) && typeIdOf(node) !== 'User' && <MoveButton path={path} />}
      {node && mayChange(may('Delete')) && (
        <ConfirmButton isQuiet label="Delete" question={`Delete ${node.name}?`} act={() => remove(node)}>
          Everything below it is deleted too. It is listed under Deleted, from where it can be restored.
        </ConfirmButton>
      )}
      {may('Create') && (
        <a class="button quiet" href={withQuery('/_import', { in: path })}>
          Import a list
        </a>
      )}
      {may('Create') && (
        <a class="button" href={withQuery('/_new', { in: path })}>
          <Plus /> New
        </a>
      )}
      {node && mayChange(may('Update')) && (
        <a class="button" href={nodePage(path, { tab: 'edit' })}>
          <Pencil /> Edit
        </a>
      )}
    </>
  );
}

/** Narrows a role's right by what is the platform's or admin's alone. */
function useMayChange(node?: MeshNode): (hasRight: boolean) => boolean {
  const isAdmin = useMe()?.isAdmin;
  const isKept =
    node !== undefined && (WRITTEN_BY_THE_PLATFORM.includes(typeIdOf(node)) || (!isAdmin && isAdminsNode(node)));
  return (hasRight) => hasRight && !isKept;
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
