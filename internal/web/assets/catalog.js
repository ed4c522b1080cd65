// The catalog's pages: the count of unread notices, editors that take the focus, and graphs that open on their subject.

async function countUnread() {
  const count = document.getElementById("unread");
  try {
    /** @type {{unread?: number}} */
    const inbox = count ? await (await fetch("/api/v1/inbox?limit=1")).json() : {};
    if (count && inbox.unread) {
      count.textContent = String(inbox.unread);
      count.hidden = false;
      count.parentElement?.setAttribute("aria-label", `Inbox, ${inbox.unread} unread`);
    }
  } catch {
    // The link still leads to the inbox.
  }
}

const smallestGraph = 0.72;

/**
 * Shrinks each graph to fit, as far as it stays legible, and scrolls to its subject.
 * @param {ParentNode} root
 */
function fitGraphs(root) {
  for (const graph of root.querySelectorAll(".lineage .graph")) {
    if (graph instanceof SVGSVGElement && graph.parentElement) {
      const frame = graph.parentElement;
      graph.style.maxWidth = `max(100%, ${graph.viewBox.baseVal.width * smallestGraph}px)`;
      const node = graph.querySelector(".node.active")?.getBoundingClientRect(), box = frame.getBoundingClientRect();
      frame.scrollBy(node ? node.x + node.width / 2 - box.x - box.width / 2 : 0, 0);
    }
  }
}

document.addEventListener("toggle", ({target}) => {
  if (target instanceof HTMLDetailsElement && target.open && target.matches(".editor, .asking")) {
    target.querySelector("textarea")?.focus();
  }
}, true);

{
  // Parts that load above the lineage push it down, until the visitor takes over.
  let isHeld = location.hash === "#lineage";
  for (const name of ["wheel", "keydown", "pointerdown"]) {
    document.addEventListener(name, () => isHeld = false, {once: true, passive: true});
  }
  document.addEventListener("filled", ({target}) => {
    if (target instanceof HTMLElement) {
      fitGraphs(target);
    }
    if (isHeld) {
      document.getElementById("lineage")?.scrollIntoView();
    }
  });
  fitGraphs(document);
  countUnread();
}
