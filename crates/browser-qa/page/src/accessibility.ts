// axe-core, run only on what it has not judged already.
import type Axe from "axe-core";
import { CLEAR } from "./contrast";
import { elements, isRendered, ownText, regionOf, squeeze, type Region } from "./dom";
import { CONTRAST, violations } from "./engine";
import { fault, type Fault } from "./fault";
import { Grid } from "./grid";
import { watched } from "./watch";

/** A fault, with its element's place in document order so that an identical page can reuse it. */
type Placed = Fault & { index: number };

class Digest {
  private a = 0x811c9dc5;
  private b = 0x1b873593;

  add(text: string): void {
    for (let index = 0; index <= text.length; index++) {
      const code = text.charCodeAt(index) || 0;
      this.a = Math.imul(this.a ^ code, 0x01000193);
      this.b = Math.imul((this.b << 5) ^ (this.b >>> 27) ^ code, 0x5bd1e995);
    }
  }

  toString(): string {
    return `${this.a}:${this.b}`;
  }
}

/**
 * A digest of all that axe's verdicts depend on: the markup, what is shown, how text is painted, what lies
 * behind it and what scrolls. Two viewports with one digest get one verdict, wherever their lines break.
 */
export function fingerprint(all: Element[]): string {
  const digest = new Digest();
  const backdrops: { index: number; box: DOMRect }[] = [];
  const texts: DOMRect[] = [];
  all.forEach((element, index) => {
    const text = element.matches("script,style") ? "" : ownText(element);
    digest.add(`${element.localName} ${element.childElementCount} ${text}`);
    for (const { name, value } of element.attributes) digest.add(`${name}=${value}`);
    if (!isRendered(element)) return;
    const style = getComputedStyle(element);
    const box = element.getBoundingClientRect();
    const scrolls = style.overflow !== "visible" && [element.scrollWidth > element.clientWidth + 13, element.scrollHeight > element.clientHeight + 13];
    const offScreen = [box.right + scrollX <= 0, box.bottom + scrollY <= 0, box.width <= 1, box.height <= 1];
    const { backgroundColor, backgroundImage } = style;
    digest.add([backgroundColor, backgroundImage, style.opacity, style.zIndex, style.overflow, scrolls, offScreen].join());
    if (backgroundColor !== CLEAR || backgroundImage !== "none" || element.matches("img,svg,canvas,video") || scrolls) {
      backdrops.push({ index, box });
    }
    if (element.localName === "a") digest.add([style.display, style.textDecorationLine, style.borderBottom].join());
    if (text === "" && !element.matches("input,select,textarea")) return;
    const size = parseFloat(style.fontSize);
    digest.add([style.color, size >= 18.66, size >= 24, style.fontWeight, style.textShadow].join());
    texts.push(box);
  });
  const grid = new Grid(backdrops);
  for (const box of texts) digest.add(grid.near(box).map(({ index }) => index).sort((a, b) => a - b).join());
  return digest.toString();
}

export async function accessibilityFaults(): Promise<Placed[]> {
  const all = elements();
  const places = new Map(all.map((element, index) => [element, index]));
  watched.paused = true;
  try {
    return (await violations(all)).flatMap((rule) => rule.nodes.map((node) => ({ ...describe(rule, node), index: places.get(node.element as Element) ?? 0 })));
  } finally {
    watched.paused = false;
  }
}

function describe(rule: Axe.Result, node: Axe.NodeResult): Fault {
  const serious = node.impact === "critical" || node.impact === "serious";
  const advice = rule.tags.includes("best-practice");
  const [reason] = [...node.all, ...node.none, ...node.any];
  const found = fault(node.element as Element, {
    check: "accessibility",
    rule: rule.id,
    severity: serious && !advice ? "major" : "minor",
    message: `${rule.help} (${rule.id}).`,
    fix: `${squeeze(reason?.message).replace(/\.$/, "")}. See ${rule.helpUrl.replace(/\?.*/, "")}`,
  });
  if (rule.id !== CONTRAST) return found;
  const { fgColor, bgColor, contrastRatio, expectedContrastRatio } = reason.data as Record<string, string>;
  return {
    ...found,
    cause: `${fgColor} ${bgColor}`,
    amount: 21 - Number(contrastRatio),
    message: `Text in ${fgColor} on ${bgColor} has a contrast of ${contrastRatio}:1 (${CONTRAST}).`,
    fix: `Change either colour until the contrast is at least ${expectedContrastRatio}.`,
  };
}

/** Where the elements of reused faults are at this viewport. */
export function regionsAt(indexes: number[]): Region[] {
  const all = elements();
  return indexes.map((index) => regionOf(all[index] ?? document.body));
}
