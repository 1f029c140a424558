import {
  BookOpen,
  ClipboardCheck,
  Hand,
  LoaderCircle,
  Mail,
  PenLine,
  Reply,
  ScanText,
  Search,
  ShieldAlert,
  Signpost,
  Wrench,
  type LucideIcon,
} from 'lucide-preact';
import type { VNode } from 'preact';
import { idOf } from '../../../mesh/paths.js';
import type { Run, Step } from '../../../runs/run-schema.js';
import { searchApi } from '../addresses.js';
import type { Items } from '../api/client.js';
import { SUMMARY, type NodeSummary } from '../api/lookups.js';
import { useGet, useLastData } from '../api/use-load.js';
import { VersionLinks } from '../ui/version-links.js';
import { LANES, stationsOf, type Outbound, type Station, type StationKind } from './stations.js';
import { CHECK_MS } from './use-run.js';

const ICONS: Record<StationKind, LucideIcon> = {
  message: Mail,
  purpose: Signpost,
  rule: BookOpen,
  reading: ScanText,
  review: ClipboardCheck,
  lookup: Search,
  write: PenLine,
  call: Wrench,
  reply: Reply,
  'hand-over': Hand,
  fault: ShieldAlert,
};

const NODES_PER_STATION = 3;
const MAX_QUERY_CHARACTERS = 3500;

/** The run as a line that moves between people, rules and records. Each node links to the version that it met. */
export function PathPicture({ run, steps }: { run: Run; steps: Step[] }): VNode {
  const nodes = useLastData<Items<NodeSummary>>(summariesUrl(run, steps))?.items;
  const lookUp = (path: string): NodeSummary | undefined => nodes?.find((node) => node.path === path);
  const mails = [...run.replies, ...(run.mails ?? [])].slice(0, 50).map((path) => `"${path}"`);
  const url = mails.length > 0 ? searchApi(`path:${mails.join('|')} nodeType:Email select:status`) : undefined;
  const stations = stationsOf(run, steps, lookUp, useGet<Items<Outbound>>(url, { everyMs: CHECK_MS }).data?.items);
  return (
    <div class="card path">
      <div class="lanes" aria-hidden="true">
        {LANES.map((lane) => (
          <span key={lane}>{lane}</span>
        ))}
      </div>
      <ol>
        {stations.map((station, index) => (
          <li key={index} class={station.kind}>
            <Track station={station} from={stations[index - 1]} />
            <Stop station={station} nameOf={(path) => lookUp(path)?.name ?? idOf(path)} />
          </li>
        ))}
      </ol>
      {run.status === 'running' && (
        <p class="working" role="status">
          <LoaderCircle /> Working…
        </p>
      )}
    </div>
  );
}

/** The middle of a station's lane, in percent of the track's width. */
const middleOf = ({ lane }: Station): number => ((LANES.indexOf(lane) + 0.5) / LANES.length) * 100;

function Track({ station, from }: { station: Station; from?: Station }): VNode {
  const Icon = ICONS[station.kind];
  const x = middleOf(station);
  return (
    <div class={`track ${station.lane.toLowerCase()}`} style={{ '--x': `${x}%` }}>
      {from && (
        <svg class="bend" viewBox="0 0 100 10" preserveAspectRatio="none" aria-hidden="true">
          <path d={`M${middleOf(from)} 0C${middleOf(from)} 7 ${x} 3 ${x} 10`} />
        </svg>
      )}
      <span class="disc">
        <Icon />
      </span>
    </div>
  );
}

function Stop({ station, nameOf }: { station: Station; nameOf: (path: string) => string }): VNode {
  const { caption, title, href, nodes } = station;
  return (
    <div class="stop">
      <small>{caption}</small>
      {title && (href ? <a href={href}>{title}</a> : <span class="clamped">{title}</span>)}
      {nodes.length > 0 && <VersionLinks to={nodes.slice(0, NODES_PER_STATION)} nameOf={nameOf} />}
      {nodes.length > NODES_PER_STATION && <small>and {nodes.length - NODES_PER_STATION} more</small>}
    </div>
  );
}

/** One search for the names and types of all the nodes that are shown. */
function summariesUrl(run: Run, steps: Step[]): string | undefined {
  const shown = stationsOf(run, steps, () => undefined).flatMap(({ nodes }) => nodes.slice(0, NODES_PER_STATION));
  const paths = [...new Set(shown.map(({ path }) => `"${path}"`))].join('|');
  const fitting =
    paths.length > MAX_QUERY_CHARACTERS ? paths.slice(0, paths.lastIndexOf('|', MAX_QUERY_CHARACTERS)) : paths;
  return fitting ? searchApi(`path:${fitting} ${SUMMARY}`, { limit: 200 }) : undefined;
}
