const picture = (backdrop: string, shapes: string): string =>
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 400 300"><path d="M0 0h400v300H0z" fill="${backdrop}"/>${shapes}</svg>`;

const fanRibs = [-60, -45, -30, -15, 0, 15, 30, 45, 60]
  .map((angle) => `<path d="M0 0v-148" transform="rotate(${angle})"/>`)
  .join('');

/** The sample items' pictures, by SKU. Each keeps to the middle, which is what a phone shows. */
export const PICTURES: Readonly<Record<string, string>> = {
  'lantern-red': picture(
    '#f1ddd0',
    `<circle cx="200" cy="140" r="112" fill="#f7e9dd"/>
    <path d="M200 0v70M200 205v30" stroke="#8a5a2b" stroke-width="2.5"/>
    <ellipse cx="200" cy="138" rx="88" ry="68" fill="#c4312a"/>
    <ellipse cx="200" cy="138" rx="60" ry="68" fill="#d63f30"/>
    <ellipse cx="200" cy="138" rx="24" ry="68" fill="#e4553a"/>
    <g fill="none" stroke="#f0b860" stroke-width="1.2">
      <ellipse cx="200" cy="138" rx="60" ry="68"/><ellipse cx="200" cy="138" rx="24" ry="68"/>
    </g>
    <g fill="#d39a3c">
      <rect x="168" y="62" width="64" height="15" rx="3"/><rect x="168" y="199" width="64" height="15" rx="3"/>
      <circle cx="200" cy="232" r="6"/>
    </g>
    <path d="M195 238h10l5 40h-20z" fill="#c4312a"/>`,
  ),
  'teapot-jade': picture(
    '#dde7dd',
    `<circle cx="200" cy="140" r="112" fill="#eaf0e8"/>
    <ellipse cx="200" cy="238" rx="92" ry="8" fill="#c0d0c2"/>
    <path d="M152 140c-14-104 110-104 96 0" fill="none" stroke="#a57a45" stroke-width="7" stroke-linecap="round"/>
    <path d="M140 205c-36-6-28-44-52-62l14-6c20 10 20 32 42 32z" fill="#3f7f68"/>
    <path d="M166 236c-56-28-48-112 34-112s90 84 34 112z" fill="#4e947a"/>
    <path d="M234 236c46-23 49-83 4-104 22 34 14 80-24 104z" fill="#3f7f68"/>
    <path d="M166 130c8-22 60-22 68 0z" fill="#346b57"/><circle cx="200" cy="108" r="8" fill="#d39a3c"/>
    <path d="M148 178c0-14 7-26 18-32" fill="none" stroke="#a9d3bf" stroke-width="5" stroke-linecap="round"/>`,
  ),
  'fan-indigo': picture(
    '#dfe2ec',
    `<circle cx="200" cy="140" r="112" fill="#ebedf4"/>
    <g transform="translate(200 222) scale(.92)">
      <g stroke="#a57a45" stroke-width="4" stroke-linecap="round">${fanRibs}</g>
      <path d="M-133-77a154 154 0 0 1 266 0L52-30a60 60 0 0 0-104 0z" fill="#2c3e73"/>
      <circle cx="42" cy="-106" r="21" fill="#f0c674"/>
      <g stroke="#fff" stroke-opacity=".16">${fanRibs}</g>
      <path d="M0 0v26" stroke="#c4312a" stroke-width="2"/><path d="M-4 24h8l4 32H-8z" fill="#c4312a"/>
      <circle r="6" fill="#d39a3c"/>
    </g>`,
  ),
};
