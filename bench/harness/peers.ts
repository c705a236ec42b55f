import { createHmac, randomBytes } from 'node:crypto';
import { copyFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Tokens } from '../../src/checkout/tokens.ts';
import { nginxProgram } from '../../test/support/servers/nginx.ts';
import { requireProgram } from '../../test/support/servers/programs.ts';
import { supervise } from '../../test/support/servers/supervise.ts';
import type { Baseline } from './baseline.ts';
import { burst } from './selling.ts';
import type { Mint, Purchase, Shop } from './shop.ts';
import { fromRoot, type Stage } from './stage.ts';

const MODULES = '/usr/lib/nginx/modules';
const LUA_PARTS = [
  `${MODULES}/ngx_http_lua_module.so`,
  '/usr/share/lua/5.1/nginx/redis.lua',
  '/usr/share/lua/5.1/cjson/util.lua',
];
const INSTALL = 'sudo apt-get install nginx-light libnginx-mod-http-lua lua-nginx-redis lua-cjson';

const TOKEN_KEY = randomBytes(16).toString('hex');
const tokens = new Tokens(Buffer.from(TOKEN_KEY));

/** As purchase.lua checks them. They have a signature of their own, so that the engine's is free to change. */
const nginxTokens: Mint = {
  issue(saleId, buyerId, now) {
    const id = tokens.newId(now);
    const signature = createHmac('sha256', TOKEN_KEY).update(`${id}\n${saleId}\n${buyerId}`).digest('base64url');
    return { token: `${id}.${signature.slice(0, 22)}` };
  },
};

export function requireNginx(): string {
  const missing = LUA_PARTS.find((path) => !existsSync(path));
  if (missing) throw new Error(`${missing} is missing; install it with: ${INSTALL}`);
  return requireProgram({ ...nginxProgram, install: INSTALL });
}

/** nginx takes the purchases. The baseline's gateway opens and audits the sales, and its consumer commits. */
export async function startNginxLua(stage: Stage, { shop, gateway, consumer }: Baseline): Promise<Shop> {
  const program = requireNginx();
  const source = (name: string): string => fromRoot(`bench/peers/nginx/${name}`);
  const env = {
    JWT_SECRET: stage.secrets.jwtSecret,
    TOKEN_KEY,
    REDIS_PORT: String(stage.redisServer.port),
    TAKE_SHA: String(await stage.redis.script('LOAD', readFileSync(source('take.lua')))),
  };
  const nginx = await supervise({
    name: 'nginx-lua',
    dropRoot: true,
    command({ folder, port }) {
      const config = readFileSync(source('nginx.conf'), 'utf8').replaceAll('{{modules}}', MODULES);
      writeFileSync(join(folder, 'nginx.conf'), config.replace('{{port}}', String(port)));
      copyFileSync(source('purchase.lua'), join(folder, 'purchase.lua'));
      return { program, args: ['-e', 'stderr', '-p', folder, '-c', 'nginx.conf'], env };
    },
    isReady: (log) => log.includes('start worker process '),
    url: (port) => `http://127.0.0.1:${port}`,
    // Its worker would outlive a SIGKILL.
    stopSignal: 'SIGTERM',
  });
  stage.own(nginx);
  const programs = { ...shop.programs, engine: [nginx.pid], consumer: [consumer.pid] };
  return showChecks(stage.shopAt(gateway, { tokens: nginxTokens, programs, frontUrl: nginx.url }));
}

export async function startSqlAlone(stage: Stage): Promise<Shop> {
  const { databaseUrl, programs } = await stage.createStores('redis-postgres');
  const server = await stage.startPeer('peers/sql-alone.ts', { DATABASE_URL: databaseUrl, TOKEN_KEY });
  return showChecks(stage.shopAt(server, { tokens, programs: { engine: [server.pid], ...programs } }));
}

/** A peer that skipped the checks it is credited with would look quicker than it is. */
async function showChecks(shop: Shop): Promise<Shop> {
  const [own, other] = (await shop.preparePurchases(await shop.openSale(1), 2)) as [Purchase, Purchase];
  await burst(shop.url, [{ ...own, jwt: `${own.jwt}AAAA` }], ['401 -', '401 unauthenticated']);
  await burst(shop.url, [{ ...own, jwt: other.jwt }], ['403 invalid_token']);
  return shop;
}
