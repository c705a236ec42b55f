/** ISO 4217's exponents where they are not 2. `Intl` has the digits that people write, which differ for IDR or IQD. */
const EXPONENTS: readonly (readonly [number, string])[] = [
  [0, 'BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF'],
  [3, 'BHD IQD JOD KWD LYD OMR TND'],
  [4, 'CLF UYW'],
];

export function formatMoney(minorUnits: number, currency: string, locale: string): string {
  const digits = EXPONENTS.find(([, codes]) => codes.includes(currency))?.[0] ?? 2;
  const options = {
    style: 'currency',
    currency,
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  } as const;
  return (minorUnits / 10 ** digits).toLocaleString(locale, options);
}

/** In the buyer's own zone, which it names. */
export function formatTime(time: string, locale: string, now: number): string {
  const date = new Date(time);
  return date.toLocaleString(locale, {
    year: date.getFullYear() === new Date(now).getFullYear() ? undefined : 'numeric',
    month: 'short',
    day: 'numeric',
    hour: 'numeric',
    minute: '2-digit',
    timeZoneName: 'short',
  });
}

/** Days, hours, minutes and seconds. */
export function splitSeconds(total: number): [number, number, number, number] {
  return [Math.floor(total / 86_400), Math.floor(total / 3_600) % 24, Math.floor(total / 60) % 60, total % 60];
}
