// Draws the timeline. The program's text reaches the page only by fillText and textContent.
"use strict";
const ROW = 20, AXIS = 22, NARROWEST = 1000;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const canvas = byId("timeline");
const pen = canvas.getContext("2d");

let end = NARROWEST;
const rows = data.rows.map(({name, marks}) => {
  const decoded = [];
  for (let i = 0, start = 0; i < marks.length; i += 4) {
    start += marks[i];
    decoded.push({start, length: marks[i + 1], label: data.labels[marks[i + 2]], calls: marks[i + 3]});
    end = Math.max(end, start + marks[i + 1]);
  }
  return {name, marks: decoded};
});

let from = 0, span = end;
const gutter = () => Math.min(220, canvas.clientWidth * 0.4);
const scale = () => (canvas.clientWidth - gutter()) / span;
const xOf = (time) => gutter() + (time - from) * scale();
const timeAt = (x) => from + (x - gutter()) / scale();

function timeText(ns, step = ns / 100) {
  const [size, unit] = ns >= 1e9 ? [1e9, "s"] : ns >= 1e6 ? [1e6, "ms"] : [1e3, "us"];
  const digits = step > 0 ? Math.max(0, Math.ceil(-Math.log10(step / size) - 1e-9)) : 0;
  return `${(ns / size).toFixed(digits)} ${unit}`;
}

function drawAxis(colour, height) {
  const wanted = 110 / scale();
  const power = 10 ** Math.floor(Math.log10(wanted));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= wanted);
  for (let time = Math.ceil(from / step) * step; time < from + span; time += step) {
    pen.fillStyle = colour("rule");
    pen.fillRect(xOf(time), 0, 1, height);
    pen.fillStyle = colour("faint");
    pen.fillText(timeText(time, step), xOf(time) + 4, 14);
  }
}

function drawRow(row, y, colours) {
  const left = gutter(), factor = scale();
  let covered = 0;
  for (const mark of row.marks) {
    if (mark.start + mark.length < from || mark.start > from + span) continue;
    const x = left + Math.max(0, (mark.start - from) * factor);
    const right = Math.max(x + 1, left + (mark.start + mark.length - from) * factor);
    // Where calls share a pixel, a wait is the one to show.
    if (right < covered + 0.5 && (mark.label.style !== "wait" || right < covered + 0.1)) continue;
    pen.fillStyle = colours[mark.label.style];
    pen.fillRect(x, y + 3, Math.min(right - x, 1e5), ROW - 6);
    covered = right;
  }
}

function draw() {
  const height = AXIS + ROW * rows.length, ratio = window.devicePixelRatio || 1;
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * ratio;
  canvas.height = height * ratio;
  pen.scale(ratio, ratio);
  pen.font = "12px system-ui, sans-serif";
  const styles = getComputedStyle(canvas);
  const colour = (name) => styles.getPropertyValue(`--${name}`);
  const colours = Object.fromEntries(data.labels.map(({style}) => [style, colour(style)]));
  drawAxis(colour, height);
  rows.forEach((row, index) => {
    drawRow(row, AXIS + ROW * index, colours);
    pen.fillStyle = colour("ink");
    pen.fillText(row.name, 6, AXIS + ROW * index + 14, gutter() - 12);
  });
}

function show(start, length) {
  span = Math.min(end, Math.max(NARROWEST, length));
  from = Math.min(end - span, Math.max(0, start));
  draw();
}

function markAt(event) {
  const row = rows[Math.floor((event.offsetY - AXIS) / ROW)];
  if (!row || event.offsetX < gutter()) return undefined;
  const time = timeAt(event.offsetX);
  let nearest, least = 3 / scale();
  for (const mark of row.marks) {
    const distance = Math.max(mark.start - time, time - mark.start - mark.length);
    if (distance < least) [nearest, least] = [mark, distance];
  }
  return nearest;
}

let dragged = 0;
canvas.addEventListener("pointerdown", () => { dragged = 0; });
canvas.addEventListener("pointermove", (event) => {
  if (event.buttons) {
    dragged += Math.abs(event.movementX);
    show(from - event.movementX / scale(), span);
  }
  const mark = markAt(event);
  byId("pointed").textContent = !mark ? "" : mark.label.text +
      (mark.length ? `: ${timeText(mark.length)}` : "") +
      (mark.calls > 1 ? ` (${mark.calls} calls drawn as one)` : "");
});
canvas.addEventListener("click", (event) => {
  const mark = dragged < 4 && markAt(event);
  if (mark && mark.label.site) location.hash = `site${mark.label.site}`;
});
canvas.addEventListener("wheel", (event) => {
  if (event.offsetX < gutter()) return;
  event.preventDefault();
  const time = timeAt(event.offsetX);
  const length = Math.max(NARROWEST, span * (event.deltaY > 0 ? 1.5 : 1 / 1.5));
  show(time - (time - from) * length / span, length);
}, {passive: false});
byId("whole").addEventListener("click", () => show(0, end));
window.addEventListener("resize", draw);

if (data.merged) byId("hint").prepend("Neighbouring calls are merged; --format trace has each. ");
if (data.cut) byId("hint").prepend("Some rows are left out; --format trace has them all. ");
draw();
