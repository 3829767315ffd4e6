// Text from the executable only ever goes into text nodes.

// By what a function was found, or what other bytes are: a colour, and plain words.
const KINDS = {
  pdata: ["#2f6fd0", "in the unwind table"], symbol: ["#6fb1f0", "named by the file"],
  discovered: ["#2ca581", "reached by code"], vtable: ["#e377c2", "in a vtable"],
  pointer: ["#e6c229", "pointed to"], gap_fill: ["#f08a24", "found between functions"],
  config: ["#a3c93a", "configured"], helper: ["#8e5bd0", "register saving"], import: ["#8c6d4f", "import"],
  data: ["#8a939e", "data"], padding: ["#d5dae0", "padding"], unknown: ["#d6303c", "unknown"],
};
const BATCH = 400;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function button(className, text, onclick) {
  return Object.assign(element("button", className, text), {onclick});
}

function link(address, className, ...children) {
  return Object.assign(element("a", className, ...children), {href: "#" + hex(address)});
}

function swatch(kind) {
  const node = element("span", "swatch");
  [node.style.background, node.title] = KINDS[kind];
  return node;
}

// The items around index `around`, with buttons for the rest.
function batches(className, count, render, around = 0) {
  const part = (start, end) => Array.from({length: end - start}, (_, i) => render(start + i));
  const more = (start, end, isBefore) => start === end ? [] : [
    button("", `Show more (${end - start} left)`, ({target}) => {
      const cut = isBefore ? Math.max(start, end - BATCH) : Math.min(end, start + BATCH);
      target.replaceWith(...isBefore ? [...more(start, cut, true), ...part(cut, end)]
                                     : [...part(start, cut), ...more(cut, end, false)]);
    })];
  const first = Math.max(0, around - BATCH / 2), end = Math.min(count, first + BATCH);
  return element("div", className, ...more(0, first, true), ...part(first, end), ...more(end, count, false));
}
