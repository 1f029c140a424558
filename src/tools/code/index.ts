import { z } from 'zod';
import { cleanPath, samePath } from '../../mesh/paths.js';
import { statusReply } from '../replies.js';
import { defineTool, type Tool } from '../tool.js';
import { checkSources, isError } from './checker.js';
import { compile, compileLogPath, recordedResult } from './compile.js';
import { dispatchScript, type CodeServices } from './execute-script.js';
import { sourcesOf, typeAt, type Source } from './sources.js';

export { runScript, type ScriptJob } from './run-script.js';

const MAX_CODE_CHARS = 1_000_000;

export function codeTools(services: CodeServices): Tool[] {
  return [compileTool(services), getDiagnostics, lspCheckNode, lspDiagnosticsForNode, executeScript(services)];
}

function compileTool({ store }: CodeServices): Tool {
  return defineTool({
    name: 'compile',
    mcpName: 'compile',
    title: 'Compile a type',
    description: "Checks a type's schemas and TypeScript sources, and records the result.",
    input: z.object({ path: z.string() }),
    effect: 'slow',
    idempotent: true,
    run: ({ path }, context) =>
      statusReply(
        async () => {
          const type = await typeAt(path, context);
          return { ...(await compile(store, context.mesh, type)), path: type.path, activityPath: compileLogPath(type) };
        },
        { path },
      ),
  });
}

const getDiagnostics = defineTool({
  name: 'GetDiagnostics',
  mcpName: 'get_diagnostics',
  title: 'Get the last check of a type',
  description: "The recorded compile result of a type, or of a node's type. Unknown means never checked.",
  input: z.object({ path: z.string() }),
  effect: 'read',
  run: ({ path }, context) =>
    statusReply(async () => {
      const type = await typeAt(path, context);
      return { ...(await recordedResult(context.mesh, type)), nodeTypePath: type.path };
    }),
});

const lspCheckNode = defineTool({
  name: 'LspCheckNode',
  mcpName: 'lsp_check_node',
  title: 'Check proposed code',
  description:
    "Type-checks a type's sources with one of them replaced or added. Stores nothing; positions count from 0.",
  input: z.object({ nodeTypePath: z.string(), sourcePath: z.string(), proposedCode: z.string().max(MAX_CODE_CHARS) }),
  effect: 'read',
  async run({ nodeTypePath, sourcePath, proposedCode }, context) {
    const stored = await sourcesOf(context.mesh, await typeAt(nodeTypePath, context));
    const path = cleanPath(sourcePath);
    const replaced = stored.find((source) => samePath(source.path, path));
    const proposed: Source = { path, language: 'ts', isExecutable: false, ...replaced, code: proposedCode };
    return diagnosticsReply([...stored.filter((source) => source !== replaced), proposed]);
  },
});

const lspDiagnosticsForNode = defineTool({
  name: 'LspDiagnosticsForNode',
  mcpName: 'lsp_diagnostics_for_node',
  title: 'Check stored code',
  description: "Type-checks a type's stored sources. Positions count from 0.",
  input: z.object({ nodeTypePath: z.string() }),
  effect: 'read',
  run: async ({ nodeTypePath }, context) =>
    diagnosticsReply(await sourcesOf(context.mesh, await typeAt(nodeTypePath, context))),
});

function executeScript(services: CodeServices): Tool {
  return defineTool({
    name: 'execute_script',
    mcpName: 'execute_script',
    title: 'Run a script',
    description:
      'Runs a Code node with isExecutable as a sandboxed job. It has console.log and mesh.get, search, create, ' +
      'update, patch and delete, with your rights. Get activityPath for its log and status.',
    input: z.object({
      path: z.string(),
      timeoutSeconds: z.int().min(1).max(3600).default(120).describe('How long to wait for acceptance'),
    }),
    effect: 'slow',
    writesLater: true,
    destructive: true,
    run: (input, context) =>
      statusReply(async () => ({
        status: 'Dispatched',
        activityPath: await dispatchScript(services, input, context),
        message: 'Get activityPath until its status is Succeeded or Failed.',
      })),
  });
}

async function diagnosticsReply(sources: Source[]): Promise<string> {
  const diagnostics = await checkSources(sources);
  return JSON.stringify({ ok: !diagnostics.some(isError), diagnostics });
}
