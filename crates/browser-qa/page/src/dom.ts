// Reading the page, through open shadow roots.
import { watched } from "./watch";

export interface Region {
  x: number;
  y: number;
  width: number;
  height: number;
}

const NATIVE_CONTROLS = "a[href],button,input:not([type=hidden]),select,textarea,summary";
const CONTROL_ROLES = "button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio slider combobox textbox";

/** Whatever a person can operate, by its tag or its role. */
export const CONTROLS = [NATIVE_CONTROLS, ...CONTROL_ROLES.split(" ").map((role) => `[role=${role}]`)].join();

export function elements(root: ParentNode = document, found: Element[] = []): Element[] {
  for (const element of root.querySelectorAll("*")) {
    found.push(element);
    if (element.shadowRoot) elements(element.shadowRoot, found);
  }
  return found;
}

/** The parent as rendered: a slot, an element or a shadow host. */
export function parentOf(element: Element): Element | null {
  const parent = element.assignedSlot ?? element.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  return parent instanceof Element ? parent : null;
}

export function closest(element: Element | null, test: (candidate: Element) => boolean): Element | null {
  while (element && !test(element)) element = parentOf(element);
  return element;
}

export function within(element: Element | null, selector: string): Element | null {
  return closest(element, (candidate) => candidate.matches(selector));
}

export function isInside(element: Element | null, ancestor: Element): boolean {
  return closest(element, (candidate) => candidate === ancestor) !== null;
}

export function focused(): Element | null {
  let element = document.activeElement;
  while (element) {
    const inner = (element.shadowRoot ?? watched.shadowRoots.get(element))?.activeElement;
    if (!inner) break;
    element = inner;
  }
  return element === document.body ? null : element;
}

export function elementAt(x: number, y: number): Element | null {
  let element = document.elementFromPoint(x, y);
  for (;;) {
    const inner = element?.shadowRoot?.elementFromPoint(x, y);
    if (!inner || inner === element) return element;
    element = inner;
  }
}

export function regionOf(element: Element): Region {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: x + scrollX, y: y + scrollY, width, height };
}

export function isRendered(element: Element): boolean {
  return element.checkVisibility({ visibilityProperty: true });
}

/** Whether a sighted person could see it, after scrolling if need be. */
export function isVisible(element: Element): boolean {
  if (!element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return false;
  const box = element.getBoundingClientRect();
  if (box.width <= 1 || box.height <= 1) return false;
  let position = "static";
  for (let outer: Element | null = element; outer && outer !== document.body; outer = parentOf(outer)) {
    const style = getComputedStyle(outer);
    if (isClippedAway(style)) return false;
    const escapes = position === "absolute" && style.position === "static";
    if (outer !== element && !escapes && style.overflow !== "visible" && style.display !== "contents") {
      const frame = outer.getBoundingClientRect();
      if (frame.width <= 1 || frame.height <= 1) return false;
      if (/auto|scroll/.test(style.overflow)) return isVisible(outer);
      if (!overlaps(box, frame)) return false;
    }
    if (!escapes) position = style.position;
    if (position === "fixed") return overlaps(box, new DOMRect(0, 0, innerWidth, innerHeight));
  }
  const { scrollWidth, clientWidth, dir } = document.documentElement;
  const left = dir === "rtl" ? clientWidth - scrollWidth : 0;
  return box.right + scrollX > left && box.left + scrollX < left + scrollWidth && box.bottom + scrollY + document.body.scrollTop > 0;
}

function isClippedAway(style: CSSStyleDeclaration): boolean {
  const clipped = style.position === "absolute" && /^rect\(([01]px,? ?){4}\)$/.test(style.getPropertyValue("clip"));
  return clipped || /^inset\((50|100)%\)$/.test(style.clipPath);
}

export function overlaps(a: DOMRect, b: DOMRect): boolean {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

export function isOperable(element: Element): boolean {
  return !element.matches(":disabled") && !within(element, "[inert],[aria-disabled=true]");
}

/** Links to one place are equivalent controls. */
export function destinationOf(element: Element): string {
  return element instanceof HTMLAnchorElement && !/^(#?$|javascript:)/.test(element.getAttribute("href") ?? "") ? element.href : "";
}

/** The dialog that holds the rest of the page back, if one is open. */
export function openModal(all: Element[]): Element | null {
  const modals = all.filter((element) => element.matches("dialog:modal,[aria-modal=true]") && isVisible(element));
  return modals.at(-1) ?? null;
}

export function squeeze(text: string | null | undefined): string {
  return (text ?? "").replace(/\s+/g, " ").trim();
}

export function ownText(element: Element): string {
  let text = "";
  for (let node = element.firstChild; node; node = node.nextSibling) {
    if (node.nodeType === Node.TEXT_NODE) text += node.nodeValue;
  }
  return squeeze(text);
}

export function labelsOf(element: Element): HTMLLabelElement[] {
  return [...((element as HTMLInputElement).labels ?? [])];
}
