"""Streaming a file to disk through QGIS's network manager, which knows the user's proxy."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QEventLoop, QTimer, QUrl
from qgis.PyQt.QtNetwork import QNetworkReply, QNetworkRequest

from ...core.errors import TeleconnectError
from ...core.runtime.progress import Progress

CUT_OFF = "the transfer was cut off"
_BUFFER_BYTES = 2**20
_LONGEST_WAIT_MS = 100
_HEAD_BYTES = 4096  # how much of a file is read to tell a web page from data
_NETWORK_REMEDY = (
    "Check the connection and the proxy in Settings > Options > Network, and try again. Or get the "
    "file with a browser and open it with 'Build stack' or 'Import climate index'."
)
_REASONS = {
    QNetworkReply.NetworkError.RemoteHostClosedError: CUT_OFF,
    # A user's cancel never gets this far, so it is QGIS that gave up.
    QNetworkReply.NetworkError.OperationCanceledError: "the server was silent past QGIS's timeout",
}


def download_error(url: str, reason: str) -> TeleconnectError:
    """Return the error for a failed download, with its remedy."""
    return TeleconnectError(f"{url} could not be downloaded: {reason}. {_NETWORK_REMEDY}")


def fetch(url: str, path: Path, progress: Progress) -> bool:
    """Save `url` as `path`, from any thread.

    Return whether the server marked where the file ends. If it did not, a cut-off transfer looks
    whole, and only the content can tell.
    """
    progress.log(f"Downloading {url}")
    # QgsBlockingNetworkRequest keeps the body in memory; QgsFileDownloader ignores failed writes.
    reply = QgsNetworkAccessManager.instance().get(_request(url))
    try:
        reply.setReadBufferSize(_BUFFER_BYTES)
        _save(reply, path, progress)
        reason = _failure_reason(reply, path)
        if reason:
            raise download_error(url, reason)
        return bool(_stated_length(reply) or reply.hasRawHeader(b"Transfer-Encoding"))
    except OSError as error:
        raise TeleconnectError(
            f"{url} could not be saved in {path.parent} ({error.strerror}). Free some space there, "
            "or choose another temporary folder in Settings > Options > Processing > General."
        ) from error
    finally:
        reply.abort()
        reply.deleteLater()


def _request(url: str) -> QNetworkRequest:
    """Return a request that follows safe redirects, and neither reads nor fills QGIS's cache."""
    request = QNetworkRequest(QUrl(url))
    request.setRawHeader(b"Accept-Encoding", b"identity")  # so that the length can be checked
    attribute = QNetworkRequest.Attribute
    policies = (
        (attribute.RedirectPolicyAttribute, request.RedirectPolicy.NoLessSafeRedirectPolicy),
        (attribute.CacheLoadControlAttribute, request.CacheLoadControl.AlwaysNetwork),
    )
    for name, policy in policies:
        number = getattr(policy, "value", policy)  # Qt 6's enums are not numbers
        request.setAttribute(name, number)
    request.setAttribute(attribute.CacheSaveControlAttribute, False)
    return request


def _stated_length(reply: QNetworkReply) -> int:
    """Return the number of bytes that the server announced, or 0 if it has stated none."""
    return int(reply.header(QNetworkRequest.KnownHeaders.ContentLengthHeader) or 0)


def _chunks(reply: QNetworkReply) -> Iterator[bytes]:
    """Yield the bytes as they arrive, and an empty chunk after each wait that brought none.

    It polls, since an error raised in a Qt slot would be lost.
    """
    loop = QEventLoop()
    timer = QTimer()
    timer.start(_LONGEST_WAIT_MS)  # ends each wait, so that a stalled transfer notices a cancel
    try:
        while not reply.isFinished() or reply.bytesAvailable():
            if not reply.bytesAvailable():
                loop.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            yield reply.read(_BUFFER_BYTES) if reply.bytesAvailable() else b""
    finally:
        timer.stop()


def _save(reply: QNetworkReply, path: Path, progress: Progress) -> None:
    with path.open("wb") as file:
        for chunk in _chunks(reply):
            file.write(chunk)
            length = _stated_length(reply)
            share = file.tell() / length if length else 0
            progress.at(min(share, 1))


def _failure_reason(reply: QNetworkReply, path: Path) -> str:
    """Return why the transfer failed, or nothing if it looks sound."""
    error = reply.error()
    if error != QNetworkReply.NetworkError.NoError:
        return _REASONS.get(error) or reply.errorString().rstrip(". ")
    status = reply.attribute(QNetworkRequest.Attribute.HttpStatusCodeAttribute)
    if status != HTTPStatus.OK:
        return f"the server answered with status {status}"
    size = path.stat().st_size
    if size == 0 or size < _stated_length(reply):
        return CUT_OFF
    if _is_web_page(path):
        return "the server sent a web page in place of the data"
    return ""


def _is_web_page(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<")
