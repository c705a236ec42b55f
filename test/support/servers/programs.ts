import { accessSync, constants, existsSync, readdirSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

export interface Program {
  name: string;
  /** Where Debian puts it, for when it is not on PATH. */
  folders: string[];
  /** Look only in `folders`. */
  skipPath?: boolean;
  install: string;
}

export function findProgram(program: Program): string | undefined {
  const onPath = program.skipPath ? [] : (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return [...onPath, ...program.folders].map((folder) => join(folder, program.name)).find(isExecutable);
}

export function requireProgram(program: Program): string {
  const path = findProgram(program);
  if (!path) throw new Error(describeMissing(program));
  return path;
}

export function describeMissing(program: Program): string {
  return `${program.name} is missing; install it with: ${program.install}`;
}

/** Where programs that Debian lacks are kept. `.ci/run` installs into the same folder. */
export function inCache(name: string): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'spillway', name);
}

/** `<root>/<version>/bin` for each installed version, newest first. */
export function versionedFolders(root: string): string[] {
  if (!existsSync(root)) return [];
  return readdirSync(root)
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((version) => join(root, version, 'bin'));
}

/** A loopback port that was free a moment ago. Another process may still take it first. */
export function freePort(): Promise<number> {
  return new Promise((resolve, reject) => {
    const probe = createServer().once('error', reject);
    probe.listen(0, '127.0.0.1', () => {
      const { port } = probe.address() as AddressInfo;
      probe.close(() => resolve(port));
    });
  });
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
