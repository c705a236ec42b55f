import { type Program, requireProgram } from './programs.ts';
import { type Server, supervise } from './supervise.ts';

export const redisProgram: Program = {
  name: 'redis-server',
  folders: ['/usr/bin'],
  install: 'sudo apt-get install redis-server',
};

/** Keeps nothing on disk, so a restart empties it, unless `args` say otherwise (`['--appendonly', 'yes']`). */
export async function startRedis(args: string[] = []): Promise<Server> {
  const program = requireProgram(redisProgram);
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
