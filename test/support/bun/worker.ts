// The other end of pool.ts.
import { deserialize, serialize } from '@ungap/structured-clone';
import { init, runBaseTests, setupEnvironment } from 'vitest/worker';

process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));

init({
  post: (message) => process.send?.(message),
  on: (listener) => process.on('message', listener),
  off: (listener) => process.off('message', listener),
  serialize: (message) => serialize(message, { lossy: true }),
  deserialize,
  setup: setupEnvironment,
  runTests: (state, traces) => runBaseTests('run', state, traces),
  collectTests: (state, traces) => runBaseTests('collect', state, traces),
});
