// What the OpenAPI document says of each call, beyond its route's schemas.
import type { ProblemCode } from '../problems.ts';

/**
 * The id is the method's name in generated clients, so a released one must not change. The codes are the call's own.
 * `errors.ts` adds those that follow from its login, its input and the id in its path.
 */
type Operation = readonly [id: string, ...codes: ProblemCode[]];

const CLOSED = ['not_started', 'paused', 'ended'] as const;
const AT_THE_DOOR = ['unknown_sale', 'not_eligible', 'invalid_pass', 'ended'] as const;
const OF_AN_ITEM = ['unknown_item', 'limit_reached', 'requires_item'] as const;

export const OPERATIONS: Readonly<Record<string, Operation>> = {
  'GET /healthz': ['getLiveness'],
  'GET /readyz': ['getReadiness', 'not_found'],
  'GET /metrics': ['getMetrics'],

  'GET /seckill/time': ['getTime'],
  'GET /seckill/sales': ['listPublicSales'],
  'GET /seckill/sales/:id': ['getPublicSale'],
  'GET /seckill/sales/:id/room': ['getPublicRoom', 'no_room'],
  'GET /seckill/sales/:id/draw': ['downloadDrawProof', 'not_drawn'],

  'POST /seckill/room': ['enterRoom', ...AT_THE_DOOR, 'no_room', 'not_started'],
  'POST /seckill/code': ['redeemCode', ...AT_THE_DOOR, 'invalid_code', 'paused'],
  'POST /seckill/token': ['createToken', ...AT_THE_DOOR, 'not_admitted'],
  'POST /seckill': [
    'buy',
    ...CLOSED,
    ...OF_AN_ITEM,
    'unknown_sale',
    'invalid_token',
    'token_expired',
    'token_reused',
    'not_eligible',
    'sold_out',
    'draw_only',
    'rate_limited',
  ],
  'GET /seckill/result/poll': ['pollResult', 'unknown_sale', 'unknown_request'],
  'GET /seckill/orders': ['listOwnOrders', 'unknown_sale'],
  'POST /seckill/orders/:id/cancel': ['cancelOwnOrder', 'invalid_state', 'paused'],
  'POST /seckill/orders/:id/reduce': ['reduceOwnOrder', 'invalid_state', 'paused', 'requires_item', 'too_many_changes'],
  'POST /seckill/line': [
    'joinLine',
    ...AT_THE_DOOR,
    ...CLOSED,
    ...OF_AN_ITEM,
    'not_admitted',
    'no_line',
    'removed',
    'line_full',
    'in_stock',
    'already_in_line',
    'drawing',
  ],
  'GET /seckill/line': ['getOwnPlace', 'unknown_sale', 'not_in_line'],
  'DELETE /seckill/line': ['leaveLine', 'unknown_sale', 'not_in_line', 'drawing', 'paused'],

  'GET /admin/sales': ['listSales'],
  'GET /admin/sales/:id': ['getSale'],
  'PUT /admin/sales/:id': ['putSale', 'edit_refused', 'stock_below_held', 'precondition_failed', 'paused', 'archived'],
  'DELETE /admin/sales/:id': ['deleteSale', 'invalid_state'],
  'POST /admin/sales/:id/archive': ['archiveSale', 'invalid_state'],
  'POST /admin/sales/:id/pause': ['pauseSale', 'archived'],
  'POST /admin/sales/:id/resume': ['resumeSale', 'archived'],
  'POST /admin/sales/:id/end': ['endSale', 'archived'],
  'POST /admin/sales/:id/cancel': ['cancelSale', 'unknown_item', 'invalid_state'],
  'GET /admin/sales/:id/audit': ['auditSale'],
  'GET /admin/sales/:id/totals': ['getSaleTotals', 'invalid_state'],
  'GET /admin/sales/:id/funnel': ['getSaleFunnel'],
  'GET /admin/sales/:id/events': ['listSaleEvents', 'cursor_diverged', 'archived'],
  'GET /admin/sales/:id/room': ['getRoom', 'no_room'],
  'POST /admin/sales/:id/draw/beacon': ['submitBeaconRound', 'invalid_state', 'paused'],

  'GET /admin/sales/:id/line': ['listEntrants'],
  'GET /admin/sales/:id/line.csv': ['exportEntrants'],
  'GET /admin/sales/:id/line/summary': ['getLineSummary'],
  'POST /admin/sales/:id/line/remove': ['removeEntrants', 'no_line', 'drawing', 'paused', 'invalid_state'],

  'GET /admin/sales/:id/codes': ['listCodes'],
  'GET /admin/sales/:id/codes.csv': ['exportCodes'],
  'POST /admin/sales/:id/codes': ['addCodes', 'invalid_state', 'archived'],
  'POST /admin/sales/:id/codes/revoke': ['revokeCodes'],

  'GET /admin/sales/:id/orders': ['listSaleOrders'],
  'GET /admin/sales/:id/orders.csv': ['exportSaleOrders'],
  'GET /admin/money.csv': ['exportMoney', 'unknown_sale'],
  'GET /admin/orders': ['searchOrders'],
  'GET /admin/orders/:id': ['getOrder'],
  'POST /admin/orders/pay': ['payOrders'],
  'POST /admin/orders/:id/pay': ['payOrder', 'already_paid', 'amount_mismatch', 'invalid_state', 'too_many_changes'],
  'POST /admin/orders/:id/refund': ['refundOrder', 'invalid_state', 'too_many_changes'],
  'POST /admin/orders/:id/cancel': ['cancelOrder', 'invalid_state'],
  'POST /admin/orders/:id/extend': ['extendOrder', 'invalid_state', 'too_many_changes'],
  'POST /admin/orders/:id/reduce': ['reduceOrder', 'invalid_state', 'requires_item', 'too_many_changes'],
  'POST /admin/orders/:id/reinstate': ['reinstateOrder', 'invalid_state', 'limit_reached', 'sold_out', 'archived'],
  'POST /admin/orders/:id/return-payment': ['returnPayment', 'invalid_state'],

  'GET /admin/search': ['search'],
  'GET /admin/buyers/:id': ['exportBuyer'],
  'DELETE /admin/buyers/:id': ['eraseBuyer', 'invalid_state'],
  'GET /admin/requests': ['listRequests'],
  'GET /admin/requests/:id': ['getRequest', 'unknown_request'],
  'GET /admin/dead-letters': ['listDeadLetters'],

  'GET /admin/webhooks': ['listWebhooks'],
  'GET /admin/webhooks/:id': ['getWebhook'],
  'PUT /admin/webhooks/:id': ['putWebhook'],
  'DELETE /admin/webhooks/:id': ['deleteWebhook'],
  'POST /admin/webhooks/:id/rotate': ['rotateWebhookSecret'],
  'POST /admin/webhooks/:id/replay': ['replayEvents', 'unknown_sale', 'cursor_diverged', 'archived'],
  'GET /admin/webhooks/:id/failures': ['listWebhookFailures'],
  'POST /admin/webhooks/:id/failures/replay': ['replayWebhookFailures'],
  'POST /admin/webhooks/:id/failures/:eventId/replay': ['replayWebhookFailure', 'not_found'],

  'GET /admin/settings': ['getSettings'],
  'PATCH /admin/settings': ['updateSettings', 'invalid_state'],
  'GET /admin/settings/log': ['listSettingsChanges'],
  'GET /admin/blocks': ['listBlocks'],
  'POST /admin/blocks': ['addBlocks', 'invalid_state'],
  'POST /admin/blocks/remove': ['removeBlocks'],

  'GET /admin/whoami': ['getCaller'],
  'GET /admin/keys': ['listKeys'],
  'POST /admin/keys': ['createKey', 'invalid_state'],
  'DELETE /admin/keys/:name': ['revokeKey', 'unknown_key'],
  'GET /admin/signing-keys': ['listSigningKeys'],
  'POST /admin/signing-keys': ['rotateSigningKey', 'invalid_state'],
  'DELETE /admin/signing-keys/:id': ['revokeSigningKey', 'unknown_key', 'invalid_state'],
  'GET /admin/activity': ['listActivity'],

  'GET /admin/health': ['getHealth'],
  'GET /admin/instances': ['listInstances'],
  'POST /admin/rehearsals': ['openRehearsal', 'invalid_state', 'paused'],
  'DELETE /admin/rehearsals/:id': ['removeRehearsal', 'unknown_sale', 'invalid_state'],
  'GET /admin/quarantine': ['getQuarantine'],
  'DELETE /admin/quarantine': ['liftQuarantine'],
  'GET /admin/quarantine/orders': ['listLostOrders'],
  'POST /admin/quarantine/orders': ['enterLostOrders'],
};

/** Optional headers, by the call's id. In a route's schema they would be validated, which costs every call time. */
export const REQUEST_HEADERS: Readonly<Record<string, Record<string, string>>> = {
  buy: { Prefer: 'With `wait=N`, a winner waits up to N seconds for the result, and at most 5.' },
  putSale: {
    'If-Match': "Edit only if this is still the sale's `revision`.",
    'If-None-Match': 'With `*`, only create.',
  },
};
