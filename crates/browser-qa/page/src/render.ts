// Whether the page drew anything, and whether that is the app.
import { elements, isVisible, ownText, squeeze } from "./dom";
import { type Fault } from "./fault";

const DRAWN = "img,svg,canvas,video,iframe,embed,object,input,select,textarea,button";

export function isBlank(): boolean {
  const shows = (element: Element): boolean =>
    (ownText(element) !== "" || element.matches(DRAWN) || getComputedStyle(element).backgroundImage.includes("url(")) &&
    isVisible(element);
  const body = document.body as HTMLElement | null;
  return !body || !(ownText(body) !== "" || elements(body).some(shows));
}

function overlayText(): string | null {
  const vite = document.querySelector("vite-error-overlay");
  if (vite) return vite.shadowRoot?.querySelector(".message")?.textContent ?? "";
  for (const portal of document.querySelectorAll("nextjs-portal")) {
    const dialog = portal.shadowRoot?.querySelector<HTMLElement>("[data-nextjs-dialog]");
    if (dialog && isVisible(dialog)) return dialog.innerText;
    // What remains is the development badge, which is no part of the app.
    portal.remove();
  }
  const webpack = document.querySelector<HTMLIFrameElement>("#webpack-dev-server-client-overlay");
  return webpack && (webpack.contentDocument?.body.innerText ?? "");
}

export function renderFault(): Fault | null {
  const blocker = { check: "render", severity: "blocker" } as const;
  const overlay = overlayText();
  if (overlay !== null) {
    const message = `The development server shows an error: ${squeeze(overlay)}`;
    return { ...blocker, rule: "overlay", message, fix: "Fix the error that the overlay names." };
  }
  if (!isBlank()) return null;
  const fix = "Look at this page's console and network findings for what stopped it from drawing.";
  return { ...blocker, rule: "blank", message: "The page is blank.", fix };
}
