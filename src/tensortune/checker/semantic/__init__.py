"""What a value may be, where it goes, and who calls whom. Frameworks plug in from above."""
