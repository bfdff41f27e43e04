"""One module or folder for each prefix of `--target`. `registry.py` lists them."""
