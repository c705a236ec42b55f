/** ISO 4217's exponents where they are not 2. `Intl` has the digits that people write, which differ for IDR or IQD. */
const EXPONENTS: readonly (readonly [number, string])[] = [
  [0, 'BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF'],
  [3, 'BHD IQD JOD KWD LYD OMR TND'],
  [4, 'CLF UYW'],
];

export function minorDigits(currency: string): number {
  return EXPONENTS.find(([, codes]) => codes.split(' ').includes(currency))?.[0] ?? 2;
}

/** Such as 19.99, from digits and not through floating point. */
export function toMajor(minor: number, currency: string): string {
  const digits = minorDigits(currency);
  const text = String(minor).padStart(digits + 1, '0');
  return digits === 0 ? text : `${text.slice(0, -digits)}.${text.slice(-digits)}`;
}

export function formatMoney(minorUnits: number, currency: string, locale: string): string {
  const digits = minorDigits(currency);
  const options = {
    style: 'currency',
    currency,
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  } as const;
  return (minorUnits / 10 ** digits).toLocaleString(locale, options);
}
