// Content that makes the page scroll sideways.
import { closest, isRendered, parentOf, regionOf } from "./dom";
import { fault, type Fault } from "./fault";

export function overflowFaults(all: Element[], touch: boolean): Fault[] {
  const faults = sidewaysScroll(all);
  if (touch && !document.querySelector("meta[name=viewport i]")) {
    faults.push({
      check: "overflow",
      rule: "no-viewport",
      severity: "minor",
      message: "The page has no viewport tag, so a phone shrinks a desktop layout to fit.",
      fix: 'Add <meta name="viewport" content="width=device-width, initial-scale=1">.',
    });
  }
  return faults;
}

function sidewaysScroll(all: Element[]): Fault[] {
  const root = document.documentElement;
  const screen = root.clientWidth;
  const pageExcess = (document.scrollingElement ?? root).scrollWidth - screen;
  if (pageExcess <= 1) return [];
  const rightToLeft = getComputedStyle(document.body).direction === "rtl";
  const excessOf = (element: Element): number => {
    const { x, width } = regionOf(element);
    const spills = element.childElementCount === 0 && getComputedStyle(element).overflowX === "visible";
    const extent = spills ? Math.max(width, element.scrollWidth) : width;
    return Math.round(rightToLeft ? extent - width - x : x + extent - screen);
  };
  const beyond = new Set(all.filter((element) => excessOf(element) > 1 && isRendered(element) && !isContained(element)));
  const outermost = [...beyond].filter((element) => !closest(parentOf(element), (outer) => beyond.has(outer)));
  const culprits = outermost.length > 0 ? outermost : [spillingText(all) ?? root];
  const hidden = [root, document.body].some((outer) => /hidden|clip/.test(getComputedStyle(outer).overflowX));
  return culprits.map((element) => {
    const amount = outermost.length > 0 ? excessOf(element) : pageExcess;
    return fault(element, {
      check: "overflow",
      rule: hidden ? "cut-off" : "sideways-scroll",
      severity: hidden ? "minor" : "major",
      amount,
      message: `It reaches ${amount} px past the edge of a ${screen} px screen, ${hidden ? "and is cut off" : "so the page scrolls sideways"}.`,
      fix: "Let it shrink or wrap (max-width: 100%, flex-wrap, overflow-wrap), or put it in a box with overflow-x: auto.",
    });
  });
}

/** Whether something other than the page scrolls or clips it. */
function isContained(element: Element): boolean {
  const holder = closest(element, (outer) => {
    const { position, overflowX } = getComputedStyle(outer);
    return position === "fixed" || (outer !== element && overflowX !== "visible");
  });
  return holder !== null && !holder.matches("html,body");
}

/** The innermost element whose text or generated content is wider than its box. */
function spillingText(all: Element[]): Element | undefined {
  const spills = (element: Element): boolean =>
    element.scrollWidth > element.clientWidth + 1 && getComputedStyle(element).overflowX === "visible" && !isContained(element);
  return all.findLast(spills);
}
