import { join } from 'node:path';
import { inCache, type Program, requireProgram } from './programs.ts';
import { type Server, supervise } from './supervise.ts';

export const redisProgram: Program = {
  name: 'redis-server',
  folders: ['/usr/bin'],
  install: 'sudo apt-get install redis-server',
};

const VALKEY_PREFIX = inCache('valkey');

export const valkeyProgram: Program = {
  name: 'valkey-server',
  folders: [join(VALKEY_PREFIX, 'bin')],
  install: `micromamba create --prefix ${VALKEY_PREFIX} --override-channels --channel conda-forge valkey-server`,
};

/** Keeps nothing on disk, so a restart empties it, unless `args` say otherwise (`['--appendonly', 'yes']`). */
export async function startRedis(args: string[] = [], kind = redisProgram): Promise<Server> {
  const program = requireProgram(kind);
  return supervise({
    name: 'redis',
    command: ({ folder, port }) => ({
      program,
      args: ['--bind', '127.0.0.1', '--port', String(port), '--dir', folder, '--save', '', ...args],
    }),
    isReady: (log) => log.includes('Ready to accept connections'),
    url: (port) => `redis://127.0.0.1:${port}`,
    stopSignal: 'SIGKILL',
  });
}
