// The supplied deployments must keep sale pages up while the database is away.
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
const manifests = (name: string) =>
  parseAllDocuments(read(`deploy/kubernetes/${name}.yaml`)).map((each) => each.toJS());

it('serves sale pages from pods that have no role which needs the database', () => {
  const { paths } = manifests('ingress')[0].spec.rules[0].http;
  const pods = manifests('roles').filter(({ kind }) => kind === 'Deployment');
  for (const path of ['/sale', '/assets', '/seckill/sales', '/seckill/time']) {
    const { name } = paths.find((each) => each.path === path).backend.service;
    const [{ env }] = pods.find(({ metadata }) => metadata.name === name).spec.template.spec.containers;
    expect(env).toContainEqual({ name: 'SPILLWAY_ROLES', value: 'catalog' });
  }
});

it('gets no container replaced for an outage of the database', () => {
  const [{ livenessProbe }] = manifests('pod')[0].spec.template.spec.containers;
  expect(livenessProbe.httpGet.path).toBe('/healthz');
  expect(read('Dockerfile')).toMatch(/^HEALTHCHECK.*\n.*'\/healthz'/m);
});
