// Generated from src/ by `npm run build`.
"use strict";(()=>{var i="ibni-pairing";function a(e,t){return fetch(e,{method:t?"POST":"GET",body:t,headers:{"x-ibni-pairing":localStorage.getItem(i)??""}})}async function d(){let e=/^#pair=(\w+)$/.exec(location.hash)?.[1];if(e===void 0)return;
history.replaceState(null,"",location.pathname+location.search);let t=await a(`${document.body.dataset.root}pair`,new URLSearchParams({code:e}));t.ok&&localStorage.setItem(i,await t.text())}async function s(e,t){
let n=await a(t);n.status===205?location.reload():n.ok&&(e.innerHTML=await n.text())}async function m(e,t){for(;;)await new Promise(n=>setTimeout(n,700)),!document.hidden&&getSelection()?.isCollapsed!==
!1&&await s(e,t)}async function u(e,t){let n=new URLSearchParams;new FormData(e,t).forEach((l,c)=>n.append(c,String(l)));let o=await a(e.action,n);o.ok?location.reload():e.querySelector("[role=alert]")?.
replaceChildren(await o.text())}async function r(){await d();for(let e of document.querySelectorAll("[data-fill]"))s(e,e.dataset.fill??"")}document.addEventListener("submit",e=>{e.target instanceof HTMLFormElement&&
e.target.classList.contains("act")&&(e.preventDefault(),u(e.target,e.submitter))});document.addEventListener("input",({target:e})=>{e instanceof HTMLInputElement&&e.type==="range"&&e.parentElement?.style.
setProperty("--split",`${e.value}%`)});for(let e of document.querySelectorAll("[data-live]"))m(e,e.dataset.live??"");addEventListener("hashchange",()=>{r()});r();})();
