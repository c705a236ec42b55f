import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { inCache } from './servers/programs.ts';

/** The commit of the latest release. */
export const RELEASED = '001e740';

const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));
const BUILDS = inCache('builds');

async function run(folder: string, program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { cwd: folder })).stdout.trim();
}

/** Builds a commit of this repository once, and returns its folder, with its sources, `node_modules` and `dist`. */
export async function buildCommit(commit: string): Promise<string> {
  const hash = await resolveCommit(commit);
  const folder = join(BUILDS, hash);
  if (existsSync(folder)) return folder;

  // The build gets its final name in one rename, so nobody sees half of it.
  await mkdir(BUILDS, { recursive: true });
  const unfinished = await mkdtemp(`${folder}-unfinished-`);
  try {
    const archive = join(unfinished, 'sources.tar');
    await run(REPOSITORY, 'git', 'archive', '--output', archive, hash);
    await run(unfinished, 'tar', '-xf', archive);
    await rm(archive);
    await run(unfinished, 'npm', 'ci', '--include=dev', '--ignore-scripts', '--prefer-offline', '--no-audit');
    await run(unfinished, 'npm', 'run', 'build');
    await rename(unfinished, folder).catch((error: unknown) => {
      // If the folder exists, another caller finished the same build first.
      if (!existsSync(folder)) throw error;
    });
  } finally {
    await rm(unfinished, { recursive: true, force: true });
  }
  return folder;
}

function resolveCommit(commit: string): Promise<string> {
  return run(REPOSITORY, 'git', 'rev-parse', '--verify', '--end-of-options', `${commit}^{commit}`).catch((cause) => {
    throw new Error(`Git has no commit "${commit}" here. In a shallow clone, run: git fetch --unshallow`, { cause });
  });
}
