// Many dark pages do not declare `color-scheme`, so the browser's own colours would be those for a light page.

const canvas = document.createElement('canvas').getContext('2d', { willReadFrequently: true });

/** Painting a pixel reads every notation that CSS has. Undefined for a colour that is mostly transparent. */
function isDark(colour: string): boolean | undefined {
  if (!canvas) return undefined;
  canvas.clearRect(0, 0, 1, 1);
  canvas.fillStyle = colour;
  canvas.fillRect(0, 0, 1, 1);
  const [red = 0, green = 0, blue = 0, alpha = 0] = canvas.getImageData(0, 0, 1, 1).data;
  return alpha < 128 ? undefined : 0.3 * red + 0.59 * green + 0.11 * blue < 128;
}

function hasDarkBackground(element: Element | null): boolean | undefined {
  if (!element) return undefined;
  const { backgroundColor, backgroundImage } = getComputedStyle(element);
  if (backgroundImage !== 'none') return undefined;
  const parent = element.parentElement ?? (element.getRootNode() as ShadowRoot).host ?? null;
  return isDark(backgroundColor) ?? hasDarkBackground(parent);
}

/** The classes that make the widget readable where it stands. */
export function themeOf(host: Element): string {
  const darkText = isDark(getComputedStyle(host).color) ?? true;
  const dark = hasDarkBackground(host) ?? !darkText;
  return `${dark ? 'dark' : 'light'} ${dark === darkText ? 'own-ink' : ''}`;
}
