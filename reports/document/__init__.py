"""A run folder as one document, from which every format of report is made."""
