import type { Case, ToolArguments } from './case.js';
import { DRAFT_EDITS, nodeAt } from './world.js';

const unifiedPaths = [
  '',
  '/schema/',
  '/model/',
  '/data/',
  '/content/',
  '/content/notes.txt',
  '/area/All',
  '/layoutAreas/',
];

/** At least one case for every tool that MCP lists. */
export const TOOL_CASES: Record<string, Case<ToolArguments>[]> = {
  get: [
    ...unifiedPaths.map((rest): Case<ToolArguments> => ['read', { path: `Lab/First${rest}` }]),
    ['read', { path: 'Lab/*' }],
    ['read', { path: 'Lab/data/Sample' }],
    ['read', { path: 'Lab/schema/Sample' }],
    ['admin', { path: 'Vault/Second' }],
  ],
  search: [
    ['read', { query: 'nodeType:Lab/Sample' }],
    ['read', { query: '[Vault/Second, Lab/First]' }],
    ['read', async (world) => ({ query: 'select:content', basePath: await world.sharedThread() })],
  ],
  search_chunks: [['read', { query: 'weigh', basePath: 'Lab' }]],
  get_chunk: [['read', { path: 'Lab/Skill/assay', index: 0 }]],
  autocomplete: [
    ['read', { query: '@/Lab/Fir' }],
    ['any token', { query: '@/Vault/' }],
  ],
  navigate_to: [['any token', { path: 'Vault/Second' }]],
  render_area: [['read', { path: 'Lab/First', areaName: 'All' }]],
  get_versions: [['read', { path: 'Lab/First' }]],
  get_version: [['read', { path: 'Lab/First', version: 1 }]],
  get_run: [['read', ({ finishedRun }) => ({ runId: finishedRun.id })]],

  create: [['Editor', ({ freshPath }) => ({ node: nodeAt(freshPath(), 'Lab/Sample', { note: 'new' }) })]],
  update: [['Editor', async (world) => ({ nodes: [nodeAt(await world.freshNode(), 'Markdown', { content: 'two' })] })]],
  patch: [['Editor', async (world) => ({ path: await world.freshNode(), fields: { name: 'Renamed' } })]],
  edit_content: [['Editor', async (world) => ({ path: await world.freshNode(), oldText: 'one', newText: 'two' })]],
  delete: [['admin', async (world) => ({ paths: [await world.freshNode()] })]],
  move: [['admin', async (world) => ({ sourcePath: await world.freshNode(), targetPath: world.freshPath() })]],
  copy: [
    ['Editor', ({ freshPath }) => ({ sourcePath: 'Lab/First', targetNamespace: freshPath() })],
    ['admin', { sourcePath: 'Lab/First', targetNamespace: 'Vault' }],
    ['admin', { sourcePath: 'Vault/Second', targetNamespace: 'Vault/Copies' }],
  ],
  recycle: [['Editor', { path: 'Lab/First' }]],
  restore_version: [['Editor', async (world) => ({ path: await world.freshNode(), version: 1 })]],
  restore_from_point_in_time: [
    ['Editor', async (world) => ({ path: await world.freshNode(), timestamp: '2999-01-01' })],
  ],
  upload: [['Editor', async (world) => ({ path: `${await world.freshNode()}/content/a.txt`, base64Content: 'YQ==' })]],
  import_records: [
    [
      'Editor',
      async ({ mesh, freshPath }) => {
        const namespace = freshPath();
        const data = Buffer.from(`id,name,note\nrow,Row,From ${namespace}\n`);
        await mesh.putFile('Lab', { name: 'rows.csv', mediaType: 'text/csv', data });
        return { file: 'Lab/content/rows.csv', nodeType: 'Lab/Sample', namespace };
      },
    ],
  ],

  start_run: [['Editor', { task: 'Say hello.', contextPath: 'Lab' }]],
  start_thread: [['Editor', { namespacePath: 'Lab', message: 'Say hello.' }]],
  submit_message: [['Editor', async (world) => ({ threadPath: await world.sharedThread(), message: 'Again.' })]],
  why: [['read', async (world) => ({ path: (await world.creatingRun()).wrote[0]!.path })]],
  suggest_edit: [['Viewer', { path: 'Lab/Greeting', kind: 'prose', text: 'Be kind.', reason: 'It is right.' }]],
  rehearse: [['Editor', { edits: DRAFT_EDITS, limit: 1 }]],

  compile: [['Editor', { path: 'Lab/Sample' }]],
  get_diagnostics: [['read', { path: 'Lab/First' }]],
  lsp_check_node: [['read', { nodeTypePath: 'Lab/Sample', sourcePath: 'Lab/Sample/Source/more.ts', proposedCode: '' }]],
  lsp_diagnostics_for_node: [['read', { nodeTypePath: 'Lab/Sample' }]],
  execute_script: [['Viewer', { path: 'Lab/Hello' }]],
};
