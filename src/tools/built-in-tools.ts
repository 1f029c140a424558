import type { Hindsight } from '../hindsight/index.js';
import type { MeshStore } from '../mesh/mesh.js';
import type { RunParts } from '../runs/create-runs.js';
import type { Runs } from '../runs/run-service.js';
import { assignTool, CASE_TOOLS } from './case-tools.js';
import { codeTools, type ScriptJob } from './code/index.js';
import { hindsightTools } from './hindsight-tools.js';
import { MESH_TOOLS } from './mesh-tools.js';
import { importRecordsTool, type ImportParts } from './records/index.js';
import { replyTool } from './reply-tool.js';
import { runTools } from './run-tools.js';
import { SKILL_TOOLS } from './skill-tools.js';
import { snowflakeTools } from './snowflake/index.js';
import type { Tool } from './tool.js';

export interface ToolServices extends Pick<RunParts, 'starter' | 'jobs'> {
  store: MeshStore;
  runs: Runs;
  hindsight: Hindsight;
  startAfterImport: ImportParts['startAfterImport'];
  snowflake?: Parameters<typeof snowflakeTools>[0];
}

/** Every tool that ships with the platform. */
export function builtInTools({
  store,
  runs,
  hindsight,
  starter,
  jobs,
  snowflake,
  startAfterImport,
}: ToolServices): Tool[] {
  const startScript = ({ id, caller, ...plan }: ScriptJob): Promise<void> =>
    jobs.start({ _id: id, kind: 'runScript', caller, plan, runIds: [], truncated: false });

  return [
    ...MESH_TOOLS,
    importRecordsTool({ startAfterImport }),
    ...runTools({ runs, starter }),
    replyTool,
    ...CASE_TOOLS,
    assignTool,
    ...SKILL_TOOLS,
    ...codeTools({ store, startScript }),
    ...snowflakeTools(snowflake),
    ...hindsightTools(hindsight),
  ];
}
