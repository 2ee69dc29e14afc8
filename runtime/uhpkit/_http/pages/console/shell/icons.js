/** The console's icons: strokes on a grid of 24, in the colour of the text around them. */

const PATHS = {
  alert: "M12 4 3 20h18zM12 10v4M12 17v.1",
  attach: "M19 11.5 12 18.5a4.5 4.5 0 0 1-6.4-6.4l7.4-7.4a3 3 0 0 1 4.3 4.3L10 16.3A1.5 1.5 0 0 1 7.9 14.2L14.5 7.5",
  back: "M15 5l-7 7 7 7",
  branch: "M7 3v13M17 9c0 4-3 5-8 8M7 16a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM17 4a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z",
  check: "M5 12.5l4.5 4.5L19 7",
  close: "M6 6l12 12M18 6 6 18",
  conversations: "M6 5h12a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2h-7l-4 4v-4H6a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2z",
  copy: "M9 9h11v11H9zM15 9V4H4v11h5",
  down: "M12 5v14M6 13l6 6 6-6",
  download: "M12 4v11M7 10l5 5 5-5M5 20h14",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  environments: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  folder: "M3 6h6l2 2h10v11H3z",
  harnesses: "M4 8h9M17 8h3M4 16h3M11 16h9M15 6a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM9 14a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  list: "M4 7h16M4 12h16M4 17h10",
  memories: "M7 4h10v16l-5-4-5 4z",
  plus: "M12 5v14M5 12h14",
  reasoning: "M9.5 20h5M9.5 17h5c0-3 3.5-3.5 3.5-7.5a6 6 0 0 0-12 0c0 4 3.5 4.5 3.5 7.5z",
  search: "M11 5a6 6 0 1 0 0 12 6 6 0 0 0 0-12zM15.5 15.5 20 20",
  send: "M12 19V5M6 11l6-6 6 6",
  share: "M12 15V4M8 8l4-4 4 4M5 13v7h14v-7",
  signOut: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  stop: "M7 7h10v10H7z",
  tool: "M5 7l5 5-5 5M13 17h6",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  upload: "M12 15V4M7 9l5-5 5 5M5 20h14",
  usage: "M6 20v-7M12 20V5M18 20V9",
};

const SVG = "http://www.w3.org/2000/svg";

/** @typedef {keyof typeof PATHS} IconName */

/**
 * Make an icon. Screen readers skip it, so its control needs a label.
 * @param {IconName} name
 */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
