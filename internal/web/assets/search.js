// The search box suggests as one types, as an ARIA combobox. Without this script it is a plain form.

/**
 * @param {HTMLInputElement} input
 * @param {HTMLElement} list
 * @param {HTMLElement} status
 */
function suggestIn(input, list, status) {
  let asking = new AbortController();
  const options = () => [...list.querySelectorAll("a")];
  const chosen = () => options().find(option => option.ariaSelected === "true");

  /** @param {HTMLElement} [option] */
  function choose(option) {
    options().forEach(other => other.ariaSelected = String(other === option));
    input.setAttribute("aria-activedescendant", option?.id ?? "");
    option?.scrollIntoView({block: "nearest"});
  }

  /** @param {boolean} isOpen */
  function show(isOpen) {
    list.hidden = !isOpen;
    input.ariaExpanded = String(isOpen);
    choose();
  }

  function close() {
    asking.abort();
    show(false);
  }

  async function suggest() {
    asking.abort();
    const {signal} = asking = new AbortController();
    choose();
    try {
      const response = await fetch("/search/suggestions?" + new URLSearchParams({q: input.value}), {signal, headers: {"Noctua-Part": "1"}});
      const found = new DOMParser().parseFromString(await response.text(), "text/html").querySelectorAll("[role=option]");
      list.replaceChildren(...found);
      status.textContent = found.length ? `${found.length} ${found.length === 1 ? "suggestion" : "suggestions"}` : input.value && "No suggestions";
      show(found.length > 0);
    } catch {
      // A later key took over, or the server is away. Enter still searches.
    }
  }

  Object.assign(input, {role: "combobox", ariaAutoComplete: "list"});
  input.setAttribute("aria-controls", list.id);
  show(false);
  input.addEventListener("input", suggest);
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", event => event.preventDefault()); // so that the list outlasts the click
  input.form?.addEventListener("submit", event => {
    if (chosen()) {
      event.preventDefault();
      chosen()?.click();
    }
  });
  input.addEventListener("keydown", event => {
    const all = options(), current = chosen(), step = {ArrowDown: 1, ArrowUp: -1}[event.key];
    if (event.isComposing) {
      return;
    } else if (step && list.hidden) {
      suggest();
    } else if (step) { // the box itself is one more stop
      choose(all[((current ? all.indexOf(current) : all.length) + step + all.length + 1) % (all.length + 1)]);
    } else if (event.key === "Escape" && !list.hidden) {
      close();
    } else {
      return;
    }
    event.preventDefault();
  });
  document.addEventListener("keydown", event => {
    const isTyping = event.target instanceof Element && event.target.closest("input, textarea, select");
    if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      input.focus();
      input.select();
    }
  });
}

{
  const [input, list, status] = ["site-search", "suggestions", "suggested"].map(id => document.getElementById(id));
  if (input instanceof HTMLInputElement && list && status) {
    suggestIn(input, list, status);
  }
}
