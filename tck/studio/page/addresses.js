// Giving a camera's or a broker's address. The page is never told a password, so an address is always typed whole.
import { change, inTurn, post, refresh } from "./server.js";
import { askUntilSaved, button, h } from "./ui.js";

const EXAMPLE = "rtsp://user:password@host/stream";

export function cameraForm(added = () => {}) {
  const name = h("input", { type: "text", id: "camera-name", required: true, maxLength: 64, "aria-label": "Camera's name", placeholder: "Its name, such as bench" });
  const where = h("input", { type: "text", id: "camera-address", required: true, autocomplete: "off", "aria-label": "Camera's address", placeholder: EXAMPLE });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (!(await change("add_camera", { name: name.value, address: where.value }))) return;
    added();
    await refresh();
    for (const field of document.querySelectorAll("#camera-name, #camera-address")) field.value = "";
  };
  const text = "RTSP, or a stream or snapshot over HTTP. Type 0 for this machine's own camera.";
  return h("form.card", { onsubmit, "aria-label": "Add a camera" }, h("h2", "Add a camera"), h("p.soft", text), name, where, h(".row", h("button.primary", "Add the camera")));
}

export function askAddress(title, example, route, values = {}) {
  const field = h("input", { type: "text", required: true, autocomplete: "off", "aria-label": "Address", placeholder: example });
  const save = () => inTurn(() => post(route, { ...values, address: field.value }));
  return askUntilSaved(title, [h("p.soft", "Type all of it, with any user and password."), field], save);
}

export const cameraAddress = ({ id, name, source }) => h(
  ".row", h("span.soft.grow.name", source || "No address is saved here."),
  button("quiet", "Change the address", () => askAddress(`The address of “${name}”`, EXAMPLE, "set_address", { camera: id })),
  button("quiet", "Remove", () => change("remove_camera", { camera: id }, `Removed “${name}”, with its lines and zones.`)),
);
