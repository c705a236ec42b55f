import writeWorkbook, { type SheetData } from 'write-excel-file/universal';

/** An xlsx file with these sheets, by name. */
export async function workbook(sheets: Record<string, SheetData>) {
  const blob = await writeWorkbook(Object.entries(sheets).map(([sheet, data]) => ({ sheet, data }))).toBlob();
  return new Uint8Array(await blob.arrayBuffer());
}
