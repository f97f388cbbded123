// Motion that goes on although the browser asks for less of it, and holding a page still for its picture.
import { elements, isVisible, regionOf, type Region } from "./dom";
import { fault, type Fault } from "./fault";
import { sleep, watched } from "./watch";

/** Fading and changing colour are not motion. */
const MOVING = /^(transform|translate|rotate|scale|top|left|right|bottom|inset|margin|width|height|offset[A-Z]|backgroundPosition|strokeDashoffset)/;
/** An animation that ends sooner than this does not "go on". */
const BRIEF = 3000;

function animations(all: Element[]): Animation[] {
  const roots = [document, ...all.flatMap((element) => element.shadowRoot ?? [])];
  return roots.flatMap((root) => root.getAnimations()).filter((animation) => animation.timeline instanceof DocumentTimeline);
}

function movedBy(animation: Animation): Element[] {
  const { effect, playState } = animation;
  if (playState !== "running" || !(effect instanceof KeyframeEffect) || !effect.target) return [];
  const { duration, activeDuration } = effect.getComputedTiming();
  // The usual reset shortens every animation to an instant, and may leave it repeating.
  if (Number(duration) < 20 || Number(activeDuration) < BRIEF) return [];
  const frames = effect.getKeyframes();
  const varies = (property: string): boolean => frames.some((keyframe) => keyframe[property] !== frames[0][property]);
  return frames.flatMap(Object.keys).some((property) => MOVING.test(property) && varies(property)) ? [effect.target] : [];
}

function movesByItself(element: Element): boolean {
  if (element instanceof HTMLVideoElement) return !element.paused && !element.controls;
  return element.matches("marquee,svg:has(animateTransform[repeatCount=indefinite],animateMotion[repeatCount=indefinite])");
}

/** Watches a page that never went quiet: what keeps changing, and which of that moves. */
async function sampleScripted(): Promise<{ changing: Element[]; moving: Element[] }> {
  watched.touched.clear();
  await sleep(200);
  const changing = [...watched.touched].filter((element) => element.isConnected);
  const places = changing.map(() => new Set<string>());
  for (let sample = 0; sample < 4; sample++) {
    changing.forEach((element, index) => places[index].add(placeOf(element)));
    await sleep(70);
  }
  return { changing, moving: changing.filter((_, index) => places[index].size > 2) };
}

function placeOf(element: Element): string {
  const { x, y } = regionOf(element);
  return `${x},${y},${getComputedStyle(element).transform}`;
}

/** Holds the page still. Returns the motion faults, and the regions that no two pictures will agree on. */
export async function motion(settled: boolean): Promise<{ faults: Fault[]; restless: Region[] }> {
  const { changing, moving } = settled ? { changing: [], moving: [] } : await sampleScripted();
  const all = elements();
  const automatic = all.filter(movesByItself);
  const movers = [...new Set([...animations(all).flatMap(movedBy), ...moving, ...automatic])].filter(showsSomewhere);
  // Measured in motion, a region would depend on the instant.
  holdStill(all);
  const faults = movers.map((element) => ({
    ...fault(element, {
      check: "motion",
      rule: "reduced-motion",
      severity: "major",
      message: "It keeps moving although the browser asks for reduced motion.",
      fix: "Stop it under @media (prefers-reduced-motion: reduce), or check that query with matchMedia.",
    }),
    region: stageOf(element),
  }));
  const restless = [...changing.map(moving.length > 0 ? stageOf : regionOf), ...[...automatic, ...watched.ticking].map(regionOf)];
  return { faults, restless };
}

/** At any one instant, it may have slid out of sight or been scaled to nothing. */
function showsSomewhere(element: Element): boolean {
  const { width, height } = element instanceof HTMLElement ? { width: element.offsetWidth, height: element.offsetHeight } : element.getBoundingClientRect();
  return element.checkVisibility({ visibilityProperty: true }) && width + height > 2 && isVisible(stageElement(element));
}

function stageElement(element: Element): Element {
  const parent = element.parentElement;
  return parent && parent.getBoundingClientRect().height > 1 ? parent : element;
}

/** The full width of the page around it, since it will not stay where it is. */
function stageOf(element: Element): Region {
  const { y, height } = regionOf(element);
  const margin = Math.max(height / 2, 24);
  return { x: 0, y: y - margin, width: innerWidth, height: height + margin * 2 };
}

let held: Animation[] = [];

/** Takes every animation to its end, or off the page if it has none. */
export function holdStill(all: Element[]): void {
  for (const animation of animations(all)) {
    if (animation.playState !== "running") continue;
    if (animation.playbackRate !== 0 && Number.isFinite(animation.effect?.getComputedTiming().endTime)) {
      animation.finish();
    } else {
      // A paused one stays on the compositor, which may still draw it at an earlier instant.
      animation.cancel();
      held.push(animation);
    }
  }
}

/** Shows the held animations at one instant, for a frame of their film. */
export function seek(milliseconds: number): void {
  for (const animation of held) animation.currentTime = milliseconds;
}

export function resume(): void {
  for (const animation of held) if (animation.playState !== "running") animation.play();
  held = [];
}
