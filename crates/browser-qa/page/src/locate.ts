// Finding what a flow's step names, the way a person would: by role, label or text.
import { elementAt, elements, isInside, isOperable, isRendered, isVisible, labelsOf, squeeze } from "./dom";
import { noteInput } from "./shift";

interface Target {
  role?: string;
  name?: string;
  label?: string;
  text?: string;
}

type Located = { problem: string } | { x: number; y: number };

const IMPLICIT_ROLES: Record<string, string | undefined> = {
  article: "article",
  banner: "body>header",
  button: "button,summary,input[type=button],input[type=submit],input[type=reset],input[type=image]",
  cell: "td",
  checkbox: "input[type=checkbox]",
  columnheader: "th",
  combobox: "select,input[list]",
  contentinfo: "body>footer",
  dialog: "dialog",
  form: "form",
  group: "fieldset,details",
  heading: "h1,h2,h3,h4,h5,h6",
  img: "img",
  link: "a[href]",
  list: "ul,ol",
  listitem: "li",
  main: "main",
  navigation: "nav",
  option: "option",
  progressbar: "progress",
  radio: "input[type=radio]",
  region: "section",
  row: "tr",
  searchbox: "input[type=search]",
  slider: "input[type=range]",
  spinbutton: "input[type=number]",
  status: "output",
  table: "table",
  textbox: "textarea,input:not([type]),input[type=text],input[type=email],input[type=tel],input[type=url],input[type=password]",
};
/** Fields whose value is picked, not typed. */
const PICKED = "select,[type=date],[type=time],[type=month],[type=week],[type=datetime-local],[type=color],[type=range]";

function hasRole(element: Element, role: string): boolean {
  const implicit = IMPLICIT_ROLES[role];
  return element.getAttribute("role")?.split(" ").includes(role) ?? (implicit !== undefined && element.matches(implicit));
}

function textOf(element: Element): string {
  return squeeze(element instanceof HTMLElement ? element.innerText : element.textContent);
}

function labelOf(element: Element): string {
  const root = element.getRootNode() as Document | ShadowRoot;
  const referenced = (element.getAttribute("aria-labelledby") ?? "").split(" ").flatMap((id) => root.getElementById(id) ?? []);
  const text = (labels: Element[]): string => labels.map(textOf).join(" ");
  return text(referenced) || squeeze(element.getAttribute("aria-label")) || text(labelsOf(element));
}

function nameOf(element: Element): string {
  const fallback = element.matches("input[type=submit],input[type=button]") ? ["value"] : ["alt", "title", "placeholder"];
  const attribute = fallback.map((name) => element.getAttribute(name)).find(Boolean);
  return labelOf(element) || textOf(element) || squeeze(attribute ?? element.querySelector("img")?.alt);
}

/** Exact matches if there are any, else those that contain the words. */
function find({ role, name, label, text }: Target): Element[] {
  const wanted = squeeze(name ?? label ?? text).toLowerCase();
  const read = role ? nameOf : label ? labelOf : textOf;
  const candidates = elements()
    .filter((element) => (!role || hasRole(element, role)) && isRendered(element))
    .map((element) => ({ element, words: read(element).toLowerCase() }))
    .filter(({ words }) => words.includes(wanted));
  const exact = candidates.filter(({ words }) => wanted !== "" && words === wanted);
  const found = (exact.length > 0 ? exact : candidates).map(({ element }) => element);
  // Text belongs to the innermost element that holds it; in document order a holder is followed by its child.
  return found.filter((element, index) => !text || !isInside(found.at(index + 1) ?? null, element));
}

export function expect(target: Target): Located {
  return find(target).some(isVisible) ? { x: 0, y: 0 } : { problem: "nothing on the page matches" };
}

/** The point to click, once exactly one usable element matches and nothing covers it. */
export function aim(target: Target): Located {
  const found = find(target);
  if (found.length !== 1) return { problem: found.length === 0 ? "nothing on the page matches" : `${found.length} elements match` };
  if (!isOperable(found[0])) return { problem: "it is disabled" };
  const surface = [found[0], ...labelsOf(found[0])].find(isVisible) ?? found[0];
  surface.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  const [box] = surface.getClientRects();
  if (!box) return { problem: "it has no size" };
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  const top = elementAt(x, y);
  if (![found[0], ...labelsOf(found[0])].some((part) => isInside(top, part))) return { problem: "another element covers it" };
  noteInput();
  return { x: x - (visualViewport?.offsetLeft ?? 0), y: y - (visualViewport?.offsetTop ?? 0) };
}

/** Readies a field for typing. Returns false where it set the value itself, since none can be typed. */
export function readyField(target: Target, value: string): boolean {
  const [field] = find(target) as HTMLInputElement[];
  field.focus();
  if (!field.matches(PICKED)) {
    if (field.isContentEditable) getSelection()?.selectAllChildren(field);
    else field.select();
    return true;
  }
  const option = [...field.querySelectorAll("option")].find((candidate) => candidate.label === value);
  // Through the prototype, past the setter with which React hides a script's changes from itself.
  Reflect.set(Object.getPrototypeOf(field) as object, "value", option?.value ?? value, field);
  if (field.value === "" && value !== "" && !option) throw new Error("the field does not take that value");
  for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
  return false;
}
