import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ConsentQuestion } from '../../../mcp/oauth/consents.js';
import { post } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { Form } from '../ui/controls.js';
import { Failure, Notice } from '../ui/states.js';
import { Logo } from './logo.js';

export function ConsentPage({ id, clientName, returnsTo, userName, isReadOnly }: ConsentQuestion): VNode {
  const action = useAction();
  const [isAnswered, setAnswered] = useState(false);
  function answer(access: string): void {
    action.run(async () => {
      const { url } = await post<{ url: string }>(`/api/oauth/requests/${id}`, { access });
      setAnswered(true);
      // A form's redirect could not leave this site, under the page's `form-action`.
      location.assign(url);
    });
  }
  return (
    <main class="alone stack consent">
      <Logo />
      <h1>
        Let “<bdi>{clientName}</bdi>” use Meshflow?
      </h1>
      <p>
        It will act as <strong>{userName}</strong>. Your answer goes to <strong>{returnsTo}</strong>.
      </p>
      <p class="muted">
        A client chooses its own name. Allow it only if you have just asked to connect, and trust where the answer goes.
      </p>
      {isAnswered ? (
        <Notice tone="info">Your answer is on its way. You can close this tab.</Notice>
      ) : (
        <Form class="card stack padded" onSubmit={(field) => answer(field('access'))}>
          <fieldset class="stack">
            <legend>What it may do</legend>
            <label class="checkbox">
              <input type="radio" name="access" value="read" defaultChecked /> Only read what you can read
            </label>
            {!isReadOnly && (
              <label class="checkbox">
                <input type="radio" name="access" value="full" /> Also make changes and start runs, with your rights
              </label>
            )}
          </fieldset>
          <Failure problem={action.problem} />
          <div class="cluster end">
            <button type="button" disabled={action.busy} onClick={() => answer('none')}>
              Refuse
            </button>
            <button class="primary" disabled={action.busy}>
              Allow
            </button>
          </div>
        </Form>
      )}
      <p class="muted">You can end its access at any time, under Settings, MCP.</p>
    </main>
  );
}
