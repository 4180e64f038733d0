// Times ajv for checker_ajv.go, which sends one order a line and reads one number for each.
const options = { strict: false, validateFormats: false, validateSchema: false, logger: false };
const dialects = [
  ["draft-04", require("ajv-draft-04")],
  ["draft-0", require("ajv")],
  ["2019-09", require("ajv/dist/2019")],
  ["", require("ajv/dist/2020")],
];

let validate, texts;

function load(order) {
  const schema = JSON.parse(order.schema);
  const [, Ajv] = dialects.find(([name]) => (schema.$schema ?? "").includes(name));
  validate = new Ajv(options).compile(schema);
  texts = order.texts;
  checkAll(); // the first call compiles the code, which is no part of warming it up
}

function checkAll() {
  for (const text of texts) {
    if (!validate(JSON.parse(text))) throw new Error("refused");
  }
}

function now(cpu) {
  if (!cpu) return performance.now() * 1e6;
  const { user, system } = process.cpuUsage();
  return (user + system) * 1e3;
}

function sample({ length, cpu }) {
  const start = now(cpu);
  for (let calls = 0; ; ) {
    for (let batch = (calls >> 2) + 1; batch > 0; batch--, calls++) checkAll();
    const elapsed = now(cpu) - start;
    if (elapsed >= length && elapsed > 0) return elapsed / calls;
  }
}

console.log(JSON.stringify(`ajv ${require("ajv/package.json").version} on Node ${process.version}`));
require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const order = JSON.parse(line);
    if (order.schema) {
      try {
        load(order);
      } catch {
        return console.log(0);
      }
    }
    console.log(sample(order));
  });
