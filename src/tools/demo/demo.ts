import { resolve } from 'node:path';
import { readConfig } from '../../app/config.ts';
import { runUntilStopped } from '../../app/run.ts';
import { adminKeyPath, randomSecret } from '../../app/secrets.ts';
import { adminClient } from './admin.ts';
import { addCrowd } from './crowd.ts';
import { instructions } from './instructions.ts';
import { openSampleSale } from './sale.ts';
import { addPretendShop } from './shop.ts';

export async function demo(env: NodeJS.ProcessEnv): Promise<void> {
  const dataDir = resolve('spillway-demo-data');
  const jwtSecret = randomSecret();
  // Named one by one: the shell may hold a real deployment's settings, and the demo logs anybody in.
  const config = readConfig({
    SPILLWAY_HOST: env.SPILLWAY_HOST,
    SPILLWAY_PORT: env.SPILLWAY_PORT,
    SPILLWAY_DATA_DIR: dataDir,
    SPILLWAY_JWT_SECRET: jwtSecret,
    SPILLWAY_LOG_LEVEL: 'warn',
  });

  await runUntilStopped(config, async (app) => {
    const admin = adminClient(app.http, config.adminKey);
    addPretendShop(app.http, admin, jwtSecret);
    addCrowd(app, config.adminKey, jwtSecret);
    // The sale comes after listening, because its checkout link needs the port.
    const url = await app.listen();
    await openSampleSale(admin, url, dataDir);
    console.log(instructions(url, adminKeyPath(dataDir)));
  });
}
