import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StartError } from '../platform/errors.ts';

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
