// Serves Perfetto's trace processor, built as a web worker, on stdin and stdout:
//   node trace_processor.js FOLDER_WITH_THE_ENGINE
const fs = require("fs");
const path = require("path");
const vm = require("vm");

process.chdir(process.argv[2]);
const worker = { console: new console.Console(process.stderr) };
Object.assign(worker, { performance, setTimeout, TextDecoder, crypto: require("crypto").webcrypto });
worker.self = worker;
worker.location = { href: "" };
worker.importScripts = () => {};
worker.XMLHttpRequest = class {
  open(method, url) {
    this.response = new Uint8Array(fs.readFileSync(path.basename(url))).buffer;
  }
  send() {}
};
vm.runInNewContext(fs.readFileSync("engine_bundle.js", "utf8"), worker);
const Bytes = vm.runInContext("Uint8Array", worker);

setTimeout(() => {
  const port = { postMessage: (bytes) => process.stdout.write(bytes) };
  worker.onmessage({ data: port });
  process.stdin.on("data", (bytes) => port.onmessage({ data: new Bytes(bytes) }));
});
