import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { type ServerKind, type ServerUrls, serverKinds } from './servers/kinds.ts';
import { findProgram } from './servers/programs.ts';
import type { Server } from './servers.ts';

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  build(project.config.root);

  const servers: Server[] = [];
  const urls: ServerUrls = {};
  await Promise.all(
    Object.entries(serverKinds).map(async ([kind, { program, start }]) => {
      if (!findProgram(program)) return;
      const server = await start();
      servers.push(server);
      urls[kind as ServerKind] = server.url;
    }),
  );
  project.provide('serverUrls', urls);

  return async () => {
    await Promise.all(servers.map((server) => server.stop()));
  };
}

/** Process tests and the SQLite thread load dist/, which must not be older than the source under test. */
function build(root: string): void {
  if (!existsSync(join(root, 'scripts/build.mjs'))) return;
  const { status, error, stdout, stderr } = spawnSync('npm', ['run', 'build'], { cwd: root, encoding: 'utf8' });
  if (status !== 0) throw new Error(`npm run build failed:\n${error?.message ?? stdout + stderr}`);
}
