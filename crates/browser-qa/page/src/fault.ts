// How a check describes what it found, and the element it found it on.
import { CONTROLS, ownText, regionOf, squeeze, type Region } from "./dom";

export interface Complaint {
  check: "render" | "overflow" | "touch-target" | "keyboard" | "motion" | "layout-shift" | "accessibility";
  rule: string;
  severity: "blocker" | "major" | "minor" | "nit";
  message: string;
  fix: string;
  /** How bad it is, in the check's own unit; more is worse. */
  amount?: number;
}

export interface Fault extends Complaint {
  selector?: string;
  /** Stays the same when the element's neighbours change. */
  identity?: string;
  /** Shared by elements that one fix would mend. */
  cause?: string;
  region?: Region;
}

const GENERATED_ID = /[:«]|^_r_|^radix-|^headlessui-|[0-9a-f]{8}|\d{4}|^(mui|ember|react-aria|v)-?\d/i;
const GENERATED_CLASS = /^(css|sc|svelte|jsx|astro)-|(__|_|-)(?=[a-z]*\d)[a-z0-9]{5,}(_\d+)?$/i;
const NAMING_ATTRIBUTES = ["data-testid", "name", "type", "role", "aria-label", "href", "src"];

export function fault(element: Element, complaint: Complaint): Fault {
  return {
    ...complaint,
    selector: selectorOf(element),
    identity: identityOf(element),
    cause: lookOf(element),
    region: regionOf(element),
  };
}

function stableId(element: Element): string {
  const id = element.getAttribute("id") ?? "";
  return GENERATED_ID.test(id) ? "" : id;
}

function stableClasses(element: Element): string[] {
  return [...element.classList].filter((name) => !GENERATED_CLASS.test(name));
}

export function lookOf(element: Element): string {
  return [element.localName, stableId(element).replace(/\d+/g, "0"), ...stableClasses(element)].join(".");
}

function identityOf(element: Element): string {
  const id = stableId(element);
  if (id || element.matches("html,body")) return `${element.localName}#${id}`;
  const attributes = NAMING_ATTRIBUTES.map((name) => element.getAttribute(name)?.replace(/\?.*/, "").slice(0, 200) ?? "");
  const text = element.matches(CONTROLS) ? squeeze(element.textContent) : ownText(element);
  const name = text.slice(0, 80) || stableClasses(element).join(".");
  return [element.localName, ...attributes, name].join("|").replace(/\d+/g, "0");
}

function selectorOf(element: Element): string {
  const root = element.getRootNode() as Document | ShadowRoot;
  const steps: string[] = [];
  for (let step: Element | null = element; step; step = step.parentElement) {
    steps.unshift(stepTo(step));
    if (root.querySelectorAll(steps.join(" > ")).length <= 1) break;
  }
  const host = root instanceof ShadowRoot ? `${selectorOf(root.host)} >>> ` : "";
  return host + steps.join(" > ");
}

function stepTo(element: Element): string {
  const id = stableId(element);
  if (id) return `#${CSS.escape(id)}`;
  const step = [element.localName, ...stableClasses(element).slice(0, 2)].map((part) => CSS.escape(part)).join(".");
  const siblings = [...(element.parentNode?.children ?? [])];
  const ambiguous = siblings.some((sibling) => sibling !== element && sibling.matches(step));
  return ambiguous ? `${step}:nth-child(${siblings.indexOf(element) + 1})` : step;
}
