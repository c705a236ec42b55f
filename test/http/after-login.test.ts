import { expect, it } from 'vitest';
import { pageAfterLogin } from '../../src/http/routes/pages.ts';

const LISTED = ['https://shop.example', '*'];

it.each([
  ['https://shop.example/p/1?colour=red#old', 'https://shop.example/p/1?colour=red'],
  ['HTTPS://ann:secret@SHOP.example:443//p', 'https://shop.example//p'],
  ['https://sale.shop.example/engine/sale/drop?lang=zh', '../drop?lang=zh'],
  ['https://other.example/sale/drop', '../drop'],
  ['https://other.example/?x=1', '../drop'],
  ['https://shop.example.other.example/', '../drop'],
  ['https://shop.example@other.example/', '../drop'],
  ['https://other.example\\@shop.example/', '../drop'],
  ['http://shop.example/', '../drop'],
  ['https://shop.example:8443/', '../drop'],
  ['blob:https://shop.example/1', '../drop'],
  ['//other.example', '../drop'],
  ['javascript:alert(1)', '../drop'],
  ['undefined', '../drop'],
])('a login that asks to return to %s goes to %s', (returnUrl, page) => {
  expect(pageAfterLogin('drop', returnUrl, LISTED)).toBe(page);
});

it('keeps a strange sale id inside one segment of the path', () => {
  expect(pageAfterLogin('/other.example/\r\n', '', LISTED)).toBe('../%2Fother.example%2F%0D%0A');
});
