"""All that is said to the Hub, with each of its refusals as one line."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id

from cisan.model.errors import CisanError
from cisan.runtime.locating import SHIPPED_ENGINE, VOTE_FILE

LOG_IN = "run hf auth login, or set HF_TOKEN, with a token that may write"
REMEDIES = {401: LOG_IN, 402: "it needs a paid plan", 403: "use a token that may write there"}
# What an earlier model left, and a loader would take for this one's. The owner's other files stay.
STALE = [VOTE_FILE, "config.json", "model.safetensors", "fold-*/*", f"{SHIPPED_ENGINE}/*", "cisan/*"]

logger = logging.getLogger("cisan")


@dataclass(frozen=True)
class Repository:
    id: str
    type: str = "model"

    def __post_init__(self) -> None:
        try:
            validate_repo_id(self.id)
        except HFValidationError:
            raise CisanError(f"{self.id!r} is no Hub id; write owner/name, in letters, digits, - _ and .") from None

    def __str__(self) -> str:
        return self.id if self.type == "model" else f"{self.type}s/{self.id}"


@contextmanager
def _asking(what: object) -> Iterator[None]:
    try:
        yield
    except HfHubHTTPError as error:
        status = error.response.status_code
        reason = f"{status} {error.server_message or ''}".strip()[:200]
        raise CisanError(f"the Hub refused {what} ({reason}); {REMEDIES.get(status, 'try again later')}") from None
    except Exception as error:  # the HTTP client, the file transfer and the card's check share no narrower class
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        remedy = "correct it" if isinstance(error, ValueError) else "check the connection, and try again"
        raise CisanError(f"{what} did not reach the Hub ({reason}); {remedy}") from None


class Account:
    """Someone whose token the Hub has accepted."""

    def __init__(self, token: str | None = None) -> None:
        if not (token := token or get_token()):
            raise CisanError(f"there is no token for the Hub; {LOG_IN}")
        self.api = HfApi(token=token)
        with _asking("the token"):
            user = self.api.whoami()
        if user.get("auth", {}).get("accessToken", {}).get("role") == "read":
            raise CisanError(f"the token may only read; {LOG_IN}")
        self.name: str = user["name"]

    def check_visibility(self, repository: Repository, public: bool) -> None:
        """That of a repository is never changed, since its history would go with it."""
        with _asking(repository):
            try:
                is_private = self.api.repo_info(repository.id, repo_type=repository.type).private
            except RepositoryNotFoundError:
                return
        if is_private and public:
            raise CisanError(f"{repository} exists and is private; open it in its settings, or publish it privately")
        if not is_private and not public:
            raise CisanError(
                f"{repository} exists and is public; name another, or add --public (in training, "
                "--hub_private_repo false)"
            )

    def upload(self, folders: Mapping[Repository, Path], public: bool) -> None:
        urls = {}
        for repository in sorted(folders, key=lambda it: it.type != "space"):  # a Space is the likeliest to be refused
            sdk = "gradio" if repository.type == "space" else None
            with _asking(repository):
                urls[repository] = self.api.create_repo(
                    repository.id, private=not public, repo_type=repository.type, space_sdk=sdk, exist_ok=True
                )
        for repository, folder in folders.items():
            with _asking(repository):
                self.api.upload_folder(
                    repo_id=repository.id,
                    repo_type=repository.type,
                    folder_path=folder,
                    delete_patterns=STALE,
                    commit_message="Publish with cisan",
                )
            logger.info(f"published {urls[repository]}, {'public' if public else 'private'}")
