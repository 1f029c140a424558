// Writes docs/reference.md from the definitions that the product itself uses. A test fails if the page is out of date.
import { writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { createProgram } from '../src/cli/program.js';
import { METRICS } from '../src/http/metrics.js';
import { NODE_TYPE } from '../src/mesh/types/type-definition.js';
import { packagePath } from '../src/runtime/package-path.js';
import { PLATFORM_TYPES } from '../src/runtime/platform.js';

export const REFERENCE_PAGE = packagePath('docs/reference.md');
const TYPES = ['NodeType', 'Mailbox', 'Trigger', 'Connection', 'Agent', 'McpServer'];

interface Schema {
  description?: string;
  properties?: Record<string, Schema>;
}

/** Outside of code, a star would begin an emphasis. */
const entry = (name: string, text: string): string => `- \`${name}\`: ${text.replaceAll(' * *', ' \\* \\*')}`;

/** A field without a description is shown by the guide's example. */
function fieldsOf({ properties = {} }: Schema, prefix = ''): string[] {
  return Object.entries(properties).flatMap(([name, field]) => {
    const own =
      field.description && !/unused$|never run$/.test(field.description)
        ? [entry(prefix + name, field.description)]
        : [];
    // Its fields are among those of `imap`.
    return name === 'smtp' ? own : [...own, ...fieldsOf(field, `${prefix}${name}.`)];
  });
}

export function reference(): string {
  const types = [NODE_TYPE, ...PLATFORM_TYPES];
  const sections = {
    Commands: createProgram().commands.map((command) =>
      entry(command.name(), command.summary() || command.description()),
    ),
    ...Object.fromEntries(
      TYPES.map((id) => [id, fieldsOf(types.find((type) => type.id === id)!.content.schema as Schema)]),
    ),
    Metrics: METRICS.map(({ name, label, help }) => entry(label ? `${name}{${label}}` : name, help)),
  };
  const parts = [
    '# Commands, fields and metrics',
    '`npm run reference` writes this page from the code. `meshflow COMMAND --help` lists the options of a command, and\n`meshflow get NodeType/Mailbox/schema/` prints the whole schema of a type.',
    ...Object.entries(sections).map(([title, lines]) => `## ${title}\n\n${lines.join('\n')}`),
  ];
  return `${parts.join('\n\n')}\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await writeFile(REFERENCE_PAGE, reference());
