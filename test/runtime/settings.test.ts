import { readFileSync } from 'node:fs';
import { describe, expect, it } from '@jest/globals';
import { readSettings, SETTING_NAMES } from '../../src/runtime/settings.js';

describe('settings', () => {
  it('binds to loopback, with the built-in engine and a budget, when nothing is set', () => {
    expect(readSettings({})).toMatchObject({
      host: '127.0.0.1',
      providers: { serving: undefined },
      defaultBudget: { costUsd: 5 },
    });
  });

  it('takes an empty variable as unset', () => {
    const settings = readSettings({ ANTHROPIC_API_KEY: '', MONGODB_URI: ' ', MESHFLOW_PORT: '' });
    expect(settings.providers.serving).toBeUndefined();
    expect(settings).toMatchObject({ mongodbUri: undefined, port: undefined });
  });

  it('uses a model when only its address is set', () => {
    expect(readSettings({ ANTHROPIC_BASE_URL: 'http://localhost:9/' }).providers.describe()).toContain('localhost:9');
  });

  it('names every faulty setting at once, and repeats no value', () => {
    const read = () => readSettings({ MONGODB_URI: 'db', MESHFLOW_ADMIN_TOKEN: 'hunter2', MESHFLOW_PORT: 'eighty' });
    expect(read).toThrow(/MONGODB_URI: must start.*MESHFLOW_ADMIN_TOKEN: must be 24.*MESHFLOW_PORT: must be a port/s);
    expect(read).not.toThrow('hunter2');
  });

  it('refuses a client certificate without its key', () => {
    expect(() => readSettings({ TEMPORAL_TLS_CLIENT_CERT_PATH: 'a.pem' })).toThrow('TEMPORAL_TLS_CLIENT_KEY_PATH');
  });

  it('has every setting in the manual', () => {
    const manual = ['operations', 'models', 'outside-tools']
      .map((page) => readFileSync(`docs/${page}.md`, 'utf8'))
      .join();
    expect(SETTING_NAMES.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
  });
});
