import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { post, problemOf } from '../api/client.js';
import { Field, Form } from '../ui/controls.js';
import { Notice } from '../ui/states.js';
import { isFramed } from './framed-area.js';
import { Logo } from './logo.js';

export function SignInPage({ detail }: { detail: string }): VNode {
  const [fault, setFault] = useState<string>();
  const cameByLink = location.pathname === '/_signin';
  function signIn(token: string): void {
    post('/api/session', { token, framed: isFramed }).then(
      () => (cameByLink ? location.assign('/') : location.reload()),
      (error) => setFault(problemOf(error).detail),
    );
  }
  return (
    <main class="alone stack">
      <Logo />
      <h1>Sign in</h1>
      {cameByLink && <Notice tone="warn">{detail}</Notice>}
      {isFramed ? (
        <p class="muted">
          <a href={location.href} target="_blank">
            Open this view in a new tab
          </a>
          , or sign in here with a token.
        </p>
      ) : (
        <p class="muted">
          Open the invitation link that your admin sent you. If you run this server, <code>meshflow token link</code>{' '}
          prints a link.
        </p>
      )}
      <Form class="card stack padded" onSubmit={(field) => signIn(field('token'))}>
        <Field label="API token" fault={fault}>
          {(control) => (
            <input {...control} name="token" type="password" required autocomplete="off" placeholder="mf_…" />
          )}
        </Field>
        <button class="primary">Sign in with a token</button>
      </Form>
    </main>
  );
}

export function ProblemPage({ code, detail }: { code: string; detail: string }): VNode {
  return (
    <main class="alone stack">
      <Logo />
      <h1>{code === 'not_found' ? 'Not found' : 'This page cannot be shown'}</h1>
      <p class="muted">{detail}</p>
      <a href="/" target={isFramed ? '_blank' : undefined}>
        Go to the inbox
      </a>
    </main>
  );
}
