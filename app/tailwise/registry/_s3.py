"""Files in an S3 bucket. The endpoint and the credentials come from the AWS_* variables."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO

import aiohttp
import s3fs
from botocore.exceptions import BotoCoreError, ClientError

from tailwise.contract.errors import InvalidInputError, UnavailableError

from ._failures import Breaker, OutageError, UnreadableError

_CONFIG = {"connect_timeout": 2, "read_timeout": 3, "retries": {"total_max_attempts": 2}}
_BLOCK_BYTES = 5 * 2**20  # the smallest part that S3 takes
# Sending has no timeout of its own, so each request that sends has a deadline as well.
_REQUEST_SECONDS = 15
_FAILURES = (OSError, BotoCoreError, ClientError, aiohttp.ClientError)


class S3Files:
    """Files under ``s3://bucket`` or ``s3://bucket/prefix``."""

    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")
        self._fs = s3fs.S3FileSystem(
            config_kwargs=_CONFIG,
            default_block_size=_BLOCK_BYTES,
            use_listings_cache=False,
            skip_instance_cache=True,
        )
        self._fs.retries = 1
        self._breaker = Breaker(self._probe, "store_unavailable")
        try:
            self._probe()
        except FileNotFoundError:
            raise InvalidInputError(
                f"The bucket of {self._url} does not exist; create it first.", "invalid_setting"
            ) from None
        except (*_FAILURES, ValueError) as error:
            raise UnavailableError(
                f"The store {self._url} cannot be opened ({_reason(error)}); check "
                "AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.",
                "store_unavailable",
            ) from None

    def put(self, key: str, source: BinaryIO) -> None:
        """Upload a file in parts, each with a deadline. s3fs's own file objects take none."""
        bucket, path, _ = self._fs.split_path(f"{self._url}/{key}")
        call = partial(self._fs.call_s3, Bucket=bucket, Key=path, timeout=_REQUEST_SECONDS)
        with self._reporting():
            self._probe()  # a hung store is found sooner by asking than by sending
            if len(block := source.read(_BLOCK_BYTES)) < _BLOCK_BYTES:
                call("put_object", Body=block)
                return
            call = partial(call, UploadId=call("create_multipart_upload")["UploadId"])
            parts: list[dict[str, Any]] = []
            while block:
                tag = call("upload_part", PartNumber=(n := len(parts) + 1), Body=block)["ETag"]
                parts.append({"PartNumber": n, "ETag": tag})
                block = source.read(_BLOCK_BYTES)
            call("complete_multipart_upload", MultipartUpload={"Parts": parts})

    def get(self, key: str, destination: BinaryIO) -> None:
        with self._reporting():
            try:
                with self._fs.open(f"{self._url}/{key}", cache_type="none") as file:
                    shutil.copyfileobj(file, destination, _BLOCK_BYTES)
            except (FileNotFoundError, PermissionError) as error:
                self._probe()  # the file is at fault only if its bucket answers
                raise UnreadableError(_reason(error)) from error
            except OSError as error:
                if not isinstance(error.__cause__, ClientError):  # there was no answer
                    raise
                self._probe()
                message = f"The store failed to give {key} ({_reason(error)}); try again later."
                raise OutageError(message, "store_unavailable") from error

    def delete(self, key: str) -> None:
        with self._reporting():
            self._fs.rm_file(f"{self._url}/{key}")

    def check(self) -> None:
        self._breaker.check()

    def close(self) -> None:
        self._breaker.close()

    def _probe(self) -> None:
        bucket, prefix, _ = self._fs.split_path(f"{self._url}/")
        self._fs.call_s3("list_objects_v2", Bucket=bucket, Prefix=prefix, MaxKeys=1)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        self._breaker.check()
        try:
            yield
        except _FAILURES as error:
            raise self._breaker.trip(
                f"The store {self._url} failed ({_reason(error)}); try again once it is back."
            ) from error


def _reason(error: Exception) -> str:
    """S3's name for a failure, or else the error's type.

    The error's message is left out, since it may quote a key or the endpoint.
    """
    if isinstance(cause := error.__cause__, ClientError):
        return str(cause.response["Error"].get("Code"))
    return getattr(error, "strerror", None) or type(error).__name__
