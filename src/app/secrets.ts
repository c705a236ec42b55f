import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StartError } from '../platform/errors.ts';
import type { Risk } from '../platform/risks.ts';

const MIN_SECRET_LENGTH = 32;

export const SECRET_ADVICE = 'Generate one with `openssl rand -hex 32`.';

export function randomSecret(): string {
  return randomBytes(32).toString('hex');
}

export function checkSecretLength(source: string, secret: string): void {
  if (secret.length < MIN_SECRET_LENGTH) {
    throw new StartError(`${source} must have ${MIN_SECRET_LENGTH} characters or more. ${SECRET_ADVICE}`);
  }
}

export function checkAdminKey(source: string, key: string): string {
  checkSecretLength(source, key);
  // A key that cannot travel in an Authorization header would lock the operator out.
  if (!/^[!-~]+$/.test(key)) {
    throw new StartError(`${source} must be printable ASCII without spaces or line breaks. ${SECRET_ADVICE}`);
  }
  return key;
}

export function adminKeyPath(dataDir: string): string {
  return join(dataDir, 'admin-key');
}

export function loadOrCreateAdminKey(dataDir: string): string {
  const path = adminKeyPath(dataDir);
  let stored: string;
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    if (!existsSync(path)) writeFileSync(path, `${randomSecret()}\n`, { mode: 0o600, flag: 'wx', flush: true });
    stored = readFileSync(path, 'utf8');
  } catch (error) {
    throw new StartError(
      `Cannot keep the admin key in ${dataDir} (${(error as NodeJS.ErrnoException).code}). ` +
        'Set SPILLWAY_DATA_DIR to a folder that this user can write to.',
      { cause: error },
    );
  }
  return checkAdminKey(`The key in ${path}, used while SPILLWAY_ADMIN_KEY is unset,`, stored.trim());
}

/**
 * Takes other users' access away from the ledger's files, which hold the token key and the webhooks' secrets, and
 * from the admin key. The folder is left as it is, because it may not be Spillway's alone.
 */
export function makeFilesPrivate(dataDir: string): Risk[] {
  // Windows has no such modes.
  if (process.platform === 'win32') return [];
  const names = readdirSync(dataDir).filter((name) => /^(spillway\.(.*db|lock)|admin-key$)/.test(name));
  const exposed = names.filter((name) => !makePrivate(join(dataDir, name)));
  if (exposed.length === 0) return [];
  const problem = `Other users can open ${exposed.join(', ')} in SPILLWAY_DATA_DIR, and so read its secrets.`;
  return [{ name: 'file_modes', problem, fix: 'Make this user their owner, on a file system that keeps modes.' }];
}

function makePrivate(path: string): boolean {
  try {
    const { mode } = statSync(path);
    if ((mode & 0o077) !== 0) chmodSync(path, mode & 0o700);
    // Some file systems accept a mode and ignore it.
    return (statSync(path).mode & 0o077) === 0;
  } catch {
    return false;
  }
}
