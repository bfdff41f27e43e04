"""Each of our parsers as a function of bytes, with samples to start from.

They only read: nothing here starts a sandbox or a program, or opens a connection.
"""

from parsers import files, policies, replies
from parsers.entry import Entry

ENTRIES: dict[str, Entry] = {**policies.ENTRIES, **files.ENTRIES, **replies.ENTRIES}
