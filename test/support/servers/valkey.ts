import { homedir } from 'node:os';
import { join } from 'node:path';
import { type Program, requireProgram } from './programs.ts';
import { type Server, supervise } from './supervise.ts';

const PREFIX = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'spillway', 'valkey');

export const valkeyProgram: Program = {
  name: 'valkey-server',
  folders: [join(PREFIX, 'bin')],
  install: `micromamba create --prefix ${PREFIX} --override-channels --channel conda-forge valkey-server`,
};

export async function startValkey(args: string[] = []): Promise<Server> {
  const program = requireProgram(valkeyProgram);
  return supervise({
    name: 'valkey',
    command: ({ folder, port }) => ({
      program,
      args: ['--bind', '127.0.0.1', '--port', String(port), '--dir', folder, '--save', '', ...args],
    }),
    isReady: (log) => log.includes('Ready to accept connections'),
    url: (port) => `redis://127.0.0.1:${port}`,
    stopSignal: 'SIGKILL',
  });
}
