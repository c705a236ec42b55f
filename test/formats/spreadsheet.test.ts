import { expect, it } from 'vitest';
import { keepAsText } from '../../src/formats/spreadsheet.ts';

it('guards text that a spreadsheet would turn into a date, a time, a number, a truth value or an error', () => {
  const texts = [
    ...['SEPT2', 'Jan-25', 'MARCH1', '1-Mar', '2sep25', 'Dec 1, 2020', '1 March 2027 10:30', 'Okt-4', '1月2日'],
    ...['2027-02-06T20:00:00', '3 PM', '10:30am', '3 a', '€5', '5€', '¥100', '$.5', '(5)', '5%', '１２', ' 12', '12 '],
    ...['TRUE', 'false', ' True ', 'WAHR', '#N/A', '#DIV/0!', '#NAME?', '007', '1E5', '=A1'],
  ];
  expect(texts.map(keepAsText)).toEqual(texts.map((text) => `'${text}`));
});

it('leaves other text alone', () => {
  const texts = ['', 'May', 'red-25', 'marker2', 'true-blue', '3a', '#1', '张伟', '42', `dec${'1'.repeat(29)}`];
  expect(texts.map(keepAsText)).toEqual(texts);
});
