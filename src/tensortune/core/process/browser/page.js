// Loads the scripts, calls the task for each argument, and sends back what it returns or throws.

function load(src) {
  return new Promise((onload, reject) => {
    const onerror = () => reject(new Error(`cannot load ${src}`));
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
}

async function start() {
  for (const script of await (await fetch("scripts.json")).json()) await load(script);
  return (await import("./task.js")).default;
}

fetch("alive", { method: "POST" });
const task = start();
for (;;) {
  const argument = await (await fetch("argument", { method: "POST" })).json();
  const outcome = await task
    .then((run) => run(argument))
    .then(
      (value) => ({ value }),
      (error) => ({ error: String(error?.message ?? error) }),
    );
  await fetch("outcome", { method: "POST", body: JSON.stringify(outcome) });
}
