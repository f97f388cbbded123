// Most text is plain colour on a plain box. Its contrast takes one division, where axe spends
// half its time working out what lies behind it. Whatever is not plainly fine is left to axe.
import { closest, isInside, isRendered, overlaps } from "./dom";
import { Grid } from "./grid";

const REQUIRED = 4.5;
export const CLEAR = "rgba(0, 0, 0, 0)";

/** The relative luminance of an opaque sRGB colour; NaN for any other. */
function luminance(colour: string): number {
  const channels = /^rgb\((\d+), (\d+), (\d+)\)$/.exec(colour)?.slice(1) ?? [];
  const [red, green, blue] = channels.map((channel) => {
    const share = Number(channel) / 255;
    return share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4;
  });
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function encloses(outer: DOMRect, inner: DOMRect): boolean {
  return outer.left <= inner.left && outer.right >= inner.right && outer.top <= inner.top && outer.bottom >= inner.bottom;
}

/** Whether a box lies over the element's own text, and not merely beside it, as a field does in its label. */
function meetsText(element: Element, box: DOMRect): boolean {
  if (element.shadowRoot || element.matches("input,select,textarea,slot,:has(>slot)")) return true;
  const range = new Range();
  return [...element.childNodes].some((node) => {
    if (!(node instanceof Text)) return false;
    range.selectNodeContents(node);
    return [...range.getClientRects()].some((line) => overlaps(line, box));
  });
}

/** Returns a test of whether an element's text certainly has enough contrast. */
export function plainlyLegible(all: Element[]): (element: Element) => boolean {
  const backdrops = new Map<Element, { element: Element; box: DOMRect; colour: string }>();
  const blended = new Set<Element>();
  for (const element of all) {
    const { backgroundColor, backgroundImage, opacity, mixBlendMode, zIndex } = getComputedStyle(element);
    if (opacity !== "1" || mixBlendMode !== "normal" || zIndex.startsWith("-")) blended.add(element);
    if ((backgroundColor !== CLEAR || backgroundImage !== "none") && isRendered(element)) {
      backdrops.set(element, { element, box: element.getBoundingClientRect(), colour: backgroundImage === "none" ? backgroundColor : "" });
    }
  }
  const grid = new Grid([...backdrops.values()]);
  const canvas = getComputedStyle(document.documentElement).colorScheme.includes("dark") ? "" : "rgb(255, 255, 255)";

  return (element) => {
    const style = getComputedStyle(element);
    const box = element.getBoundingClientRect();
    const backdrop = backdrops.get(closest(element, (outer) => backdrops.has(outer)) ?? element);
    const isPlain =
      style.textShadow === "none" &&
      style.webkitTextStrokeWidth === "0px" &&
      element.scrollWidth <= element.clientWidth + 1 &&
      element.scrollHeight <= element.clientHeight + 4 &&
      (!backdrop || encloses(backdrop.box, box)) &&
      !closest(element, (outer) => blended.has(outer)) &&
      grid.near(box).every((other) => isInside(element, other.element) || !meetsText(element, other.box));
    const [text, behind] = [luminance(style.webkitTextFillColor), luminance(backdrop?.colour ?? canvas)];
    return isPlain && (Math.max(text, behind) + 0.05) / (Math.min(text, behind) + 0.05) >= REQUIRED;
  };
}
