import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useState } from 'preact/hooks';
import type { TypeNode } from '../../../mesh/node-type.js';
import type { MeshNode, NodeInput } from '../../../mesh/node.js';
import { nodeApi, nodePage } from '../addresses.js';
import { ApiError, problemOf, request } from '../api/client.js';
import { useGet } from '../api/use-load.js';
import { NodeDifference } from '../ui/difference.js';
import { Loaded } from '../ui/states.js';
import { Editor } from './editor.js';

const CONFLICT = {
  code: 'conflict',
  detail: 'Not saved: someone else has changed this since you opened it. Choose above what to keep.',
};

const reveal = (element: Element | null): void => void element?.scrollIntoView({ block: 'center' });

/** Only a save is held to a version, by `If-Match`. A check or a rehearsal is not. */
const withoutVersion = ({ version, ...node }: MeshNode): NodeInput => node;

/** `node` is the latest version known, which may move on while `base` is being edited. */
export function EditNode({ node, typePath }: { node: MeshNode; typePath?: string }): VNode {
  const { route } = useLocation();
  const [base, setBase] = useState(node);
  const [overwrites, setOverwrites] = useState(node.version);
  const type = useGet<TypeNode>(typePath && nodeApi(typePath));

  async function save(json: NodeInput): Promise<void> {
    try {
      await request(nodeApi(node.path), { method: 'PUT', json, headers: { 'If-Match': `"${overwrites}"` } });
    } catch (error) {
      throw problemOf(error).code === 'conflict' ? new ApiError(CONFLICT) : error;
    }
    route(nodePage(node.path));
  }
  function startOver(): void {
    setBase(node);
    setOverwrites(node.version);
  }

  return (
    <Loaded<Partial<TypeNode>> from={typePath ? type : { data: {} }}>
      {({ content }) => (
        <Editor
          key={base.version}
          initial={withoutVersion(base)}
          type={content}
          save={save}
          backTo={nodePage(node.path)}
        >
          {node.version > base.version && (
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
                <button type="button" onClick={startOver}>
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
