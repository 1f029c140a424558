import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useState } from 'preact/hooks';
import type { Rehearsal } from '../../../hindsight/reports.js';
import type { TypeNode } from '../../../mesh/node-type.js';
import type { MeshNode, NodeInput } from '../../../mesh/node.js';
import { encodePath, nodeApi, nodePage } from '../addresses.js';
import { ApiError, post, problemOf, request } from '../api/client.js';
import { useGet } from '../api/use-load.js';
import { NodeDifference } from '../ui/difference.js';
import { Loaded, Notice } from '../ui/states.js';
import { Editor } from './editor.js';
import { noteSaved } from './saved-notice.js';
import { useUnsaved } from './use-unsaved.js';

const CONFLICT = {
  code: 'conflict',
  detail:
    'Not saved: someone else has changed or deleted this since you opened it. Your text is still here; see above.',
};

const reveal = (element: Element | null): void => void element?.scrollIntoView({ block: 'center' });

/** Only a save is held to a version, by `If-Match`. A check or a rehearsal is not. */
const withoutVersion = ({ version, ...node }: MeshNode): NodeInput => node;

interface Props {
  /** The version to begin from, unless an earlier edit is taken up. */
  opened: MeshNode;
  /** The latest one known, which may move on meanwhile. Absent once it is deleted or moved. */
  node?: MeshNode;
  typePath?: string;
}

export function EditNode({ opened, node, typePath: present }: Props): VNode {
  const { route } = useLocation();
  const { path } = opened;
  const [unsaved, keep] = useUnsaved(path);
  const [origin, setOrigin] = useState(unsaved?.origin ?? { base: opened, typePath: present });
  const { base, typePath } = origin;
  const [overwrites, setOverwrites] = useState(base.version);
  const type = useGet<TypeNode>(typePath && nodeApi(typePath));

  async function save(json: NodeInput, checked?: Rehearsal): Promise<void> {
    // One that was moved, or whose grants went with it, is made anew.
    const isBack = !node && (await post(`/api/deleted/${encodePath(path)}/restore`).then(Boolean, () => false));
    const headers: Record<string, string> = node
      ? { 'If-Match': `"${overwrites}"` }
      : isBack
        ? {}
        : { 'If-None-Match': '*' };
    try {
      await request(nodeApi(path), { method: 'PUT', json, headers });
    } catch (error) {
      throw problemOf(error).status === 412 ? new ApiError(CONFLICT) : error;
    }
    noteSaved(path, checked);
    route(nodePage(path));
  }
  function startOver(from: MeshNode): void {
    keep(undefined);
    setOrigin({ base: from, typePath: present });
    setOverwrites(from.version);
  }

  return (
    <Loaded<Partial<TypeNode>> from={typePath && !type.problem ? type : { data: {} }}>
      {({ content }) => (
        <Editor
          key={base.version}
          initial={withoutVersion(base)}
          keptAs={path}
          origin={origin}
          type={content}
          isGone={!node}
          save={save}
          backTo={nodePage(path)}
        >
          {!node && (
            <div ref={reveal}>
              <Notice tone="warn">
                This was deleted or moved while you were editing. Saving puts it back here, with your changes.
              </Notice>
            </div>
          )}
          {node && node.version > base.version && (
            <section class="attention warn stack" aria-label="Conflict" ref={reveal}>
              <h2>{node.lastModifiedBy} changed this while you were editing</h2>
              <NodeDifference before={base} after={node} />
              <div class="spread">
                <label class="cluster">
                  <input
                    type="checkbox"
                    checked={overwrites === node.version}
                    onChange={({ currentTarget }) => setOverwrites((currentTarget.checked ? node : base).version)}
                  />
                  Save mine over their change
                </label>
                <button type="button" onClick={() => startOver(node)}>
                  Drop mine and edit theirs
                </button>
              </div>
            </section>
          )}
        </Editor>
      )}
    </Loaded>
  );
}
