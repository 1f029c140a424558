import { VERSION } from '../../common/version.js';

const STYLE = `
:root { color-scheme: light dark; font: 14px/1.5 system-ui, sans-serif }
body { margin: 0; padding: 16px }
header { display: flex; justify-content: space-between; align-items: baseline; gap: 16px }
h1 { font-size: 16px; margin: 0 0 12px }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: 6px 12px 6px 0; border-bottom: 1px solid #8884 }
p, td { white-space: pre-wrap; overflow-wrap: anywhere }
meter { width: 100%; min-width: 120px }`;

// Everything that it draws is users' text, so it makes only text nodes.
const SCRIPT = `
const waiting = new Map();
let lastId = 0;
const send = (message) => parent.postMessage({ jsonrpc: '2.0', ...message }, '*');
const ask = (method, params) => new Promise((resolve, reject) => {
  waiting.set(++lastId, { resolve, reject });
  send({ id: lastId, method, params });
});

const element = (tag, ...children) => {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
};
const shown = (value) => (typeof value === 'object' && value !== null ? JSON.stringify(value) : String(value ?? ''));
const row = (tag, values) => element('tr', ...values.map((value) => element(tag, value instanceof Node ? value : shown(value))));

const draw = {
  markdown: ({ markdown }) => element('p', markdown),
  fields: ({ fields }) => element('table', ...fields.map(({ label, value }) => row('td', [element('b', label), value]))),
  table: ({ columns, rows }) => element('table',
    row('th', columns.map(({ label }) => label)),
    ...rows.map((values) => row('td', columns.map(({ name }) => values[name])))),
  chart({ groupBy, measure, groups }) {
    const max = Math.max(...groups.map(({ value }) => value), 0);
    const bar = (value) => Object.assign(element('meter'), { max, value });
    return element('table', row('th', [groupBy, measure, '']),
      ...groups.map(({ label, value }) => row('td', [label, value.toLocaleString(), bar(value)])));
  },
};

async function show({ path, areaName }) {
  const { content, isError } = await ask('tools/call', { name: 'get', arguments: { path: path + '/area/' + areaName } });
  if (isError) throw new Error(content[0].text);
  const area = JSON.parse(content[0].text);
  const open = element('button', 'Open in browser');
  open.onclick = () => ask('ui/open-link', { url: area.url }).catch(() => open.replaceWith(area.url));
  document.body.replaceChildren(element('header', element('h1', area.title), open), draw[area.kind](area));
  if (area.truncated) document.body.append(element('p', 'More nodes match than are shown.'));
}

function fail(error) {
  const reason = error instanceof SyntaxError ? 'The view is too large to show here. Open its link.' : error.message;
  document.body.replaceChildren(element('p', reason));
}

addEventListener('message', ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== '2.0') return;
  if (!data.method) waiting.get(data.id)?.[data.error ? 'reject' : 'resolve'](data.error ?? data.result);
  else if (data.method === 'ui/notifications/tool-input') show(data.params.arguments).catch(fail);
  else if ('id' in data) send({ id: data.id, result: {} });
});

const appInfo = { name: 'meshflow-area', version: '${VERSION}' };
ask('ui/initialize', { appInfo, appCapabilities: {}, protocolVersion: '2026-01-26' }).then(({ hostContext }) => {
  document.documentElement.style.colorScheme = hostContext?.theme ?? '';
  send({ method: 'ui/notifications/initialized' });
  new ResizeObserver(() => {
    send({ method: 'ui/notifications/size-changed', params: { height: document.body.offsetHeight } });
  }).observe(document.body);
}, fail);`;

/**
 * The page that an MCP Apps host shows for `render_area`. It fetches the area through the host's own connection,
 * so it needs neither the network nor the portal's cookie.
 */
export const AREA_APP = {
  tool: 'render_area',
  resource: {
    uri: 'ui://meshflow/area',
    name: 'area-view',
    title: 'View of an area',
    mimeType: 'text/html;profile=mcp-app',
  },
  html: `<!doctype html><html lang="en"><meta charset="utf-8"><title>Meshflow</title><style>${STYLE}</style>
<body><p>Loading…</p><script>${SCRIPT}</script></body></html>`,
};
