// Waiting until the page has done what it was going to do, and no longer.
import { isRendered } from "./dom";
import { isBlank } from "./render";
import { frame, sleep, watched } from "./watch";

const SCROLL_STEPS = 20;
/** How long after the first look an empty page may still be about to draw something. */
const BLANK_GRACE = 1500;

let scrolled = false;
let firstLook: number | undefined;

/** Resolves with what the page is still busy with after `limit` milliseconds, or null once it is quiet. */
export async function settle(limit: number): Promise<string | null> {
  const start = performance.now();
  firstLook ??= start;
  watched.touched.clear();
  for (;;) {
    const before = watched.mutations;
    const wasBusy = busyWith();
    await (wasBusy ? sleep(15) : frame());
    const busy = wasBusy ?? busyWith() ?? (watched.mutations === before ? null : "its content keeps changing");
    const overdue = performance.now() - start > limit;
    if (!scrolled && watched.reactsToScroll && (!busy || overdue) && document.readyState === "complete") await scrollThrough();
    else if (!busy || overdue) return busy;
  }
}

function busyWith(): string | null {
  if (document.readyState === "loading") return "its document is still loading";
  loadLazyImages();
  if (watched.timers.size > 0 || watched.heldResponses > 0) return "its timers keep running";
  if (document.readyState !== "complete") return "it is still loading";
  if (document.fonts.status === "loading") return "a font is still loading";
  if ([...document.images].some((image) => !image.complete && isRendered(image))) return "an image is still loading";
  const refresh = document.querySelector<HTMLMetaElement>("meta[http-equiv=refresh i]");
  if (refresh && parseFloat(refresh.content) <= 3) return "it is about to refresh";
  if (performance.now() - (firstLook ?? 0) < BLANK_GRACE && isBlank()) return "it is still empty";
  return null;
}

/** The attribute is put back at once, or a framework that hydrates the page would report the difference. */
function loadLazyImages(): void {
  for (const image of document.querySelectorAll<HTMLImageElement>("img[loading=lazy]")) {
    if (image.complete) continue;
    image.loading = "eager";
    image.loading = "lazy";
  }
}

/** Shows each screenful once, for pages that load or reveal things on scroll. */
async function scrollThrough(): Promise<void> {
  scrolled = true;
  const start = scrollY;
  const end = Math.min(document.documentElement.scrollHeight, innerHeight * SCROLL_STEPS);
  for (let top = innerHeight; top < end; top += innerHeight) {
    scrollTo({ top, behavior: "instant" });
    await frame();
  }
  scrollTo({ top: start, behavior: "instant" });
}
