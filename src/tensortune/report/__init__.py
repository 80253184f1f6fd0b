"""Each command's report, in each of its formats. Renderers yield pieces, to bound memory."""
