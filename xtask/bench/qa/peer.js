// What a careful person would write with Playwright and axe: the three viewports side by side,
// no fixed waits, and one round trip per check. Usage: peer.js BROWSER OUT_DIR URL…
import { readFileSync } from "node:fs";
import { chromium } from "playwright-core";

const [executablePath, out, ...urls] = process.argv.slice(2);
const axeSource = readFileSync("node_modules/axe-core/axe.min.js", "utf8");
const SCREENS = [
  { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true },
  { viewport: { width: 768, height: 1024 }, isMobile: true, hasTouch: true },
  { viewport: { width: 1440, height: 900 } },
];

/** @type {Set<string>} */
const findings = new Set();

function watch() {
  const seen = { shift: 0, stops: new Map() };
  Object.assign(window, { seen });
  new PerformanceObserver((list) => {
    for (const entry of list.getEntries()) seen.shift += entry.toJSON().value;
  }).observe({ type: "layout-shift", buffered: true });
  addEventListener("focusin", () => {
    const style = getComputedStyle(document.activeElement ?? document.body);
    seen.stops.set(document.activeElement, style.outlineStyle !== "none" || style.boxShadow !== "none");
  });
}

/** @param {boolean} touch */
async function measure(touch) {
  await document.fonts.ready;
  await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
  const { seen, axe } = /** @type {any} */ (window);
  seen.controls = [...document.querySelectorAll("a[href],button,input,select,textarea,[role=button]")].filter((control) => control.checkVisibility());
  const { violations } = await axe.run({ resultTypes: ["violations"], rules: { "target-size": { enabled: touch } } });
  const serious = violations.filter((/** @type {{impact: string}} */ rule) => /serious|critical/.test(rule.impact));
  const root = document.documentElement;
  const failed = {
    render: document.body.innerText.trim() === "" || document.querySelector("vite-error-overlay") !== null,
    overflow: root.scrollWidth > root.clientWidth + 1,
    motion: document.getAnimations().some((animation) => animation.effect?.getTiming().iterations === Infinity),
    "layout-shift": seen.shift > 0.1,
    "touch-target": serious.some((/** @type {{id: string}} */ rule) => rule.id === "target-size"),
    accessibility: serious.some((/** @type {{id: string}} */ rule) => rule.id !== "target-size"),
  };
  return { controls: seen.controls.length, checks: Object.entries(failed).flatMap(([check, fails]) => (fails ? check : [])) };
}

function keyboardFails() {
  const { controls, stops } = /** @type {any} */ (window).seen;
  return controls.some((/** @type {Element} */ control) => !stops.get(control));
}

const browser = await chromium.launch({ executablePath });
await Promise.all(
  SCREENS.map(async (screen) => {
    const context = await browser.newContext({ ...screen, reducedMotion: "reduce" });
    await context.addInitScript(watch);
    await context.addInitScript(axeSource);
    const page = await context.newPage();
    const found = (/** @type {string} */ check) => findings.add(`${new URL(page.url()).pathname} ${check}`);
    page.on("pageerror", () => found("console"));
    page.on("console", (message) => message.type() === "error" && !message.text().startsWith("Failed to load") && found("console"));
    page.on("requestfailed", () => found("network"));
    page.on("response", (response) => response.status() >= 400 && found("network"));
    for (const [index, url] of urls.entries()) {
      await page.goto(url);
      await page.locator("h1").waitFor();
      const { controls, checks } = await page.evaluate(measure, screen.hasTouch ?? false);
      checks.forEach(found);
      await page.screenshot({ path: `${out}/${index}-${screen.viewport.width}.png`, fullPage: true, animations: "disabled" });
      for (let press = 0; press < controls; press++) await page.keyboard.press("Tab");
      if (await page.evaluate(keyboardFails)) found("keyboard");
    }
  }),
);
await browser.close();
console.log(JSON.stringify([...findings].sort()));
