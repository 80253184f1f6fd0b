// Loads the scripts, calls the task's default export, and sends back what it returns or throws.

function load(src) {
  return new Promise((onload, reject) => {
    const onerror = () => reject(new Error(`cannot load ${src}`));
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
}

async function run() {
  const { scripts, argument } = await (await fetch("task.json")).json();
  for (const script of scripts) await load(script);
  const task = await import("./task.js");
  return task.default(argument);
}

fetch("alive", { method: "POST" });
const outcome = await run().then(
  (value) => ({ value }),
  (error) => ({ error: String(error?.message ?? error) }),
);
await fetch("outcome", { method: "POST", body: JSON.stringify(outcome) });
