import { readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { adminKeyPath, checkAdminKey } from '../app/secrets.ts';
import { AdminClient } from '../client/admin.ts';
import { Client } from '../client/buyer.ts';
import { CommandError } from './command-error.ts';
import type { Output } from './terminal.ts';

export interface ServerOptions extends Output {
  url?: string;
}

/** An address that means "every interface" to a server is no address to call. */
const LOOPBACK_FOR: Readonly<Record<string, string>> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

/** A command that talks to a running engine. */
export function publicCommand(parent: Command, usage: string, description: string): Command {
  return parent
    .command(usage)
    .description(description)
    .option('--url <url>', 'the engine (default: SPILLWAY_URL, or SPILLWAY_HOST and SPILLWAY_PORT)');
}

/** The key is no option, because others can read a command line. */
export function operatorCommand(parent: Command, usage: string, description: string): Command {
  return publicCommand(parent, usage, description)
    .option('--json', 'print JSON, for scripts')
    .addHelpText('after', '\nThe key is SPILLWAY_ADMIN_KEY, or the file admin-key in SPILLWAY_DATA_DIR.');
}

export function connect({ url }: ServerOptions): AdminClient {
  return new AdminClient({ url: readUrl(url, process.env), key: readKey(process.env) });
}

export function connectAsPublic({ url }: ServerOptions): Client {
  return new Client({ url: readUrl(url, process.env) });
}

export function readUrl(option: string | undefined, env: NodeJS.ProcessEnv): string {
  // An empty --url is a script's unset variable, and must not fall through to some other engine.
  if (option !== undefined) return checkUrl('--url', option);
  if (env.SPILLWAY_URL) return checkUrl('SPILLWAY_URL', env.SPILLWAY_URL);
  const listening = env.SPILLWAY_HOST || '127.0.0.1';
  const host = LOOPBACK_FOR[listening] ?? listening;
  const url = `http://${isIPv6(host) ? `[${host}]` : host}:${env.SPILLWAY_PORT || 8080}`;
  return checkUrl('SPILLWAY_HOST and SPILLWAY_PORT', url);
}

export function checkUrl(source: string, text: string): string {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname) return url.href;
  throw new CommandError(`${source} must give an address such as http://127.0.0.1:8080, without a login or a query.`);
}

export function readKey(env: NodeJS.ProcessEnv): string {
  if (env.SPILLWAY_ADMIN_KEY) return checkAdminKey('SPILLWAY_ADMIN_KEY', env.SPILLWAY_ADMIN_KEY.trim());
  const path = adminKeyPath(resolve(env.SPILLWAY_DATA_DIR || 'spillway-data'));
  let stored: string;
  try {
    stored = readFileSync(path, 'utf8');
  } catch (error) {
    throw new CommandError(
      `No admin key: ${path} cannot be read (${(error as NodeJS.ErrnoException).code}). ` +
        "Set SPILLWAY_ADMIN_KEY, or set SPILLWAY_DATA_DIR to the engine's data folder.",
    );
  }
  return checkAdminKey(`The key in ${path}`, stored.trim());
}
