import { expect, it } from '@jest/globals';
import { createLogger } from '../../src/runtime/logger.js';

it('logs an error and its cause, without the request that hangs on it', () => {
  let line = '';
  const request = { headers: { Authorization: 'Bearer quetzal' } };
  const err = Object.assign(new Error('Refused', { cause: new Error('Status 401') }), { code: 'E401', request });
  createLogger('info', { write: (text) => void (line += text) }).error({ err }, 'A step did not finish');
  expect(JSON.parse(line).err).toMatchObject({ code: 'E401', message: 'Refused: Status 401' });
  expect(line).not.toContain('quetzal');
});
