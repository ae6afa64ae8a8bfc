using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  services = [(name = "main", worker = (
    compatibilityDate = "2024-09-23",
    modules = [
      (name = "main.js", esModule = embed "out/workerd.js"),
      (name = "tenrec/engine.wasm", wasm = embed "node_modules/tenrec/dist/editor.wasm"),
    ],
    bindings = [(name = "model", data = embed "public/model.onnx")],
  ))],
  sockets = [(name = "http", service = "main")],
);
