/** The codes of ISO 4217. `Intl` has a list too, but it lacks some of these and differs between runtimes. */
const CODES = `
  AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BOV BRL BSD BTN BWP BYN BZD CAD CDF CHE
  CHF CHW CLF CLP CNY COP COU CRC CUC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ
  GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL
  LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MXV MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN
  PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SLL SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD
  TWD TZS UAH UGX USD USN UYI UYU UYW UZS VED VES VND VUV WST XAD XAF XAG XAU XBA XBB XBC XBD XCD XCG XDR XOF XPD XPF
  XPT XSU XTS XUA XXX YER ZAR ZMW ZWG ZWL
`
  .trim()
  .split(/\s+/);

/** What people write for a currency that has another code. */
const COMMON_NAMES: Readonly<Record<string, string>> = {
  CNH: 'CNY',
  NIS: 'ILS',
  NTD: 'TWD',
  RMB: 'CNY',
  RUR: 'RUB',
  STG: 'GBP',
  UKP: 'GBP',
  WON: 'KRW',
  YEN: 'JPY',
};

export function isCurrency(code: string): boolean {
  return CODES.includes(code);
}

/** The code that was probably meant: by a common name, or by the same letters in another order. */
export function currencyMeantBy(code: string): string | undefined {
  const letters = (text: string): string => [...text].sort().join('');
  return COMMON_NAMES[code] ?? CODES.find((each) => letters(each) === letters(code));
}
