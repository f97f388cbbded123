// What the driver calls, as `window.ibniQa(name, ...arguments)`.
import { accessibilityFaults, fingerprint, regionsAt } from "./accessibility";
import { elements, isVisible, ownText, regionOf, type Region } from "./dom";
import { type Fault } from "./fault";
import * as keyboard from "./keyboard";
import { aim, expect, readyField } from "./locate";
import { motion, resume, seek } from "./motion";
import { overflowFaults } from "./overflow";
import { renderFault } from "./render";
import { settle } from "./settle";
import { forgetShifts, measuresShifts, noteInput, shiftFaults, watchShifts } from "./shift";
import { touchFaults } from "./touch";
import { painted, watch } from "./watch";

interface Measures {
  url: string;
  status: number;
  isHtml: boolean;
  viewport: [number, number];
  page: Region;
  asksForPassword: boolean;
  links: string[];
  fingerprint: string;
  measuresShifts: boolean;
  reducesMotion: boolean;
  isDark: boolean;
  /** Whether it holds pixels that can change without the DOM changing. */
  hasLivePixels: boolean;
  restless: Region[];
  faults: Fault[];
}

const stillness = new CSSStyleSheet();
let scrolledTo = 0;

/** Runs every check that only reads the page, and leaves it still for its picture. */
async function measure(touch: boolean, settled: boolean): Promise<Measures> {
  const broken = renderFault();
  const shifts = shiftFaults();
  scrolledTo = scrollY;
  scrollTo({ left: 0, top: 0, behavior: "instant" });
  const moving = await motion(settled);
  const all = elements();
  hideCaret();
  const root = document.documentElement;
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? root;
  const { width, height, scale } = visualViewport ?? { width: innerWidth, height: innerHeight, scale: 1 };
  const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  return {
    url: location.href,
    status: navigation?.responseStatus ?? 0,
    isHtml: document.contentType.includes("html"),
    viewport: [Math.round(width * scale), Math.round(height * scale)],
    page: { x: 0, y: 0, width: Math.max(scrollWidth, innerWidth), height: Math.max(scrollHeight, innerHeight) },
    asksForPassword: all.some((element) => element.matches("input[type=password]") && isVisible(element)),
    links: all.flatMap((link) => (link instanceof HTMLAnchorElement && link.matches("[href]:not([download],[data-method],[data-turbo-method])") ? link.href : [])),
    fingerprint: fingerprint(all),
    measuresShifts,
    reducesMotion: matchMedia("(prefers-reduced-motion: reduce)").matches,
    isDark: matchMedia("(prefers-color-scheme: dark)").matches,
    hasLivePixels: liveRegions(all).length > 0,
    restless: moving.restless,
    faults: broken ? [broken] : [...shifts, ...moving.faults, ...overflowFaults(all, touch), ...(touch ? touchFaults(all) : [])],
  };
}

function liveRegions(all = elements()): Region[] {
  return all.filter((element) => element.matches("canvas,video,iframe,img[src*='.gif' i]") && isVisible(element)).map(regionOf);
}

function hideCaret(): void {
  if (!document.activeElement || document.activeElement === document.body) return;
  stillness.replaceSync("*{caret-color:transparent!important}");
  if (!document.adoptedStyleSheets.includes(stillness)) document.adoptedStyleSheets.push(stillness);
}

/** Draws dots wherever the page shows one of the log-in's secrets. */
function conceal(secrets: string[]): void {
  for (const element of elements()) {
    const shown = `${ownText(element)} ${(element as HTMLInputElement).value ?? ""}`;
    if (secrets.some((secret) => shown.includes(secret))) (element as HTMLElement).style.setProperty("-webkit-text-security", "disc");
  }
}

/** Undoes what the checks did, so that a flow can go on. */
function release(): void {
  keyboard.restoreFocus();
  resume();
  scrollTo({ top: scrolledTo, behavior: "instant" });
  forgetShifts();
}

type Stored = Record<"localStorage" | "sessionStorage", Record<string, string>>;

function storage(): [string, Stored] {
  return [location.href, { localStorage: { ...localStorage }, sessionStorage: { ...sessionStorage } }];
}

const structure = (): string => elements().filter(isVisible).map((element) => element.localName + ownText(element)).join();

const anyDocument = { settle, painted, aim, expect, noteInput, storage };
const settledDocument = { ...keyboard, measure, liveRegions, conceal, accessibilityFaults, regionsAt, seek, release, structure };
const calls = { ...anyDocument, ...settledDocument, readyField };
let hasSettled = false;

function call(name: keyof typeof calls, ...values: unknown[]): unknown {
  hasSettled ||= name === "settle";
  if (!hasSettled && name in settledDocument) throw new Error("ibni: the page navigated");
  return (calls[name] as (...values: unknown[]) => unknown)(...values);
}

if (window === top && location.href !== "about:blank" && !("ibniQa" in window)) {
  Object.defineProperty(window, "ibniQa", { value: call });
  watch();
  watchShifts();
}
