// Most tests run the engine inside their own process. So to put the engine on Bun, Vitest's workers must run on Bun.
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { deserialize, serialize } from '@ungap/structured-clone';
import type { Plugin } from 'vitest/config';
import type { PoolRunnerInitializer } from 'vitest/node';
import { pathOf } from '../runtimes.ts';

const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url));

/** Vitest's own pool sends messages in V8's format, which Bun cannot read. This one sends JSON. */
export const bunPool: PoolRunnerInitializer = {
  name: 'bun',
  createPoolWorker({ env }) {
    let child: ChildProcess;
    let exited: Promise<unknown>;
    return {
      name: 'bun',
      cacheFs: true,
      async start() {
        child = fork(beside('worker.ts'), { execPath: pathOf('bun'), execArgv: ['--no-env-file'], env });
        exited = once(child, 'exit');
      },
      async stop() {
        child.kill('SIGKILL');
        await exited;
      },
      on: (event, listener) => void child.on(event, listener),
      off: (event, listener) => void child.off(event, listener),
      send: (message) => void child.send(serialize(message, { lossy: true })),
      deserialize,
    };
  },
};

const OWN_WS = '\0bun-ws';

/** By the name `ws`, the built engine gets Bun's own module. Vite would give it the installed one. */
export const bunModules: Plugin = {
  name: 'bun-modules',
  enforce: 'pre',
  resolveId: (name, importer) => (name === 'ws' && importer?.startsWith(beside('../../../src/')) ? OWN_WS : undefined),
  load: (id) =>
    id === OWN_WS
      ? `import { createRequire } from 'node:module';
         export const { WebSocketServer } = createRequire(${JSON.stringify(import.meta.url)})('ws');`
      : undefined,
};
