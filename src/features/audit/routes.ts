import { IdParams } from '../../api/common.ts';
import { AuditReport } from '../../api/sales.ts';
import { sendProblem } from '../../http/problems.ts';
import { couldExist, type Http } from '../../http/routing.ts';
import type { Auditor } from './auditor.ts';

export function auditRoute(http: Http, auditor: Auditor): void {
  http.get(
    '/admin/sales/:id/audit',
    { schema: { summary: 'Recount a sale and compare its gate', params: IdParams, response: { 200: AuditReport } } },
    async ({ params: { id } }, reply) =>
      (couldExist(id) ? await auditor.audit(id) : undefined) ?? sendProblem(reply, 'unknown_sale'),
  );
}
