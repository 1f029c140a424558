import { describe, expect, it } from '@jest/globals';
import { TIERS } from '../../src/providers/model.js';
import { readSettings } from '../../src/runtime/settings.js';
import { modelFrom, turn } from './deployments.js';

const CLAUDE = { ANTHROPIC_API_KEY: 'k' };
const OPENAI = { OPENAI_API_KEY: 'k' };

function namesIn(env: Record<string, string>) {
  const { serving } = readSettings(env).providers;
  return serving && TIERS.map((tier) => serving.chainFor({ tier }).map(({ name }) => name)).map(String);
}

describe('which model serves each tier', () => {
  it.each([
    [{}, undefined],
    [{ ...OPENAI, AWS_REGION: 'eu-west-1', AZURE_OPENAI_ENDPOINT: 'not an address' }, undefined],
    [{ MESHFLOW_MODEL_HEAVY: 'claude-fable-5-2' }, undefined],
    [CLAUDE, ['claude-haiku-5-5', 'claude-sonnet-5-6', 'claude-opus-5-6']],
    [{ ...CLAUDE, ...OPENAI, MESHFLOW_MODEL: ' OpenAI/a/b ' }, ['openai/a/b', 'openai/a/b', 'openai/a/b']],
    [{ ...OPENAI, MESHFLOW_MODEL_HEAVY: 'openai/a' }, ['openai/a', 'openai/a', 'openai/a']],
    [{ ...CLAUDE, ...OPENAI, MESHFLOW_MODEL_LIGHT: 'openai/a' }, ['openai/a', 'claude-sonnet-5-6', 'claude-opus-5-6']],
    [
      { ...CLAUDE, ...OPENAI, MESHFLOW_MODEL: 'anthropic/x, openai/a,', MESHFLOW_MODEL_LIGHT: 'openai/b' },
      ['openai/b', 'x,openai/a', 'x,openai/a'],
    ],
    [
      { ANTHROPIC_BASE_URL: 'http://gateway', MESHFLOW_MODEL: 'meta/llama,anthropic/openai/a' },
      Array(3).fill('anthropic/meta/llama,anthropic/openai/a'),
    ],
  ])('with %j', (env, names) => expect(namesIn(env)).toEqual(names));

  it.each([
    [{ MESHFLOW_MODEL: 'gpt-5', ...OPENAI }, /ANTHROPIC_API_KEY.*openai\/NAME/],
    [{ MESHFLOW_MODEL: 'ollama/qwen3', ...CLAUDE }, /one of: anthropic, .*OPENAI_BASE_URL/],
    [{ MESHFLOW_MODEL: 'openai/' }, /not a model's name/],
    [{ MESHFLOW_MODEL: ',' }, /MESHFLOW_MODEL: must be a model's name/],
    [{ MESHFLOW_MODEL: 'openai/a' }, /openai\/a .*OPENAI_API_KEY/],
    [{ MESHFLOW_MODEL: 'openai/a', OPENAI_BASE_URL: 'localhost:11434' }, /OPENAI_BASE_URL: must be an http/],
    [{ MESHFLOW_MODEL: 'x,azure/a', ...CLAUDE }, /azure\/a .*AZURE_OPENAI_ENDPOINT/],
    [{ MESHFLOW_MODEL: 'azure/a', AZURE_OPENAI_ENDPOINT: 'https://a.example' }, /API_KEY, or AZURE_TENANT_ID/],
    [{ MESHFLOW_MODEL: 'bedrock/a' }, /AWS_REGION/],
    [{ MESHFLOW_MODEL: 'vertex/a' }, /CLOUD_ML_REGION/],
    [{ MESHFLOW_MODEL: 'foundry/a' }, /ANTHROPIC_FOUNDRY_RESOURCE/],
    [{ MESHFLOW_MODEL: 'databricks/a', DATABRICKS_TOKEN: 'k' }, /DATABRICKS_HOST/],
  ])('%j is refused at start', (env, cause) => expect(() => readSettings(env)).toThrow(cause));
});

describe('the price of a million output tokens', () => {
  const at = (url: string) => ({ OPENAI_BASE_URL: url });
  it.each([
    ['openai/gpt-5-mini-2025-08-07', OPENAI, 2],
    ['openai/gpt-5.5-pro', OPENAI, 75],
    ['openai/qwen3', at('http://localhost:11434/v1'), 0],
    ['openai/qwen3', at('http://[::1]:11434/v1'), 0],
    ['openai/qwen3', at('http://192.168.1.7/v1'), 0],
    ['openai/qwen3', at('http://ollama:11434/v1'), 0],
    ['openai/qwen3', at('https://models.example.com/v1'), 75],
    ['openai/gpt-9', at('http://localhost:4000/v1'), 75],
    ['openai/claude-opus-5-6', at('http://localhost:4000/v1'), 20],
    [
      'openai/qwen3',
      { ...at('http://ollama/v1'), MESHFLOW_MODEL_PRICES: '{"openai/qwen3":{"input":1,"output":3}}' },
      3,
    ],
    ['local', { ...CLAUDE, MESHFLOW_MODEL_PRICES: '{"local":{"input":0,"output":1}}' }, 1],
    ['novel', CLAUDE, 40],
    ['constructor', CLAUDE, 40],
  ])('of %s with %j is $%d', (name, env, price) => {
    expect(modelFrom({ MESHFLOW_MODEL: name, ...env }).quote(turn()).costPerOutputTokenUsd * 1e6).toBeCloseTo(price);
  });
});

it('a process says at its start which models serve, where, and what they lack', () => {
  const env = { MESHFLOW_MODEL: 'openai/qwen3,novel', OPENAI_BASE_URL: 'http://ollama:11434/v1', ...CLAUDE };
  expect(readSettings(env).providers.describe()).toMatch(
    /openai\/qwen3 or else novel, through the server at ollama:11434 and the Anthropic API\.\n.*PDF's text.*\n.*free.*\n.*novel.*\$40/,
  );
});
