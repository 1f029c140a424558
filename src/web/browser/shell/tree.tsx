import { ChevronRight } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { isWithin, samePath } from '../../../mesh/paths.js';
import { nodePage } from '../addresses.js';
import { branchesOf, useMe, type Branch } from '../api/lookups.js';
import { useLoad } from '../api/use-load.js';
import { NodeIcon } from '../ui/node-icon.js';

const MAX_SHOWN = 12;
const PLATFORM = ['Admin', 'Agent', 'Doc', 'McpServer', 'NodeType', 'Skill'];

export function Tree({ openPath }: { openPath: string }): VNode {
  const me = useMe();
  const roots = useLoad('', () => branchesOf('')).data ?? [];
  const shown = roots.filter(({ path, category }) => category !== 'User' || path === me?.userId);
  const isPlatform = ({ path, category }: Branch): boolean => PLATFORM.includes(path) || category === 'User';
  const groups = { Spaces: shown.filter((root) => !isPlatform(root)), Platform: shown.filter(isPlatform) };
  return (
    <div class="tree">
      {Object.entries(groups).map(
        ([title, branches]) =>
          branches.length > 0 && (
            <div key={title}>
              <div class="caption">{title}</div>
              <ul>
                {branches.map((branch) => (
                  <Twig key={branch.path} branch={branch} openPath={openPath} />
                ))}
                {title === 'Spaces' && me?.isAdmin && (
                  <li>
                    <a class="item more" href="/_new?type=NodeType/Space">
                      New space
                    </a>
                  </li>
                )}
              </ul>
            </div>
          ),
      )}
    </div>
  );
}

function Twig({ branch: { path, label, kind, category }, openPath }: { branch: Branch; openPath: string }): VNode {
  const leadsToOpenPage = isWithin(openPath, path);
  const [isOpen, setOpen] = useState(leadsToOpenPage);
  useEffect(() => void (leadsToOpenPage && setOpen(true)), [leadsToOpenPage]);
  const { data: below } = useLoad(isOpen ? path : undefined, () => branchesOf(path));
  const shown = below?.filter((branch, index) => index < MAX_SHOWN || isWithin(openPath, branch.path)) ?? [];
  return (
    <li>
      <div class="twig">
        <button
          type="button"
          aria-label={`Below ${label}`}
          aria-expanded={isOpen}
          disabled={below?.length === 0}
          onClick={() => setOpen(!isOpen)}
        >
          <ChevronRight />
        </button>
        <a
          class="item"
          href={nodePage(path)}
          title={label}
          aria-current={samePath(openPath, path) ? 'page' : undefined}
        >
          <NodeIcon nodeType={kind === 'namespace' ? undefined : category} />
          <span>{label}</span>
        </a>
      </div>
      {shown.length > 0 && (
        <ul>
          {shown.map((branch) => (
            <Twig key={branch.path} branch={branch} openPath={openPath} />
          ))}
          {below && below.length > shown.length && (
            <li>
              <a class="item more" href={nodePage(path)}>
                Show all
              </a>
            </li>
          )}
        </ul>
      )}
    </li>
  );
}
