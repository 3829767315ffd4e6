// The program, as page.c wrote it, and the questions that the rest of the page asks of it.

const byId = id => document.getElementById(id);
const hex = number => number.toString(16).toUpperCase().padStart(8, "0");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function once(compute) {
  let value;
  return () => value ??= compute();
}

const data = JSON.parse(byId("data").textContent);
const functions = data.functions.map(
  ([address, size, name, description, authority, evidence, source, callees, rare]) => ({
    address, size, name, description, source, callees, callers: rare?.stub_callers ?? [],
    isStub: !!rare?.stub_callers, isLabel: !!rare?.is_label, ranges: rare?.ranges,
    authority: data.authorities[authority], evidence: data.evidence[evidence],
  }));
functions.forEach((caller, i) => caller.callees.forEach(j => functions[j].callers.push(i)));
const wholeFunctions = functions.filter(item => !item.isLabel);

// The map and the code leave out the space between executable sections, so each region has an offset.
let mappedSize = 0;
const regions = data.regions.map(([address, size, kind, index]) => {
  const owner = functions[index];
  mappedSize += size;
  return {address, size, owner, offset: mappedSize - size,
          kind: owner ? owner.authority : data.region_kinds[kind]};
});
const unknownRegions = regions.filter(region => region.kind === "unknown");
const tables = data.tables.map(([address, size, phrase, source]) => ({address, size, phrase, source}))
  .sort((left, right) => left.address - right.address);
const strings = data.strings.map(([address, size, text]) => ({address, size, text, useCount: 0}));
const problems = ["error", "warning"].flatMap(severity => data[severity].map(item => ({...item, severity})));
const cases = new Map(data.cases);

// Many uses share one note, which says what is used and how.
const notes = data.notes.map(([target, verb, text]) => ({target, verb: data.verbs[verb], text, count: 0}));
const useSources = new Uint32Array(data.use_steps.length);
data.use_steps.forEach((step, i) => {
  useSources[i] = (useSources[i - 1] ?? 0) + step;
  notes[data.use_notes[i]].count++;
});

// How many items have a key that is at most `value`.
function countUpTo(items, value, key) {
  let low = 0, high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((key ? items[middle][key] : items[middle]) <= value) low = middle + 1; else high = middle;
  }
  return low;
}

function itemAround(items, address) {
  const item = items[countUpTo(items, address, "address") - 1];
  return item && address < item.address + item.size ? item : null;
}

for (const note of notes) {
  const string = itemAround(strings, note.target);
  if (string) string.useCount += note.count;
}

const regionAt = address => itemAround(regions, address);
const isInImage = address => address >= data.base && address < data.base + data.size;
const titleOf = item => item.name.startsWith("sub_") && item.description || item.name;

function functionStarting(address) {
  const item = functions[countUpTo(functions, address, "address") - 1];
  return item?.address === address ? item : null;
}

// A jump table counts as part of its function.
function functionAt(address) {
  const source = itemAround(tables, address)?.source ?? 0;
  return functionStarting(address) ?? regionAt(address)?.owner ?? regionAt(source)?.owner;
}

function noteAt(address) {
  const i = countUpTo(useSources, address) - 1;
  return useSources[i] === address ? notes[data.use_notes[i]] : null;
}

function usesWhere(isWanted) {
  const wanted = notes.map(isWanted), found = [];
  data.use_notes.forEach((note, i) => wanted[note] && found.push({address: useSources[i], note: notes[note]}));
  return found;
}

function parseAddress(text) {
  const digits = /^(?:0x|sub_|loc_)?([0-9a-f]{1,8})$/i.exec(text)?.[1];
  return digits && isInImage(parseInt(digits, 16)) ? parseInt(digits, 16) : null;
}

// An address, or a function's name or symbol. Null if it is neither.
function parsePlace(text) {
  const named = text && functions.find(item => item.name === text || item.description === text);
  return named ? named.address : parseAddress(text);
}

// The code is in base64 and is decoded only as it is looked at.
const code = once(() => byId("code").textContent);

function wordsAt(offset, count) {
  const bytes = atob(code().slice(Math.floor(offset / 3) * 4, Math.ceil((offset + 4 * count) / 3) * 4));
  const words = new Uint32Array(count);
  for (let i = 0, at = offset % 3; i < count; i++, at += 4) {
    words[i] = bytes.charCodeAt(at) << 24 | bytes.charCodeAt(at + 1) << 16 |
               bytes.charCodeAt(at + 2) << 8 | bytes.charCodeAt(at + 3);
  }
  return words;
}

