"""Uploading an export to a dataset repository, through huggingface_hub."""

import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from redteam.base.errors import InputError, RedteamError
from redteam.base.text import shorten
from redteam.corpus.dataset import folder as files
from redteam.corpus.dataset.parquet import INSTALL
from redteam.generators.datasets import open_corpus
from redteam.targets.stack.credentials import THIS_MACHINE

_REPOSITORY = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)


@dataclass(frozen=True)
class Upload:
    folder: Path
    names: list[str]
    version: str
    cases: int


def check_name(repository: str) -> None:
    if not _REPOSITORY.fullmatch(repository) or ".." in repository or "--" in repository:
        raise InputError("give the repository as OWNER/NAME")


def checked(folder: Path) -> Upload:
    """The export's own files, after checking them. Nothing else in the folder is uploaded."""
    if not files.is_export(folder):
        raise InputError(f"{folder} holds no export. Make one with: redteam corpus export DIR")
    dataset = open_corpus(folder)
    names = sorted({*files.read_checksums(folder), files.CARD, files.CROISSANT})
    files.require_unchanged(folder, names)
    return Upload(folder, [*names, files.CHECKSUMS], dataset.version, len(dataset.cases))


class Hub:
    """The Hugging Face hub, or the one at HF_ENDPOINT, with the token that the library finds."""

    def __init__(self) -> None:
        if not find_spec("huggingface_hub"):
            raise InputError(f"push needs the extra: {INSTALL}")
        from huggingface_hub import HfApi, get_token

        self._token = get_token() or ""
        self._api = HfApi(token=self._token)
        if not self._token:
            raise InputError("push needs a token that may write. Set HF_TOKEN, or: hf auth login")
        if not re.fullmatch(r"[!-~]+", self._token):
            raise InputError("the token holds a character that no token has")
        place = urlsplit(self._api.endpoint)
        if place.scheme != "https" and place.hostname not in THIS_MACHINE:
            raise InputError(
                "a token is sent only over https, or to this machine. See HF_ENDPOINT."
            )

    def push(self, upload: Upload, repository: str, *, public: bool) -> tuple[str, bool]:
        """The repository's address, and whether it is private."""
        try:
            private = self._push(upload, repository, public=public)
        except RedteamError:
            raise
        except Exception as error:  # The types depend on the library's HTTP client.
            said = " ".join(str(error).replace(self._token, "[token]").split())
            raise RedteamError(f"the push to {repository} failed: {shorten(said, 400)}") from None
        return f"{self._api.endpoint}/datasets/{repository}", private

    def _push(self, upload: Upload, repository: str, *, public: bool) -> bool:
        from huggingface_hub import CommitOperationAdd, CommitOperationDelete

        api = self._api
        api.create_repo(repository, repo_type="dataset", private=not public, exist_ok=True)
        found = api.dataset_info(repository)
        if not found.private and not public:
            raise InputError(
                f"{repository} exists and is public, so nothing was uploaded. Give --public to"
                " publish there, or another name."
            )
        there = {each.rfilename for each in found.siblings or ()}
        if there - {".gitattributes", files.CARD} and files.MANIFEST not in there:
            raise InputError(f"{repository} holds other data, so nothing was uploaded")
        stale = sorted(filter(files.DATA_FILE.fullmatch, there - set(upload.names)))
        api.create_commit(
            repository,
            [
                *(CommitOperationAdd(name, upload.folder / name) for name in upload.names),
                *map(CommitOperationDelete, stale),
            ],
            commit_message=f"Upload corpus {upload.version}",
            repo_type="dataset",
        )
        return bool(found.private)
