// Runs the trace processor of Perfetto's web page, which expects a web worker, under Node.js.
// The argument is the folder of engine_bundle.js. Requests come on standard input, and replies go out.
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const folder = process.argv[2];
const read = (name) => fs.readFileSync(path.join(folder, path.basename(name)));
const log = { log: console.error, warn: console.error, error: console.error };
const worker = { console: log, TextDecoder, URL, performance, crypto, setTimeout, Uint8Array };
worker.self = worker;
worker.WorkerGlobalScope = class {};
worker.location = { href: "file:///engine_bundle.js" };
worker.XMLHttpRequest = class {
  open(_, name) {
    this.response = new Uint8Array(read(name)).buffer;
  }
  send() {}
};
vm.runInNewContext(read("engine_bundle.js").toString(), worker);

const replies = [];
const port = { postMessage: (reply) => replies.push(Buffer.from(reply)) };
worker.onmessage({ data: port });
setTimeout(() => {
  port.onmessage({ data: new Uint8Array(fs.readFileSync(0)) });
  process.stdout.write(Buffer.concat(replies));
});
