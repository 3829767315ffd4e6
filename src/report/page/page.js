// The search and its lists. Only the rows in view exist as elements, so the size of the program does
// not matter. Each entry of the browser's history keeps its own view.

const ROW_HEIGHT = 22, MOST_INSTRUCTIONS = 20000, TYPING_PAUSE = 150;

const addressColumn = {title: "Address", width: "72px", value: item => item.address,
                       show: item => element("span", "faint", item.address ? hex(item.address) : "")};
const textColumn = (title, value, show, width = "minmax(0, 1fr)") => ({title, width, value, show});
const numberColumn = (title, value) => ({title, width: "68px", value, isNumber: true});

function finder(items, wordsOf, holderOf) {
  return query => {
    const address = parseAddress(query), holder = address !== null && holderOf(address);
    return !query ? items : items.filter(item => item === holder || (item.words ??= wordsOf(item).toLowerCase()).includes(query));
  };
}

const LISTS = {
  Functions: {
    find: finder(wholeFunctions, item => `0x${hex(item.address)} ${item.name} ${item.description ?? ""} ` +
                 `${item.authority} ${KINDS[item.authority][1]}`, functionAt),
    columns: [addressColumn, textColumn("Name", titleOf, item => element("span", "", swatch(item.authority), titleOf(item))),
              numberColumn("Bytes", item => item.size), numberColumn("Callers", item => item.callers.length),
              numberColumn("Callees", item => item.callees.length)],
  },
  Strings: {
    find: finder(strings, item => item.text, address => itemAround(strings, address)),
    columns: [addressColumn, textColumn("Text", item => item.text, item => element("span", "", item.text.slice(0, 200))),
              numberColumn("Uses", item => item.useCount)],
  },
  Instructions: {
    find: query => query ? findInstructions(query, MOST_INSTRUCTIONS) : [],
    columns: [addressColumn, textColumn("Function", item => titleOf(item.owner), null, "104px"),
              textColumn("Instruction", item => item.text ??= instructionText(item.address), null, "minmax(0, 2fr)"),
              textColumn("Refers to", item => item.reference ??= referenceAt(item.address)?.text.replace(/^0x\w+ /, "") ?? "",
                         null, "minmax(0, 3fr)")],
  },
  Unknown: {
    find: finder(unknownRegions, item => `0x${hex(item.address)}`, regionAt),
    columns: [addressColumn, textColumn("First word", item => instructionText(item.address)),
              numberColumn("Bytes", item => item.size)],
  },
  Problems: {
    find: finder(problems, item => `${item.message} ${item.file} 0x${hex(item.address ?? 0)}`, () => null),
    place: item => `problem-${problems.indexOf(item)}`,
    columns: [addressColumn, textColumn("Kind", item => item.severity, item => element("span", item.severity, item.severity), "60px"),
              textColumn("Message", item => item.message)],
  },
};

let view = {query: "", list: "Functions", column: 0, descends: false};
let found, foundFor, shown, chosen, cursor = -1, typing;

const placeOf = item => LISTS[view.list].place?.(item) ?? hex(item.address);

function drawRows() {
  const list = byId("list"), first = Math.floor(list.scrollTop / ROW_HEIGHT);
  const inView = shown.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 1);
  byId("rows").replaceChildren(...inView.map((item, i) => {
    const row = element("a", first + i === cursor ? "row chosen" : "row", ...LISTS[view.list].columns.map(
      ({value, show, isNumber}) => show?.(item) ?? element("span", isNumber ? "number" : "", value(item).toLocaleString("en"))));
    row.style.top = `${(first + i) * ROW_HEIGHT}px`;
    return Object.assign(row, {href: "#" + placeOf(item), tabIndex: -1});
  }));
  if (!shown.length) {
    byId("rows").append(element("p", "faint", view.query ? "Nothing here matches." : view.list === "Instructions"
      ? "Search for an instruction, or for the text, number or function that it refers to." : "There are none."));
  }
}

