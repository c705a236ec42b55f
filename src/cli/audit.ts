import type { Command } from 'commander';
import type { AuditReport } from '../api/sales.ts';
import { connect, operatorCommand, type ServerOptions } from './connect.ts';
import { counted, print, report } from './terminal.ts';

/** Not 1, which a usage error, an engine that is away and a crash all exit with. */
export const EXIT_ON_FINDING = 2;

type SaleAudit = { id: string } & AuditReport;

export function addAuditCommand(program: Command): void {
  operatorCommand(program, 'audit [ids...]', 'recount the named sales, or all of them')
    .addHelpText('after', `Exits with 0 if all is well, ${EXIT_ON_FINDING} on a finding, 1 if it could not run.`)
    .action(audit);
}

async function audit(ids: string[], options: ServerOptions): Promise<void> {
  const admin = connect(options);
  if (ids.length === 0) for await (const { id } of admin.saleSummaries()) ids.push(id);

  const sales: SaleAudit[] = [];
  // One at a time: each is a full recount on a database that may be selling.
  for (const id of ids) {
    const sale = { id, ...(await admin.audit(id)) };
    sales.push(sale);
    // At once, so that trouble with a later sale cannot hide a finding.
    if (!sale.ok) process.exitCode = EXIT_ON_FINDING;
    if (!options.json) print(describe(sale));
  }
  const failed = sales.filter((sale) => !sale.ok).length;
  report(options, { ok: failed === 0, sales }, [`Audited ${counted(sales.length, 'sale')}, ${failed} with findings.`]);
}

function describe({ id, ok, pending, findings }: SaleAudit): string[] {
  const verdict = ok ? 'ok' : counted(findings.length, 'finding');
  return [
    `${id}: ${verdict}${pending > 0 ? `, ${counted(pending, 'reservation')} pending` : ''}`,
    ...findings.map(({ code, detail }) => `  ${code}: ${detail}`),
  ];
}
