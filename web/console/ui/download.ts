const KEPT_MS = 60_000;

/** Offers a file to the operator. It is whole before it is offered, so a download that was cut short is never saved. */
export function offerFile(name: string, file: Blob): void {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}
