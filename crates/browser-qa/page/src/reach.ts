// Controls that a pointer can use and the Tab key never comes to.
import { closest, CONTROLS, destinationOf, elements, isInside, isOperable, isVisible, parentOf, squeeze, within } from "./dom";
import { watched } from "./watch";

/** Inside these, one member takes the Tab stop and arrow keys reach the rest. */
const COMPOSITE = "tablist menu menubar listbox radiogroup tree treegrid grid toolbar application".split(" ").map((role) => `[role=${role}]`).join();
const POPUP = "[role=menu],[role=listbox]";

export function unreachable(scope: Element, reached: Element[]): Element[] {
  const stops = new Set(reached);
  const holders = new Set<Element>();
  for (const stop of stops) {
    for (let outer: Element | null = stop; outer && !holders.has(outer); outer = parentOf(outer)) holders.add(outer);
  }
  const destinations = new Set(reached.map(destinationOf).filter(Boolean));
  const hasStandIn = (element: Element): boolean => {
    if (holders.has(element) || closest(element, (outer) => stops.has(outer) && outer.matches(CONTROLS))) return true;
    if (destinations.has(destinationOf(element))) return true;
    if (element instanceof HTMLInputElement && element.type === "radio" && element.name) {
      return reached.some((stop) => (stop as HTMLInputElement).name === element.name);
    }
    const composite = within(element, COMPOSITE);
    return composite !== null && (holders.has(composite) || composite.matches(POPUP));
  };
  const missed = elements()
    .filter((element) => (element.matches(CONTROLS) || actsAsButton(element)) && !hasStandIn(element))
    .filter((element) => isInside(element, scope) && isOperable(element) && isVisible(element) && !within(element, "[aria-hidden=true]"));
  const all = new Set(missed);
  return missed.filter((element) => !closest(parentOf(element), (outer) => all.has(outer)));
}

/** A plain element that handles clicks, and is neither a backdrop nor a container that delegates them. */
function actsAsButton(element: Element): boolean {
  const handles = watched.clickable.has(element) || (element as HTMLElement).onclick;
  if (!handles || element.matches("html,body,label,dialog,canvas,video,option") || within(element, "label")) return false;
  const inside = elements(element);
  if (inside.some((part) => part.matches(CONTROLS))) return false;
  const { width, height } = element.getBoundingClientRect();
  if (width * height > (innerWidth * innerHeight) / 2) return false;
  if (getComputedStyle(element).cursor === "pointer") return true;
  // React gives an empty `onclick` to its root and to whatever only stops a click from spreading.
  const scripted = !element.hasAttribute("onclick") && element.matches("ul,ol,table,tbody,main,section,form,#root,#app");
  return !scripted && inside.length <= 1 && squeeze(element.textContent) !== "";
}
