// axe-core, spared the work that cannot end in a violation.
import type Axe from "axe-core";
import { plainlyLegible } from "./contrast";
import { ownText, within } from "./dom";

/** Defined around this bundle: runs axe's own script, which sets `window.axe`. */
declare const loadAxe: () => void;

export const CONTRAST = "color-contrast";

/** The parts of axe's own rule objects that are used here. Its version is pinned. */
interface Rule {
  id: string;
  selector: string;
  excludeHidden: boolean;
  matches: (node: Element, ...rest: unknown[]) => boolean;
}

type Engine = typeof Axe & {
  _audit: { rules: Rule[] };
  commons: { dom: { isVisibleToScreenReaders(node: Element): boolean } };
};

let engine: Engine | undefined;
let isLegible: (element: Element) => boolean;
/** By rule, the elements that its quick test cleared. */
const cleared = new Map<string, Set<Element>>();

const hasAria = (element: Element): boolean => element.getAttributeNames().some((name) => name.startsWith("aria-"));
const isCustom = (element: Element): boolean => element.localName.includes("-");
const showsText = (element: Element): boolean => ownText(element) !== "" || element.matches("input,select,textarea,slot,:has(>slot)") || element.shadowRoot !== null;

/** For the rules that look at every element: a quick test that is true of each one that could fail. */
const SUSPECTS: Record<string, (element: Element) => boolean> = {
  "aria-allowed-attr": hasAria,
  "aria-conditional-attr": hasAria,
  "aria-prohibited-attr": hasAria,
  "aria-valid-attr": hasAria,
  "aria-valid-attr-value": hasAria,
  "autocomplete-valid": (element) => element.hasAttribute("autocomplete"),
  [CONTRAST]: (element) => showsText(element) && !isLegible(element),
  "label-content-name-mismatch": (element) => hasAria(element) || isCustom(element),
  "nested-interactive": (element) => (element.childElementCount > 0 || element.shadowRoot !== null) && !element.matches(":is(div,span,p,li,tr,td):not([role])"),
  region: (element) => !within(element, "main:not([role])"),
  "scrollable-region-focusable": (element) => element.scrollWidth > element.clientWidth || element.scrollHeight > element.clientHeight,
};

function load(): Engine {
  const globals = window as { axe?: typeof Axe };
  const pagesOwn = globals.axe;
  loadAxe();
  const loaded = globals.axe as Engine;
  globals.axe = pagesOwn ?? loaded;
  loaded.configure({ noHtml: true });
  for (const rule of loaded._audit.rules.filter(({ id }) => id in SUSPECTS)) {
    // axe would first work out whether each element is hidden, which is the slow part.
    const { excludeHidden, matches } = rule;
    rule.excludeHidden = false;
    rule.matches = (node, ...rest) => !cleared.get(rule.id)?.has(node) && (!excludeHidden || loaded.commons.dom.isVisibleToScreenReaders(node)) && matches.call(rule, node, ...rest);
  }
  return loaded;
}

/** The rules with nothing to look at. axe's combinators cross shadow roots, so it keeps those that have any. */
function idleRules(rules: Rule[], all: Element[]): Axe.RuleObject {
  const roots = [document, ...all.flatMap((element) => element.shadowRoot ?? [])];
  const isIdle = ({ id, selector }: Rule): boolean =>
    cleared.get(id)?.size === all.length || (!/[^,] |[>+~]/.test(selector) && !roots.some((root) => root.querySelector(selector)));
  return Object.fromEntries(rules.filter(isIdle).map(({ id }) => [id, { enabled: false }]));
}

export async function violations(all: Element[]): Promise<Axe.Result[]> {
  engine ??= load();
  isLegible = plainlyLegible(all);
  // Not from inside a rule, where axe would swallow an error and the page would pass.
  for (const [id, isSuspect] of Object.entries(SUSPECTS)) cleared.set(id, new Set(all.filter((element) => !isSuspect(element))));
  const rules = idleRules(engine._audit.rules, all);
  const options: Axe.RunOptions = { rules, resultTypes: ["violations"], elementRef: true, selectors: false, iframes: false, preload: false };
  return (await engine.run(document, options)).violations;
}
