import type { Field } from '../forms/fields.ts';

export const ID_FIELD: Field = {
  path: 'id',
  label: 'Id',
  hint: 'Lower-case letters, digits, - and _. It is in the sale’s address, and cannot change.',
};

const VALUES = 'One a line. 3 and true are a number and a boolean; "3" is text. With none, the claim must be true.';

export const SECTIONS = {
  Sale: [
    { path: 'title', label: 'Title' },
    { path: 'currency', label: 'Currency', hint: 'Three capitals, such as CNY, EUR or USD.' },
    {
      path: 'visibility',
      label: 'Visibility',
      choices: { draft: 'Draft: hidden from buyers', unlisted: 'Unlisted: by link only', public: 'Public: listed too' },
    },
    { path: 'description', label: 'Description', kind: 'prose', optional: true },
    { path: 'showStock', label: 'Show buyers how many are left', kind: 'flag' },
  ],
  When: [
    { path: 'startsAt', label: 'Starts', kind: 'time' },
    { path: 'endsAt', label: 'Ends', kind: 'time' },
  ],
  'Limits and payment': [
    { path: 'limitPerBuyer', label: 'Units per buyer', kind: 'whole', hint: 'Across the whole sale.' },
    { path: 'paymentWindowSeconds', label: 'Seconds to pay', kind: 'whole' },
    {
      path: 'paymentGraceSeconds',
      label: 'Seconds of grace',
      kind: 'whole',
      hint: 'How long past the deadline a unit is kept, for payments under way.',
    },
    {
      path: 'lapsesPerBuyer',
      label: 'Lapses per buyer',
      kind: 'whole',
      hint: 'Orders that a buyer may cancel or let expire.',
    },
    { path: 'checkoutUrl', label: 'Checkout URL', optional: true, hint: 'May hold {orderId} and {saleId}.' },
    { path: 'loginUrl', label: 'Login URL', optional: true, hint: 'May hold {returnUrl} and {saleId}.' },
  ],
  'Waitlist and draw': [
    { path: 'mode', label: 'Mode', choices: { 'first-come': 'First come, first served', draw: 'Draw' } },
    { path: 'drawAt', label: 'Draw time', kind: 'time', optional: true, hint: 'A draw needs one.' },
    {
      path: 'ordersPerMinute',
      label: 'Orders a minute',
      kind: 'whole',
      optional: true,
      hint: 'The fastest that the line is served.',
    },
    { path: 'waitlist', label: 'Let buyers wait in line once it is sold out', kind: 'flag' },
  ],
  'Who may buy': [
    { path: 'eligibility.claim', label: 'Required claim', optional: true, hint: 'In the buyer’s JWT, such as tier.' },
    { path: 'eligibility.oneOf', label: 'Values that may buy', kind: 'values', optional: true, hint: VALUES },
  ],
  Presale: [
    { path: 'presale.claim', label: 'Presale claim', optional: true, hint: 'Buyers who have it may start early.' },
    { path: 'presale.oneOf', label: 'Values that start early', kind: 'values', optional: true, hint: VALUES },
    { path: 'presale.startsAt', label: 'Presale starts', kind: 'time', optional: true },
  ],
} satisfies Record<string, Field[]>;

export const SALE_FIELDS: readonly Field[] = Object.values<Field[]>(SECTIONS).flat();

export const ITEM_FIELDS: readonly Field[] = [
  { path: 'sku', label: 'SKU' },
  { path: 'title', label: 'Name' },
  { path: 'imageUrl', label: 'Picture URL', optional: true },
  { path: 'price', label: 'Price', kind: 'money' },
  { path: 'stock', label: 'Stock', kind: 'whole', hint: 'The total ever offered, sold units included.' },
  { path: 'limitPerBuyer', label: 'Units of it per buyer', kind: 'whole', optional: true },
  { path: 'description', label: 'Item description', kind: 'prose', optional: true },
];
