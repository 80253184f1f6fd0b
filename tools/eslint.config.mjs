// ESLint and its rules are installed in `.venv`, so they are found from its own program.

import { createRequire } from "node:module";

const require = createRequire(process.argv[1]);

export default [
  require("@eslint/js").configs.recommended,
  { languageOptions: { ecmaVersion: 2022, globals: require("globals").browser } },
  // The reports join these into one script.
  { files: ["**/report/html/*.js"], rules: { "no-undef": "off", "no-unused-vars": "off" } },
];
