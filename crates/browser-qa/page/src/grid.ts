import { overlaps } from "./dom";

const BAND = 128;

/** Finds the boxes that overlap another without comparing every pair. */
export class Grid<Item extends { box: DOMRect }> {
  private readonly bands = new Map<number, Item[]>();

  constructor(items: Item[]) {
    for (const item of items) {
      for (const band of bandsOf(item.box)) {
        const members = this.bands.get(band);
        if (members) members.push(item);
        else this.bands.set(band, [item]);
      }
    }
  }

  near(box: DOMRect): Item[] {
    const found = new Set<Item>();
    for (const band of bandsOf(box)) {
      for (const item of this.bands.get(band) ?? []) if (overlaps(item.box, box)) found.add(item);
    }
    return [...found];
  }
}

function bandsOf(box: DOMRect): number[] {
  const first = Math.floor(box.top / BAND);
  return Array.from({ length: Math.floor(box.bottom / BAND) - first + 1 }, (_, index) => first + index);
}
