// Cumulative layout shift, as https://web.dev/articles/cls defines it.
import { fault, type Fault } from "./fault";

interface LayoutShift extends PerformanceEntry {
  value: number;
  hadRecentInput: boolean;
  sources: { node: Node | null }[];
}

const GOOD = 0.1;
/** Below this, a shift is not worth a word. */
const NOTICEABLE = 0.05;

export const measuresShifts = PerformanceObserver.supportedEntryTypes.includes("layout-shift");
let shifts: LayoutShift[] = [];
let observer: PerformanceObserver | undefined;
let firstInput = Infinity;

export function watchShifts(): void {
  if (!measuresShifts) return;
  observer = new PerformanceObserver((list) => shifts.push(...(list.getEntries() as LayoutShift[])));
  observer.observe({ type: "layout-shift", buffered: true });
}

/** Chrome takes the emulated viewport for input, so its flag counts only once a flow has acted. */
export function noteInput(): void {
  firstInput = Math.min(firstInput, performance.now());
}

export function forgetShifts(): void {
  observer?.takeRecords();
  shifts = [];
}

export function shiftFaults(): Fault[] {
  shifts.push(...((observer?.takeRecords() ?? []) as LayoutShift[]));
  const burst = worstBurst(shifts.filter((shift) => !shift.hadRecentInput || shift.startTime < firstInput));
  const amount = score(burst);
  if (amount < NOTICEABLE) return [];
  const largest = burst.reduce((a, b) => (b.value > a.value ? b : a));
  const node = largest.sources.find((source) => source.node?.isConnected)?.node;
  const found = fault((node instanceof Element ? node : node?.parentElement) ?? document.body, {
    check: "layout-shift",
    rule: "layout-shift",
    severity: amount > GOOD ? "major" : "nit",
    amount,
    message: `Content jumps after it is drawn: a layout shift of ${amount.toFixed(2)}, where up to ${GOOD} is good.`,
    fix: "Reserve room for what arrives late above it: width and height on images, min-height on placeholders.",
  });
  // The element that moved is a victim, and changes with its neighbours.
  return [{ ...found, identity: "", cause: "" }];
}

function score(burst: LayoutShift[]): number {
  return burst.reduce((sum, shift) => sum + shift.value, 0);
}

function worstBurst(all: LayoutShift[]): LayoutShift[] {
  const bursts: LayoutShift[][] = [];
  for (const shift of all) {
    const last = bursts.at(-1);
    const joins = last && shift.startTime - last[last.length - 1].startTime < 1000 && shift.startTime - last[0].startTime < 5000;
    if (joins) last.push(shift);
    else bursts.push([shift]);
  }
  return bursts.reduce((a, b) => (score(b) > score(a) ? b : a), []);
}