function wordAt(address) {
  const region = regionAt(address);
  return region ? wordsAt(region.offset + address - region.address, 1)[0] : 0;
}

// Sorted lines of a word and its instruction. A direct branch is there without its displacement.
const dictionary = once(() => byId("dictionary").textContent);
const displacementMask = word => word >>> 26 === 18 ? 0x3FFFFFC : word >>> 26 === 16 ? 0xFFFC : 0;
const dictionaryKey = word => (word & ~displacementMask(word)) >>> 0;

function lookUp(word) {
  const text = dictionary(), key = hex(dictionaryKey(word));
  for (let low = 0, high = text.length; low < high;) {
    const start = text.lastIndexOf("\n", (low + high >> 1) - 1) + 1, end = text.indexOf("\n", start);
    const found = text.slice(start, start + 8);
    if (found === key) return text.slice(start + 8, end);
    if (found < key) low = end + 1; else high = start;
  }
  return null;
}

function branchTarget(word, address) {
  const mask = displacementMask(word), shift = Math.clz32(mask);
  return mask ? (word & 2 ? 0 : address) + ((word & mask) << shift >> shift) >>> 0 : null;
}

function instructionText(address) {
  const word = wordAt(address), text = lookUp(word), target = branchTarget(word, address);
  return text === null ? `.long 0x${hex(word)}` : target === null ? text : `${text}0x${hex(target)}`;
}

const noteText = note => `0x${hex(note.target)} ${note.text}`.trim();

// A number matches only as a whole, and an instruction's operand in any base.
function textMatcher(query) {
  const number = /^(-?\d+|0x[0-9a-f]+)$/.test(query) ? Number(query) : null;
  const real = /^-?\d*\.\d*f?$/.test(query) ? parseFloat(query) : number;
  // As in search.c, a float of four or more digits need only agree in those.
  const isRounded = query.includes(".") && query.replace(/^[-0.]*|[.f]/g, "").length >= 4;
  const tolerance = isRounded ? 0.99 * 10 ** -/\.(\d*)/.exec(query)[1].length : 0;
  const isNear = value => Math.fround(value) === Math.fround(real) || Math.abs(value - real) < tolerance;
  const tight = query.replaceAll(", ", ","), signed = String(number | 0);
  return {
    instruction: line => real === null ? line.includes(tight, 8) : number !== null &&
      (line.endsWith("," + signed) || line.endsWith("," + number)) && !line.includes(",r1,"),
    note: note => real === null ? note.text.toLowerCase().includes(query) :
      note.target === number >>> 0 || /^(float|double|vector|word) /.test(note.text) &&
        note.text.split(/,? /).some(value => isNear(Number(value)) &&
                                             (!value.startsWith("0x") || Number(value) === real)),
  };
}

const allWords = once(() => {
  const words = [];
  for (const region of regions.filter(region => region.owner && region.kind !== "import")) {
    const last = words.at(-1);
    if (last?.end === region.address) last.end += region.size;
    else words.push({address: region.address, end: region.address + region.size, offset: region.offset});
  }
  return words.map(({address, end, offset}) => ({address, words: wordsAt(offset, (end - address) >> 2)}));
});

// The instructions whose text, reference or callee matches, up to `most` of them.
function findInstructions(query, most) {
  const matches = textMatcher(query), address = parseAddress(query);
  const found = usesWhere(note => note.target === address || matches.note(note))
    .map(use => use.address).filter(source => regionAt(source)?.owner).slice(0, most);
  const keys = new Set(dictionary().split("\n").filter(matches.instruction)
    .map(line => parseInt(line.slice(0, 8), 16) | 0));
  const callees = new Set(functions.filter(item => item.address === address ||
    !/^-?[\d.]/.test(query) && titleOf(item).toLowerCase().includes(query)).map(item => item.address));
  for (const {address: start, words} of keys.size || callees.size ? allWords() : []) {
    for (let i = 0; i < words.length && found.length < most; i++) {
      const word = words[i] | 0, mask = displacementMask(word);
      if (keys.size && keys.has(word & ~mask) || mask && callees.has(branchTarget(word, start + 4 * i))) {
        found.push(start + 4 * i);
      }
    }
  }
  return [...new Set(found)].sort((left, right) => left - right)
    .map(source => ({address: source, owner: regionAt(source).owner}));
}
