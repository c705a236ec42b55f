import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { certify } from '../certificates.ts';
import { freePort, type Program, requireProgram } from './programs.ts';
import { type Server, supervise } from './supervise.ts';

export const nginxProgram: Program = {
  name: 'nginx',
  folders: ['/usr/sbin'],
  install: 'sudo apt-get install nginx-light',
};

const SHIPPED = new URL('../../../deploy/nginx.conf', import.meta.url);

/** The changes that docs/deploying.md describes, with a self-signed certificate. */
function withTls(config: string, folder: string) {
  const { key, cert } = certify(folder, 'localhost');
  // nginx runs as another user.
  chmodSync(key, 0o644);
  return config
    .replace(/^ *listen [\d.:]+/gm, '$& ssl')
    .replace(/^http \{$/m, `$& ssl_certificate ${cert}; ssl_certificate_key ${key};`);
}

/** Runs deploy/nginx.conf with loopback addresses in place of DNS names, and with one small worker. */
export async function startNginx(
  urlsByRole: Record<string, string[]>,
  scheme: 'http' | 'https' = 'http',
): Promise<Server & { adminUrl: string }> {
  const program = requireProgram(nginxProgram);
  const adminPort = await freePort();
  const servers = (_line: string, role: string, options: string) =>
    urlsByRole[role].map((url) => `server ${new URL(url).host}${options};`).join(' ');
  const server = await supervise({
    name: 'nginx',
    dropRoot: true,
    command({ folder, port }) {
      const path = join(folder, 'nginx.conf');
      const config = readFileSync(SHIPPED, 'utf8')
        .replaceAll('/tmp/', `${folder}/`)
        .replace(/^ *(resolver|worker_\w+) .*;$/gm, '')
        .replace(/server (\w+):8080 resolve(.*);/g, servers)
        .replace(/listen (\d+)/g, (_line, shipped) => `listen 127.0.0.1:${shipped === '8080' ? port : adminPort}`);
      writeFileSync(path, scheme === 'https' ? withTls(config, folder) : config);
      return { program, args: ['-e', 'stderr', '-p', folder, '-c', path, '-g', 'daemon off;'] };
    },
    isReady: (log) => log.includes('start worker process '),
    url: (port) => `${scheme}://127.0.0.1:${port}`,
    // Its workers would outlive a SIGKILL.
    stopSignal: 'SIGTERM',
  });
  return Object.assign(server, { adminUrl: `${scheme}://127.0.0.1:${adminPort}` });
}
