import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import ts from 'typescript';
import { createProgram } from '../../src/cli/program.js';
import { openApiDocument } from '../../src/http/openapi.js';
import { ROUTES } from '../../src/http/routes/index.js';
import { packagePath } from '../../src/runtime/package-path.js';
import { MONGOD, TEMPORAL } from '../../src/runtime/programs/program.js';
import { SETTING_NAMES } from '../../src/runtime/settings.js';
import { offerOf } from '../../src/tools/call-tool.js';
import type { Tool } from '../../src/tools/tool.js';
import { REQUIRED, STEP, type Surface } from './breaks.js';

/** The exported types that a program fills in. The others it only reads, so they may gain any member. */
const WRITTEN_BY_PROGRAMS = ['MeshflowOptions', 'Tool'];

/** Some tools are offered only once their service is set. Nothing calls them here. */
export const SETTINGS_FOR_ALL_TOOLS = { SNOWFLAKE_URL: 'https://snowflake.invalid', SNOWFLAKE_TOKEN: 'unused' };

export function readSurface(tools: Tool[]): Surface {
  const lines = [
    ...exportLines(),
    ...routeLines(),
    ...tools.flatMap(toolLines),
    ...commandLines(createProgram(), 'meshflow'),
    ...[...SETTING_NAMES, MONGOD.setting, TEMPORAL.setting].map((name) => `setting ${name}`),
  ];
  return [...new Set(lines)].sort();
}

const member = (parent: string, name: string, isRequired = false) =>
  `${parent}${STEP}${name}${isRequired ? REQUIRED : ''}`;

function exportLines(): string[] {
  const entry = packagePath('src/index.ts');
  const sources = [...readFileSync(entry, 'utf8').matchAll(/^export [^;]* from '\.\/(.+)\.js';/gm)].map(([, file]) =>
    packagePath(`src/${file}.ts`),
  );
  // Names are all that is asked, so the libraries' types need not be loaded.
  const options = { module: ts.ModuleKind.NodeNext, noResolve: true, noLib: true, types: [] };
  const program = ts.createProgram([entry, ...sources], options);
  const checker = program.getTypeChecker();
  return checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)!)!).flatMap((symbol) => {
    const line = `export ${symbol.name}`;
    const isWritten = WRITTEN_BY_PROGRAMS.includes(symbol.name);
    const members = checker.getDeclaredTypeOfSymbol(symbol).getProperties();
    return [
      line,
      ...members.map(({ name, flags }) => member(line, name, isWritten && !(flags & ts.SymbolFlags.Optional))),
    ];
  });
}

interface Schema {
  $ref?: string;
  type?: string | string[];
  enum?: unknown[];
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
}

type Content = { content?: Record<string, { schema?: Schema }> };

interface OpenApi {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
}

interface Operation {
  operationId: string;
  parameters: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: Content & { required: boolean };
  responses: Record<string, Content>;
}

function routeLines(): string[] {
  const { paths, components } = openApiDocument(ROUTES, '') as unknown as OpenApi;
  const resolve = (schema: Schema) => components.schemas[schema.$ref?.split('/').at(-1) ?? ''] ?? schema;
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, operation]) =>
      operationLines(`route ${method.toUpperCase()} ${path}`, operation, resolve),
    ),
  );
  const answers = Object.entries(components.schemas)
    .filter(([name]) => !name.endsWith('Input'))
    .flatMap(([name, schema]) => outputLines(`schema ${name}`, schema));
  return [...operations, ...answers];
}

function operationLines(route: string, operation: Operation, resolve: (schema: Schema) => Schema): string[] {
  const { operationId, parameters, requestBody, responses } = operation;
  const schemasOf = ({ content = {} }: Content = {}) => Object.values(content).flatMap(({ schema }) => schema ?? []);
  return [
    route,
    member(route, `operation ${operationId}`),
    ...parameters.flatMap((given) => inputLines(route, `${given.in} ${given.name}`, given.schema, given.required)),
    ...schemasOf(requestBody).flatMap((schema) => inputLines(route, 'body', resolve(schema), requestBody?.required)),
    ...schemasOf(responses[200]).map(({ $ref }) => member(route, `answers ${$ref?.split('/').at(-1)}`)),
  ];
}

function inputLines(parent: string, name: string, schema: Schema, isRequired?: boolean): string[] {
  return [member(parent, name, isRequired), ...schemaLines(member(parent, name), schema)];
}

function outputLines(line: string, schema: Schema): string[] {
  return [line, ...schemaLines(line, schema).map((part) => part.replace(REQUIRED, ''))];
}

function schemaLines(parent: string, schema: Schema): string[] {
  const { properties = {}, required = [], items, anyOf = [], oneOf = [] } = schema;
  return [
    ...(schema.enum ?? []).map((value) => member(parent, `= ${value}`)),
    ...Object.entries(properties).flatMap(([name, part]) => inputLines(parent, name, part, required.includes(name))),
    ...[items ?? [], anyOf, oneOf].flat().flatMap((part) => schemaLines(parent, part)),
  ];
}

function toolLines(tool: Tool): string[] {
  const line = `tool ${tool.name}`;
  const alias = tool.mcpName ? [member(line, `over MCP as ${tool.mcpName}`)] : [];
  return [line, ...alias, ...schemaLines(line, offerOf(tool).inputSchema)];
}

function commandLines(command: Command, words: string): string[] {
  const line = `command ${words}`;
  return [
    line,
    ...command.registeredArguments.map(({ required }, index) => member(line, `argument ${index + 1}`, required)),
    ...command.options.flatMap(({ long, short, required: takesValue, mandatory, defaultValue }) =>
      [long ?? [], short ?? []]
        .flat()
        .map((flag) => member(line, takesValue ? `${flag} VALUE` : flag, mandatory && defaultValue === undefined)),
    ),
    ...command.commands.flatMap((child) =>
      [child.name(), ...child.aliases()].flatMap((name) => commandLines(child, `${words} ${name}`)),
    ),
  ];
}
