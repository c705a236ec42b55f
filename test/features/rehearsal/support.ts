import { credentialsFor } from '../../../src/tools/rehearse/crowd.ts';
import { type Api, bodyOf, type Json } from '../../support/api.ts';
import { TABLES } from '../../support/tables.ts';

export async function openRehearsal(api: Api, input: Json = {}) {
  const opened = bodyOf(await api.admin('POST', '/admin/rehearsals', { units: 5, seconds: 600, ...input }), 201);
  const credentialOf = credentialsFor(opened);
  const buyer = (name: string, at = api) => at.buyer(name, credentialOf(name));
  const order = (name: string, at = api) => buyer(name, at).order(opened, { sku: opened.sku });
  return { ...opened, buyer, order };
}

/** The tables in which any row names the sale. Heartbeats, which carry counts by sale, are left out. */
export async function tablesNaming({ database }, saleId: string) {
  const found: string[] = [];
  for (const { name } of TABLES) {
    const rows = await database.read((db) =>
      db
        .selectFrom(name as Json)
        .selectAll()
        .execute(),
    );
    if (name !== 'spillway_instances' && JSON.stringify(rows).includes(saleId)) found.push(name);
  }
  return found;
}
