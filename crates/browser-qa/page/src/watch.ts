// Runs before the page's own scripts, and notes what the checks cannot find out afterwards.

/** A timer set further ahead than this is not part of loading. */
const TIMER_HORIZON = 2000;
/** Timers that set timers beyond this depth are a poll or an animation. */
const TIMER_DEPTH = 3;
const QUICK = 200;

const nativeTimeout = window.setTimeout.bind(window);
const nativeFrame = window.requestAnimationFrame.bind(window);

export const watched = {
  timers: new Set<number>(),
  heldResponses: 0,
  mutations: 0,
  /** Elements changed since this was last emptied. */
  touched: new Set<Element>(),
  /** Elements that an interval rewrites, such as a clock. */
  ticking: new Set<Element>(),
  clickable: new WeakSet<EventTarget>(),
  /** Closed ones too. */
  shadowRoots: new WeakMap<Element, ShadowRoot>(),
  /** Assumed where this script came too late to see. */
  reactsToScroll: document.readyState !== "loading",
  /** Set while ibni's own code runs, whose timers are not the page's. */
  paused: false,
};

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => nativeTimeout(resolve, milliseconds));
}

/** Resolves once the next frame has been drawn. */
export function frame(): Promise<void> {
  return new Promise((resolve) => {
    nativeFrame(() => nativeTimeout(resolve));
    nativeTimeout(resolve, 250);
  });
}

/** Resolves once the whole document has been parsed and drawn. */
export async function painted(): Promise<void> {
  if (document.readyState === "loading") await new Promise((resolve) => document.addEventListener("readystatechange", resolve));
  await frame();
}

function watchTimers(): void {
  let depth = 0;
  /** The quick timers that the running one has set, or is. */
  let successors: Set<number> | undefined;
  const fire = (id: number, ownDepth: number, repeats: boolean, quick: boolean, handler: () => void): void => {
    depth = watched.timers.delete(id) ? ownDepth : TIMER_DEPTH;
    successors = new Set(repeats && quick ? [id] : []);
    try {
      handler();
    } finally {
      const changed = noteMutations(observer.takeRecords());
      // Quick timers that change the page are an animation, and it is not over.
      if (changed.length > 0) for (const next of successors) watched.timers.add(next);
      if (repeats) for (const element of changed) if (element.childElementCount === 0) watched.ticking.add(element);
      successors = undefined;
      // Promise callbacks that the handler woke still count as its children.
      nativeTimeout(() => (depth = 0));
    }
  };
  for (const name of ["setTimeout", "setInterval"] as const) {
    const native = window[name].bind(window);
    const repeats = name === "setInterval";
    window[name] = (handler: TimerHandler, delay = 0, ...rest: unknown[]): number => {
      if (typeof handler !== "function" || watched.paused) return native(handler, delay, ...rest);
      const [ownDepth, quick] = [depth + 1, delay <= QUICK];
      const id = native(() => fire(id, ownDepth, repeats, quick, () => handler.apply(window, rest)), delay);
      if (delay <= (repeats ? TIMER_HORIZON / 2 : TIMER_HORIZON) && ownDepth <= TIMER_DEPTH) watched.timers.add(id);
      if (quick) successors?.add(id);
      return id;
    };
  }
  const nativeClear = window.clearTimeout.bind(window);
  window.clearTimeout = window.clearInterval = (id?: number): void => {
    watched.timers.delete(id ?? 0);
    successors?.delete(id ?? 0);
    nativeClear(id);
  };
}

/**
 * On loopback a response races the first paint, and the winner decides whether the layout shifts.
 * On a real network the paint always wins, so it does here too.
 */
function paintBeforeResponses(): void {
  const nativeFetch = window.fetch;
  window.fetch = (...request) => {
    const drawn = frame();
    return nativeFetch(...request).then(async (response) => {
      watched.heldResponses++;
      await drawn;
      watched.heldResponses--;
      return response;
    });
  };
}

function watchListeners(): void {
  const native = EventTarget.prototype.addEventListener;
  EventTarget.prototype.addEventListener = function (this: EventTarget | undefined, ...listener) {
    const target = this ?? window;
    if (listener[0] === "click") watched.clickable.add(target);
    if (listener[0] === "scroll" && (target === window || target === document)) watched.reactsToScroll = true;
    native.apply(target, listener);
  };
  const observe = IntersectionObserver.prototype.observe;
  IntersectionObserver.prototype.observe = function (target) {
    watched.reactsToScroll = true;
    observe.call(this, target);
  };
}

const observer = new MutationObserver(noteMutations);

function noteMutations(records: MutationRecord[]): Element[] {
  watched.mutations += records.length;
  const changed = records.slice(0, 200).flatMap(({ target }) => (target instanceof Element ? target : (target.parentElement ?? [])));
  if (watched.touched.size < 200) for (const element of changed) watched.touched.add(element);
  return changed;
}

function watchMutations(): void {
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  observer.observe(document, everything);
  const attach = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attach.call(this, options);
    observer.observe(root, everything);
    watched.shadowRoots.set(this, root);
    return root;
  };
}

export function watch(): void {
  watchTimers();
  paintBeforeResponses();
  watchListeners();
  watchMutations();
}
