// Getting files in, by the chooser or by a drop. The page only carries them: the server reads them.
import { Unreachable, inTurn, post, send } from "./server.js";
import { ask, button, complain, h, notice, some } from "./ui.js";

const FAULTS_NAMED = 8;
const NAMES_SHOWN = 4;
const isWanted = ({ path }) => !/(^|\/)(\.|__MACOSX\/)/.test(path);

// Each entry has a `file`, and its `path` among what was dropped. Gives the name of the batch.
export async function carry(entries, tell = () => {}) {
  const batch = crypto.randomUUID();
  for (const [at, { file, path }] of entries.entries()) {
    tell(at + 1);
    await send("upload", { batch, path }, file).catch((error) => {
      if (error instanceof Unreachable || entries.length === 1) throw error;
      complain(error);
    });
  }
  return batch;
}

// `place` has a shelf, and perhaps the name of a class. If the studio has stopped, the files are not forgotten.
export function add(entries, place) {
  if (!entries.length) return notice("That holds no files.", "warning");
  return inTurn(async () => {
    try {
      const batch = await carry(entries, (count) => notice(`Adding ${count} of ${entries.length}…`));
      const drop = { batch, ...place, is_class: Boolean(place.name) };
      let taken = await post("take_drop", drop);
      if (taken.levels) {
        const level = await askLevel(taken.levels);
        if (!level) return post("forget", { batch }).then(() => false);
        const earlier = taken.faults;
        taken = await post("take_drop", { ...drop, names_from: level });
        taken.faults.unshift(...earlier);
      }
      report(taken);
      return true;
    } catch (error) {
      if (error instanceof Unreachable) offerAgain(entries, place);
      else complain(error);
      return false;
    }
  });
}

const askLevel = (levels) => ask("Which folders name your things?", (give) => [
  h("p.soft", "These are folders within folders."),
  Object.entries(levels).map(([level, names]) => button("", names.slice(0, NAMES_SHOWN).join(", ") + (names[NAMES_SHOWN] ? ", …" : ""), () => give(level))),
  button("quiet", "Cancel", () => give(null)),
]);

function report({ added, tests, repeated, faults, warnings }) {
  const more = faults.length > FAULTS_NAMED ? [`And ${faults.length - FAULTS_NAMED} more.`] : [];
  if (faults.length) notice([...faults.slice(0, FAULTS_NAMED), ...more].join("\n"), "fault");
  if (warnings.length) notice(warnings.slice(0, FAULTS_NAMED).join("\n"), "warning");
  const asTests = tests && tests < added ? `, ${tests} of them as test photos` : "";
  notice(`Added ${some(added, "file")}${asTests}.${repeated ? ` ${some(repeated, "was", "were")} here already.` : ""}`);
}

function offerAgain(entries, place) {
  const again = button("quiet", "Try again", () => {
    line.remove();
    add(entries, place);
  });
  const [{ file, path }] = entries;
  const save = entries.length === 1 && h("a.button.quiet", { href: URL.createObjectURL(file), download: path }, "Save it");
  const what = entries.length === 1 ? `${path} was` : `${entries.length} files were`;
  const line = notice(`${what} not added, since the studio is not answering. Start it again, and keep this page open.`, "fault", again, save);
}

export function chooser(label, take, { folders = false } = {}) {
  const onchange = () => {
    const entries = [...input.files].map((file) => ({ file, path: file.webkitRelativePath || file.name }));
    input.value = ""; // or choosing the same file again would change nothing
    take(entries.filter(isWanted));
  };
  const input = h("input", { type: "file", multiple: true, hidden: true, webkitdirectory: folders, onchange });
  return [button("", label, () => input.click()), input];
}

async function filesIn(entry, above) {
  const path = above + entry.name;
  if (entry.isFile) return [{ file: await new Promise((resolve, reject) => entry.file(resolve, reject)), path }];
  const reader = entry.createReader();
  const found = [];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const child of some) found.push(...(await filesIn(child, `${path}/`)));
  }
  return found;
}

export function dropping(element, take) {
  element.ondragover = (event) => {
    event.preventDefault();
    event.stopPropagation();
    element.classList.add("over");
  };
  element.ondragleave = () => element.classList.remove("over");
  element.ondrop = (event) => {
    event.preventDefault();
    event.stopPropagation();
    element.classList.remove("over");
    const lists = [...event.dataTransfer.items].filter((item) => item.kind === "file").map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry ? filesIn(entry, "") : [{ file: item.getAsFile(), path: item.getAsFile().name }];
    });
    Promise.all(lists).then((found) => take(found.flat().filter(isWanted)), complain);
  };
  return element;
}

export const onto = (place) => (entries) => add(entries, place);