// The buttons are kept, so that one with the focus keeps it.
function drawControls() {
  const {columns} = LISTS[view.list], headings = byId("headings");
  Object.keys(LISTS).forEach((name, i) => {
    const tab = byId("tabs").children[i], count = found[name].length, isSearched = name === "Instructions";
    tab.textContent = isSearched && !foundFor ? name
      : `${name} ${count.toLocaleString("en")}${isSearched && count >= MOST_INSTRUCTIONS ? "+" : ""}`;
    tab.setAttribute("aria-pressed", name === view.list);
  });
  if (headings.dataset.list !== view.list) {
    headings.dataset.list = view.list;
    byId("finder").style.setProperty("--columns", columns.map(column => column.width).join(" "));
    headings.replaceChildren(...columns.map(({isNumber}, column) => button(isNumber ? "number" : "", "", () =>
      change({column, descends: column === view.column ? !view.descends : !!isNumber}))));
  }
  columns.forEach(({title}, i) => {
    headings.children[i].textContent = title + (i !== view.column ? "" : view.descends ? " \u25be" : " \u25b4");
  });
}

function find(text) {
  const query = text.trim().toLowerCase();
  if (query !== foundFor) {
    foundFor = query;
    found = Object.fromEntries(Object.entries(LISTS).map(([name, list]) => [name, list.find(query)]));
  }
}

function change(changes) {
  view = {...view, ...changes};
  find(view.query);
  const {value} = LISTS[view.list].columns[view.column], order = view.descends ? -1 : 1;
  shown = found[view.list].map(item => [value(item) ?? 0, item])
    .sort(([left], [right]) => left < right ? -order : left > right ? order : 0).map(([, item]) => item);
  cursor = shown.indexOf(chosen);
  history.replaceState(view, "");
  drawControls();
  byId("rows").style.height = `${shown.length * ROW_HEIGHT}px`;
  byId("list").scrollTop = 0;
  drawRows();
}

const showList = (list, more) => change({...list === view.list ? {} : {list, column: 0, descends: false}, ...more});

// Goes to another list if only that has matches.
function search() {
  clearTimeout(typing);
  const query = byId("search").value;
  if (query !== view.query) {
    find(query);
    showList([view.list, ...Object.keys(LISTS)].find(name => found[name].length) ?? view.list, {query});
  }
}

function revealCursor() {
  const list = byId("list"), top = cursor * ROW_HEIGHT;
  if (top >= 0 && (top < list.scrollTop || top > list.scrollTop + list.clientHeight - ROW_HEIGHT)) {
    list.scrollTop = top - list.clientHeight / 2;
  }
  drawRows();
}

function placeInAddressBar() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return location.hash.slice(1);
  }
}

function choose() {
  search();
  const place = placeInAddressBar(), saved = history.state ?? view;
  chosen = showPlace(place);
  if (!shown || JSON.stringify(saved) !== JSON.stringify(view)) {
    byId("search").value = saved.query;
    change(saved);
  }
  history.replaceState(view, "");
  const address = parseAddress(place);
  cursor = shown.findIndex(item => view.list === "Instructions" ? item.address === address : item === chosen);
  revealCursor();
  drawMap(chosen);
}

function moveInList(event) {
  const page = Math.floor(byId("list").clientHeight / ROW_HEIGHT);
  const step = {ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity}[event.key];
  if (step && shown.length) {
    event.preventDefault();
    cursor = Math.max(0, Math.min(cursor + step, shown.length - 1));
    revealCursor();
    location.replace("#" + placeOf(shown[cursor]));
  }
}

// Enter opens the very place that was typed, or else the first match.
function leaveSearch(event) {
  if (event.key === "Enter") {
    search();
    const address = parsePlace(view.query.trim());
    if (address !== null || shown.length) location.hash = address === null ? placeOf(shown[0]) : hex(address);
  } else if (event.key === "ArrowDown") {
    search();
    byId("list").focus();
    moveInList(event);
  }
}

document.title = byId("title").textContent = data.name;
byId("tabs").append(...Object.keys(LISTS).map(name => button("", name, () => showList(name))));
byId("tabs").lastChild.className = problems[0]?.severity ?? "";
byId("list").onscroll = drawRows;
byId("list").onkeydown = moveInList;
// Rows come and go, so the list keeps the focus for them.
byId("rows").onmousedown = event => { event.preventDefault(); byId("list").focus(); };
byId("search").value = "";
byId("search").oninput = () => { clearTimeout(typing); typing = setTimeout(search, TYPING_PAUSE); };
byId("search").onkeydown = leaveSearch;
onhashchange = choose;
onresize = () => { drawMap(chosen); drawRows(); };
setUpMap();
choose();
