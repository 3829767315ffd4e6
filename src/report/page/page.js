// The page's behaviour. Text from the executable only ever goes into text nodes, and only the rows
// in view exist as elements, so the size of the program does not matter.
"use strict";

const ROW_HEIGHT = 22, MAP_ROWS = 16, BATCH = 200;
const COLOURS = {
  import: "#8c6d4f", config: "#a3c93a", pdata: "#2f6fd0", helper: "#8e5bd0", symbol: "#6fb1f0",
  vtable: "#e377c2", discovered: "#2ca581", pointer: "#e6c229", gap_fill: "#f08a24",
  data: "#8a939e", padding: "#d5dae0", unknown: "#d6303c",
};

const byId = id => document.getElementById(id);
const hex = number => number.toString(16).toUpperCase().padStart(8, "0");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const data = JSON.parse(byId("data").textContent);
const functions = data.functions.map(
  ([address, size, name, description, authority, evidence, source, callees, stubCallers]) => ({
    address, size, name, description, source, callees, callers: stubCallers ?? [], isStub: !!stubCallers,
    authority: data.authorities[authority], evidence: data.evidence[evidence],
  }));
functions.forEach((caller, i) => caller.callees.forEach(j => functions[j].callers.push(i)));

// The map leaves out the space between executable sections, so each region has an offset in it.
let mappedSize = 0;
const regions = data.regions.map(([address, size, kind, index]) => {
  const owner = functions[index];
  mappedSize += size;
  return {address, size, owner, offset: mappedSize - size,
          kind: owner ? owner.authority : data.region_kinds[kind]};
});

let shown = functions, chosen = null;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function link(address, className, ...children) {
  return Object.assign(element("a", className, ...children), {href: "#" + hex(address)});
}

function swatch(kind) {
  const node = element("span", "swatch");
  node.style.background = COLOURS[kind];
  node.title = kind;
  return node;
}

// The last item whose `key` is at most `value`.
function itemAtOrBelow(items, key, value) {
  let low = 0, high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle][key] <= value) low = middle + 1; else high = middle;
  }
  return items[low - 1];
}

function regionAt(address) {
  const region = itemAtOrBelow(regions, "address", address);
  return region && address < region.address + region.size ? region : null;
}

function functionAt(address) {
  const below = itemAtOrBelow(functions, "address", address);
  return below?.address === address ? below : regionAt(address)?.owner;
}

function appendInBatches(parent, items, render, start = 0) {
  const end = Math.min(start + BATCH, items.length);
  parent.append(...items.slice(start, end).map(render));
  if (end < items.length) {
    const more = element("button", "", `Show more (${items.length - end} left)`);
    more.onclick = () => { more.remove(); appendInBatches(parent, items, render, end); };
    parent.append(more);
  }
}

function drawMap() {
  const canvas = byId("map"), pen = canvas.getContext("2d");
  const width = canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  const rowHeight = (canvas.height = canvas.clientHeight * devicePixelRatio) / MAP_ROWS;
  const pixels = width * MAP_ROWS;
  const paint = (start, end, margin) => {
    for (let row = Math.floor(start / width); row * width < end; row++) {
      pen.fillRect(start - row * width - margin, row * rowHeight - margin,
                   end - start + 2 * margin, 0.88 * rowHeight + 2 * margin);
    }
  };
  // A region gets the pixels whose middle it holds, so that the colours keep their proportions.
  const paintAll = (list, fewestPixels, margin, colour) => list.forEach(({offset, size, kind}) => {
    const start = Math.round(offset / mappedSize * pixels);
    const end = Math.max(start + fewestPixels, Math.round((offset + size) / mappedSize * pixels));
    if (end > start) {
      pen.fillStyle = colour ?? COLOURS[kind];
      paint(start, end, margin);
    }
  });
  paintAll(regions, 0, 0);
  paintAll(regions.filter(region => region.kind === "unknown"), 1, 0);
  const marked = regions.filter(region => chosen && region.owner === chosen);
  paintAll(marked, 1, 4, "#000");
  paintAll(marked, 1, 2, "#fff");
  paintAll(marked, 1, 0);
}

function addressUnder(event) {
  const canvas = byId("map");
  const row = Math.min(Math.floor(event.offsetY / canvas.clientHeight * MAP_ROWS), MAP_ROWS - 1);
  const offset = Math.max(0, (row + event.offsetX / canvas.clientWidth) / MAP_ROWS * mappedSize);
  const region = itemAtOrBelow(regions, "offset", offset);
  return region ? region.address + (Math.min(offset - region.offset, region.size - 1) & ~3) : 0;
}

function describe(address) {
  const region = regionAt(address);
  return `${hex(address)}  ${region?.owner?.name ?? ""} (${region?.kind ?? "not executable"})`;
}

