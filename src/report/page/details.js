// The panel that shows one function, string or other place.

function shortList(heading, items, render) {
  return element("div", "", element("h3", "", heading), batches("short", items.length, i => render(items[i])));
}

function neighbourList(noun, indices) {
  return shortList(counted(indices.length, noun), indices,
                   i => link(functions[i].address, "neighbour", titleOf(functions[i])));
}

function useList(heading, uses) {
  return !uses.length ? "" : shortList(heading, uses, ({address, note}) => {
    const owner = regionAt(address)?.owner;
    return link(address, "neighbour", `${hex(address)} ${owner ? titleOf(owner) : "data"}`,
                element("span", "faint", ` ${note.verb}`));
  });
}

// What an instruction uses or calls.
function referenceAt(address) {
  const note = noteAt(address);
  let callee = functionStarting(branchTarget(wordAt(address), address));
  if (!callee) return note && {target: note.target, text: noteText(note)};
  const through = callee.isStub ? ", through a jump stub" : "";
  callee = callee.isStub ? functions[callee.callees[0]] : callee;
  return {target: callee.address, text: titleOf(callee) + through};
}

function instructionLine(address, className) {
  const text = instructionText(address), target = branchTarget(wordAt(address), address);
  const reference = referenceAt(address), comment = element("span", "");
  if (reference) {
    comment.append(isInImage(reference.target) ? link(reference.target, "", reference.text) : reference.text);
  }
  if (cases.has(address)) {
    const targets = cases.get(address);
    comment.append(batches("short", targets.length, i => link(targets[i], "neighbour", `case ${i}: ${hex(targets[i])}`)));
  }
  const parts = target === null || !text.endsWith(hex(target)) ? [text]
                                                               : [text.slice(0, -10), link(target, "", text.slice(-10))];
  return element("div", `line ${className}`, element("span", "", hex(address)), element("span", "", ...parts), comment);
}

// `ranges` has a start and an end for each.
function listing(ranges, chosenAddress) {
  const addresses = [], targets = new Set();
  for (let i = 0; i < ranges.length; i += 2) {
    for (let address = ranges[i]; address + 4 <= ranges[i + 1]; address += 4) {
      addresses.push(address);
      targets.add(branchTarget(wordAt(address), address));
      cases.get(address)?.forEach(target => targets.add(target));
    }
  }
  const chosenIndex = chosenAddress === null ? -1 : addresses.indexOf(chosenAddress - chosenAddress % 4);
  return batches("", addresses.length, i => instructionLine(
    addresses[i], `${i === chosenIndex ? "chosen" : ""} ${targets.has(addresses[i]) ? "target" : ""}`), chosenIndex);
}

function tableNote(address) {
  const table = itemAround(tables, address), source = table?.source ? [" ", link(table.source, "", hex(table.source))] : [];
  return table ? element("p", "chosen", `${hex(address)} is data: ${table.phrase}`, ...source) : "";
}

function functionDetails(item, address) {
  const source = item.source ? [" ", link(item.source, "", hex(item.source))] : [];
  const what = item.isStub ? "A jump stub" : item.isLabel ? "A label that can be called," : "A function";
  return [
    element("h2", "", titleOf(item)),
    tableNote(address),
    element("p", "", swatch(item.authority), `${what} of ${counted(item.size, "byte")} at ${hex(item.address)}. ` +
            `Hooks call it ${item.name}.`),
    element("p", "", "Found by: ", item.evidence, ...source),
    element("div", "columns", neighbourList("caller", item.callers), neighbourList("callee", item.callees)),
    useList("Its address is used by", usesWhere(note => note.target === item.address)),
    element("h3", "", item.authority === "import" ? "The runtime supplies its code" : "Instructions"),
    item.authority === "import" ? "" : listing(item.ranges ?? [item.address, item.address + item.size],
                                               address === item.address ? null : address),
  ];
}

function regionDetails(region, address) {
  const advice = "Nothing leads here, so this is not recompiled. If it is code, add its address to [functions].";
  return [
    element("p", "", swatch(region.kind), `${counted(region.size, "byte")} from ${hex(region.address)}: ${region.kind}.`),
    region.kind === "unknown" ? element("p", "", advice) : tableNote(address),
    region.kind === "unknown" ? listing([region.address, region.address + region.size], address) : "",
  ];
}

function dataDetails(address) {
  const string = itemAround(strings, address), region = regionAt(address), held = noteAt(address);
  const {address: start, size} = string ?? {address, size: 1};
  const uses = usesWhere(note => note.target >= start && note.target < start + size);
  const content = string?.text ?? uses.find(use => use.note.text)?.note.text;
  const before = uses.length || string || region ? 0 : notes.reduce(
    (nearest, {target}) => target < address && target > nearest && isInImage(target) ? target : nearest, 0);
  const section = data.sections.find(([first, length]) => address >= first && address < first + length);
  return [
    element("h2", "", `${string ? "String at" : "Address"} ${hex(start)}`),
    element("p", "faint", section ? `In ${section[2]}` : "In no section"),
    content ? element("pre", "", content) : "",
    held ? element("p", "", "It holds ", link(held.target, "", noteText(held))) : "",
    useList(counted(uses.length, "use"), uses) || element("p", "", "Nothing names this address."),
    before ? element("p", "", "It may be part of what starts at ", link(before, "", hex(before))) : "",
    ...region && !string ? regionDetails(region, address) : [],
  ];
}

function problemDetails({severity, file, line, message, hint}) {
  return element("div", "", element("h2", severity, severity), element("p", "", line ? `${file}:${line}: ` : "", message),
                 element("pre", "faint", hint ?? ""));
}

// Shows what the address bar names, and returns that item of a list.
function showPlace(text) {
  const address = text ? parsePlace(text) : data.entry_point || (functions[0]?.address ?? data.base);
  const problem = problems[/^problem-(\d+)$/.exec(text)?.[1]], item = address === null ? null : functionAt(address);
  const panel = byId("details");
  panel.replaceChildren(
    ...problem ? [problemDetails(problem), problem.address ? link(problem.address, "", `Go to ${hex(problem.address)}`) : ""]
    : address === null ? [element("h2", "error", "Not found"),
                          element("p", "", `"${text}" is neither an address in this program nor a function's name.`)]
    : item ? functionDetails(item, address) : dataDetails(address));
  const line = panel.querySelector(".line.chosen");
  const depth = line ? line.offsetTop - panel.offsetTop : 0;
  panel.scrollTop = depth > panel.clientHeight - 50 ? depth - panel.clientHeight / 2 : 0;
  return problem ?? item ?? itemAround(strings, address) ?? regionAt(address);
}
