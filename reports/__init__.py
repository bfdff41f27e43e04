"""From trials to what people read.

`scoring` makes a run's summary, `document` adds details from the logs, and `formats` shows them.
`gates` judges a run, and `compare` sets runs side by side. Each imports only those before it.
"""
