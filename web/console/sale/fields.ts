import type { Field } from '../forms/fields.ts';
import { say } from '../words/sale-form.ts';

const { fields, itemFields, poolFields, slotFields } = say;

export const ID_FIELD: Field = { path: 'id', ...fields.id };

export const SECTIONS: Readonly<Record<keyof typeof say.sections, readonly Field[]>> = {
  sale: [
    { path: 'title', ...fields.title },
    { path: 'currency', kind: 'capitals', ...fields.currency },
    { path: 'visibility', choices: say.visibilities, ...fields.visibility },
    { path: 'description', kind: 'prose', optional: true, ...fields.description },
    { path: 'metadata', kind: 'pairs', optional: true, ...fields.metadata },
    { path: 'showStock', kind: 'flag', ...fields.showStock },
  ],
  when: [
    { path: 'startsAt', kind: 'time', ...fields.startsAt },
    { path: 'endsAt', kind: 'time', ...fields.endsAt },
  ],
  baskets: [
    { path: 'linesPerOrder', kind: 'whole', optional: true, ...fields.linesPerOrder },
    { path: 'limitBy', kind: 'names', optional: true, ...fields.limitBy },
  ],
  limits: [
    { path: 'limitPerBuyer', kind: 'whole', ...fields.limitPerBuyer },
    { path: 'paymentWindowSeconds', kind: 'seconds', ...fields.paymentWindowSeconds },
    { path: 'paymentGraceSeconds', kind: 'seconds', ...fields.paymentGraceSeconds },
    { path: 'lapsesPerBuyer', kind: 'whole', ...fields.lapsesPerBuyer },
    { path: 'checkoutUrl', optional: true, ...fields.checkoutUrl },
    { path: 'loginUrl', optional: true, ...fields.loginUrl },
    { path: 'requirePayment', kind: 'flag', ...fields.requirePayment },
  ],
  line: [
    { path: 'mode', choices: say.modes, ...fields.mode },
    { path: 'entriesCloseAt', kind: 'time', optional: true, ...fields.entriesCloseAt },
    { path: 'drawAt', kind: 'time', optional: true, ...fields.drawAt },
    { path: 'beacon', choices: say.beacons, optional: true, ...fields.beacon },
    { path: 'lineClosesAt', kind: 'time', optional: true, ...fields.lineClosesAt },
    { path: 'ordersPerMinute', kind: 'whole', optional: true, ...fields.ordersPerMinute },
    { path: 'waitlist', kind: 'flag', ...fields.waitlist },
  ],
  room: [
    { path: 'room.opensAt', kind: 'time', optional: true, ...fields.roomOpensAt },
    { path: 'room.admitPerMinute', kind: 'whole', optional: true, ...fields.admitPerMinute },
  ],
  eligibility: [
    { path: 'eligibility.claim', optional: true, ...fields.claim },
    { path: 'eligibility.oneOf', kind: 'values', optional: true, ...fields.oneOf },
  ],
  presale: [
    { path: 'presale.claim', optional: true, ...fields.presaleClaim },
    { path: 'presale.oneOf', kind: 'values', optional: true, ...fields.presaleOneOf },
    { path: 'presale.startsAt', kind: 'time', optional: true, ...fields.presaleStartsAt },
  ],
};

export const SALE_FIELDS: readonly Field[] = Object.values(SECTIONS).flat();

export const ITEM_FIELDS: readonly Field[] = [
  { path: 'sku', ...itemFields.sku },
  { path: 'title', ...itemFields.title },
  { path: 'imageUrl', optional: true, ...itemFields.imageUrl },
  { path: 'price', kind: 'money', ...itemFields.price },
  { path: 'originalPrice', kind: 'money', optional: true, ...itemFields.originalPrice },
  { path: 'stock', kind: 'whole', optional: true, ...itemFields.stock },
  { path: 'pools', kind: 'names', optional: true, ...itemFields.pools },
  { path: 'slot', optional: true, ...itemFields.slot },
  { path: 'requires', kind: 'names', optional: true, ...itemFields.requires },
  { path: 'limitPerBuyer', kind: 'whole', optional: true, ...itemFields.limitPerBuyer },
  { path: 'metadata', kind: 'pairs', optional: true, ...itemFields.metadata },
  { path: 'codeOnly', kind: 'flag', optional: true, ...itemFields.codeOnly },
  { path: 'description', kind: 'prose', optional: true, ...itemFields.description },
];

/** The lists of a sale, and the fields of each of their rows. */
export const ROW_FIELDS = {
  pools: [
    { path: 'id', ...poolFields.id },
    { path: 'title', optional: true, ...poolFields.title },
    { path: 'stock', kind: 'whole', ...poolFields.stock },
  ],
  slots: [
    { path: 'id', ...slotFields.id },
    { path: 'title', optional: true, ...slotFields.title },
    { path: 'startsAt', kind: 'time', ...slotFields.startsAt },
    { path: 'endsAt', kind: 'time', ...slotFields.endsAt },
  ],
  items: ITEM_FIELDS,
} satisfies Record<string, readonly Field[]>;

export type ListName = keyof typeof ROW_FIELDS;
