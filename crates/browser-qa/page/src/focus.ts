// Whether focus can be seen.
import { elements, isVisible, labelsOf, parentOf } from "./dom";

const PAINT = "outline boxShadow border borderBottom borderLeft backgroundColor backgroundImage color textDecoration fontWeight opacity transform filter fill stroke content".split(" ");
const TYPED = "textarea,[contenteditable],input:not([type=checkbox],[type=radio],[type=button],[type=submit],[type=reset],[type=range],[type=file],[type=color],[type=image])";

function finishTransitions(element: Element): void {
  for (const animation of element.getAnimations({ subtree: element.childElementCount < 20 })) {
    if (animation instanceof CSSTransition) animation.finish();
  }
}

/** Whether the browser itself marks it, with its ring or a caret. */
export function hasBrowserMark(element: Element): boolean {
  const style = getComputedStyle(element);
  const ring = style.outlineStyle === "auto" && parseFloat(style.outlineWidth) > 0 && !isClear(style.outlineColor);
  return (ring || element.matches(TYPED) || element.matches("audio,video")) && isVisible(element);
}

function isClear(colour: string): boolean {
  return /^rgba\(.*, 0\)$/.test(colour);
}

/** How it and the elements that could show its focus are painted. */
export function paintAround(element: Element): string {
  const parent = parentOf(element);
  const around = [element, parent, parent && parentOf(parent), element.nextElementSibling, ...labelsOf(element)];
  return [...around, ...elements(element).slice(0, 5)]
    .map((part) => {
      if (!part || part.matches("html,body")) return "";
      finishTransitions(part);
      return isVisible(part) ? [null, "::before", "::after"].map((pseudo) => paintOf(part, pseudo)).join() : "";
    })
    .join("|");
}

function paintOf(element: Element, pseudo: string | null): string {
  const style = getComputedStyle(element, pseudo);
  if (pseudo && style.content === "none") return "";
  const outlined = style.outlineStyle !== "none" && parseFloat(style.outlineWidth) > 0 && !isClear(style.outlineColor);
  return PAINT.map((property) => (property === "outline" && !outlined ? "" : style[property as "outline"])).join();
}
