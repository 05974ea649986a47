// A frame around the page, which carries its selection to Python and back.

function render({ model, el }) {
  const frame = document.createElement("iframe");
  frame.title = "Map";
  frame.sandbox = "allow-scripts allow-downloads";
  frame.style = "width: 100%; height: 680px; border: 0";
  frame.srcdoc = model.get("_html");
  let isOwnChange = false;
  const send = () => {
    if (!isOwnChange) frame.contentWindow?.postMessage({ selection: model.get("selection") }, "*");
  };
  const receive = ({ source, data }) => {
    if (source !== frame.contentWindow) return;
    if (data.isReady) return send();
    isOwnChange = true;
    model.set("selection", data.selection);
    model.save_changes();
    isOwnChange = false;
  };
  model.on("change:selection", send);
  window.addEventListener("message", receive);
  el.append(frame);
  return () => {
    model.off("change:selection", send);
    window.removeEventListener("message", receive);
  };
}

export default { render };
