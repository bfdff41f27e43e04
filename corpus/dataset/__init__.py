"""Cases as a dataset: its rows, its folder, and what a stranger's may hold. Nothing here runs."""
