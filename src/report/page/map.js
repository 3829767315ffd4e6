// The map of the executable sections, its legend, and the totals above it.

const MAP_ROWS = 8, UNKNOWN_WIDTH = 3;

function drawMap(chosen) {
  const canvas = byId("map"), pen = canvas.getContext("2d");
  const width = canvas.width = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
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
      pen.fillStyle = colour ?? KINDS[kind][0];
      paint(start, end, margin);
    }
  });
  paintAll(regions, 0, 0);
  paintAll(unknownRegions, UNKNOWN_WIDTH * devicePixelRatio, 0);
  const marked = regions.filter(region => chosen && (region === chosen || region.owner === chosen));
  paintAll(marked, 1, 4, "#000");
  paintAll(marked, 1, 2, "#fff");
  paintAll(marked, 1, 0);
}

// An unknown region is drawn wider than it is, and can be clicked there.
function addressUnder(event) {
  const canvas = byId("map"), bytesPerPixel = mappedSize / MAP_ROWS / canvas.clientWidth;
  const row = Math.min(Math.floor(event.offsetY / canvas.clientHeight * MAP_ROWS), MAP_ROWS - 1);
  const offset = Math.max(0, (row * canvas.clientWidth + event.offsetX) * bytesPerPixel);
  const unknown = unknownRegions[countUpTo(unknownRegions, offset + 2 * bytesPerPixel, "offset") - 1];
  if (unknown && offset - unknown.offset <= (UNKNOWN_WIDTH + 1) * bytesPerPixel) return unknown.address;
  const region = regions[countUpTo(regions, offset, "offset") - 1];
  return region ? region.address + (Math.min(offset - region.offset, region.size - 1) & ~3) : 0;
}

const sizeOf = list => list.reduce((sum, region) => sum + region.size, 0);

// A part never rounds to nothing or to the whole.
function share(size) {
  const percent = 100 * size / Math.max(mappedSize, 1);
  return size && percent < 0.1 ? "under 0.1%" : `${Math.floor(percent * 10) / 10}%`;
}

function setUpMap() {
  for (const [kind, [, words]] of Object.entries(KINDS)) {
    const size = sizeOf(regions.filter(region => region.kind === kind));
    if (size) byId("legend").append(element("span", "", swatch(kind), words, element("span", "faint", " ", share(size))));
  }
  byId("totals").textContent =
    `${share(sizeOf(regions.filter(region => region.owner)))} of the ${counted(mappedSize, "executable byte")} ` +
    `are code, in ${counted(wholeFunctions.length, "function")}. ` + (unknownRegions.length
      ? `Unknown, and so not recompiled: ${counted(sizeOf(unknownRegions), "byte")} in ${counted(unknownRegions.length, "place")}.`
      : "Nothing is unknown.");
  byId("pointed").textContent = "Addresses run left to right, then down. Colours say how a function was found.";
  byId("map").onclick = event => { location.hash = hex(addressUnder(event)); };
  byId("map").onmousemove = event => {
    const address = addressUnder(event), region = regionAt(address);
    byId("pointed").textContent =
      region ? `${hex(address)}  ${region.owner ? titleOf(region.owner) : ""} (${KINDS[region.kind][1]})` : "";
  };
}
