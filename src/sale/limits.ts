/** The largest values accepted. Quantity times price stays below 2^53, so money is always exact. */
export const LIMITS = {
  idBytes: 255,
  channelBytes: 64,
  itemsPerSale: 5_000,
  stock: 1_000_000_000,
  price: 100_000_000_000,
  quantity: 10_000,
  titleLength: 300,
  descriptionLength: 4_000,
  urlLength: 2_000,
  windowSeconds: 30 * 24 * 3_600,
  skusPerPlace: 50,
  placesPerLine: 2_000_000,
  stepsPerOrder: 200,
  buyerBodyBytes: 16 * 1_024,
  adminBodyBytes: 4 * 1_024 * 1_024,
  page: 1_000,
} as const;