function drawLegend() {
  const bytes = new Map();
  regions.forEach(({kind, size}) => bytes.set(kind, (bytes.get(kind) ?? 0) + size));
  for (const kind of Object.keys(COLOURS).filter(kind => bytes.has(kind))) {
    const share = ` ${(100 * bytes.get(kind) / mappedSize).toFixed(1)}%`;
    byId("legend").append(element("span", "", swatch(kind), kind, element("span", "faint", share)));
  }
}

function drawRows() {
  const list = byId("list"), first = Math.floor(list.scrollTop / ROW_HEIGHT);
  const inView = shown.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 1);
  byId("rows").replaceChildren(...inView.map((item, i) => {
    const row = link(item.address, item === chosen ? "row chosen" : "row", swatch(item.authority),
      element("span", "faint", hex(item.address)),
      element("span", "name", item.name, element("span", "faint", " ", item.description ?? "")),
      element("span", "faint", String(item.size)));
    row.style.top = `${(first + i) * ROW_HEIGHT}px`;
    return row;
  }));
}

function search() {
  const query = byId("search").value.trim().toLowerCase();
  const holder = /^(0x)?[0-9a-f]+$/.test(query) ? functionAt(parseInt(query, 16)) : null;
  shown = !query ? functions : functions.filter(item => {
    item.words ??= `0x${hex(item.address)} ${item.name} ${item.description ?? ""} ${item.authority}`.toLowerCase();
    return item === holder || item.words.includes(query);
  });
  byId("found").textContent = counted(shown.length, "function");
  byId("rows").style.height = `${shown.length * ROW_HEIGHT}px`;
  byId("list").scrollTop = 0;
  drawRows();
}

function neighbourList(noun, indices) {
  const list = element("div", "", element("h3", "", counted(indices.length, noun)));
  appendInBatches(list, indices, i => link(functions[i].address, "neighbour", functions[i].name));
  return list;
}

function functionDetails(item) {
  const source = item.source ? [" ", link(item.source, "", hex(item.source))] : [];
  return [
    element("h2", "", item.name),
    element("p", "", item.description ?? ""),
    element("p", "", swatch(item.authority),
            `${item.authority}, ${item.isStub ? "jump stub, " : ""}${counted(item.size, "byte")} at ${hex(item.address)}`),
    element("p", "", "Evidence: ", item.evidence, ...source),
    element("div", "columns", neighbourList("caller", item.callers),
            neighbourList("callee", item.callees)),
  ];
}

function otherDetails(address) {
  const region = regionAt(address);
  const text = region ? `${counted(region.size, "byte")} of ${region.kind} from ${hex(region.address)}.`
                      : "Outside the executable sections.";
  return [element("h2", "", hex(address)), element("p", "", text)];
}

function reveal(item) {
  const list = byId("list"), top = shown.indexOf(item) * ROW_HEIGHT;
  if (top >= 0 && (top < list.scrollTop || top > list.scrollTop + list.clientHeight - ROW_HEIGHT)) {
    list.scrollTop = top - list.clientHeight / 2;
  }
}

function choose() {
  const address = parseInt(location.hash.slice(1), 16) || data.entry_point || functions[0]?.address || 0;
  chosen = functionAt(address);
  byId("details").replaceChildren(...(chosen ? functionDetails(chosen) : otherDetails(address)));
  byId("details").scrollTop = 0;
  reveal(chosen);
  drawRows();
  drawMap();
}

function drawProblems() {
  const panel = byId("problems");
  const problems = ["error", "warning"].flatMap(severity => data[severity].map(item => ({...item, severity})));
  panel.append(element("h2", "", problems.length ? counted(problems.length, "open problem") : "No open problems"));
  appendInBatches(panel, problems, ({severity, address, file, line, message, hint}) => element("div", "",
    element("p", "", element("span", severity, severity), " ",
      address ? link(address, "", hex(address)) : line ? `${file}:${line}` : "", " ", message),
    element("pre", "", hint ?? "")));
}

document.title = byId("title").textContent = data.name;
byId("totals").textContent = [counted(mappedSize, "executable byte"), counted(functions.length, "function"),
                              counted(data.jump_tables, "jump table")].join(" \u00b7 ");
byId("pointed").textContent = "Addresses run left to right, then down. Click a place to inspect it.";
byId("map").onmousemove = event => { byId("pointed").textContent = describe(addressUnder(event)); };
byId("map").onclick = event => { location.hash = hex(addressUnder(event)); };
byId("list").onscroll = drawRows;
byId("search").oninput = search;
onhashchange = choose;
onresize = () => { drawMap(); drawRows(); };
drawLegend();
drawProblems();
search();
choose();
