import type { Response } from 'express';
import { Liquid } from 'liquidjs';
import type { Problem } from '../http/problem.js';
import type { ConsentQuestion } from '../mcp/oauth/consents.js';
import type { Assets } from './assets.js';

export interface Page {
  title: string;
  /** Whether another site may show it in a frame. In a frame, the browser part offers nothing that changes data. */
  frameable?: boolean;
  problem?: Problem;
  /** On the page of a sign-in link: whose it is. */
  signInAs?: string;
  hasSingleSignOn?: boolean;
  /** On the consent page of an MCP client. */
  consent?: ConsentQuestion;
}

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'self'",
];

const FAVICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#4f55d6"/>' +
    '<path d="M6 17V8l6 6 6-6v9" fill="none" stroke="#fff" stroke-width="2.4" stroke-linejoin="round"/></svg>',
)}`;

const liquid = new Liquid({ outputEscape: 'escape' });

const TEMPLATE = liquid.parse(`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{{ title }} · Meshflow</title>
<link rel="icon" href="{{ favicon }}">
<link rel="stylesheet" href="{{ style }}">
<script type="module" src="{{ script }}"></script>
</head>
<body>
<div id="app"{% if problem %} data-code="{{ problem.code }}" data-detail="{{ problem.detail }}"{% endif %}
{%- if hasSingleSignOn %} data-single-sign-on="true"{% endif %}
{%- if consent %} data-consent="{{ consent | json }}"{% endif %}
{%- if signInAs %} data-sign-in-as="{{ signInAs }}"{% endif %}></div>
<noscript>
{%- if problem.code == 'unauthenticated' -%}
To sign in, open your invitation or the link that "meshflow token link" prints.
{%- else %}{{ problem.detail }}{% endif %} The portal needs JavaScript.</noscript>
</body>
</html>
`);

/** Every page is this one document. The browser part draws it from the address, through the API. */
export function sendPage(res: Response, assets: Assets, page: Page): void {
  const policy = page.frameable ? POLICY : [...POLICY, "frame-ancestors 'none'"];
  const scope = { ...page, favicon: FAVICON, style: assets.urlOf('main.css'), script: assets.urlOf('main.js') };
  res.set('Content-Security-Policy', policy.join('; ')).type('html').send(liquid.renderSync(TEMPLATE, scope));
}
