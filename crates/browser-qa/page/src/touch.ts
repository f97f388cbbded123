// Target size: WCAG 2.5.8 with its exceptions, and the 44 px of 2.5.5.
import { closest, CONTROLS, destinationOf, isInside, isOperable, isVisible, labelsOf, openModal, ownText, parentOf, squeeze } from "./dom";
import { fault, type Fault } from "./fault";
import { Grid } from "./grid";

const MINIMUM = 24;
const COMFORTABLE = 44;

interface Target {
  element: Element;
  box: DOMRect;
}

export function touchFaults(all: Element[]): Fault[] {
  const modal = openModal(all);
  const targets = all
    .filter((element) => element.matches(CONTROLS) && isOperable(element) && isVisible(element))
    .filter((element) => (!modal || isInside(element, modal)) && getComputedStyle(element).pointerEvents !== "none")
    .map((element) => ({ element, box: tappableBox(element) }));
  const grid = new Grid(targets);
  const largest = new Map<string, number>();
  for (const { element, box } of targets) {
    const destination = destinationOf(element);
    if (destination) largest.set(destination, Math.max(side(box), largest.get(destination) ?? 0));
  }
  return targets.flatMap((target) => {
    const size = largest.get(destinationOf(target.element)) ?? side(target.box);
    if (size >= COMFORTABLE || isInline(target.element)) return [];
    return [describe(target, size < MINIMUM && !hasDefaultSize(target) && isCrowded(target, grid))];
  });
}

function describe({ element, box }: Target, fails: boolean): Fault {
  const size = `${Math.round(box.width)}×${Math.round(box.height)} px`;
  return fault(element, {
    check: "touch-target",
    rule: fails ? "target-size" : "target-comfort",
    severity: fails ? "major" : "minor",
    amount: COMFORTABLE - side(box),
    message: fails
      ? `The target is ${size} and crowds another; WCAG 2.5.8 asks for 24×24 px or room around it.`
      : `The target is ${size}; 44×44 px is easier to tap.`,
    fix: "Give it padding, or a min-width and min-height of 44px.",
  });
}

function side(box: DOMRect): number {
  return Math.round(Math.min(box.width, box.height));
}

/** The largest box that activates it: its own, a child's, a label's, or that of a stretched pseudo-element. */
function tappableBox(element: Element): DOMRect {
  const own = element.getBoundingClientRect();
  if (side(own) >= COMFORTABLE) return own;
  const boxes = [...element.children, ...labelsOf(element)].map((part) => part.getBoundingClientRect());
  for (const pseudo of ["::before", "::after"]) {
    const style = getComputedStyle(element, pseudo);
    if (style.content === "none" || style.position !== "absolute") continue;
    const [width, height] = [parseFloat(style.width), parseFloat(style.height)];
    boxes.push(new DOMRect(own.x + (own.width - width) / 2, own.y + (own.height - height) / 2, width, height));
  }
  return boxes.reduce((best, box) => (side(box) > side(best) ? box : best), own);
}

/** Whether it sits in a sentence. */
function isInline(element: Element): boolean {
  const flows = (candidate: Element): boolean => /^(inline|contents)$/.test(getComputedStyle(candidate).display);
  if (!getComputedStyle(element).display.startsWith("inline") || squeeze(element.textContent) === "") return false;
  const hasProse = (part: Element): boolean =>
    !part.matches(CONTROLS) && (/\p{L}/u.test(ownText(part)) || [...part.children].some((child) => flows(child) && hasProse(child)));
  const block = closest(parentOf(element), (outer) => !flows(outer));
  return block !== null && hasProse(block);
}

/** Whether the browser chose its size and the author left it alone. */
function hasDefaultSize({ element }: Target): boolean {
  if (!element.matches("input,button,select")) return false;
  const { width, height } = element.getBoundingClientRect();
  const style = getComputedStyle(element);
  if (style.appearance === "none") return false;
  if (element.matches("[type=checkbox],[type=radio]")) return width === height && width >= 13 && width <= 14;
  if (element.matches("[type=range]")) return true;
  const padded = !element.matches("button") || parseFloat(style.paddingLeft) >= 4;
  return padded && style.fontSize.startsWith("13.3") && height >= 19 && height <= 23 && width > 20;
}

/** Whether a 24 px circle on its centre meets another target, or another small target's circle. */
function isCrowded(target: Target, grid: Grid<Target>): boolean {
  const centre = (box: DOMRect): [number, number] => [box.x + box.width / 2, box.y + box.height / 2];
  const [x, y] = centre(target.box);
  return grid.near(new DOMRect(x - MINIMUM, y - MINIMUM, MINIMUM * 2, MINIMUM * 2)).some(({ element, box }) => {
    if (element === target.element || isInside(element, target.element) || floats(element) !== floats(target.element)) return false;
    const [otherX, otherY] = centre(box);
    const toEdge = Math.hypot(Math.max(box.left - x, 0, x - box.right), Math.max(box.top - y, 0, y - box.bottom));
    return toEdge < MINIMUM / 2 - 0.01 || (side(box) < MINIMUM && Math.hypot(otherX - x, otherY - y) < MINIMUM - 0.01);
  });
}

/** A fixed bar passes over everything as the page scrolls, so it crowds nothing. */
function floats(element: Element): boolean {
  return closest(element, (outer) => getComputedStyle(outer).position === "fixed") !== null;
}
