// The map as it is shown, with its names, title and legend, as a PNG.

const PICTURE_SCALE = 2;
const MOST_PICTURED_CLASSES = 25;

/** Lines of at most `width` pixels, where the spaces allow. */
function wrapped(pen, text, width) {
  const lines = [];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && pen.measureText(longer).width <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

/** The text of each line, and its colours. Clusters have their names on the map. */
function legendLines(column) {
  if (!column || column.groups) return [];
  const { names, palette } = column.colors;
  const lines = names
    ? Array.from(classCounts(column), (count, code) => [
        `${shortened(names[code], 26)} (${count.toLocaleString("en")})`,
        [palette[code]],
      ])
    : [[scaleEnds(column).join(" to "), palette]];
  return [[shortened(column.name, 30), []], ...lines.slice(0, MOST_PICTURED_CLASSES)];
}

async function picture(node, title, groups, colorColumn) {
  const [{ clientWidth: width, clientHeight: height }, legend] = [node, legendLines(colorColumn)];
  const image = new Image();
  image.src = await Plotly.toImage(node, { width, height, scale: PICTURE_SCALE });
  await image.decode();
  const [top, right] = [title ? 34 : 0, legend.length ? 250 : 0];
  const size = { width: PICTURE_SCALE * (width + right), height: PICTURE_SCALE * (height + top) };
  const pen = element("canvas", "", size).getContext("2d");
  const { backgroundColor: paper, color: ink, fontFamily } = getComputedStyle(document.body);
  pen.scale(PICTURE_SCALE, PICTURE_SCALE);
  pen.fillStyle = paper;
  pen.fillRect(0, 0, width + right, height + top);
  pen.drawImage(image, 0, top, width, height);
  Object.assign(pen, { fillStyle: ink, font: `600 16px ${fontFamily}`, textBaseline: "top" });
  pen.fillText(title, 12, 10);

  pen.font = `13px ${fontFamily}`;
  for (const [line, [text, colors]] of legend.entries()) {
    const [y, step] = [top + 12 + 19 * line, colors.length > 1 ? 2 : 11];
    for (const [at, color] of colors.entries()) {
      pen.fillStyle = color;
      pen.fillRect(width + 8 + at * step, y + 1, step, 11);
    }
    pen.fillStyle = ink;
    pen.fillText(text, width + 8 + (colors.length && colors.length * step + 6), y);
  }

  Object.assign(pen, { textAlign: "center", strokeStyle: paper, lineWidth: 3, lineJoin: "round" });
  for (const { button, box } of groups) {
    const fontSize = Number.parseFloat(button.style.fontSize);
    pen.font = `600 ${fontSize}px ${fontFamily}`;
    pen.globalAlpha = getComputedStyle(button).opacity;
    for (const [at, line] of wrapped(pen, button.textContent, box[2]).entries()) {
      const place = [box[0] + box[2] / 2, top + box[1] + 2 + 1.08 * fontSize * at];
      pen.strokeText(line, ...place);
      pen.fillText(line, ...place);
    }
  }
  return new Promise((resolve) => pen.canvas.toBlob(resolve));
}
