// Follows focus while the driver presses Tab.
import { CONTROLS, elements, focused, isInside, isRendered, isVisible, openModal, regionOf, within, type Region } from "./dom";
import { fault, lookOf, type Fault } from "./fault";
import { hasBrowserMark, paintAround } from "./focus";
import { holdStill } from "./motion";
import { unreachable } from "./reach";
import { frame, sleep, watched } from "./watch";

const DIALOG = "dialog,[role=dialog],[role=alertdialog]";

interface Progress {
  /** Focus left the last control, or went round a dialog. */
  done: boolean;
  stops: number;
  /** Presses since focus last came to something new. */
  idle: number;
  /** A script moved focus, so the result may depend on how fast keys are pressed. */
  steered: boolean;
}

class Walk {
  readonly modal = openModal(elements());
  /** Each stop, with its paint while focused; null where the browser marks it. */
  readonly stops = new Map<Element, string | null>();
  readonly listening = new AbortController();
  readonly frames = new Map<Element, string | null>();
  readonly markers: HTMLElement[] = [];
  readonly nativeFocus = HTMLElement.prototype.focus;
  readonly earlierTimers = new Set(watched.timers);
  done = false;
  idle = 0;
  steered = false;
  suspects: Element[][] = [];

  constructor() {
    // Key presses inside a frame cannot be seen from here.
    for (const element of document.querySelectorAll("iframe,embed,object")) {
      this.frames.set(element, element.getAttribute("tabindex"));
      element.setAttribute("tabindex", "-1");
    }
    this.placeMarkers();
    window.addEventListener("keydown", (event) => this.beforePress(event), { capture: true, signal: this.listening.signal });
    const { nativeFocus } = this;
    const noteSteering = (): boolean => (this.steered = true);
    HTMLElement.prototype.focus = function (options) {
      noteSteering();
      nativeFocus.call(this, options);
    };
  }

  /**
   * A first and a last stop, so that the walk starts at the top and its end is certain. Under a modal
   * the last leads back to the first: past it, Firefox gives focus to its toolbar and draws none in the page.
   */
  placeMarkers(): void {
    for (const tabIndex of [1, 0]) {
      const marker = Object.assign(document.createElement("span"), { tabIndex });
      marker.style.cssText = "position:fixed;top:0;left:0;outline:0";
      this.markers.push(marker);
    }
    const [first, last] = this.markers;
    const holder = within(this.modal, "dialog:modal") ?? document.documentElement;
    holder.prepend(first);
    holder.append(last);
    if (this.modal) last.onfocus = () => this.nativeFocus.call(first);
    else first.focus();
  }

