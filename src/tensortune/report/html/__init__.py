"""What all HTML reports are built from: markup, charts, styles and scripts."""
