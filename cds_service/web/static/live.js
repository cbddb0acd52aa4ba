// Submits the form on every change and displays the response. It has no clinical logic.
"use strict";

const form = document.getElementById("live-form");
const UNREACHABLE_MESSAGE = "The service cannot be reached.";
const STALE_MESSAGE = "Results are out of date. Your answers are still here, and can be printed.";
// These attributes hold the user's input, so a response must not overwrite them.
const USER_STATE_ATTRIBUTES = new Set(["open", "checked", "selected"]);
const DEBOUNCE_MS = 400;
let latestRequestId = 0;
let debounceTimer;
let isNavigating = false;

document.documentElement.classList.add("js-enabled");

// Updates `currentNode` in place, which preserves focus, scroll position and open <details>.
function patchNode(currentNode, newNode) {
  if (currentNode.isEqualNode(newNode) || currentNode.dataset?.fetch) return;
  if (currentNode.nodeType !== Node.ELEMENT_NODE) {
    currentNode.nodeValue = newNode.nodeValue;
    return;
  }
  const names = new Set([...currentNode.getAttributeNames(), ...newNode.getAttributeNames()]);
  for (const name of names) {
    const value = newNode.getAttribute(name);
    if (USER_STATE_ATTRIBUTES.has(name) || currentNode.getAttribute(name) === value) continue;
    if (value === null) currentNode.removeAttribute(name);
    else currentNode.setAttribute(name, value);
  }
  const getNodeKey = (node) => node.id || node.nodeName;
  const unmatchedNodes = [...currentNode.childNodes];
  const patchedNodes = [...newNode.childNodes].map((child) => {
    const index = unmatchedNodes.findIndex((node) => getNodeKey(node) === getNodeKey(child));
    if (index < 0) return document.importNode(child, true);
    const [match] = unmatchedNodes.splice(index, 1);
    patchNode(match, child);
    return match;
  });
  unmatchedNodes.forEach((node) => node.remove());
  // Move only new nodes and text nodes, because moving an element removes its focus.
  patchedNodes.forEach((node, index) => {
    const getNodeAtIndex = () => currentNode.childNodes[index];
    while (
      node.parentNode === currentNode &&
      getNodeAtIndex() !== node &&
      getNodeAtIndex().nodeType === Node.TEXT_NODE
    ) {
      getNodeAtIndex().remove();
    }
    if (getNodeAtIndex() !== node) currentNode.insertBefore(node, getNodeAtIndex() ?? null);
  });
}

async function parseHtml(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function showError(message) {
  document.body.classList.add("stale");
  if (form.dataset.unsaved) form.dataset.unsaved = "true";
  document.getElementById("problem").textContent = `${message} ${STALE_MESSAGE}`;
}

async function downloadFile(response) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = response.headers.get("Content-Disposition").split("filename=")[1];
  link.click();
}

async function submitForm(button) {
  clearTimeout(debounceTimer);
  const requestId = ++latestRequestId;
  const body = new URLSearchParams(new FormData(form, button));
  try {
    const url = button?.getAttribute("formaction") ?? form.action;
    const response = await fetch(url, { method: "POST", body, redirect: "manual" });
    if (response.type === "opaqueredirect" && button?.id === "save") {
      isNavigating = true;
      return location.replace(form.action);
    }
    if (response.headers.has("Content-Disposition")) return await downloadFile(response);
    const page = await parseHtml(response);
    if (requestId !== latestRequestId) return;
    const newForm = page.getElementById("live-form");
    if (!newForm) {
      return showError(page.getElementById("message")?.textContent ?? UNREACHABLE_MESSAGE);
    }
    document.body.classList.remove("stale");
    patchNode(form, newForm);
  } catch {
    if (requestId === latestRequestId) showError(UNREACHABLE_MESSAGE);
  }
}

function handleChange(event) {
  if (event.target.form !== form || event.target.name === "another") return;
  if (document.body.classList.contains("busy")) return;
  // Enable Save now, since the user may click it before the response arrives.
  document.getElementById("save")?.removeAttribute("disabled");
  clearTimeout(debounceTimer);
  if (event.type === "input") {
    if (event.target.type === "text") debounceTimer = setTimeout(submitForm, DEBOUNCE_MS);
  } else submitForm();
}

form.addEventListener("input", handleChange);
form.addEventListener("change", handleChange);

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (document.body.classList.contains("busy")) return;
  const isSaving = event.submitter?.id === "save";
  // An answer changed during the save would be lost when the page reloads.
  const main = form.querySelector("main");
  document.body.classList.toggle("busy", isSaving);
  main.inert = isSaving;
  await submitForm(event.submitter);
  if (isNavigating) return;
  document.body.classList.remove("busy");
  main.inert = false;
});

form.addEventListener("click", async ({ target }) => {
  const { clear, print, copy } = target.dataset;
  if (clear !== undefined) {
    const options = target.parentElement.querySelectorAll("input");
    options.forEach((option) => (option.checked = false));
    options[0].focus();
    submitForm();
  } else if (print !== undefined) {
    window.print();
  } else if (copy) {
    const note = document.getElementById(copy);
    // If the EHR's iframe denies clipboard access, select the note for manual copying.
    await navigator.clipboard.writeText(note.textContent).then(
      () => (target.textContent = "Copied"),
      () => {
        getSelection().selectAllChildren(note);
        note.scrollIntoView();
      },
    );
  } else if (target.hash) {
    const anchor = document.getElementById(decodeURIComponent(target.hash.slice(1)));
    let details = anchor?.closest("details");
    while (details) {
      details.open = true;
      details = details.parentElement.closest("details");
    }
  }
});

form.addEventListener(
  "toggle",
  async ({ target }) => {
    if (!target.open || !target.dataset.fetch) return;
    const page = await parseHtml(await fetch(target.dataset.fetch));
    target.lastElementChild.replaceWith(page.querySelector("#fetched, #message"));
  },
  true,
);

addEventListener("beforeunload", (event) => {
  if (form.dataset.unsaved === "true" && !isNavigating) event.preventDefault();
});