  beforePress(event: KeyboardEvent): void {
    if (event.key !== "Tab") return;
    this.note();
    this.idle++;
    if (!this.done) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  note(): void {
    const element = focused();
    if (this.done || !element || element === this.markers[0]) return;
    if (element === this.markers[1]) {
      this.done = true;
    } else if (!this.stops.has(element)) {
      // What had focus before the first press did not get it from the keyboard.
      if (this.modal && this.stops.size === 0 && this.idle === 0) return;
      this.stops.set(element, hasBrowserMark(element) ? null : paintAround(element));
      this.idle = 0;
    }
  }

  stopListening(): void {
    this.listening.abort();
    HTMLElement.prototype.focus = this.nativeFocus;
    for (const marker of this.markers) marker.remove();
    for (const [element, tabIndex] of this.frames) {
      if (tabIndex === null) element.removeAttribute("tabindex");
      else element.setAttribute("tabindex", tabIndex);
    }
  }
}

let walk: Walk;
/** What had focus before the first walk. */
let origin: Element | null | undefined;

/** Starts a walk, and guesses how many presses it will take. */
export function beginWalk(): number {
  if (origin === undefined) origin = focused();
  walk = new Walk();
  const tabbable = (element: Element): boolean => (element as HTMLElement).tabIndex >= 0 && isRendered(element);
  return elements(walk.modal ?? document).filter(tabbable).length + 1;
}

export async function walkProgress(): Promise<Progress> {
  await frame();
  const deadline = performance.now() + 120;
  while ([...watched.timers].some((id) => !walk.earlierTimers.has(id)) && performance.now() < deadline) await sleep(5);
  walk.note();
  return { done: walk.done, stops: walk.stops.size, idle: walk.idle, steered: walk.steered };
}

/** Whether focus is going round a dialog that has a way out, which is what a modal should do. */
export function isInProperModal(): boolean {
  const dialog = walk.modal ?? within(focused(), DIALOG);
  if (!dialog) return false;
  return [...walk.stops.keys()].some((stop) => isInside(stop, dialog) && stop.matches("button,a[href],[role=button],[type=submit],[type=button]"));
}

/** After Escape: whether it closed the modal. Otherwise the walk goes on, in case it freed focus. */
export async function escaped(): Promise<boolean> {
  await frame();
  holdStill(elements());
  walk.idle = 1;
  return walk.modal !== null && !isVisible(walk.modal);
}

export function abandonWalk(): void {
  walk.stopListening();
}

export function restoreFocus(): void {
  (origin as HTMLElement | null)?.focus({ preventScroll: true });
  origin = undefined;
}

/** Ends the walk. `suspects` counts the kinds of control whose focus only a picture can judge. */
export async function endWalk(ending: "complete" | "trapped" | "cut-short"): Promise<{ faults: Fault[]; suspects: number }> {
  const last = focused();
  const stops = [...walk.stops.keys()];
  const scope = walk.modal ?? (walk.done ? document.body : within(last, DIALOG));
  (focused() as HTMLElement | null)?.blur();
  const painted = stops.filter((stop) => stop.isConnected && walk.stops.get(stop) !== null);
  if (painted.length > 0) await sleep(0);
  // A stop that is not itself tabbable holds the real one out of sight, or had focus put on it by a script.
  const unmarked = painted.filter((stop) => (stop as HTMLElement).tabIndex >= 0 && !stop.matches(DIALOG) && walk.stops.get(stop) === paintAround(stop));
  // Only now, since a marker inside a dialog can change which styles apply.
  walk.stopListening();
  walk.suspects = [...Map.groupBy(unmarked, lookOf).values()];
  const faults = ending === "complete" && scope ? unreachable(scope, stops).map(unreachableFault) : [];
  if (ending === "trapped") faults.push(trapFault(stops, last?.isConnected ? last : null));
  return { faults, suspects: walk.suspects.length };
}

function trapFault(stops: Element[], last: Element | null): Fault {
  // The last new stop is the same however many presses were made; where focus is now is not.
  return fault(stops.at(-1) ?? last ?? walk.modal ?? document.body, {
    check: "keyboard",
    rule: "trap",
    severity: "blocker",
    message: "Keyboard focus is trapped: neither Tab nor Escape gets past this.",
    fix: "Let Tab move on. If it is a modal, give it role=dialog, a close button and an Escape key.",
  });
}

function unreachableFault(element: Element): Fault {
  return fault(element, {
    check: "keyboard",
    rule: "unreachable",
    severity: "major",
    message: "A pointer can use this control, but the Tab key never reaches it.",
    fix: element.matches(CONTROLS) ? "Put it in the tab order with tabindex=0." : "Make it a <button>, or an <a> with an href.",
  });
}

/** Gives or takes one suspect's focus, and returns the part of the page on screen. */
export async function poseSuspect(index: number, focus: boolean): Promise<Region> {
  const element = walk.suspects[index][0] as HTMLElement;
  if (focus) element.focus({ focusVisible: true });
  else element.blur();
  await frame();
  holdStill(elements());
  const { y } = regionOf(element);
  const top = Math.min(Math.max(scrollY, y - 150), scrollY + Math.max(innerHeight - 400, 0));
  return { x: scrollX, y: top, width: innerWidth, height: Math.min(400, innerHeight) };
}

export function unseenFocusFaults(indexes: number[]): Fault[] {
  scrollTo({ left: 0, top: 0, behavior: "instant" });
  return indexes.flatMap((index) =>
    walk.suspects[index].map((element) =>
      fault(element, {
        check: "keyboard",
        rule: "focus-visible",
        severity: "major",
        message: "Nothing on screen shows that this has keyboard focus.",
        fix: isVisible(element)
          ? "Give it a :focus-visible outline, or drop the rule that removes the browser's."
          : "Show it while it has focus, or take it out of the tab order with hidden or inert.",
      }),
    ),
  );
}
