// Evaluates an expression in a student's script or module. Arguments: RESULT_FILE SOURCE_FILE SETUP EXPRESSION.
(async () => {
  const fs = require("fs");
  const [result, file, setup, expression] = process.argv.slice(1);
  const path = require("path").resolve(file);

  const show = (value) => {
    const all = (items) => Array.from(items, show).join(", ");
    const pairs = (entries) => Array.from(entries, ([key, item]) => `${show(key)}: ${show(item)}`).join(", ");
    if (typeof value === "string") return JSON.stringify(value);
    if (typeof value === "function" || typeof value === "symbol") return `a ${typeof value}`;
    if (value === null || typeof value !== "object") return String(value);
    if (Array.isArray(value) || ArrayBuffer.isView(value)) return `[${all(value)}]`;
    if (value instanceof Set) return `set(${all(value)})`;
    return `{${pairs(value instanceof Map ? value : Object.entries(value))}}`;
  };

  // The file gains a last line that lends us its scope, so its functions need not be exported.
  const load = async () => {
    const source = fs.readFileSync(path, "utf8");
    const isModule = path.endsWith(".mjs") || /^(import[\s{*"']|export\s)/m.test(source);
    const copy = path.replace(/\.\w+$/, isModule ? ".call.mjs" : ".call.cjs");
    const write = process.stdout.write;
    fs.writeFileSync(copy, `${source}\n;globalThis.gradespoolEval = (code) => eval(code);`);
    process.stdout.write = () => true;
    try {
      Object.assign(globalThis, isModule ? await import(require("url").pathToFileURL(copy)) : require(copy));
    } finally {
      process.stdout.write = write;
    }
  };

  const printOwnFrames = (error) => {
    const lines = String(Object(error).stack || error).replace(/\.call\.[cm]js/g, ".js").split("\n");
    console.error(lines.filter((line) => !/^\s+at .*(node:|internal\/|\[eval\]|gradespoolEval)/.test(line)).join("\n"));
  };

  const evaluate = async () => {
    try {
      await load();
    } catch (error) {
      printOwnFrames(error);
      return `?${file} could not be loaded: ${error}`;
    }
    try {
      return `=${show(await globalThis.gradespoolEval(`${setup};\n(${expression}\n)`))}`;
    } catch (error) {
      const missing = /^(\S+) is not (defined|a function)$/.exec(Object(error).message);
      if (missing && /^\s+at eval /.test(error.stack.split("\n")[1])) {
        return `?Your code has no function named ${missing[1]}.`;
      }
      const types = [];
      for (let type = Object(error); (type = Object.getPrototypeOf(type)); ) types.push(type.constructor.name);
      printOwnFrames(error);
      return `!${types.join(" ")}: ${"message" in Object(error) ? error.message : error}`;
    }
  };

  fs.writeFileSync(result, await evaluate());
  process.stdout.write("", () => process.exit(0));
})();
