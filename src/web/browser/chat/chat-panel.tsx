import { MessagesSquare, SquarePen, X } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Place } from '../../../mesh/addresses/locate.js';
import { BUILT_IN } from '../../../providers/model.js';
import type { Run } from '../../../runs/run-schema.js';
import { locateApi, searchApi } from '../addresses.js';
import { post, request, type Items } from '../api/client.js';
import { SUMMARY, useMe, type NodeSummary } from '../api/lookups.js';
import { useGet } from '../api/use-load.js';
import { Empty } from '../ui/states.js';
import { Composer } from './composer.js';
import { ThreadView } from './thread-view.js';

/** So that opening the chat again goes on where it was. */
let lastThread: string | undefined;

/** Stays open from page to page. Each message is about the node that is open when it is sent. */
export function ChatPanel({ openPath, onClose }: { openPath: string; onClose: () => void }): VNode {
  const [threadPath, setThreadPath] = useState(lastThread);
  lastThread = threadPath;
  const { data: place } = useGet<Place>(openPath ? locateApi(openPath) : undefined);
  const contextPath = contextOf(place);
  const log = useStickToEnd();

  async function send(task: string, agentName?: string): Promise<void> {
    // The page may be newer than `place`. And with no context given, a thread would keep that of its last message.
    const about = (openPath && contextOf(await request<Place>(locateApi(openPath)))) ?? '';
    const message = { task, agentName, contextPath: about, threadPath, private: true };
    setThreadPath((await post<Run>('/api/runs', message)).thread);
  }
  return (
    <aside class="chat" aria-label="Chat">
      <div class="chat-head">
        <div class="main">
          <strong>Chat</strong>
          <small>{contextPath ? `About ${place?.trail.at(-1)?.name}` : 'Open a node to ask about it'}</small>
        </div>
        <button
          type="button"
          class="quiet"
          aria-label="New chat"
          title="New chat"
          disabled={!threadPath}
          onClick={() => setThreadPath(undefined)}
        >
          <SquarePen />
        </button>
        <button type="button" class="quiet" aria-label="Close the chat" title="Close" onClick={onClose}>
          <X />
        </button>
      </div>
      <div class="chat-log" ref={log} role="log" aria-label="Messages" tabIndex={0}>
        <div>
          {threadPath ? (
            <ThreadView path={threadPath} />
          ) : (
            <Welcome contextPath={contextPath} onResume={setThreadPath} />
          )}
        </div>
      </div>
      <Composer contextPath={contextPath} send={send} />
    </aside>
  );
}

function contextOf(place?: Place): string | undefined {
  return place && !['absent', 'deleted'].includes(place.kind) ? place.path : undefined;
}

function Welcome({ contextPath, onResume }: { contextPath?: string; onResume: (threadPath: string) => void }): VNode {
  const me = useMe();
  const about = contextPath ? `contextPath:"${contextPath}"` : '';
  const query = me && `namespace:"${me.userId}/_Thread" nodeType:Thread ${about} sort:lastModified-desc ${SUMMARY}`;
  const earlier = useGet<Items<NodeSummary>>(query && searchApi(query, { limit: 8 })).data?.items ?? [];
  return (
    <>
      <Empty icon={MessagesSquare} title="Ask an agent">
        Type <kbd>/</kbd> for a skill and <kbd>@</kbd> for a path. The agent has your rights and no more.
        {me?.engine === BUILT_IN && ' No language model is set up, so it follows only skills and simple commands.'}
      </Empty>
      {earlier.length > 0 && <div class="caption">Your earlier chats</div>}
      {earlier.map(({ path, name }) => (
        <button key={path} type="button" class="item" onClick={() => onResume(path)}>
          <MessagesSquare /> <span>{name}</span>
        </button>
      ))}
    </>
  );
}

/** Follows a growing log, unless the reader has scrolled up. */
function useStickToEnd(): { current: HTMLDivElement | null } {
  const log = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const box = log.current;
    if (!box?.firstElementChild) return;
    let height = box.scrollHeight;
    const observer = new ResizeObserver(() => {
      if (box.scrollTop + box.clientHeight > height - 80) box.scrollTop = box.scrollHeight;
      height = box.scrollHeight;
    });
    observer.observe(box.firstElementChild);
    return () => observer.disconnect();
  }, []);
  return log;
}
