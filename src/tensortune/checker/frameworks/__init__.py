"""One package for each library: its tables, its plug-in and the analyses that rules share."""
