// Asking for a name. An answer is {name}, where a null name is "not one of mine"; or {name: null, nothing: true}.
import { get } from "./server.js";
import { ask, button, h } from "./ui.js";

export const NOT_MINE = "Not one of mine";

// `other` offers "not one of mine", and `nothing` "nothing there". `above` is shown over the field.
export async function askName(title, { value = "", choices = [], note, above, other = false, nothing = false } = {}) {
  const answer = await ask(title, (give) => {
    const field = h("input.grow", { type: "text", value, required: true, maxLength: 60, "aria-label": "Name", placeholder: "Type a name" });
    const onclick = (event) => {
      event.preventDefault();
      if (field.value.trim()) give({ typed: field.value });
    };
    return [
      above,
      note && h("p.soft", note),
      h(".row", field, h("button.primary", { onclick }, "OK"), button("", "Cancel", () => give(null))),
      h(".row", choices.map((name) => button("", name, () => give({ name })))),
      h(".row", other && button("", NOT_MINE, () => give({ name: null })), nothing && button("", "Nothing there", () => give({ name: null, nothing }))),
    ];
  });
  if (answer?.typed) return meant(answer.typed, { other, except: value });
  if (answer?.name) await get("check_class", answer); // another tab may have removed it meanwhile
  return answer;
}

// Offers what a typed name may be a slip for, before it becomes a class of its own.
export async function meant(typed, { other = false, except } = {}) {
  const { name, like, means_unknown: meansUnknown, is_allowed: isAllowed } = await get("check_name", { name: typed });
  const offers = like.filter((each) => each !== except).map((each) => [`Use “${each}”`, each]);
  if (meansUnknown && other) offers.push([NOT_MINE, null]);
  if (!offers.length) return { name };
  return ask(`Is “${name}” a new thing?`, (give) => h(
    ".row",
    offers.map(([label, offered]) => button("primary", label, () => give({ name: offered }))),
    isAllowed && button("", `Yes, call it “${name}”`, () => give({ name })),
    button("quiet", "Cancel", () => give(null)),
  ));
}

export const labelled = (name) => (name === null ? "Marked as not one of yours." : `Labelled “${name}”.`);
