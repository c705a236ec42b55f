// Checks the alert rules, the dashboard's queries and a real scrape with Prometheus's promtool.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildApp } from '../dist/app/app.js';
import { readConfig } from '../dist/app/config.js';

const monitoring = join(import.meta.dirname, '../deploy/monitoring');
const folder = mkdtempSync(join(tmpdir(), 'spillway-monitoring-'));
const promtool = (args, input) => execFileSync('promtool', args, { input, stdio: ['pipe', 'inherit', 'inherit'] });

const key = randomBytes(24).toString('hex');
const app = await buildApp(
  readConfig({ SPILLWAY_DATA_DIR: folder, SPILLWAY_ADMIN_KEY: key, SPILLWAY_JWT_SECRET: key }),
);
try {
  const { panels } = JSON.parse(readFileSync(join(monitoring, 'dashboard.json'), 'utf8'));
  const rules = panels
    .flatMap((panel) => panel.targets)
    .map(({ expr }, index) => ({ record: `query:${index}`, expr: expr.replaceAll('$__rate_interval', '1m') }));
  const queries = join(folder, 'dashboard-queries.yaml');
  writeFileSync(queries, JSON.stringify({ groups: [{ name: 'dashboard', rules }] }));
  promtool(['check', 'rules', join(monitoring, 'alerts.yaml'), queries]);

  await app.http.inject('/healthz');
  const scrape = await app.http.inject({ url: '/metrics', headers: { authorization: `Bearer ${key}` } });
  promtool(['check', 'metrics'], scrape.body);
  console.log('The scrape is well formed.');
} finally {
  await app.close();
  rmSync(folder, { recursive: true });
}
