import { render, type VNode } from 'preact';
import type { ConsentQuestion } from '../../mcp/oauth/consents.js';
import { App } from './shell/app.js';
import { ConsentPage } from './shell/consent-page.js';
import { FramedArea, isFramed } from './shell/framed-area.js';
import { LinkPage, ProblemPage, SignInPage } from './shell/outside-pages.js';

function pageFor({ code, detail = '', signInAs, singleSignOn, consent }: DOMStringMap): VNode {
  if (consent) return <ConsentPage {...(JSON.parse(consent) as ConsentQuestion)} />;
  if (signInAs) return <LinkPage name={signInAs} />;
  if (code === 'unauthenticated') return <SignInPage detail={detail} hasSingleSignOn={singleSignOn !== undefined} />;
  if (code) return <ProblemPage code={code} detail={detail} />;
  return isFramed ? <FramedArea /> : <App />;
}

const root = document.getElementById('app');
if (root) render(pageFor(root.dataset), root);
