import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { type ServerKind, serverKinds } from './servers/kinds.ts';
import { findProgram } from './servers/programs.ts';
import type { Server } from './servers.ts';

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  build(project.config.root);

  const started = new Map<ServerKind, Promise<Server>>();
  async function urlOf(kind: ServerKind): Promise<string> {
    const server = started.get(kind) ?? serverKinds[kind].start();
    started.set(kind, server);
    return (await server).url;
  }

  // A database takes seconds to set up, so it starts when a test first asks. Tests run in other processes.
  const starter = createServer((request, response) => {
    urlOf(request.url?.slice(1) as ServerKind).then(
      (url) => response.end(url),
      (error) => response.writeHead(500).end(String(error)),
    );
  });
  await once(starter.listen(0, '127.0.0.1'), 'listening');

  const installed = (Object.keys(serverKinds) as ServerKind[]).filter((kind) => findProgram(serverKinds[kind].program));
  project.provide('sharedServers', {
    installed,
    redisUrl: installed.includes('redis') ? await urlOf('redis') : undefined,
    starterUrl: `http://127.0.0.1:${(starter.address() as AddressInfo).port}`,
  });

  return async () => {
    starter.close();
    await Promise.allSettled([...started.values()].map(async (server) => (await server).stop()));
  };
}

/** Process tests and the SQLite thread load dist/, which must not be older than the source under test. */
function build(root: string): void {
  if (!existsSync(join(root, 'scripts/build.mjs'))) return;
  const { status, error, stdout, stderr } = spawnSync('npm', ['run', 'build'], { cwd: root, encoding: 'utf8' });
  if (status !== 0) throw new Error(`npm run build failed:\n${error?.message ?? stdout + stderr}`);
}
