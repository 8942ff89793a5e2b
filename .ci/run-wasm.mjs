// Runs a wasm32 test binary. It has no output, and a failed test is a trap.
import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
process.exitCode = instance.exports.main(0, 0);
console.log("wasm32: the tests ran without a trap");
